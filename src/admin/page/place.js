// The view, its settings and the open request live in the address, so that any of them can be bookmarked or
// sent.

/** @typedef {Record<string, string>} Settings */

/**
 * @typedef {object} View
 * @property {import("./dom.js").Child[]} content
 * @property {number} [refreshMs]
 * @property {() => () => void} [onShown] returns what to do when the content is replaced
 */

/**
 * @typedef {object} Place
 * @property {string} view
 * @property {Settings} settings
 * @property {{id: string, arrived: string} | null} opened the request in the drawer; `arrived` may be empty
 */

/** These change a part of a view. Any other setting makes it another page, which starts at the top. */
const partSettings = ["by", "baseline", "client", "paused", "turn"];

/** @returns {Place} */
export function currentPlace() {
  const [view, ...query] = location.hash.slice(1).split("?");
  const { open, at, ...settings } = Object.fromEntries(new URLSearchParams(query.join("?")));
  return { view: view || "spend", settings, opened: open ? { id: open, arrived: at ?? "" } : null };
}

/**
 * @param {string} view
 * @param {Settings} [settings] empty ones are left out
 */
export function addressOf(view, settings = {}) {
  const query = String(new URLSearchParams(Object.entries(settings).filter(([, value]) => value)));
  return query ? `#${view}?${query}` : `#${view}`;
}

/** @param {Place} place */
export const viewAddress = ({ view, settings }) => addressOf(view, settings);

/** @param {Place} place */
export const pageAddress = ({ view, settings }) =>
  addressOf(view, { ...settings, ...Object.fromEntries(partSettings.map((setting) => [setting, ""])) });

/** @param {Settings} changes */
export function addressWith(changes) {
  const { view, settings } = currentPlace();
  return addressOf(view, { ...settings, ...changes });
}

/**
 * @param {Settings} changes
 * @param {boolean} [isCorrection] it then takes the place of the last change in the history
 */
export function change(changes, isCorrection = false) {
  if (isCorrection) history.replaceState(null, "", addressWith(changes));
  else history.pushState({ hasEarlier: true }, "", addressWith(changes));
  reload();
}

/** Takes the open request out of the address, in such a way that Back does not open it again. */
export function leaveRequest() {
  if (history.state?.hasEarlier) history.back();
  else change({}, true);
}

export function reload() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
