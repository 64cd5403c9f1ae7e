// Decides which view a visitor gets for an address, and loads it.

import { forgetKey, hasKey, KeyNeeded, knownAccess, read, readAccess } from "./api.js";
import { auditView } from "./audit.js";
import { connectView } from "./connect.js";
import { conversationsView } from "./conversations.js";
import { byId } from "./dom.js";
import { keysView } from "./keys.js";
import { liveView } from "./live.js";
import { requestsView } from "./requests.js";
import { signInView } from "./sign-in.js";
import { spendView } from "./spend.js";
import { useZoneOf } from "./time.js";

/** @typedef {import("./place.js").View} View */

/** @type {Map<string, (overview: Overview, settings: import("./place.js").Settings) => Promise<View>>} */
const views = new Map([
  ["spend", spendView],
  ["conversations", conversationsView],
  ["live", liveView],
  ["requests", requestsView],
  ["keys", keysView],
  ["audit", auditView],
  ["connect", connectView],
]);
const adminViews = ["live", "audit"];

/** @param {string} asked */
export function markCurrent(asked) {
  const isAdmin = hasKey() || knownAccess().role !== "person";
  const mayOpen = (/** @type {string} */ name) => views.has(name) && (isAdmin || !adminViews.includes(name));
  const shown = mayOpen(asked) ? asked : "spend";
  for (const link of byId("views").querySelectorAll("a")) {
    link.hidden = !mayOpen(link.hash.slice(1));
    link.ariaCurrent = link.hash === `#${shown}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · Sluice`;
  }
}

/**
 * @param {import("./place.js").Place} place
 * @returns {Promise<{view: View, overview: Overview | null}>} no overview for the sign-in
 */
export async function loadView(place) {
  const access = await readAccess();
  if (!hasKey() && access.role === null && access.requires_key)
    return { view: signInView(access), overview: null };
  try {
    const overview = await read("overview");
    useZoneOf(overview);
    const isAllowed = overview.is_admin || !adminViews.includes(place.view);
    const load = (isAllowed && views.get(place.view)) || spendView;
    return { view: await load(overview, place.settings), overview };
  } catch (error) {
    if (!(error instanceof KeyNeeded)) throw error;
    const reason = hasKey() ? error.message : "";
    forgetKey();
    return { view: signInView(access, reason), overview: null };
  }
}
