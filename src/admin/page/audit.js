// Who changed what, and the secrets that were found in prompts.

import { read } from "./api.js";
import { el } from "./dom.js";
import { card, code, empty, heading, name, select, shortTable, table, twoLines } from "./parts.js";
import { addressOf, change } from "./place.js";
import { moment } from "./time.js";

const periods = { "30d": "Last 30 days", "1d": "Today", "7d": "Last 7 days", "365d": "Last year" };

/** @type {import("./parts.js").Column<AuditEntry>[]} */
const entryColumns = [
  ["Time", "time", (entry) => moment(entry.time, true)],
  ["Who", "third", (entry) => name(entry.actor)],
  ["Did", "second", (entry) => code(entry.action)],
  ["To", "grow second", (entry) => twoLines(name(entry.target || "–"), el("span", "wrapped", entry.detail))],
];

/** @type {import("./parts.js").Column<PastRequest>[]} */
const secretColumns = [
  ["Found", "time", (request) => moment(request.arrived, true)],
  [
    "Secret",
    "grow",
    (request) => name(request.secrets.join("; "), addressOf("requests", { agent: request.agent })),
  ],
  ["Caller", "third second", (request) => twoLines(name(request.user), name(request.workspace))],
  [
    "Sent to",
    "third second",
    (request) =>
      name([...new Set(request.attempts.map((each) => each.provider))].join(", ") || "No provider"),
  ],
];

/**
 * @param {Overview} _overview
 * @param {import("./place.js").Settings} settings
 * @returns {Promise<import("./place.js").View>}
 */
export async function auditView(_overview, settings) {
  const since = Object.hasOwn(periods, settings.since) ? settings.since : "30d";
  const [audit, found] = await Promise.all([
    read("audit", { since }),
    read("requests", { only: "secret", since }),
  ]);
  const search = el("a", { href: addressOf("requests", { only: "secret" }) }, "The latest; search for more");
  const content = [
    heading(
      "Audit",
      select("Period", periods, since, (chosen) => change({ since: chosen })),
    ),
    found.requests.length > 0 &&
      card("Secrets in prompts", search, shortTable(secretColumns, found.requests)),
    card(
      "Changes and sign-ins",
      audit.is_cut && el("span", {}, `The last ${audit.rows.length}; `, code("sluice audit"), " has all"),
      audit.rows.length > 0
        ? table(entryColumns, audit.rows.toReversed())
        : empty("Nothing in this period", "Keys, grants, reloads and sign-ins are listed here."),
    ),
  ];
  return { content };
}
