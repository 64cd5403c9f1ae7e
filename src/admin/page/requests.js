import { messageOf, read } from "./api.js";
import { connectView } from "./connect.js";
import { el, swap } from "./dom.js";
import { belowControls, dateRange, field } from "./filters.js";
import { compact, duration, words } from "./format.js";
import { button, empty, heading, name, select, table, twoLines } from "./parts.js";
import { onlyDay, periodOf } from "./period.js";
import { addressWith, change, reload } from "./place.js";
import { opener } from "./request-drawer.js";
import { costOf, flagsOf, isToolCall, outcomeBadge, servedBy, tokensOf } from "./request-facts.js";
import { moment } from "./time.js";

const exactFilters = [
  "model",
  "persona",
  "workspace",
  "user",
  "team",
  "repository",
  "route",
  "key",
  "agent",
  "cache_miss",
];
const kinds = {
  "": "All requests",
  failed: "Failed",
  retried: "With several attempts",
  hedged: "Hedged",
  cache_miss: "Cache misses",
  after_pause: "Cache misses after a pause",
  without_pause: "Other cache misses",
  loop: "Flagged loops",
  tool: "Tool calls",
  restricted: "Restricted",
  secret: "With a secret",
};
const mostRows = 1000;

/** @param {PastRequest} request */
function tokens(request) {
  const [input, output] = [tokensOf(request, "input_tokens"), tokensOf(request, "output_tokens")];
  return input + output > 0 ? `${compact(input)} → ${compact(output)}` : "–";
}

/** @type {import("./parts.js").Column<PastRequest>[]} */
const columns = [
  ["Time", "time", opener],
  [
    "Caller",
    "third",
    (request) =>
      twoLines(name(request.workspace), name([request.user, request.persona].filter(Boolean).join(" · "))),
  ],
  [
    "Model",
    "third second",
    (request) => twoLines(name(servedBy(request) || "–"), name(isToolCall(request) ? "MCP" : request.route)),
  ],
  ["Outcome", "second", (request) => el("div", "chips", outcomeBadge(request), flagsOf(request))],
  ["Tokens", "number wide", tokens],
  ["Took", "number wide", (request) => duration(request.took_ms)],
  ["Cost", "number strong", costOf],
];

/**
 * @param {import("./place.js").Settings} filters
 * @param {HTMLElement[]} periodControls
 */
function filterBar(filters, periodControls) {
  const placeholder = "Search by id, model, user, status…";
  const search = field("Search", { type: "search", placeholder, value: filters.text ?? "" }, (text) => ({
    text,
  }));
  const date = field("Day", { type: "date", ...dateRange, value: filters.day ?? "" }, onlyDay);
  const chip = (/** @type {string} */ filter) =>
    el(
      "a",
      { className: "badge info", href: addressWith({ [filter]: "" }), title: "Remove this filter" },
      name(`${words(filter)}: ${filters[filter]}`),
      " ×",
    );
  return el(
    "div",
    "filters",
    search,
    select("Kind", kinds, filters.only ?? "", (only) => change({ only })),
    periodControls,
    date,
    exactFilters.filter((filter) => filters[filter]).map(chip),
  );
}

/**
 * The gateway searches a bounded stretch of the ledger for each page, so a page may be short or empty.
 * The list goes on by itself until it has something to show.
 * @param {import("./place.js").Settings} filters
 * @param {RequestPage} first
 */
function requestList(filters, first) {
  const list = el("section", { className: "card rows", ariaLabel: "Requests" });
  let page = first;
  let requests = first.requests;

  const searchOn = async () => {
    const known = requests.length;
    try {
      while (page.next !== null && requests.length === known && list.isConnected) {
        draw(true);
        page = await read("requests", { ...filters, before: String(page.next) });
        requests = [...requests, ...page.requests];
      }
      requests = requests.slice(-mostRows);
      draw(false);
    } catch (error) {
      draw(false, messageOf(error));
    }
  };

  const draw = (/** @type {boolean} */ isSearching, problem = "") => {
    const reach = page.searched_to ? ` back to ${moment(page.searched_to)}` : "";
    const footer = el(
      "footer",
      {},
      el(
        "span",
        { className: problem ? "problem" : "muted", role: "status" },
        problem || (isSearching ? "Searching" : "Searched") + reach,
      ),
      !isSearching && button("Show older", searchOn),
    );
    const isOver = page.next === null;
    swap(
      list,
      requests.length > 0
        ? table(columns, requests)
        : isOver && empty("No request matches", "Remove a filter, or search for less."),
      !isOver && footer,
    );
  };

  draw(false);
  const onShown = () => {
    if (requests.length === 0) searchOn();
    return () => list.remove();
  };
  return { list, onShown };
}

/**
 * @param {Overview} overview
 * @param {import("./place.js").Settings} settings
 * @returns {Promise<import("./place.js").View>}
 */
export async function requestsView(overview, settings) {
  if (!overview.has_traffic) return connectView(overview, settings);
  const known = [...exactFilters, "text", "only", "day"];
  const filters = Object.fromEntries(Object.entries(settings).filter(([filter]) => known.includes(filter)));
  const period = periodOf(overview.today, settings, "all");
  const query = { ...filters, ...period.query };
  const controls = [heading("Requests", button("Refresh", reload)), filterBar(filters, period.controls)];
  return belowControls(controls, async () => {
    const { list, onShown } = requestList(query, await read("requests", query));
    return { content: [list], onShown };
  });
}
