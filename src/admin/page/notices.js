// What the page says about itself, above whichever view is shown.

import { byId } from "./dom.js";

/**
 * A screen reader reads a notice again whenever its text is set.
 * @param {string} id
 * @param {string | null} message
 */
function setNotice(id, message) {
  const notice = byId(id);
  notice.hidden = !message;
  if (notice.textContent !== (message ?? "")) notice.textContent = message;
}

export const setWarning = (/** @type {string | null} */ message) => setNotice("banner", message);
export const setPauseNotice = (/** @type {string | null} */ message) => setNotice("paused", message);
export const setZoneNotice = (/** @type {string | null} */ zone) =>
  setNotice("zone", zone && `Times in ${zone}`);
