import { allowUser, messageOf, read } from "./api.js";
import { showProblem } from "./dialogs.js";
import { el } from "./dom.js";
import { usd } from "./format.js";
import { askForOwnKey, askForTerms, askToRevoke, askToRevokeUser, askToRotate } from "./key-forms.js";
import { badge, button, card, code, empty, heading, name, table, twoLines } from "./parts.js";
import { addressOf, reload } from "./place.js";
import { moment } from "./time.js";

/** @type {Record<KeyBudget, string>} */
const budgets = { daily_usd: "a day", weekly_usd: "a week", monthly_usd: "a month", total_usd: "in total" };

/** @param {Key} key */
function terms(key) {
  const amounts = Object.entries(budgets).flatMap(([budget, period]) => {
    const amount = key[/** @type {KeyBudget} */ (budget)];
    return amount === null ? [] : [`${usd(amount)} ${period}`];
  });
  const fallbacks = key.fallbacks.length > 0 ? `; may fall back to ${key.fallbacks.join(", ")}` : "";
  const models = (key.models.join(", ") || "All models") + fallbacks;
  return twoLines(name(models), name([...amounts, ...key.tools].join(", ")));
}

/** @param {Key} key */
const times = (key) =>
  twoLines(
    key.last_used ? moment(key.last_used) : "–",
    key.status === "active" && key.expires && `expires ${moment(key.expires)}`,
  );

/**
 * @param {Key} key
 * @param {Overview} overview
 */
function actions(key, overview) {
  if (key.status === "rotated" && key.grace_until)
    return badge("warn", `Old secret, until ${moment(key.grace_until)}`);
  if (key.revoked) return badge("plain", `Revoked ${moment(key.revoked)}`);
  if (key.status === "expired" && key.expires) return badge("plain", `Expired ${moment(key.expires)}`);
  if (key.source === "config") return badge("plain", key.status === "barred" ? "Barred" : "In the config");

  const action = (/** @type {string} */ label, /** @type {() => void} */ ask) =>
    Object.assign(button(label, ask), { ariaLabel: `${label} ${key.name}` });
  return el(
    "div",
    "controls",
    overview.is_admin && action("Rotate", () => askToRotate(key)),
    action("Revoke", () => askToRevoke(key, key.name === overview.key)),
  );
}

/** @param {string[]} users */
function barredCard(users) {
  const allow = (/** @type {string} */ user) =>
    Object.assign(
      button("Let back", () => allowUser(user).then(reload, (error) => showProblem(messageOf(error)))),
      { ariaLabel: `Let back ${user}` },
    );
  /** @type {import("./parts.js").Column<string>[]} */
  const columns = [
    ["User", "grow", (user) => name(user, addressOf("requests", { user }))],
    ["", "number", allow],
  ];
  return card("Barred", "They cannot sign in", table(columns, users));
}

/** @param {Overview} overview */
function controls({ is_admin: isAdmin, key, user, key_lifetime_ms: lifetimeMs, may_change_keys: mayChange }) {
  const isFirst = key === null && user === null;
  const createOwn = () => askForOwnKey(lifetimeMs ?? 0);
  if (!isAdmin) return [button("Create a key", createOwn, "primary")];
  return [
    !isFirst && button("Off-board a person", askToRevokeUser),
    user !== null && button("Create my own key", createOwn),
    mayChange && button("Create a key", () => askForTerms(isFirst), "primary"),
  ];
}

/** @param {Overview} overview */
function adviceForNoKeys(overview) {
  if (overview.user !== null)
    return [
      "Each agent needs a key. Create one, and then ",
      el("a", { href: "#connect" }, "connect the agent"),
      ".",
    ];
  return overview.may_change_keys
    ? ["Anyone on this machine can call Sluice. Keys tell people apart, and let it serve other machines."]
    : [
        "Anyone who reaches this gateway can call it, so its first key must come from ",
        code("sluice keys create"),
        ".",
      ];
}

/**
 * @param {Overview} overview
 * @returns {Promise<import("./place.js").View>}
 */
export async function keysView(overview) {
  const { keys, barred } = await read("keys");
  const holder = (/** @type {Key} */ key) =>
    twoLines(
      name(key.name, addressOf("requests", { key: key.name })),
      !key.revoked && key.name === overview.key
        ? "signed in here"
        : key.created && `created ${moment(key.created)}`,
    );
  const owner = (/** @type {Key} */ key) =>
    twoLines(name(key.user || key.name), name([key.team, key.workspace].filter(Boolean).join(" · ")));
  const scopes = (/** @type {Key} */ key) =>
    el(
      "div",
      "chips",
      key.scopes.map((scope) => badge(scope === "admin" ? "info" : "plain", scope)),
    );
  /** @type {import("./parts.js").Column<Key>[]} */
  const columns = [
    ["Name", "third", holder],
    ["User, team and workspace", "third second", owner],
    ["May use", "third second", terms],
    ["Scopes", "second", scopes],
    ["Last used", "number second", times],
    ["Status", "number", (key) => actions(key, overview)],
  ];

  const liveFirst = keys.toSorted((a, b) => Number(a.status !== "active") - Number(b.status !== "active"));
  const content = [
    heading("Keys", ...controls(overview)),
    el(
      "section",
      "card",
      keys.length > 0 ? table(columns, liveFirst) : empty("No keys yet", ...adviceForNoKeys(overview)),
    ),
    barred.length > 0 && barredCard(barred),
  ];
  return { content };
}
