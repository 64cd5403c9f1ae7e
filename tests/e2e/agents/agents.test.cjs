// Real agents do a task through Sluice, against the simulated provider. Run it with scripts/agents.

const assert = require("node:assert/strict");
const fs = require("node:fs");

const harness = require("../harness/index.cjs");
const {
  agents,
  claudeCode,
  cline,
  codex,
  codexWithCustomTool,
  geminiCli,
  opencode,
} = require("./agents.cjs");
const { followConnect } = require("./connect.cjs");
const task = require("./task.cjs");

const { dialects, modelPerDialect, runSluice, scenario, startGateway, startMock, upstreamModels } = harness;
const { announcement, finishing, plainRules, project, reasoning, runTask, titleRule, writing } = task;

const signature = "simulated-signature";

// The task ends only if the provider gets its reasoning state back with the tool's result. With `next`, the
// provider fails at that point, and the task ends only if `next` gets none of that state. `next` is slow, so
// that the agent gets keep-alives before that answer and inside it.
async function toolLoop(box, agent, first, next) {
  const state = first === "openai" ? reasoning : signature;
  const slowly = { delay: "500ms", pace: "150ms" };
  const secondTurn = next
    ? [
        { model: upstreamModels[first], contains: announcement, status: 529 },
        { contains: announcement, lacks: [signature, reasoning], ...slowly, ...finishing(agent) },
      ]
    : [{ contains: [announcement, state], ...finishing(agent) }];
  const mock = await startMock(box, [
    titleRule,
    ...secondTurn,
    { contains: announcement, status: 400, message: "The reasoning state is wrong." },
    writing(box, agent),
  ]);
  const chain = next ? [first, next] : [first];
  const config = {
    ...modelPerDialect(mock.url),
    routes: [{ name: "all", match: { model: agent.model ?? "gateway-model" }, chain }],
    defaults: { hold_headers: "300ms", keepalive: "50ms" },
  };
  const gateway = await startGateway(box, { config });
  await runTask(box, gateway, agent, agent.model);
  const attempts = next ? `${first}: HTTP 529.*${next}: ok` : "";
  assert.match(gateway.log(), new RegExp(`"workspace":"${project}","persona":"${agent.name}".*${attempts}`));
}

// From one provider's key to a gateway that needs a key of its own, by the commands that a newcomer types.
async function startFromInit(box, mock) {
  const env = { ANTHROPIC_API_KEY: "dummy-key" };
  await runSluice(box, ["init"], { ...env, ANTHROPIC_BASE_URL: mock.url });
  await runSluice(box, ["check", "--probe"], env);
  await runSluice(box, ["keys", "create", "colleague"]);
  return startGateway(box, { env });
}

async function fromInit(box, agent) {
  const gateway = await startFromInit(box, await startMock(box, plainRules(box, agent)));
  await runTask(box, gateway, agent);
  assert.match(gateway.log(), new RegExp(`"user":"${agent.name}".*"route":"work"`));
}

// A task of four turns in six streams. Two are cut, one inside a tool call and one inside its text, and each
// says "Doomed". No agent may show that word, act on it or send it back.
async function wholeAnswers(box, agent, ...chain) {
  const mock = await startMock(box, [
    titleRule,
    { contains: "Doomed", status: 400, message: "A cut answer reached the client." },
    { contains: announcement, times: 1, text: "Doomed words that stop", break_after: 2, break_with: "end" },
    { contains: announcement, ...finishing(agent) },
    { contains: "Second step.", ...writing(box, agent) },
    {
      contains: "First step.",
      times: 1,
      ...writing(box, agent, "cut.txt", "Doomed"),
      pace: "50ms",
      break_after: 1,
    },
    { contains: "First step.", ...writing(box, agent, "second.txt", "Second step.") },
    writing(box, agent, "first.txt", "First step."),
  ]);
  const config = {
    ...modelPerDialect(mock.url),
    routes: [{ name: "all", match: { model: "gateway-model" }, chain }],
    defaults: { delivery: "whole", hold_headers: "20ms", keepalive: "20ms" },
  };
  const gateway = await startGateway(box, { config });
  assert.doesNotMatch(await runTask(box, gateway, agent), /Doomed/);

  const written = fs.readdirSync(box.path(project)).filter((name) => name.endsWith(".txt"));
  assert.deepEqual(written.sort(), ["first.txt", "hello.txt", "second.txt"]);
  const turns = gateway.logLines(new RegExp(`"persona":"${agent.name}"`));
  const outcomes = turns.map((line) => JSON.parse(line).outcome);
  assert.deepEqual(outcomes, ["ok", "ok", "ok", "ok"]);
  const cuts = turns.filter((line) => /(the connection broke|ended with no finish).*: ok/.test(line));
  assert.equal(cuts.length, 2, "streams that were cut");
}

// The agent must take the error event for an error, and ask again.
async function brokenStream(box, agent, dialect) {
  const breaking = { times: 1, text: "One two three", break_after: 2, break_with: "error" };
  const mock = await startMock(box, [breaking, ...plainRules(box, agent)]);
  const routes = [{ match: { model: "gateway-model" }, chain: [dialect] }];
  const gateway = await startGateway(box, { config: { ...modelPerDialect(mock.url), routes } });
  await runTask(box, gateway, agent);
  assert.match(gateway.log(), /"outcome":"truncated"/);
}

async function noConfig(box, agent, model) {
  const { url } = await startMock(box, plainRules(box, agent));
  const keys = { ANTHROPIC_API_KEY: "dummy-key", OPENAI_API_KEY: "dummy-key" };
  const gateway = await startGateway(box, {
    env: { ...keys, ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: url },
  });
  await runTask(box, gateway, agent, model);
  assert.deepEqual(gateway.logLines(/"dropped"/), [], "the request did not pass as it was");
}

async function subagent(box) {
  const definition =
    "---\nname: scribe\ndescription: Writes files.\nmodel: deepseek-v3-2\n---\nYou write files.\n";
  box.write(`${project}/.claude/agents/scribe.md`, definition);
  const job = {
    description: "Write",
    prompt: "Write it.",
    subagent_type: "scribe",
    run_in_background: false,
  };
  const mock = await startMock(box, [
    { model: "*deepseek*", contains: announcement, text: "Written." },
    { model: "*deepseek*", ...writing(box, claudeCode) },
    { contains: "Handing it over.", ...finishing(claudeCode) },
    { text: "Handing it over.", calls: [{ name: "Agent", arguments: job }] },
  ]);
  const example = box.read(harness.sourcePath("config/team-relay.yaml"));
  const config = example.replace(/base_url: .*/g, `base_url: ${mock.url}`);
  const gateway = await startGateway(box, { config, env: { HOLYSHEEP_API_KEY: "dummy-key" } });
  await runTask(box, gateway, claudeCode, "claude-sonnet-4-5");

  const report = async (by) => (await harness.querySluice(box, ["report", "--by", by])).rows;
  assert.equal((await report("agent")).length, 2, "one row for each agent");
  const served = (await report("persona,model")).map((row) => `${row.persona} on ${row.model}`);
  assert.deepEqual(served.sort(), [
    "claude-code on claude-sonnet-4.5",
    "claude-code-subagent on deepseek-v3.2",
  ]);
}

async function printedPrograms(box) {
  await startFromInit(box, await startMock(box, [{ text: "A simulated greeting." }]));
  fs.symlinkSync(harness.nodeModules(), box.path("node_modules"));
  for (const [client, command] of [
    ["openai", ["node", "example.mjs"]],
    ["curl", ["true"]],
  ]) {
    const printed = await box.run(await followConnect(box, client, box.folder, command));
    assert.equal(printed.match(/A simulated greeting\./g)?.length, 1, `${client} printed: ${printed}`);
  }
}

const quickCases = [
  "cline on anthropic, then gemini",
  "claude-code on responses, then anthropic",
  "codex on gemini, then openai",
  "opencode on responses",
  "gemini-cli on anthropic, then openai",
];
const declared = [];

function agentCase(name, body, ...args) {
  declared.push(name);
  scenario(name, { quick: quickCases.includes(name) }, (box) => body(box, ...args));
}

const dialectAt = (index) => dialects[index % dialects.length];

agents.forEach((agent, a) => {
  // Each agent falls back by another distance, so that together they cover every ordered pair of dialects.
  const distance = 1 + ((a + 1) % (dialects.length - 1));
  dialects.forEach((first, d) => {
    const next = dialectAt(d + distance);
    agentCase(`${agent.name} on ${first}`, toolLoop, agent, first);
    agentCase(`${agent.name} on ${first}, then ${next}`, toolLoop, agent, first, next);
  });
  agentCase(`${agent.name} from init to a finished task`, fromInit, agent);
  const chain = [dialectAt(a), dialectAt(a + 1)];
  agentCase(`${agent.name} with whole answers while streams are cut`, wholeAnswers, agent, ...chain);
});
for (const dialect of dialects) {
  agentCase(`codex with a custom tool on ${dialect}`, toolLoop, codexWithCustomTool, dialect);
}
agentCase("claude-code after a broken stream", brokenStream, claudeCode, "gemini");
agentCase("codex after a broken stream", brokenStream, codex, "anthropic");
agentCase("gemini-cli after a broken stream", brokenStream, geminiCli, "openai");
agentCase("cline with no config", noConfig, cline, "gpt-4.1");
agentCase("claude-code with no config", noConfig, claudeCode, "default");
agentCase("codex with no config", noConfig, codexWithCustomTool, codexWithCustomTool.model);
agentCase("opencode with no config", noConfig, opencode, "gpt-4.1");
agentCase("claude-code with a subagent on another model", subagent);
agentCase("the printed JavaScript and curl", printedPrograms);

for (const name of quickCases) assert.ok(declared.includes(name), `--quick names no such case: ${name}`);
