// Each stated bound at its default size, with the daemon's memory capped: what is within it is served, what is
// past it is refused at once, and the daemon serves on.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const net = require("node:net");
const { before, test } = require("node:test");
const { setTimeout: pause } = require("node:timers/promises");
const { Daemon, serve } = require("./daemon.cjs");

const MiB = 1 << 20;
const memoryCap = `--data=${1536 * MiB}`;
const chat = "/v1/chat/completions";
const event = (content, finish_reason) =>
  `data: ${JSON.stringify({ choices: [{ delta: { content }, finish_reason }] })}\n\n`;
const ending = `${event("", "stop")}data: [DONE]\n\n`;

let provider;
let stalled = 0;

// The model's name says what to do.
function provide(request, body, response) {
  const [, model, size] = body
    .subarray(0, 200)
    .toString()
    .match(/"model":"([a-z]+)-?(\d*)"/);
  if (model === "stalls") {
    ++stalled;
    return;
  }
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  if (model === "endless") {
    const pour = () => response.write(event("x".repeat(MiB)));
    response.on("drain", pour);
    pour();
  } else {
    response.end(event("x".repeat(Number(size || 1))) + ending);
  }
}

const turn = (model, more = "", content = "Hello") =>
  `{"model":"${model}","stream":true,"messages":[{"role":"user","content":"${content}"}]${more}}`;
const turnOfSize = (model, bytes) => turn(model, "", "x".repeat(bytes - turn(model, "", "").length));
const withValues = (model, count) => turn(model, `,"x":[${"0,".repeat(count)}0]`);
const raw = (body, headers = "") =>
  `POST ${chat} HTTP/1.1\r\nContent-Type: application/json\r\n${headers}Content-Length: ${body.length}\r\n\r\n${body}`;

function expectAnswer({ status, body }, expectedStatus, words = /DONE/) {
  assert.equal(status, expectedStatus, body.slice(0, 300));
  assert.match(body.slice(-600), words);
}

async function until(condition) {
  while (!(await condition())) await pause(20);
}

/** Runs `scenario` with a fresh daemon, and a way to open sockets that are closed afterwards. */
function bound(name, { config = "", limits = [], log, providerKeys = "" }, scenario) {
  test(name, { timeout: 60_000 }, async (context) => {
    const daemon = new Daemon().configure(`
providers: {p: {base_url: "${provider}", unlisted: {match: "*", price: 0}, ${providerKeys}}}
models: {quick: {provider: p, price: 0}}
${config}`);
    await daemon.start({ limits: [memoryCap, ...limits], log });
    const sockets = [];
    const hangUp = () => sockets.splice(0).forEach((socket) => socket.resetAndDestroy());
    context.after(() => daemon.child.kill("SIGKILL"));
    context.after(hangUp);
    const connect = async (bytes = "") => {
      const socket = net.connect(daemon.port, "127.0.0.1").on("error", () => {});
      sockets.push(socket);
      await once(socket, "connect");
      socket.write(bytes);
      return socket;
    };
    stalled = 0;
    await scenario(daemon, connect, context);
    hangUp();
    await until(async () => (await daemon.ask(chat, turn("quick"))).status === 200);
    context.diagnostic(`peak memory: ${daemon.mebibytes("VmHWM").toFixed(0)} MiB`);
    await daemon.stop();
  });
}

async function firstWords(socket) {
  return String((await once(socket, "data"))[0]);
}

before(async () => (provider = await serve(provide)));

bound("a body", {}, async (daemon, connect) => {
  expectAnswer(await daemon.ask(chat, turnOfSize("quick", 64 * MiB)), 200);
  assert.match(
    await firstWords(await connect(raw(turnOfSize("quick", 64 * MiB + 1)))),
    /413[^]*max_request_size/,
  );
});

bound("headers", {}, async (daemon, connect) => {
  const padded = async (bytes) =>
    firstWords(await connect(raw(turn("quick"), `X-Pad: ${"x".repeat(bytes)}\r\n`)));
  assert.match(await padded(63 * 1024), /^HTTP\/1.1 200/);
  assert.match(await padded(65 * 1024), /400[^]*64 KiB/);
  assert.match(await padded(50 * MiB), /400[^]*64 KiB/);
  assert.match(
    await firstWords(await connect(raw("{}", "Transfer-Encoding: chunked\r\n"))),
    /^HTTP\/1.1 400/,
  );
});

bound("nesting and values", {}, async (daemon) => {
  const nested = (depth) => turn("quick", `,"x":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}`);
  expectAnswer(await daemon.ask(chat, nested(256)), 200);
  for (const depth of [257, 20_000_000]) expectAnswer(await daemon.ask(chat, nested(depth)), 400, /256/);
  expectAnswer(await daemon.ask(chat, withValues("quick", 3_999_000)), 200);
  expectAnswer(await daemon.ask(chat, withValues("quick", 30_000_000)), 400, /values/);
});

bound("an event", {}, async (daemon) => {
  expectAnswer(await daemon.ask(chat, turn(`event-${16 * MiB - 200}`)), 200);
  expectAnswer(await daemon.ask(chat, turn(`event-${17 * MiB}`)), 502, /max_event_size/);
});

for (const [kind, body] of [
  ["text", turnOfSize("stalls", 30 * MiB)],
  ["tiny values, whose index outweighs them", withValues("stalls", 3_900_000)],
]) {
  bound(`bodies in memory, of ${kind}`, {}, async (daemon, connect) => {
    const bytes = Buffer.from(raw(body));
    let refusal;
    for (let sent = 1; !refusal; ++sent) {
      firstWords(await connect(bytes)).then((words) => (refusal ??= words), assert.ifError);
      await until(() => refusal || stalled === sent);
    }
    assert.match(refusal, /503[^]*max_buffered_size/);
  });
}

bound("waiters", { providerKeys: "limits: {concurrency: 1}" }, async (daemon, connect) => {
  for (let count = 0; count <= 10_000; ++count) await connect(raw(turn("stalls")));
  await until(async () => /queue_depth 10000\n/.test((await daemon.ask("/metrics")).body));
  expectAnswer(await daemon.ask(chat, turn("quick")), 503, /max_waiting/);
});

// Half the default, so that the test fits under a usual hard limit on open files.
bound("connections", { config: "max_connections: 10000" }, async (daemon, connect) => {
  for (let count = 0; count < 10_000; ++count) await connect();
  assert.match(await firstWords(await connect(raw(turn("quick")))), /503[^]*max_connections/);
});

bound(
  "distinct names",
  { config: 'workspaces: {"*": {limits: {rate: 1000000/h, daily_tokens: 100000000}}}' },
  async (daemon) => {
    let names = 0;
    const ask = async () => {
      while (++names <= 110_000)
        expectAnswer(
          await daemon.ask(chat, turn("quick"), { headers: { "X-Workspace": `name-${names}` } }),
          200,
        );
    };
    await Promise.all(Array.from({ length: 32 }, ask));
  },
);

bound("a config's size", {}, async (daemon) => {
  const withUsers = (count) =>
    daemon.configure(
      `builtin_catalogue: true\nusers:\n${Array.from({ length: count }, (_, n) => `  user-${n}: {limits: {concurrency: 4, rate: 10/s}}\n`).join("")}`,
    );
  withUsers(20_000).run("check");
  assert.throws(() => withUsers(200_000).run("check"), /8 MiB/);
});

bound("slow senders", { config: "client_timeout: 1s" }, async (daemon, connect) => {
  const refusals = [];
  for (let count = 0; count < 2000; ++count)
    refusals.push(firstWords(await connect(raw(turn("quick")).slice(0, count % 2 ? 30 : -5))));
  expectAnswer(await daemon.ask(chat, turn("quick")), 200);
  for (const words of await Promise.all(refusals)) assert.match(words, /408[^]*client_timeout/);
});

bound("clients that stop reading", { config: "client_timeout: 2s" }, async (daemon, connect) => {
  for (let count = 0; count < 50; ++count) await connect(raw(turn("endless")));
  expectAnswer(await daemon.ask(chat, turn("quick")), 200);
  await until(() => daemon.log().split("client_closed").length > 50);
});

bound("no descriptors left", { limits: ["--nofile=100"] }, async (daemon, connect) => {
  const early = await connect();
  for (let count = 0; count < 150; ++count) await connect();
  await until(() => daemon.log().includes("raise the limit on open files"));
  // The ledger closes its database when it fails, and the request must not get those descriptors.
  const allow = (count) => execFileSync("prlimit", [`--pid=${daemon.child.pid}`, `--nofile=${count}:`]);
  allow(3);
  early.write(raw(turn("quick")));
  assert.match(await firstWords(early), /^HTTP\/1.1 50[23][^]*Too many open files/);
  allow(100);
});

bound("a log that nobody reads", { log: "pipe" }, async (daemon) => {
  let requests = 0;
  const ask = async () => {
    while (++requests <= 20_000) expectAnswer(await daemon.ask(chat, turn("quick")), 200);
  };
  await Promise.all(Array.from({ length: 16 }, ask));
});

bound("ten times the size costs about ten times the CPU", {}, async (daemon, connect, context) => {
  const shapes = {
    text: (scale) => turnOfSize("quick", scale * MiB),
    messages: (scale) =>
      turn(
        "quick",
        "",
        'x"},{"role":"assistant","content":"y"},{"role":"user","content":"'.repeat(scale * 2000),
      ),
    values: (scale) => withValues("quick", scale * 50_000),
    event: (scale) => turn(`event-${scale * MiB}`),
  };
  const cost = async (route, body) => {
    const began = daemon.cpuMilliseconds();
    for (let count = 0; count < 20; ++count)
      expectAnswer(await daemon.ask(route, body), 200, /DONE|message_stop/);
    return daemon.cpuMilliseconds() - began;
  };
  for (const [name, shape] of Object.entries(shapes)) {
    for (const route of [chat, "/v1/messages"]) {
      const ratio = (await cost(route, shape(10))) / (await cost(route, shape(1)));
      context.diagnostic(`${name} at ${route}: ${ratio.toFixed(1)} times`);
      assert(ratio < 25, `${name} at ${route}`);
    }
  }
});
