// Uses the Sluice that is installed in a clean root. CleanRoot.useIsolated runs these cases, one at a time.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const http = require("node:http");

const { call, chatBody, eventually, scenario } = require("../../harness/index.cjs");
const { CleanRoot } = require("../clean_root.cjs");

const url = "http://127.0.0.1:8787";
const slowly = { seconds: 120, intervalMs: 200 };

const ask = (model, key) =>
  call(`${url}/v1/chat/completions`, {
    key,
    body: chatBody(model, "Hello"),
    signal: AbortSignal.timeout(30_000),
  });
const isReady = async () => (await call(`${url}/readyz`)).status === 200;

async function expectAnswer(model, key, words = /simulated/) {
  const { status, body } = await ask(model, key);
  assert.equal(status, 200, body);
  assert.match(body, words);
}

// This run has process ids of its own, so the name can only be that of a process that the case started.
const pidOf = async (box, name) => Number(await box.run(["pgrep", "--oldest", "--exact", name]));

async function expectDaemonIsUserSluice(box, root) {
  const uid = await root.run("id", "-u", "sluice");
  assert.notEqual(uid, "0");
  const owner = await box.run(["ps", "-o", "uid=", "-p", String(await pidOf(box, "sluice"))]);
  assert.equal(owner.trim(), uid, "The daemon does not run as the user sluice.");
  const strays = await box.run(["find", root.path("/var/lib/sluice"), "!", "-uid", uid]);
  assert.equal(strays, "", `Another user owns files in data_dir: ${strays}`);
}

/** `run` runs a command as root beside the daemon. */
async function administer(box, root, run) {
  assert.match(await run("sluice", "health"), /Sluice is ready/);
  await expectAnswer("demo", "any");
  await expectAnswer("demo", await run("sluice", "keys", "create", "tester"));
  assert.equal((await ask("demo", "any")).status, 401, "A wrong key still works.");
  assert.match(await run("sluice", "report", "--by", "key", "--format", "csv"), /tester,/);
  await expectDaemonIsUserSluice(box, root);
}

async function expectCleanStop(box, buildah) {
  process.kill(await pidOf(box, "sluice"), "SIGTERM");
  await buildah.ended;
  assert.equal(buildah.status, 0, "The daemon did not exit with 0.");
}

scenario("it serves as its own user", {}, async (box) => {
  const root = CleanRoot.inherited(box);
  const buildah = await root.start(["--user", "sluice"], ["sluice", "serve"], isReady);
  await administer(box, root, (...command) => root.run(...command));
  await expectCleanStop(box, buildah);
});

// Time zones, libpq, glibc's UTF-16 converter and the shell are not linked, so no tool notices their absence.
scenario("it has what is loaded at run time", {}, async (box) => {
  const root = CleanRoot.inherited(box);
  const config = `builtin_catalogue: true
timezone: Asia/Shanghai
cluster: {redis: "redis://127.0.0.1:6379", postgres: "postgresql://127.0.0.1/sluice"}
`;
  fs.writeFileSync(root.path("/opt/sluice.yaml"), `\ufeff${config}`, "utf16le");
  const check = () => root.attempt("/bin/sh", "-c", "sluice check --config /opt/sluice.yaml");
  const complete = await check();
  assert.equal(complete.status, 0, complete.output());

  const library = await root.run("/bin/sh", "-c", "echo /usr/lib/*/libpq.so.5");
  fs.renameSync(root.path(library), root.path("/opt/libpq"));
  assert.match((await check()).output(), /libpq5/, "The check does not load libpq.");
  fs.renameSync(root.path("/opt/libpq"), root.path(library));
});

scenario("it serves by the image's command", {}, async (box) => {
  const root = CleanRoot.inherited(box);
  const { config } = JSON.parse(await root.buildah("inspect", root.container)).Docker;
  const command = [...config.Entrypoint, ...config.Cmd];
  const keyless = await root.attempt(...command);
  assert.notEqual(keyless.status, 0, "The image started with no key.");
  assert.match(keyless.output(), /SLUICE_KEY/);
  assert.notEqual(
    (await root.attempt("sluice", "health")).status,
    0,
    "The health check passes with no daemon.",
  );

  const buildah = await root.start(["--env", "SLUICE_KEY=dummy-key"], command, isReady);
  await expectAnswer("demo", "dummy-key");
  assert.equal((await ask("demo", "any")).status, 401, "A wrong key works.");
  assert.match(await root.run("sluice", "health"), /Sluice is ready/);
  await expectDaemonIsUserSluice(box, root);
  await expectCleanStop(box, buildah);
  assert.match(await root.run("sluice", "report", "--by", "key", "--format", "csv"), /agent,/);
});

/** Boots the root, and waits for the unit. Returns ways to run commands in the booted system. */
async function boot(box, root) {
  // A provider is later named as localhost, to try the resolver inside the unit's sandbox.
  fs.writeFileSync(root.path("/etc/hosts"), "127.0.0.1 localhost\n");
  // The cases restart the unit more often than systemd allows by default.
  const noStartLimit = "[Unit]\nStartLimitIntervalSec=0\n";
  box.write(root.path("/etc/systemd/system/sluice.service.d/starts.conf"), noStartLimit);
  const machine = ["--directory", root.tree, "--machine", "sluice-check", "--register=no", "--keep-unit"];
  box.spawn(["systemd-nspawn", "--quiet", "--boot", ...machine, "--console=pipe", "--link-journal=no"]);
  const enter = [
    "nsenter",
    "--all",
    "--target",
    String(await eventually(() => pidOf(box, "systemd"), slowly)),
  ];
  const run = async (...command) =>
    (await box.run([...enter, ...command], { env: { HOME: "/root" } })).trim();
  await eventually(() => run("systemctl", "is-active", "sluice"), slowly);
  const property = (name) => run("systemctl", "show", "--value", "--property", name, "sluice");
  return { enter, run, property };
}

async function expectReloads(box, root, { enter, run, property }, key) {
  const firstPid = await property("MainPID");
  const mock = await box.attempt([...enter, "setsid", "--fork", "sluice", "mock"]);
  await eventually(() => mock.output().includes("listening"));
  fs.appendFileSync(
    root.path("/etc/sluice/.env"),
    "OPENAI_API_KEY=dummy-key\nOPENAI_BASE_URL=http://localhost:8788\n",
  );
  await run("systemctl", "reload", "sluice");
  await eventually(async () => (await ask("gpt-4.1", key)).status === 200, slowly);

  fs.appendFileSync(root.path("/etc/sluice/sluice.yaml"), "lisen: 1\n");
  await assert.rejects(run("systemctl", "reload", "sluice"), "Reloading a bad config succeeded.");
  await expectAnswer("gpt-4.1", key);
  assert.equal(await property("MainPID"), firstPid, "A reload restarted the daemon.");
}

/** Restarts the unit while clients send, half of them on connections that they keep alive. */
async function expectRestartsLoseNothing({ run, property }, key) {
  const clients = 8;
  const restarts = 5;
  const mostRequests = 100_000;
  const failures = [];
  let sent = 0;
  let isOver = false;
  const send = async (agent) => {
    const request = { key, agent, body: chatBody("relayed", "Hello") };
    while (!isOver && sent++ < mostRequests) {
      const signal = AbortSignal.timeout(60_000);
      const { status, body } = await call(`${url}/v1/chat/completions`, { ...request, signal });
      if (status !== 200) failures.push(`${status}: ${body}`);
    }
    agent?.destroy();
  };
  const load = Array.from({ length: clients }, (_, index) =>
    send(index % 2 === 0 ? new http.Agent({ keepAlive: true }) : undefined),
  );
  const comesToServe = (target) => eventually(() => sent > target, slowly);
  try {
    for (let restart = 0; restart < restarts; restart++) {
      await comesToServe(sent + 50);
      const oldPid = await property("MainPID");
      await run("systemctl", "restart", "sluice");
      assert.notEqual(await property("MainPID"), oldPid);
    }
    await comesToServe(sent + 50);
  } finally {
    isOver = true;
    await Promise.all(load);
  }
  assert.deepEqual([...new Set(failures)], [], `${failures.length} of ${sent} requests failed.`);
  assert.equal(await property("NFileDescriptorStore"), "1");
}

async function expectCrashRefusesNothing({ run, property }, key) {
  await run("systemctl", "kill", "--signal=KILL", "sluice");
  await eventually(async () => (await property("SubState")) === "auto-restart");
  await expectAnswer("relayed", key);
}

const isRefused = async (origin) => (await call(`${origin}/healthz`)).body.includes("ECONNREFUSED");

async function expectRestartFollowsListen(root, { run }, key) {
  const file = root.path("/etc/sluice/sluice.yaml");
  const config = fs.readFileSync(file, "utf8");
  const restartWith = (line) => {
    fs.writeFileSync(file, `${config}${line}\n`);
    return run("systemctl", "restart", "sluice");
  };
  await restartWith("listen: 0.0.0.0:8787");
  assert.equal((await call("http://127.0.0.2:8787/healthz")).status, 200);
  await restartWith("listen: 127.0.0.1:8789");
  assert.ok(await isRefused(url), "The old address still takes connections.");
  await assert.rejects(restartWith("lisen: 1"));
  await eventually(() => isRefused("http://127.0.0.1:8789"));
  await restartWith("");
  await expectAnswer("relayed", key);

  // The command cannot find the daemon now, so the unit signals it.
  fs.writeFileSync(file, config.replace("/var/lib/sluice", "/var/lib/other").replace("relayed", "renamed"));
  await run("systemctl", "reload", "sluice");
  await eventually(async () => (await ask("renamed", key)).status === 200, slowly);
  fs.writeFileSync(file, config);
}

async function expectDashboardYields(box, { run }) {
  const key = await run("sluice", "keys", "create", "admin", "--scopes", "admin");
  assert.equal((await call(`${url}/admin/keys`, { key })).status, 200);
  const daemon = (await box.run(["pgrep", "--full", "^/usr/bin/sluice serve"])).trim();
  const threads = await box.run(["ps", "-L", "-o", "ni=", "-p", daemon]);
  assert.match(threads, /[1-9]/, "The unit keeps the dashboard's thread from lowering its priority.");
}

// The new config also shows that LoadCredential works.
async function expectUpgradeKeepsState(box, root, { run }, key) {
  box.write(root.path("/etc/sluice/relay.key"), "dummy-key\n", 0o600);
  const dropIn = "[Service]\nLoadCredential=relay:/etc/sluice/relay.key\n";
  box.write(root.path("/etc/systemd/system/sluice.service.d/credential.conf"), dropIn);
  const config = `data_dir: /var/lib/sluice
providers: {relay: {base_url: "http://127.0.0.1:8788", api_key_file: "\${CREDENTIALS_DIRECTORY}/relay"}}
models: {relayed: {provider: relay}}
`;
  // Written in place, so that the file keeps the owner and mode that the package gave it.
  fs.writeFileSync(root.path("/etc/sluice/sluice.yaml"), config);
  await run("dpkg", "--install", "/opt/sluice.deb");
  await expectAnswer("relayed", key);
  await run("systemctl", "reload", "sluice");
  assert.match(await run("sluice", "report", "--by", "key", "--format", "csv"), /tester,/);
}

async function expectStopAndPurge(root, { run, property }) {
  await run("systemctl", "stop", "sluice");
  assert.equal(await property("Result"), "success");
  await eventually(() => isRefused(url));
  await run("systemctl", "start", "sluice");
  await run("dpkg", "--purge", "sluice");
  assert.equal((await call(`${url}/healthz`)).status, 0, "The daemon outlived its package.");
  assert.ok(fs.existsSync(root.path("/var/lib/sluice/ledger.db")), "A purge must keep the ledger.");
  assert.ok(!fs.existsSync(root.path("/etc/sluice/.env")), "A purge must remove .env.");
}

scenario("it serves under systemd", { seconds: 600 }, async (box) => {
  const root = CleanRoot.inherited(box);
  const system = await boot(box, root);
  assert.match(await system.property("StatusText"), /Listening on 127\.0\.0\.1:8787/);
  await administer(box, root, system.run);
  const lastFed = await system.property("WatchdogTimestampMonotonic");
  await eventually(async () => (await system.property("WatchdogTimestampMonotonic")) !== lastFed, slowly);

  const key = await system.run("sluice", "keys", "create", "operator");
  await expectReloads(box, root, system, key);
  await expectUpgradeKeepsState(box, root, system, key);
  await expectDashboardYields(box, system);
  await expectRestartsLoseNothing(system, key);
  await expectCrashRefusesNothing(system, key);
  await expectRestartFollowsListen(root, system, key);
  await expectStopAndPurge(root, system);
});
