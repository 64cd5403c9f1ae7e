import { compact, count, usd } from "./format.js";
import { badge, card, code, empty, meter, name, shortTable, twoLines } from "./parts.js";
import { moment } from "./time.js";

const periods = {
  daily_usd: "daily",
  weekly_usd: "weekly",
  monthly_usd: "monthly",
  total_usd: "in total",
  daily_tokens: "daily tokens",
};

/**
 * @param {Budget} budget
 * @param {number} amount
 */
const display = (budget, amount) => (budget.budget === "daily_tokens" ? compact(amount) : usd(amount));

/** @param {Budget} budget */
function owner({ scope, budget }) {
  if (!scope.includes(":")) return twoLines("The whole gateway", periods[budget]);
  const kind = scope.slice(0, scope.indexOf(":"));
  const own = scope.slice(kind.length + 1);
  return twoLines(name(own === "*" ? `Each new ${kind}` : own), `${kind}, ${periods[budget]}`);
}

/** @param {Budget} budget */
function use(budget) {
  const tone = budget.spent >= budget.limit ? "bad" : budget.runs_out || budget.needed ? "warn" : "info";
  const reserved = budget.reserved > 0 ? `, ${display(budget, budget.reserved)} reserved` : "";
  return twoLines(
    meter([budget.spent / budget.limit, tone], [budget.reserved / budget.limit, `${tone} faint`]),
    `${display(budget, budget.spent)} of ${display(budget, budget.limit)}${reserved}`,
  );
}

/** @param {Budget} budget */
function outlook(budget) {
  const renewal = budget.renews ? `renews ${moment(budget.renews)}` : "never renews";
  if (budget.spent >= budget.limit) return twoLines(badge("bad", "Spent"), renewal);
  if (budget.needed)
    return twoLines(
      badge("warn", "Too low for large requests"),
      `one needed ${display(budget, budget.needed)}; ${renewal}`,
    );
  if (budget.runs_out) return twoLines(badge("warn", `Runs out ${moment(budget.runs_out)}`), renewal);
  if (!budget.renews) return twoLines(badge("plain", "Not spent"), renewal);
  return twoLines(badge("good", "Lasts"), renewal);
}

/** @type {import("./parts.js").Column<Budget>[]} */
const columns = [
  ["Budget", "grow", owner],
  ["Used", "second gauge", use],
  ["Left", "number second", (budget) => display(budget, budget.left)],
  ["At this pace", "number second", outlook],
];

/** @param {Readings["budgets"]} reading */
export function budgetsCard({ budgets, total }) {
  if (total === 0) {
    const advice = [
      "Add ",
      code("daily_usd"),
      " or ",
      code("monthly_usd"),
      " to any ",
      code("limits"),
      " in the config.",
    ];
    return card("Budgets", null, empty("No budget is set", ...advice));
  }
  return card(
    "Budgets",
    total > budgets.length
      ? `The ${budgets.length} most pressing of ${count(total)}`
      : "The most pressing first",
    shortTable(columns, budgets),
  );
}
