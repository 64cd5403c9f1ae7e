// What the list and the detail both say about a past request.

import { fineUsd, sum, words } from "./format.js";
import { badge } from "./parts.js";

/** @param {PastRequest} request */
export const isToolCall = (request) => request.dialect === "mcp";

/** @param {PastRequest} request */
export const servedBy = (request) =>
  isToolCall(request)
    ? request.asked_model.replace("__", " › ")
    : (request.attempts.at(-1)?.model ?? request.asked_model);

/**
 * @param {PastRequest} request
 * @param {Extract<keyof Attempt, `${string}_tokens`>} kind
 */
export const tokensOf = (request, kind) => sum(request.attempts, (attempt) => attempt[kind]);

/** @param {PastRequest} request */
export function costOf(request) {
  if (isToolCall(request) || request.attempts.length === 0) return "–";
  const isEstimate = request.cost_usd !== null && request.attempts.some((attempt) => attempt.estimated);
  return (isEstimate ? "~" : "") + fineUsd(request.cost_usd);
}

/** @param {{outcome: string}} request */
export function outcomeBadge({ outcome }) {
  if (outcome === "ok") return badge("good", "ok");
  return badge(outcome === "client_closed" ? "plain" : "bad", words(outcome));
}

/** @param {PastRequest} request */
export function flagsOf(request) {
  const hedged = request.attempts.some((attempt) => attempt.hedge);
  return [
    isToolCall(request) && badge("plain", "tool call"),
    request.task === "keep-warm" && badge("plain", "refresh"),
    hedged && badge("info", "hedged"),
    !hedged && request.attempts.length > 1 && badge("info", `${request.attempts.length} attempts`),
    request.cache_miss && badge("warn", "cache miss"),
    request.restrictions.length > 0 && request.outcome !== "restricted" && badge("info", "restricted"),
    request.secrets.length > 0 && badge("bad", "secret"),
    request.loop_repeats > 0 && badge("bad", `loop ×${request.loop_repeats}`),
  ];
}
