import { contextTable } from "./context.js";
import { el } from "./dom.js";
import { count, duration, fineUsd, sum, words } from "./format.js";
import { code, facts, name } from "./parts.js";
import { addressOf } from "./place.js";
import { costOf, flagsOf, isToolCall, outcomeBadge, tokensOf } from "./request-facts.js";
import { routing } from "./request-route.js";
import { timeline } from "./request-timeline.js";
import { moment } from "./time.js";
import { describeMiss } from "./waste.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @param {string} title
 * @param {...(Child | Child[])} content
 */
const section = (title, ...content) => el("section", { ariaLabel: title }, el("h3", {}, title), ...content);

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
function limits({ refusal, retry_after_ms: retryMs, waited_for: awaited, waited_ms: waitedMs }) {
  const retry = retryMs !== null && ` The client was told to retry after ${duration(retryMs)}.`;
  return [
    refusal && el("p", "callout bad", refusal, retry),
    awaited && el("p", "callout warn", `It waited ${duration(waitedMs)}: ${awaited}.`),
  ];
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
  const story = addressOf("conversations", { id: request.conversation, user: request.user });
  return facts({
    Workspace: link("workspace"),
    User: link("user"),
    Team: link("team"),
    Repository: link("repository"),
    Restrictions: request.restrictions.join(", "),
    Key: link("key"),
    Persona: link("persona"),
    Task: request.task,
    Conversation: request.conversation && name(request.conversation, story),
    "Requests of": link("agent"),
  });
}

/** @param {PastRequest} request */
export function requestDetail(request) {
  return [
    el("div", "chips", outcomeBadge(request), flagsOf(request), code(request.id)),
    ...limits(request),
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
    (request.why || request.chain.length > 0) && section("Route", routing(request)),
    !isToolCall(request) && request.attempts.length > 0 && section("Tokens and cost", usage(request)),
    sum(Object.values(request.context), Number) > 0 && section("Context", contextTable(request)),
    section("Caller", caller(request)),
  ];
}
