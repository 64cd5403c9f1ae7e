import { messageOf, read, reportAsCsv } from "./api.js";
import { budgetsCard } from "./budgets.js";
import { connectView } from "./connect.js";
import { showProblem } from "./dialogs.js";
import { el } from "./dom.js";
import { belowControls } from "./filters.js";
import { compact, count, counted, percent, sum, usd } from "./format.js";
import { card, empty, heading, meter, name, shortTable, stat, tabs } from "./parts.js";
import { periodOf } from "./period.js";
import { addressOf, addressWith } from "./place.js";
import { baselineCard, savedStat, savingsCard } from "./savings.js";
import { seriesClass, spendChart } from "./spend-chart.js";
import { day } from "./time.js";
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
 * The file is named for its period. Its byte order mark tells a spreadsheet that it is UTF-8.
 * @param {import("./period.js").Period} period
 * @param {Spend} spend
 */
async function exportCsv({ query, settings }, spend) {
  const ends = new Set([settings.since ?? spend.days[0], settings.until ?? spend.days.at(-1)]);
  const span = query.since === "1h" ? `last-hour-${spend.days.at(-1)}` : [...ends].join("-to-");
  try {
    const report = await reportAsCsv({ ...query, by: `day,${dimensionsOf(spend)}` });
    const href = URL.createObjectURL(new Blob(["\ufeff", report], { type: report.type }));
    el("a", { href, download: `sluice-spend-${span.replaceAll(":", "")}.csv` }).click();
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
 * @param {import("./waste.js").RequestsAddress} requestsWith
 */
function breakdown(dimension, shares, isCharted, requestsWith) {
  const dearest = Math.max(...shares.map((share) => share.cost_usd ?? 0));
  const label = (/** @type {Share} */ share) => {
    if (share.name === allTools) return name("Tool calls", requestsWith({ only: "tool" }));
    if (share.name) return name(share.name, requestsWith({ [dimension]: share.name }));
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
function caveats(/** @type {Spend} */ { total, detail_since: detailSince }) {
  const notes = [
    detailSince && `Days before ${day(detailSince)} count whole, since their requests are no longer kept.`,
    total.unpriced_requests > 0 &&
      `Costs leave out ${counted(total.unpriced_requests, "request")} to models with no price.`,
    total.estimated_requests > 0 &&
      `Tokens are estimated for ${counted(total.estimated_requests, "request")}.`,
  ];
  return el("p", "muted footnote", notes.filter(Boolean).join(" "));
}

/** @param {Overview} overview */
function nothingCard({ is_admin: isAdmin }) {
  const firstSteps = [
    "To begin, ",
    el("a", { href: "#keys" }, "create a key"),
    " and ",
    el("a", { href: "#connect" }, "connect an agent"),
    ".",
  ];
  return el(
    "section",
    "card",
    empty("No requests in this period", ...(isAdmin ? ["Choose a longer one."] : firstSteps)),
  );
}

/**
 * @param {Overview} overview
 * @param {import("./place.js").Settings} settings
 * @param {import("./period.js").Period} period
 * @param {HTMLButtonElement} exporter
 * @returns {Promise<import("./place.js").View>}
 */
async function figures(overview, settings, period, exporter) {
  const baseline = settings.baseline ?? overview.baselines[0];
  const [spend, budgets] = await Promise.all([
    read("spend", { ...period.query, ...(baseline && { baseline }) }),
    read("budgets"),
  ]);
  Object.assign(exporter, { hidden: false, onclick: () => exportCsv(period, spend) });
  const top = headline(spend, period.title, overview);
  const refreshMs = 30_000;
  if (spend.total.requests === 0)
    return { content: [top, nothingCard(overview), budgetsCard(budgets)], refreshMs };

  /** @type {import("./waste.js").RequestsAddress} */
  const requestsWith = (filters) => addressOf("requests", { ...period.settings, ...filters });
  const dimensionNames = dimensionsOf(spend);
  const charted = dimensionNames.find((dimension) => dimension === settings.by) ?? "model";
  const chart =
    spend.days.length > 1 && spend.total.cost_usd ? spendChart(spend.days, spend.by[charted]) : null;
  const span = `${day(spend.days[0])} to ${day(spend.days[spend.days.length - 1])}`;
  const content = [
    top,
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
      dimensionNames.map((each) => breakdown(each, spend.by[each], each === charted, requestsWith)),
    ),
    el("div", "pair", savingsCard(spend, overview), baselineCard(spend, overview.baselines)),
    el("div", "pair", cacheMissCard(spend.cache_misses, requestsWith), loopsCard(spend.loops, requestsWith)),
    caveats(spend),
  ];
  return { content, refreshMs, onShown: chart?.draw };
}

/**
 * @param {Overview} overview
 * @param {import("./place.js").Settings} settings
 * @returns {Promise<import("./place.js").View>}
 */
export async function spendView(overview, settings) {
  if (!overview.has_traffic) return connectView(overview, settings);
  const period = periodOf(overview.today, settings, "30d");
  const exporter = el("button", { type: "button", hidden: true }, "Export CSV");
  const title = overview.is_admin ? "Spend" : `Spend of ${overview.user}`;
  return belowControls([heading(title, ...period.controls, exporter)], () =>
    figures(overview, settings, period, exporter),
  );
}
