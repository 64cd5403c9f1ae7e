// Money that bought nothing: input that the cache should have held, and agents that went in circles.

import { compact, count, sum, usd, words } from "./format.js";
import { card, empty, name, shortTable, table, twoLines } from "./parts.js";
import { moment } from "./time.js";

/** @typedef {(filters: import("./place.js").Settings) => string} RequestsAddress of the view's own period */

const causes = new Map([
  ["model_changed", ["Model changed", "Each model has a cache of its own"]],
  ["deployment_changed", ["Deployment changed", "Another deployment of the model took the turn"]],
  ["key_changed", ["Key changed", "Another pooled key took the turn"]],
  ["tools_changed", ["Tools changed", "The agent's list of tools differed"]],
  ["system_changed", ["System prompt changed", "Often a change of mode, or a clock in it"]],
  ["settings_changed", ["Settings changed", "The tool choice or the thinking settings differ"]],
  ["history_rewritten", ["History rewritten", "Earlier turns were edited or compacted"]],
  ["reasoning_lost", ["Reasoning lost", "Sluice no longer had the earlier thinking; see reasoning.disk"]],
  ["expired", ["Not kept", "With no long pause: the provider dropped it, or the client moved its marks"]],
]);

/** @param {CacheMiss} miss */
export function describeMiss({ cause, is_after_pause: isAfterPause }) {
  if (isAfterPause) return { title: "Expired", hint: "The pause outlasted the cache" };
  const [title, hint] = causes.get(cause) ?? [words(cause), ""];
  return { title, hint };
}

/**
 * @param {CacheMiss} miss
 * @param {RequestsAddress} requestsWith
 */
function causeCell(miss, requestsWith) {
  const { title, hint } = describeMiss(miss);
  const only = miss.cause === "expired" ? (miss.is_after_pause ? "after_pause" : "without_pause") : "";
  return twoLines(name(title, requestsWith({ cache_miss: miss.cause, only })), hint);
}

/**
 * The misses that a pause explains get a line of their own.
 * @param {Spend["cache_misses"]} misses
 */
function byWording(misses) {
  const lines = misses.flatMap(({ cause, after_pause: paused, ...all }) => [
    { cause, is_after_pause: true, ...paused },
    {
      cause,
      is_after_pause: false,
      requests: all.requests - paused.requests,
      tokens: all.tokens - paused.tokens,
      cost_usd: all.cost_usd - paused.cost_usd,
    },
  ]);
  return lines.filter((line) => line.requests > 0).sort((a, b) => b.cost_usd - a.cost_usd);
}

/**
 * @param {Spend["cache_misses"]} misses
 * @param {RequestsAddress} requestsWith
 */
export function cacheMissCard(misses, requestsWith) {
  if (misses.length === 0)
    return card(
      "Cache misses",
      null,
      empty("No misses", "No turn paid again for input that was in a cache."),
    );
  return card(
    "Cache misses",
    `${usd(sum(misses, (miss) => miss.cost_usd))} more than hits would have cost`,
    table(
      [
        ["Cause", "grow", (miss) => causeCell(miss, requestsWith)],
        ["Requests", "number", (miss) => count(miss.requests)],
        ["Tokens", "number wide", (miss) => compact(miss.tokens)],
        ["Extra cost", "number", (miss) => usd(miss.cost_usd)],
      ],
      byWording(misses),
    ),
  );
}

/** @type {(requestsWith: RequestsAddress) => import("./parts.js").Column<Loop>[]} */
const loopColumns = (requestsWith) => [
  [
    "Conversation",
    "grow",
    (loop) =>
      twoLines(
        name(loop.workspace, requestsWith({ agent: loop.agent, user: loop.user, only: "loop" })),
        name(`${loop.user} · ${loop.persona}`),
      ),
  ],
  ["Last seen", "number wide", (loop) => moment(loop.last_seen)],
  ["Repeats", "number", (loop) => count(loop.repeats)],
  ["Cost", "number", (loop) => usd(loop.cost_usd)],
];

/**
 * @param {Loop[]} loops
 * @param {RequestsAddress} requestsWith
 */
export function loopsCard(loops, requestsWith) {
  if (loops.length === 0)
    return card(
      "Flagged loops",
      null,
      empty("No loops", "No agent kept making the same call with the same result."),
    );
  return card(
    "Flagged loops",
    "The same call, with the same result",
    shortTable(loopColumns(requestsWith), loops),
  );
}
