// A request's attempts, along the time that it took.

import { legend } from "./chart-style.js";
import { el, spanning } from "./dom.js";
import { duration, fineUsd } from "./format.js";
import { badge, name } from "./parts.js";
import { servedBy } from "./request-facts.js";

/**
 * @param {PastRequest} request
 * @param {Attempt} attempt
 */
function lane(request, attempt) {
  const piece = (/** @type {string} */ className, /** @type {number} */ from, /** @type {number} */ ms) =>
    spanning(el("span", className), ms / request.took_ms, from / request.took_ms);
  const answered = attempt.outcome === "ok";
  const wasCancelled = attempt.outcome.startsWith("cancelled");
  const tone = answered ? "good" : wasCancelled ? "plain" : "bad";
  const firstOutput = attempt === request.attempts.at(-1) ? request.first_output_ms : null;
  const silence = firstOutput === null ? 0 : Math.max(firstOutput - attempt.started_ms, 0);
  const figures = [
    attempt.waited_ms >= 1 && `waited ${duration(attempt.waited_ms)}`,
    `took ${duration(attempt.took_ms)}`,
    attempt.input_tokens + attempt.output_tokens > 0 && fineUsd(attempt.cost_usd),
  ];
  return el(
    "li",
    {},
    el(
      "div",
      "chips",
      name(attempt.model || servedBy(request)),
      attempt.hedge && badge("info", "hedge"),
      badge(tone, attempt.outcome),
      el("span", "muted figures", figures.filter(Boolean).join(" · ")),
    ),
    el(
      "div",
      { className: "track", ariaHidden: "true" },
      attempt.waited_ms >= 1 && piece("warn", attempt.started_ms - attempt.waited_ms, attempt.waited_ms),
      silence > 0 && piece(`${tone} faint`, attempt.started_ms, silence),
      piece(tone, attempt.started_ms + silence, attempt.took_ms - silence),
    ),
    attempt.error && el("blockquote", "muted wrapped", attempt.error),
  );
}

/** @param {PastRequest} request */
export function timeline(request) {
  if (request.attempts.length === 0) return el("p", "muted", "No provider was called.");
  const inOrder = request.attempts.toSorted((a, b) => a.started_ms - b.started_ms);
  const key = {
    warn: "Waiting",
    "good faint": "Before output",
    good: "Answering",
    bad: "Failed",
    plain: "Cancelled",
  };
  return [
    el(
      "ol",
      "timeline",
      inOrder.map((attempt) => lane(request, attempt)),
    ),
    el("div", "axis muted", el("span", {}, "0"), el("span", {}, duration(request.took_ms))),
    legend(Object.entries(key)),
  ];
}
