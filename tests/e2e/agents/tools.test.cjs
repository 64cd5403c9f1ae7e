// Real agents get the gateway's MCP tools, through `sluice run` and through the settings of `sluice connect`.
// Run it with scripts/agents.

const assert = require("node:assert/strict");

const harness = require("../harness/index.cjs");
const { agents } = require("./agents.cjs");
const { followConnect } = require("./connect.cjs");
const { project } = require("./task.cjs");

const { modelPerDialect, runSluice, scenario, sluiceBinary, sourcePath, startGateway, startMock } = harness;

// These do not name MCP tools in a headless request, so they are asked for their servers' state instead.
const listings = { "gemini-cli": ["gemini", "mcp", "list"], pi: ["pi", "mcp", "list"] };

// The gateway needs a key. The provider's answer says whether the request named the server's tools.
async function offersTools(box, agent, way) {
  const mock = await startMock(box, [
    { contains: "You are a title generator", text: "A title" },
    { contains: "gadgets__", ...agent.finish("I have the tools.") },
    agent.finish("I have none."),
  ]);
  const servers = {
    gadgets: { command: "/bin/bash", args: [sourcePath("tests/support/mcp_server.sh"), box.path("diary")] },
  };
  const gateway = await startGateway(box, { config: { ...modelPerDialect(mock.url), mcp_servers: servers } });
  const key = await runSluice(box, ["keys", "create", "colleague", "--scopes", "inference,mcp"]);
  const cwd = box.makeFolder(project);
  const listing = listings[agent.name];
  const task = listing ?? agent.command("Which tools are there?");
  const command =
    way === "run"
      ? [sluiceBinary(), "run", "--url", gateway.url, agent.name, ...task.slice(1)]
      : await followConnect(box, agent.name, cwd, task);
  const env = { ...agent.offline, SLUICE_API_KEY: key.trim(), GEMINI_CLI_TRUST_WORKSPACE: "true" };
  const run = await box.attempt(["timeout", "180", ...command], { cwd, env });
  assert.match(run.output(), listing ? /sluice:.* connected/i : /I have the tools\./);
}

const namesByWay = {
  run: ["claude-code", "opencode", "kilo", "qwen-code", "continue"],
  connect: ["gemini-cli", "qwen-code", "pi", "copilot", "continue"],
};
for (const [way, names] of Object.entries(namesByWay)) {
  for (const agent of agents.filter(({ name }) => names.includes(name))) {
    scenario(`${agent.name} gets the MCP tools by sluice ${way}`, {}, (box) => offersTools(box, agent, way));
  }
}
