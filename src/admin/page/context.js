// What filled a request's input, and what each part cost.

import { el } from "./dom.js";
import { count, counted, fineUsd, percent, sum } from "./format.js";
import { meter, name, shortTable, table } from "./parts.js";

/** @type {Record<ContextPart, string>} */
const titles = {
  system: "System prompt",
  tools: "Tools' definitions",
  user: "User's messages",
  assistant: "Model's answers",
  results: "Tools' results",
  attachments: "Attachments",
};
const mostTools = 8;

/** @typedef {{title: import("./dom.js").Child, tokens: number, className: string}} Line */

/**
 * @param {Causes["results_by_tool"]} results
 * @returns {Line[]}
 */
function toolLines(results) {
  const others = results.slice(mostTools);
  const line = (/** @type {string} */ text, /** @type {number} */ tokens) => ({
    title: el("div", "indented muted", name(text)),
    tokens,
    className: "plain",
  });
  return [
    ...results
      .slice(0, mostTools)
      .map(({ tool, calls, tokens }) => line(`${tool}, ${counted(calls, "call")}`, tokens)),
    line(
      counted(others.length, "other tool"),
      sum(others, (other) => other.tokens),
    ),
  ];
}

/** @param {Causes} request */
export function contextTable({ context, unseen_tokens: unseen, results_by_tool: results }) {
  const total = sum(Object.values(context), Number) + unseen;
  const lines = /** @type {ContextPart[]} */ (Object.keys(titles)).flatMap((part) => [
    { title: titles[part], tokens: context[part], className: "info" },
    ...(part === "results" ? toolLines(results) : []),
  ]);
  lines.push({ title: "Held by the provider", tokens: unseen, className: "info" });
  return table(
    [
      ["Part", "grow", (line) => line.title],
      ["", "bar wide", (line) => meter([line.tokens / total, line.className])],
      ["Tokens", "number", (line) => count(line.tokens)],
      ["Share", "number", (line) => percent(line.tokens, total)],
    ],
    lines.filter((line) => line.tokens > 0),
  );
}

/** @param {Story["cost_shares"]} shares */
export function costSharesTable(shares) {
  const total = sum(shares, (share) => share.cost_usd);
  const allTitles = { ...titles, output: "Output", failed: "Failed attempts", other: "Other input" };
  /** @type {import("./parts.js").Column<Story["cost_shares"][number]>[]} */
  const columns = [
    ["Part", "grow", ({ part, tool }) => name(tool ? `Results of ${tool}` : allTitles[part])],
    ["", "bar wide", (share) => meter([share.cost_usd / total, "info"])],
    ["Share", "number", (share) => percent(share.cost_usd, total)],
    ["Cost", "number strong", (share) => fineUsd(share.cost_usd)],
  ];
  return shortTable(columns, shares);
}
