import { messageOf, read, reportAsCsv } from "./api.js";
import { budgetsCard } from "./budgets.js";
import { connectView } from "./connect.js";
import { el } from "./dom.js";
import { compact, count, counted, day, percent, sum, usd } from "./format.js";
import {
  button,
  card,
  empty,
  heading,
  meter,
  name,
  select,
  shortTable,
  showProblem,
  stat,
  tabs,
} from "./parts.js";
import { addressOf, addressWith, change } from "./place.js";
import { baselineCard, savedStat, savingsCard } from "./savings.js";
import { seriesClass, spendChart } from "./spend-chart.js";
import { cacheMissCard, loopsCard } from "./waste.js";

/** @type {Record<Dimension, string>} */
const dimensions = {
  model: "Model",
  persona: "Persona",
  workspace: "Workspace",
  user: "User",
  team: "Team",
  repository: "Repository",
};

/** Teams and repositories show only where some request has one. */
const dimensionsOf = (/** @type {Spend} */ spend) =>
  /** @type {Dimension[]} */ (Object.keys(dimensions)).filter(
    (each) => !["team", "repository"].includes(each) || spend.by[each].some((share) => share.name),
  );

/**
 * @param {string} today
 * @returns {{id: string, title: string, query: Record<string, string>}[]} the first is the default
 */
function periodsAround(today) {
  const lastMonthsEnd = new Date(today);
  lastMonthsEnd.setUTCDate(0);
  return [
    { id: "30d", title: "Last 30 days", query: { since: "30d" } },
    { id: "today", title: "Today", query: { since: "1d" } },
    { id: "7d", title: "Last 7 days", query: { since: "7d" } },
    { id: "90d", title: "Last 90 days", query: { since: "90d" } },
    { id: "month", title: "This month", query: { month: today.slice(0, 7) } },
    { id: "last-month", title: "Last month", query: { month: lastMonthsEnd.toISOString().slice(0, 7) } },
  ];
}

/**
 * @param {Record<string, string>} query
 * @param {Dimension[]} dimensionNames
 */
async function exportCsv(query, dimensionNames) {
  try {
    const href = URL.createObjectURL(await reportAsCsv({ ...query, by: `day,${dimensionNames}` }));
    el("a", { href, download: "sluice-spend.csv" }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    showProblem(messageOf(error));
  }
}

/**
 * @param {Spend} spend
 * @param {string} periodTitle
 * @param {Overview} overview
 */
function headline(spend, periodTitle, { currency }) {
  const { today, this_month: month, total } = spend;
  const converted = (/** @type {Figures} */ { cost_usd: cost }) =>
    currency && cost !== null
      ? `${count(Math.round(cost * currency.per_usd * 100) / 100)} ${currency.code} · `
      : "";
  const forecast = month.cost_usd
    ? `on pace for ${usd(spend.month_forecast_usd)}`
    : counted(month.requests, "request");
  const cached = `${percent(total.cached_tokens, total.input_tokens)} of input from the cache`;
  return el(
    "div",
    "stats",
    stat("Today", usd(today.cost_usd), converted(today) + counted(today.requests, "request")),
    stat("This month", usd(month.cost_usd), converted(month) + forecast),
    stat(
      ["Today", "This month"].includes(periodTitle) ? "Period" : periodTitle,
      usd(total.cost_usd),
      converted(total) + cached,
    ),
    savedStat(spend),
  );
}

const allTools = "*__*";

/**
 * The ledger counts a tool as a model. Here they share one line.
 * @param {Share[]} shares
 */
function withToolsAsOne(shares) {
  const tools = shares.filter(
    (share) => share.name?.includes("__") && share.input_tokens + share.output_tokens === 0,
  );
  if (tools.length === 0) return shares;
  const together = { ...tools[0], name: allTools, requests: sum(tools, (tool) => tool.requests) };
  return [...shares.filter((share) => !tools.includes(share)), together];
}

/**
 * @param {Dimension} dimension
 * @param {Share[]} shares
 * @param {boolean} isCharted its bars then have the chart's colours
 */
function breakdown(dimension, shares, isCharted) {
  const dearest = Math.max(...shares.map((share) => share.cost_usd ?? 0));
  const label = (/** @type {Share} */ share) => {
    if (share.name === allTools) return name("Tool calls", addressOf("requests", { only: "tool" }));
    if (share.name) return name(share.name, addressOf("requests", { [dimension]: share.name }));
    if (share.name === null) return el("span", "name muted", "All others");
    return el("span", "name muted", dimension === "model" ? "Refused" : "None");
  };
  const bar = (/** @type {Share} */ share) =>
    meter([(share.cost_usd ?? 0) / dearest, isCharted ? seriesClass(shares.indexOf(share)) : "info"]);
  /** @type {import("./parts.js").Column<Share>[]} */
  const columns = [
    [dimensions[dimension], "grow", label],
    ["", "bar wide", bar],
    ["Requests", "number", (share) => count(share.requests)],
    ["Tokens", "number wide", (share) => compact(share.input_tokens + share.output_tokens)],
    ["Cost", "number strong", (share) => usd(share.cost_usd)],
  ];
  return card(
    `By ${dimension}`,
    null,
    shortTable(columns, dimension === "model" ? withToolsAsOne(shares) : shares),
  );
}

/** What the totals leave out, or only estimate. */
function caveats(/** @type {Spend} */ { total }) {
  const notes = [
    total.unpriced_requests > 0 &&
      `Costs leave out ${counted(total.unpriced_requests, "request")} to models with no price.`,
    total.estimated_requests > 0 &&
      `Tokens are estimated for ${counted(total.estimated_requests, "request")}.`,
  ];
  return el("p", "muted footnote", notes.filter(Boolean).join(" "));
}

/**
 * @param {Overview} overview
 * @param {import("./place.js").Settings} settings
 * @returns {Promise<import("./place.js").View>}
 */
export async function spendView(overview, settings) {
  if (!overview.has_traffic) return connectView(overview, settings);
  const periods = periodsAround(overview.today);
  const period = periods.find(({ id }) => id === settings.period) ?? periods[0];
  const baseline = settings.baseline ?? overview.baselines[0];
  const [spend, budgets] = await Promise.all([
    read("spend", { ...period.query, ...(baseline && { baseline }) }),
    read("budgets"),
  ]);

  const dimensionNames = dimensionsOf(spend);
  const charted = dimensionNames.find((dimension) => dimension === settings.by) ?? "model";
  const titles = Object.fromEntries(periods.map(({ id, title }) => [id, title]));
  const top = [
    heading(
      overview.is_admin ? "Spend" : `Spend of ${overview.user}`,
      select("Period", titles, period.id, (id) => change({ period: id })),
      button("Export CSV", () => exportCsv(period.query, dimensionNames)),
    ),
    headline(spend, period.title, overview),
  ];
  const refreshMs = 30_000;
  if (spend.total.requests === 0) {
    const nothing = el(
      "section",
      "card",
      empty(
        "No requests in this period",
        ...(overview.is_admin
          ? ["Choose a longer one."]
          : [
              "To begin, ",
              el("a", { href: "#keys" }, "create a key"),
              " and ",
              el("a", { href: "#connect" }, "connect an agent"),
              ".",
            ]),
      ),
    );
    return { content: [...top, nothing, budgetsCard(budgets)], refreshMs };
  }

  const chart =
    spend.days.length > 1 && spend.total.cost_usd ? spendChart(spend.days, spend.by[charted]) : null;
  const span = `${day(spend.days[0])} to ${day(spend.days[spend.days.length - 1])}`;
  const content = [
    ...top,
    chart &&
      card(
        `Cost per day, ${span}`,
        tabs(Object.fromEntries(dimensionNames.map((each) => [each, dimensions[each]])), charted, (by) =>
          addressWith({ by }),
        ),
        chart.content,
      ),
    budgetsCard(budgets),
    el(
      "div",
      "pair",
      dimensionNames.map((each) => breakdown(each, spend.by[each], each === charted)),
    ),
    el("div", "pair", savingsCard(spend, overview), baselineCard(spend, overview.baselines)),
    el("div", "pair", cacheMissCard(spend.cache_misses), loopsCard(spend.loops)),
    caveats(spend),
  ];
  return { content, refreshMs, onShown: chart?.draw };
}
