// Shows the view that the address names, and keeps it fresh.

import { forgetKey, hasKey, knownAccess, messageOf, signOut } from "./api.js";
import { closeDialogs } from "./dialogs.js";
import { byId, el, swap } from "./dom.js";
import { setPauseNotice, setWarning, setZoneNotice } from "./notices.js";
import { button } from "./parts.js";
import { currentPlace, pageAddress, reload, viewAddress } from "./place.js";
import { syncDrawer } from "./request-drawer.js";
import { signInView } from "./sign-in.js";
import { offerThemes } from "./theme.js";
import { zoneTitle } from "./time.js";
import { loadView, markCurrent } from "./views.js";

/** @typedef {import("./place.js").View} View */

const retryMs = 3000;
const slowMs = 4000;
const outOfDate = "What you see may be out of date.";
const main = byId("main");

let place = currentPlace();
/** The address of the page whose figures are up, or null if none are. */
let shownPage = /** @type {string | null} */ (null);
let latestLoad = 0;
let timer = 0;
/** @type {(() => void) | undefined} */
let onReplaced;

/**
 * @param {string} message
 * @returns {View}
 */
function errorView(message) {
  const notice = el(
    "section",
    { className: "card notice", role: "alert" },
    el("h1", {}, "This view could not be loaded"),
    el("p", "muted", message, " The page keeps trying."),
    button("Try again", reload, "primary"),
  );
  return { content: [notice], refreshMs: retryMs };
}

/**
 * @param {View} view
 * @param {string | null} page its address, if it has figures
 */
function present(view, page) {
  // A filter keeps the focus. After a link, or on another view, it starts again from the top.
  const isSameView = page?.split("?")[0] === shownPage?.split("?")[0];
  const losesFocus =
    main.contains(document.activeElement) && (!isSameView || document.activeElement?.matches("a.name"));
  onReplaced?.();
  swap(main, view.content);
  if (page !== shownPage) {
    scrollTo(0, 0);
    if (losesFocus) main.focus({ preventScroll: true });
  }
  shownPage = page;
  onReplaced = view.onShown?.();
  main.ariaBusy = "false";
  byId("sign-out").hidden = !hasKey() && !knownAccess().role;
  if (view.refreshMs) refreshAfter(view.refreshMs);
}

/** Returns a test of whether no later load has begun. */
function beginLoad() {
  const load = ++latestLoad;
  clearTimeout(timer);
  setPauseNotice(null);
  return () => load === latestLoad;
}

/** A refresh that fails leaves the last figures up, under a warning. */
async function show(isRefresh = false) {
  const isLatest = beginLoad();
  if (!isRefresh) main.ariaBusy = "true";
  markCurrent(place.view);
  timer = setTimeout(() => setWarning(`Sluice is slow to answer. ${shownPage ? outOfDate : ""}`), slowMs);
  try {
    const { view, overview } = await loadView(place);
    if (!isLatest()) return;
    clearTimeout(timer);
    markCurrent(place.view);
    setWarning(overview?.trouble ? `Requests are not being recorded: ${overview.trouble}` : null);
    setZoneNotice(overview && zoneTitle());
    if (!overview) closeDialogs();
    present(view, overview && pageAddress(place));
    syncDrawer(overview && place.opened);
  } catch (error) {
    if (!isLatest()) return;
    clearTimeout(timer);
    const keepsFigures = isRefresh && shownPage !== null;
    setWarning(keepsFigures ? `${messageOf(error)} ${outOfDate}` : null);
    if (keepsFigures) refreshAfter(retryMs);
    else present(errorView(messageOf(error)), null);
  }
}

/** Whether a menu is open. A browser that cannot tell takes any menu with the focus for open. */
const isChoosing = () => main.querySelector(CSS.supports("selector(:open)") ? "select:open" : "select:focus");

/** Nothing is asked for while the tab is hidden, and nothing is replaced under the user's hand. */
function refreshAfter(/** @type {number} */ ms) {
  timer = setTimeout(() => {
    const isSelecting = getSelection()?.type === "Range" && main.contains(getSelection()?.anchorNode ?? null);
    setPauseNotice(isSelecting ? "Paused while text is selected" : null);
    if (document.hidden || isSelecting || main.querySelector(":active") || isChoosing()) refreshAfter(250);
    else show(true);
  }, ms);
}

function followAddress() {
  const earlier = place;
  place = currentPlace();
  const isSameView = viewAddress(place) === viewAddress(earlier);
  if (!isSameView) {
    syncDrawer(null);
    closeDialogs();
  }
  if (isSameView && shownPage !== null && place.opened?.id !== earlier.opened?.id) syncDrawer(place.opened);
  else show();
}

/** The page is cleared first, so that it does not depend on Sluice's answer. */
async function leave() {
  const isLatest = beginLoad();
  const access = knownAccess();
  forgetKey();
  setWarning(null);
  present(signInView(access), null);
  try {
    if (!access.role) return;
    await signOut();
    if (isLatest()) reload();
  } catch (error) {
    setWarning(`${messageOf(error)} This browser may still be signed in, so sign out again later.`);
  }
}

offerThemes(byId("theme"), reload);
byId("sign-out").onclick = leave;
addEventListener("hashchange", followAddress);
show();
