// The address's fragment names the view and its filters, so that each can be linked to and reloaded.

export const fragment = () => new URLSearchParams(location.hash.slice(1));

/**
 * @param {string} view
 * @param {Iterable<[string, string]>} filters Empty ones are left out.
 */
export function viewLink(view, filters = []) {
  const query = new URLSearchParams([...filters].filter(([, value]) => value)).toString();
  return `#${view}${query && `&${query}`}`;
}

/** @param {string[]} ids */
export const requestLink = (...ids) => `#request=${ids.map(encodeURIComponent).join(",")}`;

export const requestedIds = () => [...new Set(fragment().get("request")?.split(",").filter(Boolean))];
