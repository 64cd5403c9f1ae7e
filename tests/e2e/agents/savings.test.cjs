// The real Claude Code with keep_warm and with routes by stage. Run it with scripts/agents.

const assert = require("node:assert/strict");

const { scenario, startGateway, startMock } = require("../harness/index.cjs");
const { claudeCode } = require("./agents.cjs");
const { announcement, finishing, runTask, writing } = require("./task.cjs");

/** @typedef {import("../harness/sandbox.cjs").Sandbox} Sandbox */

const lifetime = "4s";
const price = { input: 4, cached_input: 0.2, cache_write: 5, cache_write_1h: 8, output: 20 };

/**
 * Claude Code runs a command that outlasts the cache, and then writes a file. Returns the log's requests.
 * @param {Sandbox} box
 * @param {object} settings of the gateway's config
 * @param {number} seconds
 */
async function pauseAndWrite(box, settings, seconds) {
  box.write(".claude/settings.json", JSON.stringify({ permissions: { allow: ["Bash(node:*)"] } }));
  const waiting = "Waiting now.";
  const command = `node -e "setTimeout(Date, ${1000 * seconds})"`;
  const rules = [
    { contains: announcement, ...finishing(claudeCode) },
    { contains: waiting, ...writing(box, claudeCode), reasoning: undefined },
    { text: waiting, calls: [{ name: "Bash", arguments: { command } }] },
  ];
  const mock = await startMock(
    box,
    rules.map((rule) => ({ ...rule, cache_lifetime: lifetime })),
  );
  const config = {
    providers: { mock: { dialect: "anthropic", base_url: mock.url, quirks: { cache_lifetime: lifetime } } },
    models: {
      "claude-opus-5-5": { provider: "mock", price },
      "claude-haiku-5-5": { provider: "mock", price: { input: 0.1, cached_input: 0.01, output: 0.5 } },
    },
    ...settings,
  };
  const gateway = await startGateway(box, { config });
  await runTask(box, gateway, claudeCode);
  return gateway.logLines(/"persona":"claude-code".*"attempts"/).map((line) => JSON.parse(line));
}

scenario("claude-code loses its cache in a pause", {}, async (box) => {
  const [, afterPause] = await pauseAndWrite(box, {}, 7);
  assert.equal(afterPause.cache_miss, "expired");
  assert.equal(afterPause.cached_tokens, 0);
});

scenario("claude-code keeps its cache in a pause with keep_warm", { quick: true }, async (box) => {
  const requests = await pauseAndWrite(box, { defaults: { keep_warm: "auto" } }, 7);
  const [first, afterPause] = requests.filter((request) => request.task !== "keep-warm");
  assert.ok(requests.filter((request) => request.task === "keep-warm").length >= 2);
  assert.ok(afterPause.cached_tokens >= 0.95 * first.input_tokens, JSON.stringify(requests));
  assert.equal(afterPause.cache_miss, undefined);
});

scenario("claude-code goes to the cheap model once it has edited", {}, async (box) => {
  const routes = [
    { match: { model: "auto", stage: "editing" }, chain: ["claude-haiku-5-5"] },
    { match: { model: "auto" }, chain: ["claude-opus-5-5"] },
  ];
  assert.deepEqual(
    (await pauseAndWrite(box, { routes }, 0)).map((request) => request.model),
    ["claude-opus-5-5", "claude-opus-5-5", "claude-haiku-5-5"],
  );
});
