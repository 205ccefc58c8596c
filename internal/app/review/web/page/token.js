// The token is kept in localStorage, so that a notification's link works in a
// new tab. A cookie would also go to every other port of the same host.

const KEY = "mcp-tools-token";

// fallback serves a browser that forbids storage.
let fallback = "";

export function token() {
  try {
    return localStorage.getItem(KEY) ?? fallback;
  } catch {
    return fallback;
  }
}

/** @param {string} value */
export function setToken(value) {
  try {
    localStorage.setItem(KEY, value);
  } catch {
    fallback = value;
  }
}
