// One conversation: what happened in it, what that cost, and what filled its context.

import { readStory } from "./api.js";
import { contextTable, costSharesTable } from "./context.js";
import { el } from "./dom.js";
import { belowControls } from "./filters.js";
import { compact, count, counted, duration, fineUsd, sum, usd, words } from "./format.js";
import { badge, button, card, empty, heading, name, select, shortTable, stat, twoLines } from "./parts.js";
import { addressOf, addressWith, change, reload } from "./place.js";
import { opener } from "./request-drawer.js";
import { outcomeBadge } from "./request-facts.js";
import { eventKinds, storyChart } from "./story-chart.js";
import { moment } from "./time.js";

/** @param {Conversation} whole */
function headline(whole) {
  const link = (/** @type {"user" | "team" | "workspace"} */ fact) =>
    whole[fact] && name(whole[fact], addressOf("conversations", { [fact]: whole[fact] }));
  const unpriced =
    whole.unpriced_requests > 0 && `without ${counted(whole.unpriced_requests, "request")} of no price`;
  return [
    el(
      "div",
      "chips byline",
      link("user"),
      link("team"),
      link("workspace"),
      name(whole.persona),
      name(whole.agent),
    ),
    el(
      "div",
      "stats",
      stat("Cost", usd(whole.cost_usd), unpriced || "subagents included"),
      stat("Turns", count(whole.turns), `${counted(whole.requests, "request")} in all`),
      stat("Length", duration(whole.length_ms), `from ${moment(whole.started)} to ${moment(whole.ended)}`),
      stat("Largest context", compact(whole.largest_input_tokens), "tokens"),
    ),
  ];
}

/** @param {Story} story */
function windowNote({ conversation, rows, has_earlier: hasEarlier }) {
  if (rows.length >= conversation.requests) return null;
  const earlier =
    hasEarlier && el("a", { href: addressWith({ until: rows[0].arrived, turn: "" }) }, "Show earlier ones");
  return el(
    "p",
    "callout info",
    `What follows is of ${count(rows.length)} of its ${count(conversation.requests)} requests. `,
    earlier,
  );
}

/** @param {Story} story */
function eventsCard({ events, rows }) {
  const title = "What happened";
  if (events.length === 0)
    return card(
      title,
      null,
      empty("Nothing unusual", "It had no large input, pause, cache miss, loop or change of model."),
    );
  const byId = new Map(rows.map((row) => [row.id, row]));
  /** @type {import("./parts.js").Column<StoryEvent>[]} */
  const columns = [
    ["Time", "time", (event) => opener(byId.get(event.request) ?? rows[0])],
    ["Event", "", (event) => badge(eventKinds[event.kind].tone, eventKinds[event.kind].title)],
    ["Cause", "grow second full", (event) => name(event.text)],
    ["Cost", "number strong", (event) => fineUsd(event.cost_usd)],
  ];
  const dearestFirst = events.toSorted((a, b) => b.cost_usd - a.cost_usd);
  return card(
    title,
    "The dearest first; the costs may overlap",
    el("div", "rows", shortTable(columns, dearestFirst, 10)),
  );
}

/**
 * @param {Story} story
 * @param {string | undefined} chosen a request's id
 */
function contextCard({ rows, fullest }, chosen) {
  const title = "What filled the context";
  const measured = rows.filter((row) => sum(Object.values(row.context), Number) > 0);
  const shown = measured.find((row) => row.id === chosen) ?? measured.find((row) => row.id === fullest);
  if (!shown) return card(title, null, empty("Not recorded", "These requests have no sizes in the ledger."));
  const labelOf = (/** @type {StoryRow} */ row) =>
    `${moment(row.arrived, true)}, ${compact(row.input_tokens)} tokens${row.id === fullest ? ", the fullest turn" : ""}`;
  const options = Object.fromEntries(measured.map((row) => [row.id, labelOf(row)]));
  return card(
    title,
    select("Request", options, shown.id, (turn) => change({ turn })),
    contextTable(shown),
  );
}

/** @param {Story} story */
function unusedToolsCard({ unused_tools: tools }) {
  const title = "Offered but never called";
  if (tools.length === 0) return card(title, null, empty("None", "No tool on record went unused."));
  /** @type {import("./parts.js").Column<Story["unused_tools"][number]>[]} */
  const columns = [
    ["Tool", "grow", (tool) => name(tool.tool)],
    ["Tokens", "number", (tool) => count(tool.tokens)],
  ];
  return card(
    title,
    `${counted(
      sum(tools, (tool) => tool.tokens),
      "token",
    )} in each turn`,
    shortTable(columns, tools),
  );
}

/** @type {import("./parts.js").Column<StoryRow>[]} */
const requestColumns = [
  ["Time", "time", opener],
  [
    "Model",
    "grow",
    (row) => twoLines(name(row.model || "–"), name(row.passed_over.map(({ text }) => text).join("; "))),
  ],
  [
    "Outcome",
    "second",
    (row) =>
      el("div", "chips unbroken", outcomeBadge(row), row.role !== "turn" && badge("plain", words(row.role))),
  ],
  ["Input", "number second", (row) => count(row.input_tokens)],
  ["Cached", "number second", (row) => count(row.cached_tokens)],
  ["Output", "number second", (row) => count(row.output_tokens)],
  ["Cost", "number strong", (row) => fineUsd(row.cost_usd)],
];

/**
 * @param {import("./place.js").Settings} settings
 * @returns {Promise<import("./place.js").View>}
 */
export function storyView({ id, user = "", until = "", turn }) {
  return belowControls([heading("Conversation", button("Refresh", reload))], async () => {
    const story = await readStory(id, { user, until });
    const top = [...headline(story.conversation), windowNote(story)];
    if (story.rows.length === 0) return { content: top };
    const chart = storyChart(story);
    const content = [
      ...top,
      card("Context and cost by request", null, chart.content),
      eventsCard(story),
      el(
        "div",
        "pair",
        story.cost_shares.length > 0 &&
          card("Where the money went", null, costSharesTable(story.cost_shares)),
        contextCard(story, turn),
      ),
      unusedToolsCard(story),
      card("Requests", null, el("div", "rows", shortTable(requestColumns, story.rows, 20))),
    ];
    return { content, onShown: chart.draw };
  });
}
