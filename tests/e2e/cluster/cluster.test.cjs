// Three nodes under load, while a node, Redis and PostgreSQL are killed in turn. Run it with scripts/check-cluster.

const assert = require("node:assert/strict");

const harness = require("../harness/index.cjs");
const { Load, ask } = require("./load.cjs");

const { eventually, querySluice, runSluice, scenario, startPostgres, startRedis } = harness;

const slots = 6;
const answersPerPhase = 60;
const password = "dummy-password";
const providerPort = 8080;

// This one runs no daemon and has no data_dir on disk, like an administrator's laptop.
const laptop = 4;

const addressOf = (number) => `127.0.0.1:879${number}`;
const configOption = (number) => ["--config", `node${number}.yaml`];

// Each try starts a process or sends requests, which would take the cores from the nodes.
const slowly = { intervalMs: 200 };

function writeConfig(box, number) {
  const yaml = `
listen: ${addressOf(number)}
data_dir: ${box.path(`node${number}`)}
threads: 1
log: {level: warn}
cluster:
  redis: redis://:${password}@127.0.0.1:6379
  postgres: postgresql://sluice:${password}@127.0.0.1/postgres
providers:
  simulated: {base_url: "http://127.0.0.1:${providerPort}", limits: {concurrency: ${slots}, daily_usd: 1000}}
models:
  quick: {provider: simulated, price: {input: 1, output: 10}}
  slow: {provider: simulated, price: {input: 1, output: 10}}
routes: [{name: impatient, match: {model: slow}, max_wait: 1s}]
`;
  box.write(`node${number}.yaml`, yaml);
}

// nginx stands before the simulated provider and logs each body, as a record that does not depend on Sluice.
async function startProvider(box) {
  const mock = await harness.startMock(box, [
    { model: "slow", delay: "3s" },
    { text: "one two three four", pace: "40ms" },
  ]);
  const http = `
log_format bodies escape=none $request_body;
access_log ${box.path("provider.log")} bodies;
server { listen 127.0.0.1:${providerPort}; location / { proxy_pass ${mock.url}; proxy_buffering off; } }`;
  await harness.startNginx(box, providerPort, http);
}

async function startNode(box, number) {
  const node = await harness.startGateway(box, { args: configOption(number), listen: addressOf(number) });
  await eventually(() => runSluice(box, ["health", ...configOption(number)]), slowly);
  return node;
}

async function expectEachReportedOnce(box, context, killedTags) {
  const { served, reported, report } = await eventually(async () => {
    const served = box.read("provider.log").match(/tag-[\d-]+/g);
    const report = await querySluice(box, ["report", "--by", "task", ...configOption(laptop)]);
    const reported = report.rows.map((row) => row.task);
    const missing = served.filter((tag) => !reported.includes(tag));
    assert.deepEqual(missing, []);
    return { served, reported, report };
  }, slowly);

  const servedTwice = served.filter((tag, index) => served.indexOf(tag) !== index);
  assert.deepEqual(servedTwice, [], `The provider was asked twice for: ${servedTwice}`);
  const reportedTwice = report.rows.filter((row) => row.requests !== 1).map((row) => row.task);
  assert.deepEqual(reportedTwice, [], `The report has these twice: ${reportedTwice}`);
  // A request is noted just before it is sent, so one that the kill met in between is an estimate.
  const unsent = reported.filter((tag) => !served.includes(tag) && !killedTags.includes(tag));
  assert.deepEqual(unsent, [], `The report has requests that the provider never saw: ${unsent}`);

  const { requests, estimated_requests: estimated } = report.total;
  context.diagnostic(
    `The provider served ${served.length}. The report has ${requests}, ${estimated} of them estimated.`,
  );
}

async function expectNothingHeld(box, nodes, key) {
  // One request more than there are slots, over all nodes: only that one is refused.
  await eventually(async () => {
    const probes = Array.from({ length: slots + 1 }, (_, n) =>
      ask(nodes[n % nodes.length], key, "slow", "probe"),
    );
    assert.deepEqual((await Promise.all(probes)).sort(), [...Array(slots).fill(200), 429]);
    return true;
  }, slowly);
  for (const number of [1, 2, 3]) {
    await eventually(async () => {
      const { budgets } = await querySluice(box, ["budget", "list", ...configOption(number)]);
      return budgets.length > 0 && budgets.every((budget) => budget.reserved === 0);
    }, slowly);
  }
}

scenario("a cluster loses a node, Redis and PostgreSQL in turn", { seconds: 900 }, async (box, context) => {
  for (const number of [1, 2, 3, laptop]) writeConfig(box, number);
  const postgres = await startPostgres(box, password);
  const redis = await startRedis(box, { password });
  await startProvider(box);
  const key = (await runSluice(box, ["keys", "create", "load", ...configOption(laptop)])).trim();
  const [first, second, third] = [await startNode(box, 1), await startNode(box, 2), await startNode(box, 3)];

  const load = new Load(key);
  // Not awaited: after a failure, the clients end when their nodes do.
  box.defer(() => void load.stop());
  const serveAWhile = async (state) => {
    const [began, goal] = [performance.now(), load.answers.length + answersPerPhase];
    await eventually(() => load.answers.length >= goal);
    const seconds = (performance.now() - began) / 1000;
    context.diagnostic(`${answersPerPhase} more answers in ${seconds.toFixed(1)} s with ${state}`);
  };
  for (const node of [first, second, third]) load.addClients(node);
  await serveAWhile("everything running");

  load.expectKillOf(third);
  await third.process.kill();
  await serveAWhile("a node killed");
  const restarted = await startNode(box, 3);
  load.addClients(restarted);

  await redis.kill();
  await serveAWhile("Redis killed");
  await startRedis(box, { password });
  await serveAWhile("Redis back, and empty");

  // This signal ends all of its processes at once, with no checkpoint.
  await postgres.kill("SIGQUIT", 60);
  await serveAWhile("PostgreSQL killed");
  await startPostgres(box, password);
  await serveAWhile("PostgreSQL recovered");
  await load.stop();

  const failures = load.answers.filter(({ status }) => status !== 200 && status !== "killed");
  assert.deepEqual(failures, [], `These failed on a living node: ${JSON.stringify(failures)}`);
  const killedTags = load.tagsWith("killed");
  context.diagnostic(
    `${load.tagsWith(200).length} were answered, and ${killedTags.length} failed on the killed node.`,
  );

  await expectEachReportedOnce(box, context, killedTags);
  const living = [first, second, restarted];
  await expectNothingHeld(box, living, key);

  // The servers were started last, and would otherwise be the first to stop.
  await Promise.all(living.map((node) => node.stop()));
  for (const node of [...living, third]) {
    assert.ok(!node.process.output().includes(password), "A node's log has a server's password.");
  }
});
