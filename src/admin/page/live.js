import { read } from "./api.js";
import { clusterCard } from "./cluster.js";
import { el } from "./dom.js";
import { compact, count, counted, duration, percent, sum, usd } from "./format.js";
import { badge, button, card, empty, heading, meter, name, stat, table, twoLines } from "./parts.js";
import { addressOf, change } from "./place.js";

const mostRows = 50;
const mostWorkspaces = 5;
const limitTitles = { rate: "Request bucket", tokens_per_minute: "Token bucket", concurrency: "Slots" };

/** @type {Record<LiveRequest["phase"], [import("./parts.js").Tone, string]>} */
const phases = {
  queued: ["warn", "Queued"],
  sleeping: ["warn", "Backing off"],
  calling: ["info", "Calling"],
  answering: ["good", "Answering"],
};

/** @param {LiveRequest} request */
const isWaiting = (request) => request.phase === "queued" || request.phase === "sleeping";

/** @param {LiveModel} model */
const isHealthy = (model) => model.state === "ready" && !model.demoted && !model.awaits_probe;

/** @param {LiveState} model */
function health(model) {
  const wait = duration(model.ready_in_ms ?? 0);
  if (model.state === "disabled")
    return badge("bad", model.ready_in_ms ? `Disabled for ${wait}` : "Disabled");
  if (model.state === "resting") return badge("warn", `Resting for ${wait}`);
  if (model.state === "breaker_open") return badge("bad", `Breaker open for ${wait}`);
  if (model.state === "being_probed") return badge("warn", "Being probed");
  if (model.awaits_probe) return badge("warn", "Waiting for a probe");
  return model.demoted ? badge("bad", "Key or name refused") : badge("good", "Ready");
}

/** @param {Gauge} gauge */
function gaugeRow({ scope, limit, size, left }) {
  const tone = left <= 0 ? "bad" : left < size / 4 ? "warn" : "good";
  return el(
    "div",
    "gauge-row",
    el("span", "muted", limitTitles[limit], scope.startsWith("provider:") && " (provider)"),
    meter([1 - left / size, tone]),
    el("span", "number", `${compact(size - left)} of ${compact(size)} used`),
  );
}

/** @param {LiveModel} model */
function users({ name: model, workspaces }) {
  if (workspaces.length === 0) return el("p", "muted", "Not used lately.");
  const tokens = sum(workspaces, (use) => use.recent_tokens);
  const others = workspaces.length - mostWorkspaces;
  /** @type {import("./parts.js").Column<WorkspaceUse>[]} */
  const columns = [
    ["Workspace", "grow", (use) => name(use.name, addressOf("requests", { model, workspace: use.name }))],
    ["Running", "number", (use) => (use.running ? count(use.running) : "–")],
    ["Waiting", "number", (use) => (use.waiting ? badge("warn", count(use.waiting)) : "–")],
    ["", "bar wide", (use) => meter([use.recent_tokens / tokens, "info"])],
    ["Tokens", "number", (use) => percent(use.recent_tokens, tokens)],
    ["Cost", "number wide", (use) => usd(use.recent_usd)],
  ];
  return [
    table(columns, workspaces.slice(0, mostWorkspaces)),
    others > 0 && el("p", "muted footnote", `and ${counted(others, "other workspace")}`),
  ];
}

/** @param {LiveDeployment} deployment */
const deploymentRows = (deployment) =>
  el(
    "div",
    "gauges",
    el(
      "div",
      "state",
      health(deployment),
      name(deployment.id),
      el("span", "muted", `weight ${count(deployment.weight)}`),
    ),
    deployment.limits.map(gaugeRow),
  );

/** @param {LiveModel} model */
const modelCard = (model) =>
  card(
    model.name,
    health(model),
    model.limits.length > 0 && el("div", "gauges", model.limits.map(gaugeRow)),
    model.deployments.map(deploymentRows),
    users(model),
  );

/** @param {LiveRequest} request */
function state(request) {
  const reason = request.phase === "sleeping" ? "until a model can be tried again" : request.waiting_for;
  return el("div", "state", badge(...phases[request.phase]), reason && el("span", "muted", reason));
}

/** @type {import("./parts.js").Column<LiveGroup>[]} */
const groupColumns = [
  ["Caller", "third", (group) => twoLines(name(group.workspace), name(`${group.user} · ${group.persona}`))],
  ["Model", "third second", (group) => twoLines(name(group.model), name(group.route))],
  ["State", "second", state],
  ["Requests", "number second", (group) => count(group.count)],
  ["Oldest", "number second", (group) => duration(group.age_ms)],
];

/**
 * Alike requests share a row, and those that run have rows of their own, so that a flood hides nobody.
 * @param {Live} live
 */
function requestsCard({ groups, total }) {
  if (total === 0)
    return card("Requests", null, empty("Nothing in flight", "Requests show here as they arrive."));
  const shown = [true, false].flatMap((waits) =>
    groups.filter((group) => isWaiting(group) === waits).slice(0, mostRows),
  );
  const covered = sum(shown, (group) => group.count);
  return card(
    "Requests",
    total > covered ? `${count(covered)} of ${count(total)}` : "Those that wait come first",
    table(groupColumns, shown),
  );
}

/** @param {Live} live */
function headline({ groups, phases: counts, models, recent_ms: recent }) {
  const oldestWaiting = groups.find(isWaiting);
  const uses = models.flatMap((model) => model.workspaces);
  const healthy = models.filter(isHealthy).length;
  return el(
    "div",
    "stats",
    stat("In flight", count(counts.calling + counts.answering), `${count(counts.answering)} answering`),
    stat(
      "Waiting",
      count(counts.queued + counts.sleeping),
      oldestWaiting ? `the oldest for ${duration(oldestWaiting.age_ms)}` : "no queue",
    ),
    stat(
      `Last ${duration(recent)}`,
      usd(sum(uses, (use) => use.recent_usd)),
      counted(
        sum(uses, (use) => use.recent_requests),
        "request",
      ),
    ),
    stat(
      "Models ready",
      `${healthy} of ${models.length}`,
      healthy < models.length ? "see why below" : "none is resting",
    ),
  );
}

/**
 * @param {Overview} _overview
 * @param {import("./place.js").Settings} settings
 * @returns {Promise<import("./place.js").View>}
 */
export async function liveView(_overview, { paused }) {
  const live = await read("live");
  const { redis } = await read("cluster");
  const isWorthACard = (/** @type {LiveModel} */ model) =>
    model.workspaces.length > 0 ||
    model.limits.length > 0 ||
    model.deployments.length > 0 ||
    !isHealthy(model);
  const active = live.models.filter(isWorthACard);
  const idle = live.models.filter((model) => !isWorthACard(model));
  const content = [
    heading(
      "Live",
      paused && badge("warn", "Paused"),
      button(paused ? "Resume" : "Pause", () => change({ paused: paused ? "" : "yes" })),
    ),
    redis && clusterCard(redis),
    headline(live),
    active.length > 0 && el("div", "pair", active.map(modelCard)),
    idle.length > 0 &&
      card(
        "Idle and ready",
        null,
        el(
          "div",
          "chips",
          idle.map((model) => badge("plain", model.name)),
        ),
      ),
    requestsCard(live),
    el(
      "p",
      "muted footnote",
      `Tokens and cost are those of the requests that ended in the last ${duration(live.recent_ms)}.`,
    ),
  ];
  return { content, refreshMs: paused ? 0 : 1000 };
}
