// Real agents that `sluice run` starts, with no settings of their own. Run it with scripts/agents.

const assert = require("node:assert/strict");
const fs = require("node:fs");

const harness = require("../harness/index.cjs");
const { agents, claudeCode, codex, continueCli, geminiCli, kilo, opencode } = require("./agents.cjs");
const { finishing, plainRules, project, titleRule } = require("./task.cjs");

const { dialects, eventually, modelPerDialect, querySluice, scenario, sluiceBinary, startMock } = harness;

/** @typedef {import("./agents.cjs").Agent} Agent */
/** @typedef {import("../harness/sandbox.cjs").Sandbox} Sandbox */

/**
 * Writes the config of the gateway that the run will start. The name `auto` leads to a model of that dialect.
 * @param {Sandbox} box
 * @param {object[]} rules
 */
async function configure(box, rules, dialect = "openai") {
  const { url } = await startMock(box, rules);
  const config = { ...modelPerDialect(url), listen: "127.0.0.1:0", data_dir: "data" };
  box.write("sluice.yaml", { ...config, routes: [{ match: { model: "auto" }, chain: [dialect] }] });
}

/**
 * Returns the finished process, once the gateway has stopped by itself.
 * @param {Sandbox} box
 * @param {Agent} agent
 * @param {string[]} agentsArguments
 */
async function sluiceRun(box, agent, agentsArguments) {
  const command = [
    sluiceBinary(),
    "run",
    "--config",
    box.path("sluice.yaml"),
    agent.name,
    ...agentsArguments,
  ];
  const env = { DO_NOT_TRACK: "1", OPENAI_API_KEY: "dummy-key", ...agent.offline };
  const run = await box.attempt(["timeout", "180", ...command], { cwd: box.makeFolder(project), env });
  assert.equal(run.status, 0, `${agent.name} failed`);
  await eventually(() => box.succeeds(["flock", "--nonblock", "data/daemon.lock", "true"]));
  return run;
}

/** @param {Sandbox} box */
const personas = async (box) =>
  (await querySluice(box, ["report", "--by", "persona"])).rows.map((row) => row.persona);

async function task(box, agent, dialect) {
  await configure(box, plainRules(box, agent), dialect);
  const run = await sluiceRun(box, agent, agent.command("Write hello.txt").slice(1));
  assert.equal(box.read(`${project}/hello.txt`).trimEnd(), "hello");
  assert.match(run.stderr(), /kept out of the agent's environment: OPENAI_API_KEY/);

  const { rows, total } = await querySluice(box, ["report", "--by", "persona,workspace,model"]);
  const work = rows.find((row) => row.persona === agent.name);
  assert.deepEqual([work?.workspace, work?.model], [project, dialect]);
  assert.match(run.stderr(), new RegExp(`this run cost \\$[\\d.]+ in ${total.requests} requests`));
}

// The provider answers only if the picture has reached it.
async function image(box, agent) {
  const pixel =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
  fs.writeFileSync(`${box.makeFolder(project)}/dot.png`, Buffer.from(pixel, "base64"));
  await configure(
    box,
    [titleRule, { contains: "iVBORw0KGgo", text: "A dot." }, { text: "No picture." }],
    "anthropic",
  );
  const run = await sluiceRun(box, agent, [...agent.command("Look").slice(1), "--file", "dot.png"]);
  assert.match(run.stdout(), /A dot\./);
}

async function planMode(box, agent, agentsArguments) {
  await configure(box, [titleRule, finishing(agent)]);
  await sluiceRun(box, agent, agentsArguments);
  assert.ok((await personas(box)).includes(`${agent.name}-plan`), String(await personas(box)));
}

// The subagent asks for one of Google's models by name, and this gateway has none.
async function geminiSubagent(box) {
  const report = { SummaryOfFindings: "Nothing.", ExplorationTrace: [], RelevantLocations: [] };
  const job = { agent_name: "codebase_investigator", prompt: "Look around." };
  await configure(box, [
    { contains: "Handing it over.", ...finishing(geminiCli) },
    {
      contains: "complete_task",
      lacks: "invoke_agent",
      calls: [{ name: "complete_task", arguments: { report } }],
    },
    { text: "Handing it over.", calls: [{ name: "invoke_agent", arguments: job }] },
  ]);
  await sluiceRun(box, geminiCli, geminiCli.command("Investigate").slice(1));
  assert.deepEqual((await personas(box)).sort(), ["gemini-cli", "gemini-cli-subagent"]);
}

// Claude Code fetches the list only if it may make calls that are not essential.
async function claudeCodeModels(box) {
  const { url } = await startMock(box, [{ delay: "1s", text: "Hello." }]);
  const models = { "claude-of-the-team": { provider: "relay" } };
  const providers = { relay: { dialect: "anthropic", base_url: url } };
  box.write("sluice.yaml", { providers, models, listen: "127.0.0.1:0", data_dir: "data" });
  await sluiceRun(box, { ...claudeCode, offline: {} }, ["-p", "Hello"]);
  assert.match(box.read(".claude/cache/gateway-models.json"), /claude-of-the-team/);
}

async function codexModels(box) {
  await configure(box, plainRules(box, codex));
  const { models } = JSON.parse((await sluiceRun(box, codex, ["debug", "models"])).stdout());
  assert.deepEqual(
    models.map((model) => model.slug),
    dialects,
  );
  // A listed model must work, with the entry that it borrows.
  await sluiceRun(box, codex, [...codex.command("Write hello.txt").slice(1), "--model", "anthropic"]);
  assert.equal(box.read(`${project}/hello.txt`), "hello");
}

// Settings that point elsewhere must neither win nor change.
async function ownSettings(box, agent, file, settings) {
  box.write(file, settings);
  const before = box.read(file);
  await task(box, agent, "openai");
  assert.equal(box.read(file), before);
}

const quickDialects = {
  "qwen-code": "gemini",
  kilo: "responses",
  pi: "anthropic",
  continue: "openai",
  copilot: "openai",
};
for (const agent of agents) {
  for (const dialect of dialects) {
    const quick = quickDialects[agent.name] === dialect;
    scenario(`sluice run ${agent.name} on ${dialect}`, { quick }, (box) => task(box, agent, dialect));
  }
}
for (const agent of [opencode, kilo])
  scenario(`sluice run ${agent.name} with an image`, {}, (box) => image(box, agent));
for (const [agent, agentsArguments] of /** @type {[Agent, string[]][]} */ ([
  [geminiCli, ["--skip-trust", "--approval-mode", "plan", "-p", "Plan it"]],
  [kilo, ["run", "--pure", "--agent", "plan", "Plan it"]],
  [continueCli, ["--readonly", "-p", "Plan it"]],
])) {
  scenario(`sluice run ${agent.name} in plan mode`, {}, (box) => planMode(box, agent, agentsArguments));
}
scenario("sluice run gemini-cli with a subagent", {}, geminiSubagent);
scenario("sluice run claude-code with Sluice's models in its list", {}, claudeCodeModels);
scenario("sluice run codex with Sluice's models in its list", {}, codexModels);

const elsewhere = "http://127.0.0.1:9";
for (const [agent, file, settings] of /** @type {[Agent, string, object | string][]} */ ([
  [
    claudeCode,
    ".claude/settings.json",
    { env: { ANTHROPIC_BASE_URL: elsewhere, ANTHROPIC_API_KEY: "dummy-key" } },
  ],
  [
    codex,
    ".codex/config.toml",
    `model_provider = "other"\n[model_providers.other]\nname = "Other"\nbase_url = "${elsewhere}"\n`,
  ],
  [geminiCli, ".gemini/settings.json", { security: { auth: { selectedType: "oauth-personal" } } }],
  [
    opencode,
    ".config/opencode/opencode.json",
    { $schema: "schema.json", provider: { sluice: { options: { baseURL: elsewhere } } } },
  ],
])) {
  scenario(`sluice run ${agent.name} over the user's own settings`, {}, (box) =>
    ownSettings(box, agent, file, settings),
  );
}
