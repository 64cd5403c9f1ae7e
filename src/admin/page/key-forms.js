// The dialogs that change keys.

import { createKey, createOwnKey, keepKey, messageOf, revokeKey, revokeUser, rotateKey } from "./api.js";
import { openDialog } from "./dialogs.js";
import { el } from "./dom.js";
import { button, code, snippet } from "./parts.js";
import { reload } from "./place.js";

const scopes = { inference: "call models", mcp: "call tools", admin: "open this dashboard, and manage keys" };

/**
 * A dialog that stays open, with the reason, if its action fails.
 * @param {string} title
 * @param {HTMLButtonElement} submit
 * @param {import("./dom.js").Child[]} content
 * @param {(form: FormData) => Promise<NewKey | object>} action a new key that it returns is shown
 */
function openForm(title, submit, content, action) {
  const problem = el("p", { className: "problem", role: "alert", hidden: true });
  const form = el(
    "form",
    {},
    content,
    problem,
    el(
      "footer",
      {},
      button("Cancel", () => dialog.close()),
      submit,
    ),
  );
  const dialog = openDialog(title, "", form);
  form.querySelector("input")?.focus();
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      const outcome = await action(new FormData(form));
      dialog.close();
      if ("key" in outcome) showSecret(outcome);
      reload();
    } catch (error) {
      Object.assign(problem, { hidden: false, textContent: messageOf(error) });
      submit.disabled = false;
      if (!form.contains(document.activeElement)) submit.focus();
    }
  };
}

/**
 * @param {string} label
 * @param {Partial<HTMLInputElement>} input
 */
const field = (label, input) => el("label", "field", label, el("input", { autocomplete: "off", ...input }));

/** @param {boolean} isFirst */
function scopeChoices(isFirst) {
  const choices = Object.entries(scopes).map(([scope, meaning]) => {
    const isFixed = isFirst && scope === "admin";
    const box = el("input", {
      type: "checkbox",
      name: "scopes",
      value: scope,
      checked: isFixed || scope === "inference",
      disabled: isFixed,
    });
    return el("label", "choice", box, code(scope), el("span", "muted", meaning));
  });
  return el("fieldset", {}, el("legend", {}, "Scopes"), choices);
}

/**
 * @param {FormData} form
 * @param {string} item
 */
const textOf = (form, item) => String(form.get(item)).trim();

/**
 * No key closes it by accident: Escape does nothing, and a second Enter presses Copy.
 * @param {NewKey} created
 */
function showSecret({ key, warnings = [], fallbacks = [] }) {
  const secret = snippet(key);
  const dialog = openDialog(
    "Copy the key now",
    "secret",
    el("p", {}, "Sluice keeps only its hash, so it cannot be shown again."),
    secret,
    fallbacks.length > 0 &&
      el(
        "p",
        "callout info",
        `As a fallback or by a route, ${fallbacks.join(", ")} may also serve this key.`,
      ),
    ...warnings.map((warning) => el("p", "callout warn", `Note: ${warning}.`)),
    el(
      "footer",
      {},
      button("Done", () => dialog.close(), "primary"),
    ),
  );
  dialog.setAttribute("closedby", "none");
  secret.querySelector("button")?.focus();
}

/** @param {boolean} isFirst the first key makes keys required, so it must be one that opens this page */
export function askForTerms(isFirst) {
  const warning =
    "Once a key exists, every caller needs one, and that cannot be undone. Agents that have none will be refused. " +
    "This key gets the scope admin, and this tab will sign in with it.";
  const content = [
    isFirst && el("p", "callout warn", warning),
    field("Name", { name: "name", required: true, placeholder: "build-server" }),
    el(
      "div",
      "pair",
      field("User", { name: "user", placeholder: "The key's name" }),
      field("Team", { name: "team", placeholder: "The user's" }),
      field("Workspace", { name: "workspace", placeholder: "The agent's own" }),
      field("Expires", { name: "expires", placeholder: "Never, or: 14d" }),
      field("Models", { name: "models", placeholder: "All, or: auto, claude-*" }),
      field("Tools", { name: "tools", placeholder: "All, or: files__*" }),
      field("Dollars a month", { name: "monthly_usd", placeholder: "No budget", inputMode: "decimal" }),
      field("Dollars in total", { name: "total_usd", placeholder: "No budget", inputMode: "decimal" }),
    ),
    el("p", "muted footnote", "Models limits what the key may ask for. Their fallbacks may still serve it."),
    scopeChoices(isFirst),
  ];

  openForm("Create a key", el("button", "primary", "Create"), content, async (form) => {
    const texts = ["name", "user", "team", "workspace", "expires", "monthly_usd", "total_usd"];
    const list = (/** @type {string} */ item) =>
      textOf(form, item)
        .split(/[,\s]+/)
        .filter(Boolean);
    const created = await createKey({
      ...Object.fromEntries(texts.map((item) => [item, textOf(form, item)])),
      models: list("models"),
      tools: list("tools"),
      scopes: [...form.getAll("scopes").map(String), ...(isFirst ? ["admin"] : [])],
    });
    if (!isFirst) return created;
    keepKey(created.key);
    return { ...created, warnings: ["you will need this key to sign in", ...(created.warnings ?? [])] };
  });
}

/** @param {number} lifetimeMs */
export function askForOwnKey(lifetimeMs) {
  const hours = lifetimeMs / 3_600_000;
  const longest = hours % 24 === 0 ? `${hours / 24}d` : `${Number(hours.toFixed(2))}h`;
  const content = [
    el("p", "muted", "It can call models, and counts toward your own and your team's budgets."),
    field("Name", { name: "name", required: true, placeholder: "laptop" }),
    field("Expires", { name: "expires", placeholder: `${longest}, or less` }),
  ];
  openForm("Create a key", el("button", "primary", "Create"), content, (form) =>
    createOwnKey(textOf(form, "name"), textOf(form, "expires")),
  );
}

/** @param {Key} key */
export function askToRotate(key) {
  const content = [
    el("p", {}, code(key.name), " gets a new secret, and keeps its terms and its spend."),
    field("The old secret still works for", { name: "grace", required: true, value: "1h" }),
  ];
  openForm("Rotate this key?", el("button", "primary", "Rotate"), content, (form) =>
    rotateKey(key.name, textOf(form, "grace")),
  );
}

export function askToRevokeUser() {
  const content = [
    el("p", {}, "This revokes all of their keys, signs them out, and bars them until you let them back."),
    field("User", { name: "user", required: true }),
  ];
  openForm("Off-board a person", el("button", "danger", "Off-board"), content, (form) =>
    revokeUser(textOf(form, "user")),
  );
}

/**
 * @param {Key} key
 * @param {boolean} isOwn
 */
export function askToRevoke(key, isOwn) {
  const content = [
    el("p", {}, "Whoever uses ", code(key.name), " will be refused from now on. This cannot be undone."),
    isOwn &&
      el(
        "p",
        "callout warn",
        "You are signed in with this key, and will need another admin key to come back.",
      ),
  ];
  openForm("Revoke this key?", el("button", "danger", "Revoke"), content, () => revokeKey(key.name));
}
