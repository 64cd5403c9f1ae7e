// Agents of every dialect take turns and call a tool, while providers fail, clients hang up and the config
// is reloaded. Each turn has a tag, which its answer and its tool call must carry exactly once.
// Run it with scripts/soak.

const assert = require("node:assert/strict");
const { setTimeout: pause } = require("node:timers/promises");

const { querySluice, requiredVariable, scenario, serve, startGateway } = require("../harness/index.cjs");
const { clients, providers, readAnswer } = require("./streams.cjs");

const minutes = Number(requiredVariable("SLUICE_E2E_MINUTES"));
const agents = 24;
const samples = 30;
const ends = Date.now() + minutes * 60_000;
const dialects = Object.keys(providers);

const below = (limit) => Math.floor(Math.random() * limit);
const pick = (list) => list[below(list.length)];
const answerTo = (tag) => ({
  text: `Counting ${tag} é世.`,
  call: JSON.stringify({ tag }),
  ends: 1,
  fails: 0,
});

const tally = new Proxy({}, { get: (counts, name) => counts[name] ?? 0 });
const runsOfTag = new Map();

async function provide(request, body, response) {
  const { text, call } = answerTo(
    body
      .subarray(0, 4096)
      .toString()
      .match(/tag-\d+/)[0],
  );
  const stream = Buffer.from(providers[request.url.split("/")[1]](text, call).join(""));
  const fate = below(100);
  if (fate < 12) ++tally.faults;
  if (fate < 6) {
    response.writeHead(pick([429, 500, 529]), { "retry-after-ms": 20 }).end('{"error":{"message":"Busy."}}');
    return;
  }
  if (fate === 6) return; // silent, until Sluice gives up
  const cut = below(stream.length);
  response.writeHead(200, { "Content-Type": "text/event-stream" }).write(stream.subarray(0, cut));
  await pause(below(100));
  if (fate < 12) response.destroy();
  else response.end(stream.subarray(cut));
}

function runTool(request, body, response) {
  const { id, method, params } = request.method === "POST" ? JSON.parse(body) : {};
  const reply = (answer) =>
    response
      .writeHead(200, { "Content-Type": "application/json" })
      .end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  if (id === undefined) {
    response.writeHead(method ? 202 : 405).end();
  } else if (method === "initialize") {
    reply({
      result: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "s" } },
    });
  } else if (method === "tools/list") {
    reply({ result: { tools: [{ name: "count", inputSchema: { type: "object" } }] } });
  } else if (method === "tools/call") {
    const { tag } = params.arguments;
    if (!runsOfTag.has(tag)) assert.fail(`the tool ran again for ${tag}`);
    runsOfTag.set(tag, runsOfTag.get(tag) + 1);
    reply({ result: { content: [{ type: "text", text: tag }] } });
  } else {
    reply(method === "ping" ? { result: {} } : { error: { code: -32601, message: "No such method." } });
  }
}

function configOf(provider, tools) {
  const each = (entry) => dialects.map(entry).join(", ");
  const others = (name) => dialects.filter((other) => other !== name);
  return `
threads: 2
data_dir: data
log: {level: warn}
providers: {${each((name) => `${name}: {base_url: "${provider}/${name}/v1", dialect: ${name}, api_key: [key-one, key-two]}`)}}
models: {${each((name) => `${name}: {provider: ${name}, fallback: [${others(name)}], price: {input: 3, output: 15}, limits: {concurrency: ${3 + below(6)}}}`)}}
defaults: {timeout: 1s, patience: 100ms, retries: 4, breaker: {failures: 5, open_for: 200ms}}
routes:
  - {name: whole, match: {task: whole}, delivery: whole}
  - {name: hedged, match: {task: hedged}, hedge_after: 50ms}
workspaces: {"*": {limits: {concurrency: ${4 + below(8)}, rate: 1000/s, daily_usd: 1000000}}}
mcp_servers: {tools: {url: "${tools}/mcp", limits: {concurrency: ${2 + below(4)}}}}
`;
}

// Like an agent, it asks again after an error event. Returns the answer, unless it hung up.
async function takeTurn(gateway, tag) {
  const client = pick(Object.values(clients));
  const task = pick(["live", "whole", "hedged"]);
  const history = "some code\n".repeat(below(20) === 0 ? 30_000 : below(1000));
  const body = JSON.stringify({
    model: pick(dialects),
    stream: true,
    ...client.request(`${tag} ${history}`),
  });
  const headers = { "X-Task": task, "X-Workspace": `workspace-${below(5)}` };
  for (;;) {
    const signal = below(50) === 0 ? AbortSignal.timeout(below(60)) : undefined;
    const response = await gateway.call(client.route, { body, headers, signal });
    if (response.status === 0 && signal?.aborted) {
      ++tally.hangUps;
      return undefined;
    }
    assert.equal(response.status, 200, `${tag}: ${response.body}`);
    const answer = readAnswer(client, response.body);
    if (answer.fails === 0) {
      assert.deepEqual(answer, answerTo(tag), response.body);
      ++tally.answers;
      return answer;
    }
    assert(task !== "whole" && answer.ends === 0, `${tag} broke where it must not: ${response.body}`);
    ++tally.errorEvents;
  }
}

async function work(gateway) {
  while (Date.now() < ends) {
    const tag = `tag-${++tally.turns}`;
    const answer = await takeTurn(gateway, tag);
    if (!answer) continue;
    runsOfTag.set(tag, 0);
    const call = `{"mcp_server":"tools","tool":"count","arguments":${answer.call}}`;
    const response = await gateway.call("/v1/mcp/invoke", { body: call });
    assert.equal(JSON.parse(response.body).content?.[0].text, tag, response.body);
    assert.equal(runsOfTag.get(tag), 1, `the tool's runs for ${tag}`);
    runsOfTag.delete(tag);
    ++tally.toolCalls;
    await pause(below(200));
  }
}

async function keepReloading(box, gateway, config) {
  const interval = () => pause(2000, undefined, { signal: box.signal });
  for (await interval(); Date.now() < ends; await interval()) {
    box.write("sluice.yaml", config());
    gateway.process.signal("SIGHUP");
    ++tally.reloads;
  }
}

async function watch(box, gateway) {
  const seen = [];
  while (seen.length < samples) {
    await pause(Math.max(0, ends - Date.now()) / (samples - seen.length), undefined, { signal: box.signal });
    seen.push({ memory: gateway.process.mebibytes(), descriptors: gateway.process.descriptors() });
    console.log(
      `${tally.answers} answers: ${seen.at(-1).memory.toFixed(1)} MiB, ${seen.at(-1).descriptors} descriptors`,
    );
  }
  return seen;
}

// The first third is left for the bounded caches to fill.
function expectFlat(seen, measure) {
  const median = (part) => part.map((sample) => sample[measure]).sort((a, b) => a - b)[part.length / 2];
  const [middle, last] = [median(seen.slice(10, 20)), median(seen.slice(20))];
  console.log(`${measure}: ${middle.toFixed(1)} in the middle third, ${last.toFixed(1)} in the last`);
  if (minutes >= 15) assert(last <= middle * 1.1, `${measure} grew`);
}

async function expectRecorded(box, gateway) {
  const { rows } = await querySluice(box, ["report", "--by", "task"]);
  const sum = (list, field) => list.reduce((total, row) => total + row[field], 0);
  const turns = rows.filter((row) => row.task !== "tool");
  assert.equal(sum(rows, "requests") - sum(turns, "requests"), tally.toolCalls, "tool calls in the ledger");
  // A client that hung up may not have been heard at all.
  const unexplained = sum(turns, "requests") - tally.answers - tally.errorEvents;
  assert(unexplained >= 0 && unexplained <= tally.hangUps, `the ledger is off by ${unexplained} requests`);
  const { budgets } = await querySluice(box, ["budget", "list"]);
  assert(budgets.length > 0 && budgets.every((budget) => budget.reserved === 0), "a reservation is left");
  assert.doesNotMatch(gateway.log(), /reload refused|failed inside Sluice/);
}

scenario(
  "no answer or tool call is lost or doubled",
  { seconds: minutes * 60 + 120 },
  async (box, context) => {
    const [provider, tools] = [await serve(box, provide), await serve(box, runTool)];
    const config = () => configOf(provider, tools);
    const gateway = await startGateway(box, { config: config() });
    const workers = Array.from({ length: agents }, () => work(gateway));
    const [seen] = await Promise.all([watch(box, gateway), keepReloading(box, gateway, config), ...workers]);
    context.diagnostic(JSON.stringify({ ...tally }));
    await expectRecorded(box, gateway);
    expectFlat(seen, "memory");
    expectFlat(seen, "descriptors");
  },
);
