// The files in config/ with the real promtool, Prometheus and nginx. Run it with scripts/check-integrations.

const assert = require("node:assert/strict");
const readline = require("node:readline");
const { createGunzip } = require("node:zlib");

const harness = require("../harness/index.cjs");

const { call, chatBody, eventually, scenario, sourcePath } = harness;

const key = "dummy-admin-key";
const rules = sourcePath("config/prometheus-rules.yml");
const chat = "/v1/chat/completions";
const streamed = (model) => chatBody(model, "Hi", { stream: true, max_tokens: 100 });

// It listens on the default port, which config/nginx.conf names.
async function startWithTraffic(box) {
  const mock = await harness.startMock(box, [
    { model: "refused", status: 401 },
    { model: "slow", text: "one two three four", pace: "1s" },
    { text: "Hello" },
  ]);
  const config = `
data_dir: data
trusted_proxies: [127.0.0.1]
providers: {simulated: {base_url: "${new URL(mock.url).host}", api_key: dummy-key}}
models:
  refused: {provider: simulated, price: 0, fallback: [quick]}
  quick: {provider: simulated, price: {input: 1, output: 1}, limits: {daily_usd: 5, daily_tokens: 1000000}}
  slow: {provider: simulated}
keys: [{name: ops, key: ${key}, scopes: [inference, admin]}]
`;
  const gateway = await harness.startGateway(box, { config, listen: "127.0.0.1:8787" });
  await eventually(async () => (await gateway.call("/readyz", { key })).status === 200);
  // A fallback and a request with no key, since some metrics appear only once they have counted something.
  assert.equal((await gateway.call(chat, { key, body: streamed("refused") })).status, 200);
  assert.equal((await gateway.call("/v1/models")).status, 401);
  return gateway;
}

scenario(
  "promtool accepts the metrics and the rules, and the rules use only metrics that exist",
  {},
  async (box) => {
    const gateway = await startWithTraffic(box);
    const { status, body: metrics } = await gateway.call("/metrics", { key });
    assert.equal(status, 200);
    await box.run(["promtool", "check", "metrics"], { input: metrics });
    await box.run(["promtool", "check", "rules", rules]);
    for (const name of box.read(rules).match(/sluice_[a-z_]+/g)) {
      assert.ok(
        new RegExp(`^${name}[{ ]`, "m").test(metrics),
        `The rules use ${name}, which Sluice does not expose.`,
      );
    }
  },
);

scenario("Prometheus scrapes Sluice, and a refused key fires its alert", {}, async (box) => {
  const gateway = await startWithTraffic(box);
  box.write("prometheus.yml", {
    global: { scrape_interval: "1s", evaluation_interval: "1s" },
    rule_files: [rules],
    scrape_configs: [
      {
        job_name: "sluice",
        authorization: { credentials: key },
        static_configs: [{ targets: [`127.0.0.1:${gateway.port}`] }],
      },
    ],
  });
  const options = [
    "--config.file=prometheus.yml",
    "--storage.tsdb.path=tsdb",
    "--web.listen-address=127.0.0.1:9090",
  ];
  await box.start(["prometheus", ...options], harness.acceptsOn(9090));
  const hasResult = async (query) => {
    const { body } = await call(`http://127.0.0.1:9090/api/v1/query?${new URLSearchParams({ query })}`);
    return JSON.parse(body).data.result.length > 0;
  };
  await eventually(() => hasResult('sluice_fallbacks_total{from="refused",to="quick"} == 1'));
  await eventually(() => hasResult('ALERTS{alertname="SluiceModelRefused",alertstate="firing"}'));
});

/** In milliseconds, between the arrivals of four events that are sent a second apart. */
async function shortestGap(port) {
  const request = {
    key,
    body: streamed("slow"),
    headers: { "Accept-Encoding": "gzip" },
    localAddress: "127.0.0.7",
  };
  const response = await harness.open(`http://127.0.0.1:${port}${chat}`, request);
  const stream = response.headers["content-encoding"] === "gzip" ? response.pipe(createGunzip()) : response;
  const arrivals = [];
  for await (const line of readline.createInterface(stream)) {
    if (/"content":"[^"]/.test(line)) arrivals.push(performance.now());
  }
  assert.equal(arrivals.length, 4, `Not all four events came through port ${port}.`);
  return Math.min(...arrivals.slice(1).map((arrival, index) => arrival - arrivals[index]));
}

scenario(
  "nginx holds events back without the snippet and not with it, and Sluice logs the client's address",
  {},
  async (box) => {
    const gateway = await startWithTraffic(box);
    const [withSnippet, withoutSnippet] = [8080, 8081];
    // Sluice's own X-Accel-Buffering header is ignored here, so that only the snippet is tested.
    const http = `
access_log off;
proxy_ignore_headers X-Accel-Buffering;
gzip on;
gzip_types text/event-stream;
server { listen 127.0.0.1:${withSnippet}; include ${sourcePath("config/nginx.conf")}; }
server { listen 127.0.0.1:${withoutSnippet}; location / { proxy_pass ${gateway.url}; } }`;
    await harness.startNginx(box, withSnippet, http);
    assert.equal((await call(`http://127.0.0.1:${withSnippet}/readyz`, { key })).status, 200);

    const buffered = await shortestGap(withoutSnippet);
    assert.ok(
      buffered < 500,
      "nginx does not buffer even without the snippet, so this check would prove nothing.",
    );
    const gap = await shortestGap(withSnippet);
    assert.ok(gap > 500, `nginx held events back: two that were sent a second apart came ${gap} ms apart.`);
    await gateway.stop();
    assert.match(gateway.log(), /"client":"127\.0\.0\.7"/);
  },
);
