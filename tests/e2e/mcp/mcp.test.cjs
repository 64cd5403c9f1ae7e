// The tool relay against real peers. Run it with scripts/check-mcp.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: pause } = require("node:timers/promises");

const { claudeCode } = require("../agents/agents.cjs");
const harness = require("../harness/index.cjs");
const { useEveryClient } = require("./clients.cjs");

const { isQuick, listening, nodeModules, querySluice, scenario, sourcePath, startGateway, startMock } =
  harness;

const key = "dummy-key";
const example = sourcePath("docs/examples/fan-out");
const fileServer = { command: "mcp-server-filesystem", args: ["files"] };

// Sluice finds the programs of its MCP servers on PATH.
const { PATH } = process.env;

// This server cannot choose a port, but the network namespace belongs to the run.
const everythingUrl = "http://127.0.0.1:3001/mcp";

/** @param {import("../harness/sandbox.cjs").Sandbox} box */
const startEverything = (box) =>
  box.start(["mcp-server-everything", "streamableHttp"], /listening/i, { env: { PORT: "3001" } });

scenario("the official servers and SDKs", { quick: true, seconds: 120 }, async (box, context) => {
  const files = box.makeFolder("files");
  const modernServer = path.join(__dirname, "modern_server.cjs");
  const env = { SLUICE_E2E_NODE_MODULES: nodeModules() };
  const [modern] = await Promise.all([
    box.start(["node", modernServer, "--http"], listening, { env }),
    startEverything(box),
  ]);
  const config = {
    keys: [{ name: "team", key, scopes: ["mcp"] }],
    mcp_servers: {
      files: fileServer,
      everything: { command: "mcp-server-everything" },
      "everything-http": { url: everythingUrl },
      modern: { command: "node", args: [modernServer], env },
      "modern-http": { url: modern.url },
    },
  };
  // The provider's key is there so that the clients can check that no MCP server inherits it.
  const gateway = await startGateway(box, { config, env: { PATH, OPENAI_API_KEY: key } });
  const tools = await useEveryClient(gateway, key, files);
  context.diagnostic(`${tools} tools of 5 servers, by /v1/mcp and by clients of both revisions`);

  await gateway.stop();
  assert.equal(gateway.logLines(/MCP server started/).length, 5);
  assert.equal(gateway.logLines(/"revision":"2026-07-28"/).length, 2);
  assert.equal(gateway.logLines(/"outcome":"client_closed"/).length, 4);
});

scenario("a server over HTTP restarts, and no call fails", { quick: true }, async (box) => {
  const gateway = await startGateway(box, {
    config: { mcp_servers: { everything: { url: everythingUrl } } },
  });
  const expectSum = async () => {
    const body = { mcp_server: "everything", tool: "get-sum", arguments: { a: 2, b: 40 } };
    assert.match((await gateway.call("/v1/mcp/invoke", { body })).body, /"ok":true/);
  };
  const first = await startEverything(box);
  await expectSum();
  await first.stop();
  // Sluice trusts a session for a second after its last use.
  await pause(1000);
  await startEverything(box);
  await expectSum();
});

scenario("Claude Code calls a tool", { quick: true }, async (box) => {
  const tool = "mcp__sluice__files__write_file";
  const model = "claude-sonnet-4-6";
  const input = { path: path.join(box.makeFolder("files"), "hello.txt"), content: "hello" };
  const mock = await startMock(box, [
    { contains: "Successfully wrote", text: "The task is finished." },
    { contains: tool, lacks: "tool_result", calls: [{ name: tool, arguments: input }] },
    { text: "The tool was missing or failed." },
  ]);
  const config = {
    providers: { mock: { dialect: "anthropic", base_url: mock.url } },
    models: { [model]: { provider: "mock" } },
    keys: [{ name: "team", key, scopes: ["inference", "mcp"] }],
    mcp_servers: { files: fileServer },
  };
  const gateway = await startGateway(box, { config, env: { PATH } });

  const access = { ANTHROPIC_BASE_URL: gateway.url, ANTHROPIC_AUTH_TOKEN: key };
  const env = { ...claudeCode.offline, ...access, HOME: box.makeFolder("home") };
  const claude = (/** @type {string[]} */ ...args) => box.run(["timeout", "120", "claude", ...args], { env });
  await claude(
    "mcp",
    "add",
    "--transport",
    "http",
    "sluice",
    `${gateway.url}/mcp`,
    "--header",
    `Authorization: Bearer ${key}`,
  );
  const printed = await claude("-p", "Write hello.txt", "--model", model, "--allowedTools", "mcp__sluice");
  assert.match(printed, /The task is finished/);
  assert.equal(box.read(input.path), "hello");

  await gateway.stop();
  assert.equal(
    gateway.logLines(/"outcome":"ok".*"persona":"claude-code".*"tool":"files__write_file"/).length,
    1,
  );
});

const tickets = isQuick ? 600 : 10_000;

scenario(
  `12 workers make ${tickets} calls, each once`,
  { quick: true, seconds: 170 },
  async (box, context) => {
    const config = `${example}/sluice.yaml`;
    const provider = await box.start(["node", `${example}/flaky-provider.mjs`, "0"], listening);
    const gateway = await startGateway(box, {
      env: { PATH, PROVIDER_URL: provider.url, SLUICE_CONFIG: config },
    });
    const printed = await box.run(["node", `${example}/planner.mjs`, String(tickets), gateway.url]);
    context.diagnostic(printed.trim());

    await gateway.stop();
    const count = (/** @type {RegExp} */ pattern) => gateway.log().match(pattern)?.length ?? 0;
    const failed = count(/(large|small): HTTP (429|5..)/g);
    const calls = failed + count(/(large|small): ok/g);
    context.diagnostic(`The provider failed ${failed} of ${calls} calls.`);
    assert.ok(failed > 0);
    assert.equal(failed, Math.floor(calls / 5));
    /** @type {{rows: {model: string, requests: number}[]}} */
    const { rows } = await querySluice(box, ["report", "--config", config, "--by", "model"]);
    assert.equal(rows.find((row) => row.model === "tickets__close")?.requests, tickets);
  },
);

scenario("the JavaScript's types", {}, async (box) => {
  const scriptsIn = (/** @type {string} */ folder) =>
    fs.readdirSync(folder).flatMap((name) => (/\.[cm]js$/.test(name) ? path.join(folder, name) : []));
  const checks = ["--noEmit", "--allowJs", "--checkJs", "--strict", "--skipLibCheck"];
  const target = ["--target", "es2022", "--module", "nodenext"];
  const types = ["--types", "node", "--typeRoots", `${nodeModules()}/@types`];
  // The harness is checked too, since these files import it.
  await box.run(["tsc", ...checks, ...target, ...types, ...scriptsIn(example), ...scriptsIn(__dirname)]);
});
