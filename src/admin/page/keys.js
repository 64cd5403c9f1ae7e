import { createKey, keepKey, messageOf, read, revokeKey } from "./api.js";
import { el } from "./dom.js";
import { moment } from "./format.js";
import { badge, button, code, empty, heading, name, openDialog, snippet, table, twoLines } from "./parts.js";
import { addressOf, reload } from "./place.js";

const scopes = { inference: "call models", mcp: "call tools", admin: "open this dashboard, and manage keys" };

/**
 * A dialog that stays open, with the reason, if its action fails.
 * @param {string} title
 * @param {HTMLButtonElement} submit
 * @param {import("./dom.js").Child[]} content
 * @param {(form: FormData) => Promise<void>} action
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
      await action(new FormData(form));
      dialog.close();
      reload();
    } catch (error) {
      Object.assign(problem, { hidden: false, textContent: messageOf(error) });
      submit.disabled = false;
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

/** @param {boolean} isFirst the first key makes keys required, so it must be one that opens this page */
function askForTerms(isFirst) {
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
      field("Workspace", { name: "workspace", placeholder: "The agent's own" }),
      field("Models", { name: "models", placeholder: "All, or: auto, claude-*" }),
      field("Tools", { name: "tools", placeholder: "All, or: files__*" }),
    ),
    scopeChoices(isFirst),
  ];
  openForm("Create a key", el("button", "primary", "Create"), content, async (form) => {
    const text = (/** @type {string} */ item) => String(form.get(item)).trim();
    const list = (/** @type {string} */ item) =>
      text(item)
        .split(/[,\s]+/)
        .filter(Boolean);
    const created = await createKey({
      name: text("name"),
      user: text("user"),
      workspace: text("workspace"),
      models: list("models"),
      tools: list("tools"),
      scopes: [...form.getAll("scopes").map(String), ...(isFirst ? ["admin"] : [])],
    });
    if (isFirst) keepKey(created.key);
    const dialog = openDialog(
      "Copy the key now",
      "",
      el(
        "p",
        {},
        "Sluice keeps only its hash, so it cannot be shown again.",
        isFirst && " You will need it to sign in.",
      ),
      snippet(created.key),
      el(
        "footer",
        {},
        button("Done", () => dialog.close(), "primary"),
      ),
    );
  });
}

/**
 * @param {Key} key
 * @param {boolean} isOwn
 */
function askToRevoke(key, isOwn) {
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

/**
 * @param {Key} key
 * @param {Overview} overview
 */
function action(key, overview) {
  if (key.revoked) return badge("plain", `Revoked ${moment(key.revoked)}`);
  if (key.source === "config") return badge("plain", "In the config");
  const revoke = button("Revoke", () => askToRevoke(key, key.name === overview.key));
  revoke.ariaLabel = `Revoke ${key.name}`;
  return revoke;
}

/**
 * @param {Overview} overview
 * @returns {Promise<import("./place.js").View>}
 */
export async function keysView(overview) {
  const { keys } = await read("keys");
  const holder = (/** @type {Key} */ key) =>
    twoLines(
      name(key.name, addressOf("requests", { key: key.name })),
      !key.revoked && key.name === overview.key && "signed in here",
    );
  /** @type {import("./parts.js").Column<Key>[]} */
  const columns = [
    ["Name", "third", holder],
    ["User and workspace", "third wide", (key) => twoLines(name(key.user || key.name), name(key.workspace))],
    [
      "May use",
      "third wide",
      (key) => twoLines(name(key.models.join(", ") || "All models"), name(key.tools.join(", "))),
    ],
    [
      "Scopes",
      "",
      (key) =>
        el(
          "div",
          "chips",
          key.scopes.map((scope) => badge(scope === "admin" ? "info" : "plain", scope)),
        ),
    ],
    ["Created", "number wide", (key) => (key.created ? moment(key.created) : "–")],
    ["Status", "number", (key) => action(key, overview)],
  ];
  const advice = overview.may_change_keys
    ? ["Anyone on this machine can call Sluice. Keys tell people apart, and let it serve other machines."]
    : [
        "Anyone who reaches this gateway can call it, so its first key must come from ",
        code("sluice keys create"),
        ".",
      ];
  const liveFirst = keys.toSorted((a, b) => Number(a.revoked !== null) - Number(b.revoked !== null));
  const content = [
    heading(
      "Keys",
      overview.may_change_keys && button("Create a key", () => askForTerms(overview.key === null), "primary"),
    ),
    el("section", "card", keys.length > 0 ? table(columns, liveFirst) : empty("No keys yet", ...advice)),
  ];
  return { content };
}
