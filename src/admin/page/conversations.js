import { read } from "./api.js";
import { connectView } from "./connect.js";
import { el } from "./dom.js";
import { belowControls, field } from "./filters.js";
import { compact, count, counted, duration, usd } from "./format.js";
import { badge, button, code, empty, heading, name, select, stat, table, twoLines } from "./parts.js";
import { periodOf } from "./period.js";
import { addressOf, change, reload } from "./place.js";
import { storyView } from "./story.js";
import { moment } from "./time.js";

const filterTitles = { user: "User", team: "Team", workspace: "Workspace", route: "Route" };
const orders = { "": "Latest first", cost: "Dearest first" };

/** @param {Conversation | ConversationList} figures */
const atLeast = (figures) => (figures.unpriced_requests > 0 && figures.cost_usd !== null ? "at least " : "");

/** @param {Conversation} conversation */
const storyLink = ({ agent, user, started }) =>
  el(
    "a",
    { className: "name opener", href: addressOf("conversations", { id: agent, user }) },
    moment(started),
  );

/** @type {import("./parts.js").Column<Conversation>[]} */
const columns = [
  ["Started", "time", storyLink],
  [
    "Who",
    "third",
    (one) => twoLines(name(one.user), name([one.team, one.persona].filter(Boolean).join(" · "))),
  ],
  ["Workspace", "third second", (one) => name(one.workspace)],
  [
    "Turns",
    "number second",
    (one) => [one.failed > 0 && badge("bad", `${count(one.failed)} failed`), ` ${count(one.turns)}`],
  ],
  ["Length", "number second", (one) => duration(one.length_ms)],
  ["Largest context", "number second", (one) => compact(one.largest_input_tokens)],
  ["Cost", "number strong", (one) => atLeast(one) + usd(one.cost_usd)],
];

/** @param {ConversationList} list */
function headline(list) {
  const { count: number, cost_usd: cost, median, is_cut: isCut } = list;
  return el(
    "div",
    "stats",
    stat(
      isCut ? "The latest conversations" : "Conversations",
      count(number),
      `${atLeast(list)}${usd(cost)} together`,
    ),
    stat("Median cost", usd(median.cost_usd), "subagents included"),
    stat("Median turns", count(median.turns ?? 0), "without subagents"),
    stat("Median length", duration(median.length_ms ?? 0), "pauses included"),
  );
}

/** @param {ConversationList} list */
function listCard({ rows, count: number, is_partial: isPartial }) {
  const rest = [
    `These are ${count(rows.length)} of ${counted(number, "conversation")}. `,
    code("sluice conversations"),
    " lists more.",
  ];
  return el(
    "section",
    { className: "card rows", ariaLabel: "List" },
    isPartial && el("p", "callout info", "Requests from before the upgrade are still being added."),
    rows.length > 0
      ? table(columns, rows)
      : empty("No conversation matches", "Choose a longer period. A name must be whole."),
    number > rows.length && el("p", "muted footnote", rest),
  );
}

/**
 * @param {Overview} overview
 * @param {import("./place.js").Settings} settings
 * @returns {Promise<import("./place.js").View>}
 */
export async function conversationsView(overview, settings) {
  if (!overview.has_traffic) return connectView(overview, settings);
  if (settings.id) return storyView(settings);
  const period = periodOf(overview.today, settings, "7d");
  const filters = Object.entries(filterTitles).filter(([filter]) => overview.is_admin || filter !== "user");
  const fields = filters.map(([filter, title]) =>
    field(title, { placeholder: title, value: settings[filter] ?? "" }, (value) => ({ [filter]: value })),
  );
  const order = select("Order", orders, settings.order ?? "", (value) => change({ order: value }));
  const controls = [
    heading("Conversations", button("Refresh", reload)),
    el("div", "filters", fields, period.controls, order),
  ];
  const given = [...filters.map(([filter]) => filter), "order"].filter((setting) => settings[setting]);
  const query = {
    ...period.query,
    ...Object.fromEntries(given.map((setting) => [setting, settings[setting]])),
  };
  return belowControls(controls, async () => {
    const list = await read("conversations", query);
    return { content: [list.count > 0 && headline(list), listCard(list)] };
  });
}
