// Shows the view that the address names, and keeps it fresh.

import { forgetKey, hasKey, KeyNeeded, messageOf, read, requiresKey } from "./api.js";
import { connectView } from "./connect.js";
import { byId, el, swap } from "./dom.js";
import { keysView } from "./keys.js";
import { liveView } from "./live.js";
import { button } from "./parts.js";
import { currentPlace, reload } from "./place.js";
import { requestsView } from "./requests.js";
import { signInView } from "./sign-in.js";
import { spendView } from "./spend.js";
import { offerThemes } from "./theme.js";

/** @typedef {import("./place.js").View} View */

/** @type {Map<string, (overview: Overview, settings: import("./place.js").Settings) => Promise<View>>} */
const views = new Map([
  ["spend", spendView],
  ["live", liveView],
  ["requests", requestsView],
  ["keys", keysView],
  ["connect", connectView],
]);
const retryMs = 3000;
const main = byId("main");

let latestLoad = 0;
let refreshTimer = 0;
/** @type {(() => void) | undefined} */
let onReplaced;

/** @param {string | null} message */
function setBanner(message) {
  const banner = byId("banner");
  banner.hidden = !message;
  if (banner.textContent !== (message ?? "")) banner.textContent = message;
}

/** @param {string} name */
function markCurrent(name) {
  for (const link of byId("views").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · Sluice`;
  }
}

/**
 * @param {string} message
 * @returns {View}
 */
function errorView(message) {
  const notice = el(
    "section",
    { className: "card notice", role: "alert" },
    el("h1", {}, "This view could not be loaded"),
    el("p", "muted", message),
    button("Try again", reload, "primary"),
  );
  return { content: [notice] };
}

/** @returns {Promise<View & {trouble?: string | null}>} */
async function loadView() {
  const { view, settings } = currentPlace();
  markCurrent(views.has(view) ? view : "spend");
  try {
    if (!hasKey() && (await requiresKey())) return signInView();
    const overview = await read("overview");
    return { ...(await (views.get(view) ?? spendView)(overview, settings)), trouble: overview.trouble };
  } catch (error) {
    if (!(error instanceof KeyNeeded)) throw error;
    const reason = hasKey() ? error.message : "";
    forgetKey();
    return signInView(reason);
  }
}

/** @param {View} view */
function present(view) {
  onReplaced?.();
  swap(main, view.content);
  onReplaced = view.onShown?.();
  byId("sign-out").hidden = !hasKey();
  if (view.refreshMs) refreshAfter(view.refreshMs);
}

/** A refresh that fails leaves the last figures up, under a warning. */
async function show(isRefresh = false) {
  const load = ++latestLoad;
  clearTimeout(refreshTimer);
  if (!isRefresh) main.ariaBusy = "true";
  try {
    const view = await loadView();
    if (load !== latestLoad) return;
    setBanner(view.trouble ? `Requests are not being recorded: ${view.trouble}` : null);
    present(view);
  } catch (error) {
    if (load !== latestLoad) return;
    setBanner(isRefresh ? `${messageOf(error)} What you see may be out of date.` : null);
    if (isRefresh) refreshAfter(retryMs);
    else present(errorView(messageOf(error)));
  }
  main.ariaBusy = "false";
}

/** Nothing is asked for while the tab is hidden, and nothing is replaced under the user's hand. */
function refreshAfter(/** @type {number} */ ms) {
  refreshTimer = setTimeout(() => {
    const inUse = main.querySelector(":active, select:focus") || getSelection()?.type === "Range";
    if (document.hidden || inUse) refreshAfter(1000);
    else show(true);
  }, ms);
}

offerThemes(byId("theme"), reload);
byId("sign-out").onclick = () => {
  forgetKey();
  reload();
};
addEventListener("hashchange", () => show());
show();
