// What filled a request's input.

import { el } from "./dom.js";
import { count, counted, percent, sum } from "./format.js";
import { meter, name, table } from "./parts.js";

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
