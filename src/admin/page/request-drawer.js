// Shows the request that the address names, beside whichever view.

import { messageOf, read } from "./api.js";
import { openDialog } from "./dialogs.js";
import { el } from "./dom.js";
import { button } from "./parts.js";
import { change, currentPlace, leaveRequest } from "./place.js";
import { requestDetail } from "./request-detail.js";
import { servedBy } from "./request-facts.js";
import { moment } from "./time.js";

/** @typedef {{id: string, arrived: string}} Named */

/** @type {{id: string, dialog: HTMLDialogElement} | null} */
let shown = null;
/** The row that was clicked last. If it is whole, the ledger need not be searched for it. */
let clicked = /** @type {Named | PastRequest | null} */ (null);

/** @param {Named} request */
export function openRequest(request) {
  clicked = request;
  change({ open: request.id, at: request.arrived });
}

/** For a row's first cell. */
export const opener = (/** @type {Named} */ request) =>
  button(moment(request.arrived, true), () => openRequest(request), "opener");

/**
 * Its time of arrival spares the search all the other days.
 * @param {Named} named
 * @param {() => boolean} isWanted
 */
async function find({ id, arrived }, isWanted) {
  if (clicked?.id === id && "attempts" in clicked) return clicked;
  const time = Date.parse(arrived);
  const around = Number.isNaN(time) ? null : { since: arrived, until: new Date(time + 1000).toISOString() };
  const query = { request: id, limit: "1", ...around };
  let page = await read("requests", query);
  while (page.requests.length === 0 && page.next !== null && isWanted())
    page = await read("requests", { ...query, before: String(page.next) });
  if (page.requests.length === 0)
    throw new Error(`The ledger has no request ${id}. It may be past its retention.`);
  return page.requests[0];
}

/** @param {Named | null} named */
export async function syncDrawer(named) {
  if (shown?.dialog.open && shown.id === named?.id) return;
  const earlier = shown;
  shown = null;
  earlier?.dialog.close();
  if (!named) return;

  const note = el("p", { className: "muted", role: "status" }, "Searching…");
  const dialog = openDialog("Request", "drawer", note);
  dialog.setAttribute("closedby", "any");
  shown = { id: named.id, dialog };
  dialog.addEventListener("close", () => {
    if (shown?.dialog === dialog && currentPlace().opened?.id === named.id) leaveRequest();
  });
  try {
    const request = await find(named, () => dialog.open);
    dialog.ariaLabel = servedBy(request) || "Refused request";
    dialog.querySelector("h2")?.replaceChildren(dialog.ariaLabel);
    note.replaceWith(...el("div", {}, requestDetail(request)).childNodes);
  } catch (error) {
    Object.assign(note, { className: "problem", textContent: messageOf(error) });
  }
}
