// The view and its settings live in the address, so that any of them can be bookmarked or sent.

/** @typedef {Record<string, string>} Settings */

/**
 * @typedef {object} View
 * @property {import("./dom.js").Child[]} content
 * @property {number} [refreshMs]
 * @property {() => () => void} [onShown] returns what to do when the content is replaced
 */

export function currentPlace() {
  const [view, query] = location.hash.slice(1).split("?");
  return { view: view || "spend", settings: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * @param {string} view
 * @param {Settings} [settings] empty ones are left out
 */
export function addressOf(view, settings = {}) {
  const query = String(new URLSearchParams(Object.entries(settings).filter(([, value]) => value)));
  return query ? `#${view}?${query}` : `#${view}`;
}

/** @param {Settings} changes */
export function addressWith(changes) {
  const { view, settings } = currentPlace();
  return addressOf(view, { ...settings, ...changes });
}

/** @param {Settings} changes */
export function change(changes) {
  location.hash = addressWith(changes);
}

export function reload() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
