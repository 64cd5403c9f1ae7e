// What Sluice's own decisions saved, and beside it the comparison with one model.

import { read } from "./api.js";
import { el } from "./dom.js";
import { counted, percent, usd } from "./format.js";
import { card, empty, select, stat, table, twoLines } from "./parts.js";
import { change } from "./place.js";

/** The estimate reads a week of rows, so it is not asked for at every redraw. */
const estimateLifetimeMs = 10 * 60_000;

/** @type {{estimate: Promise<WarmingEstimate>, readAt: number} | null} */
let last = null;

function readEstimate() {
  if (!last || Date.now() - last.readAt > estimateLifetimeMs)
    last = { estimate: read("warming"), readAt: Date.now() };
  return last.estimate;
}

/** @param {Spend} spend */
export const savedStat = ({ saved }) =>
  stat(
    saved.total_usd < 0 ? "Extra cost" : "Saved",
    usd(Math.abs(saved.total_usd)),
    "By cache marks, warming and routing",
  );

/** @param {WarmingEstimate} estimate */
function describeEstimate({ days, cost_usd: cost, would_save_usd: saving }) {
  if (days === 0) return "There are too many requests to simulate keep_warm here. Use sluice replay.";
  const outcome = saving > 0 ? `saved ${usd(saving)} (${percent(saving, cost)})` : "saved nothing";
  return `Simulated: keep_warm: auto would have ${outcome} in the last ${counted(days, "day")}.`;
}

/** It fills in later, so that the page does not wait for it. */
function warmingAdvice() {
  const advice = el("div", {});
  readEstimate().then(
    (estimate) => advice.append(estimate.is_on ? "" : el("p", "callout info", describeEstimate(estimate))),
    () => (last = null),
  );
  return advice;
}

/**
 * @param {Spend} spend
 * @param {Overview} overview
 */
export function savingsCard({ saved }, overview) {
  const causes = [
    { title: "Cache marks", hint: "Added where the agent set none", amount: saved.marks_usd },
    { title: "Warming", hint: `After its cost of ${usd(saved.warming_cost_usd)}`, amount: saved.warming_usd },
    { title: "Routing", hint: "Against the model asked for, or its usual route", amount: saved.routing_usd },
  ];
  return card(
    "Saved by cause",
    null,
    table(
      [
        ["Cause", "grow", (cause) => twoLines(cause.title, cause.hint)],
        ["Saved", "number strong", (cause) => usd(cause.amount)],
      ],
      causes,
    ),
    overview.is_admin && warmingAdvice(),
  );
}

/**
 * A model with no price is not a free one, so its tokens are on neither side.
 * @param {Spend} spend
 * @param {string[]} baselines
 */
export function baselineCard({ total, baseline }, baselines) {
  const title = "Against one model";
  const whole = total.priced_baseline_usd ?? 0;
  if (!baseline || total.cost_usd === null)
    return card(title, null, empty("Nothing to compare", "No model that was used has a price."));
  const options = Object.fromEntries([...baselines, baseline.model].map((model) => [model, model]));
  const difference = whole - total.cost_usd;
  const lines = [
    {
      title: `On ${baseline.model}`,
      hint: `The same tokens${baseline.is_exact ? "" : ", without its long-context rates"}`,
      amount: whole,
    },
    { title: "As served", hint: "Callers' own choices and fallbacks included", amount: total.cost_usd },
    {
      title: "Difference",
      hint: `${percent(Math.abs(difference), whole)} ${difference < 0 ? "over" : "under"}`,
      amount: Math.abs(difference),
    },
  ];
  return card(
    title,
    select("Baseline model", options, baseline.model, (model) => change({ baseline: model })),
    table(
      [
        ["Priced requests", "grow", (line) => twoLines(line.title, line.hint)],
        ["Cost", "number strong", (line) => usd(line.amount)],
      ],
      lines,
    ),
  );
}
