import { el, spanning } from "./dom.js";
import { count, duration, fineUsd, moment, words } from "./format.js";
import { badge, code, name, openDialog } from "./parts.js";
import { addressOf } from "./place.js";
import { costOf, flagsOf, isToolCall, outcomeBadge, servedBy, tokensOf } from "./request-facts.js";
import { describeMiss } from "./waste.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @param {string} title
 * @param {...(Child | Child[])} content
 */
const section = (title, ...content) => el("section", { ariaLabel: title }, el("h3", {}, title), ...content);

/** @param {Record<string, Child>} values those with no value are left out */
const facts = (values) =>
  el(
    "dl",
    "facts",
    Object.entries(values).map(
      ([term, value]) => value && el("div", {}, el("dt", {}, term), el("dd", {}, value)),
    ),
  );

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
  );
}

/** @param {PastRequest} request */
function timeline(request) {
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
    el(
      "ul",
      "legend",
      Object.entries(key).map(([tone, text]) => el("li", {}, el("span", `swatch ${tone}`), text)),
    ),
  ];
}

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
 * @param {PastRequest} request
 * @param {Routing} why
 */
function routing(request, why) {
  const summary = facts({
    "Asked for": request.asked_model,
    Route: request.route || "none",
    Chain:
      why.chain.length > 0 &&
      el(
        "div",
        {},
        why.chain.map((model, place) => name(`${place + 1}. ${model}`)),
      ),
  });
  if (!why.is_current)
    return [
      summary,
      el("p", "muted", "The config has changed since, and would not route this request the same way."),
    ];
  return [
    summary,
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
function usage(request) {
  const tokens = (/** @type {Parameters<typeof tokensOf>[1]} */ kind) => count(tokensOf(request, kind));
  return facts({
    Input: tokens("input_tokens"),
    "Read from the cache": tokens("cached_tokens"),
    "Written to the cache": tokens("cache_write_tokens"),
    Output: tokens("output_tokens"),
    Reasoning: tokens("reasoning_tokens"),
    Cost: costOf(request),
  });
}

/** @param {PastRequest} request */
function warnings({ cache_miss: miss, loop_repeats: repeats, secrets }) {
  const cause = miss && describeMiss(miss);
  return [
    ...secrets.map((secret) => el("p", "callout bad", `A secret was found: ${secret}. Rotate it.`)),
    miss &&
      el(
        "p",
        "callout warn",
        `Cache miss: ${cause?.title.toLowerCase()}. ${count(miss.tokens)} tokens were paid for again, for ${fineUsd(miss.cost_usd)} more.`,
      ),
    repeats > 0 &&
      el(
        "p",
        "callout bad",
        `This conversation made the same call, with the same result, ${repeats} times running.`,
      ),
  ];
}

/** @param {PastRequest} request */
function caller(request) {
  const link = (/** @type {Exclude<keyof Caller, "task">} */ fact) =>
    request[fact] && name(request[fact], addressOf("requests", { [fact]: request[fact] }));
  return facts({
    Workspace: link("workspace"),
    User: link("user"),
    Team: link("team"),
    Repository: link("repository"),
    Restrictions: request.restrictions.join(", "),
    Key: link("key"),
    Persona: link("persona"),
    Task: request.task,
    Conversation: link("agent"),
  });
}

/** @param {PastRequest} request */
export function openRequest(request) {
  const dialog = openDialog(
    servedBy(request) || "Refused request",
    "drawer",
    el("div", "chips", outcomeBadge(request), flagsOf(request), code(request.id)),
    ...warnings(request),
    facts({
      Arrived: moment(request.arrived, true),
      Took: duration(request.took_ms),
      "First output": request.first_output_ms !== null && duration(request.first_output_ms),
      Status: String(request.status),
      Finish: words(request.finish),
      Dialect: request.dialect + (request.streamed ? ", streamed" : ""),
    }),
    !isToolCall(request) && section("Attempts", timeline(request)),
    request.why && section("Route", routing(request, request.why)),
    !isToolCall(request) && request.attempts.length > 0 && section("Tokens and cost", usage(request)),
    section("Caller", caller(request)),
  );
  dialog.setAttribute("closedby", "any");
  dialog.onclick = ({ target }) => target instanceof HTMLAnchorElement && dialog.close();
}
