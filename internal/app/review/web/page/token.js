// What the browser keeps. The token is in localStorage, so that a notification's link works in a new
// tab. A cookie would also go to every other port of the same host.

/**
 * Returns a setting that lasts as long as the tab does if the browser forbids storage.
 * @param {string} key
 */
export function setting(key) {
  let fallback = "";
  return {
    get() {
      try {
        return localStorage.getItem(key) ?? fallback;
      } catch {
        return fallback;
      }
    },
    /** @param {string} value */
    set(value) {
      try {
        localStorage.setItem(key, value);
      } catch {
        fallback = value;
      }
    },
  };
}

export const token = setting("mcp-tools-token");
