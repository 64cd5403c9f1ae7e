// Which models a request could have had, and why it got the one that it did.

import { el } from "./dom.js";
import { code, facts, name } from "./parts.js";

/** @param {Routing["conditions"][number]} condition */
function conditionLine({ fact, patterns, value }) {
  if (value === null) return el("li", {}, `The ${fact} fitted`);
  return el(
    "li",
    {},
    `The ${fact} is `,
    code(value),
    !(patterns.length === 1 && patterns[0] === value) && [", which fits ", code(patterns.join(", "))],
  );
}

/**
 * The ledger does not keep why a route matched, so this is worked out under the config in force.
 * @param {PastRequest} request
 * @param {Routing} why
 */
function whyMatched(request, why) {
  if (!why.is_current)
    return [el("p", "muted", "The config has changed since, and would not route this request the same way.")];
  return [
    el("p", {}, request.route ? "It was the first route whose conditions all held." : "No route matched."),
    why.conditions.length > 0 && el("ul", "reasons", why.conditions.map(conditionLine)),
    why.steps.length > 0 &&
      el(
        "details",
        {},
        el("summary", {}, "Each step, by the config in force"),
        el(
          "ol",
          "reasons muted",
          why.steps.map((step) => el("li", {}, step)),
        ),
      ),
  ];
}

/** @param {PastRequest} request */
export function routing(request) {
  // A row from an older release has no chain of its own.
  const isRecorded = request.chain.length > 0;
  const chain = isRecorded ? request.chain : (request.why?.chain ?? []);
  return [
    facts({
      "Asked for": request.asked_model,
      Route: request.route || "none",
      [isRecorded ? "Chain" : "Chain, by the config in force"]:
        chain.length > 0 &&
        el(
          "div",
          {},
          chain.map((model, place) => name(`${place + 1}. ${model}`)),
        ),
    }),
    request.passed_over.length > 0 &&
      el(
        "ul",
        { className: "reasons", ariaLabel: "Passed over" },
        request.passed_over.map(({ text }) => el("li", {}, text)),
      ),
    ...(request.why ? whyMatched(request, request.why) : []),
  ];
}
