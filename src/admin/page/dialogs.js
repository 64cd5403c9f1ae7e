import { byId, el } from "./dom.js";
import { markFocus } from "./focus.js";
import { button } from "./parts.js";

/**
 * A modal dialog. When it is closed it leaves the page, and the focus goes back to where it was, even if the
 * view has been redrawn meanwhile.
 * @param {string} title
 * @param {string} className
 * @param {...import("./dom.js").Child} content
 */
export function openDialog(title, className, ...content) {
  const restoreFocus = markFocus(byId("main"));
  const close = button("×", () => dialog.close(), "quiet close");
  close.ariaLabel = "Close";
  const dialog = el(
    "dialog",
    { className, ariaLabel: title },
    el("header", {}, el("h2", {}, title), close),
    content,
  );
  dialog.addEventListener("close", () => {
    dialog.remove();
    if (!byId("main").contains(document.activeElement)) restoreFocus();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A new key's secret stays, since it cannot be shown again. */
export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) if (!dialog.matches(".secret")) dialog.close();
}

/** @param {string} message */
export const showProblem = (message) => openDialog("That did not work", "", el("p", {}, message));
