// Real agents do a task through Sluice, against the simulated clouds. Run it with scripts/agents.

const assert = require("node:assert/strict");

const { scenario, startGateway, startMock, tokenServicesAt } = require("../harness/index.cjs");
const { claudeCode, cline, codex, geminiCli, opencode } = require("./agents.cjs");
const { announcement, finishing, reasoning, runTask, titleRule, writing } = require("./task.cjs");

/** @typedef {import("./agents.cjs").Agent} Agent */
/** @typedef {import("../harness/sandbox.cjs").Sandbox} Sandbox */
/** @typedef {{provider: string, upstream_model: string, weight?: number}} Deployment */

const aws = { cloud: "bedrock", region: "us-east-1", access_key_id: "DUMMY", secret_access_key: "dummy-key" };

/** On each cloud, one of these gets its credentials from a token service. */
const providers = {
  anthropic: { dialect: "anthropic", api_key: "dummy-key" },
  bedrock: { ...aws, role_arn: "arn:aws:iam::123456789012:role/sluice" },
  messages: { ...aws, bedrock_api: "messages" },
  mantle: { ...aws, bedrock_api: "mantle" },
  vertex: { cloud: "vertex", region: "global", project: "dummy", credentials: "machine" },
  azure: { cloud: "azure", tenant_id: "dummy", client_id: "dummy", client_secret: "dummy-key" },
};

/** @type {Record<string, Deployment>} */
const deployments = {
  "Bedrock's Claude": { provider: "bedrock", upstream_model: "us.anthropic.claude-sonnet-4-6" },
  "Bedrock's Messages": { provider: "messages", upstream_model: "global.anthropic.claude-opus-4-7" },
  "Mantle's Claude": { provider: "mantle", upstream_model: "anthropic.claude-sonnet-5" },
  "Mantle's GPT": { provider: "mantle", upstream_model: "openai.gpt-5.6-luna" },
  "Vertex's Claude": { provider: "vertex", upstream_model: "claude-sonnet-4-6@default" },
  "Vertex's Gemini": { provider: "vertex", upstream_model: "gemini-3.8-flash" },
  "Azure's Claude": { provider: "azure", upstream_model: "claude-sonnet-4-6" },
  "Azure's GPT": { provider: "azure", upstream_model: "gpt-6.2-sol" },
};

/**
 * Has the agent do the task on a model with these deployments, and returns the provider of each of its turns.
 * @param {Sandbox} box
 * @param {Agent} agent
 * @param {Deployment[]} used
 * @param {object[]} rules
 */
async function runOn(box, agent, used, rules) {
  const { url } = await startMock(box, [titleRule, ...rules]);
  const config = {
    providers: Object.fromEntries(
      used.map(({ provider }) => [provider, { ...providers[provider], base_url: url }]),
    ),
    models: { "gateway-model": { deployments: used } },
  };
  const gateway = await startGateway(box, { config, env: tokenServicesAt(url) });
  await runTask(box, gateway, agent, "gateway-model");
  return gateway.logLines(new RegExp(`"persona":"${agent.name}"`)).map((line) => JSON.parse(line).provider);
}

const wrongState = { status: 400, message: "The reasoning state is wrong." };

/**
 * The task ends only if the cloud gets its reasoning state back with the tool's result.
 * @param {Sandbox} box
 * @param {Agent} agent
 * @param {Deployment} deployment
 */
async function onOneCloud(box, agent, deployment) {
  const served = await runOn(
    box,
    agent,
    [deployment],
    [
      { contains: [announcement, "simulated-signature"], ...finishing(agent) },
      { contains: announcement, ...wrongState },
      writing(box, agent),
    ],
  );
  assert.deepEqual(served, [deployment.provider, deployment.provider]);
}

/**
 * Each provider fails after one turn, and the next answers only if it gets all the thinking so far.
 * @param {Sandbox} box
 * @param {Agent} agent
 */
async function acrossClouds(box, agent) {
  const used = [
    { provider: "anthropic", upstream_model: "claude-sonnet-4-6" },
    { ...deployments["Bedrock's Claude"], weight: 0 },
    { ...deployments["Vertex's Claude"], weight: 0 },
  ];
  const [anthropic, bedrock, vertex] = used.map((deployment) => deployment.upstream_model);
  const [firstStep, firstPlan] = ["First step.", "A first plan"];
  const thinking = (text) => `"thinking":"${text}"`;
  const served = await runOn(box, agent, used, [
    {
      model: anthropic,
      lacks: firstStep,
      ...writing(box, agent, "first.txt", firstStep),
      reasoning: firstPlan,
    },
    { model: anthropic, status: 529 },
    { model: bedrock, contains: announcement, status: 503 },
    { model: bedrock, contains: thinking(firstPlan), ...writing(box, agent) },
    { model: vertex, lacks: announcement, status: 503 },
    { model: vertex, contains: [thinking(firstPlan), thinking(reasoning)], ...finishing(agent) },
    wrongState,
  ]);
  assert.deepEqual(served, ["anthropic", "bedrock", "vertex"]);
}

// The other agents speak Chat, as two of these do.
for (const agent of [cline, claudeCode, codex, opencode, geminiCli]) {
  for (const [name, deployment] of Object.entries(deployments)) {
    scenario(`${agent.name} on a cloud: ${name}`, {}, (box) => onOneCloud(box, agent, deployment));
  }
  const name = `${agent.name} across clouds: Anthropic, then Bedrock, then Vertex`;
  scenario(name, { quick: agent === claudeCode }, (box) => acrossClouds(box, agent));
}
