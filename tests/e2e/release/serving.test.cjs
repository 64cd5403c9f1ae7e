// The unpacked archives at work. Run it with scripts/check-release.

const assert = require("node:assert/strict");
const fs = require("node:fs");

const harness = require("../harness/index.cjs");
const { Root, unpack, unpackRelease } = require("./root.cjs");
const { makeAuthority, startTlsMock } = require("./tls_mock.cjs");

const { chatBody, eventually, requiredVariable, scenario, startGateway, startPostgres, startRedis } = harness;

const releases = /** @type {const} */ (["bookworm", "trixie"]);

// Long enough for the vector code that scans JSON strings, with bytes above 127 and escapes.
const text = 'Grüße, "世界"\\\n'.repeat(50);
const askEcho = (gateway) => gateway.call("/v1/chat/completions", { body: chatBody("echo", text) });

async function expectDemo(gateway) {
  const body = chatBody("demo", "Hello", { stream: true });
  const reply = await gateway.call("/v1/chat/completions", { body });
  assert.equal(reply.status, 200, reply.body);
  assert.match(reply.body, /simulated[^]*data: \[DONE\]/);
  await gateway.stop();
}

async function expectEcho(gateway) {
  const { status, body } = await askEcho(gateway);
  assert.equal(status, 200, body);
  assert.equal(JSON.parse(body).choices[0].message.content, text);
  await gateway.stop();
}

/** Returns what the client was told. */
async function expectFailure(gateway, words = /TLS certificate refused/) {
  const { status, body } = await askEcho(gateway);
  assert.notEqual(status, 200);
  assert.match(body, words);
  await gateway.stop();
  return body;
}

function removeDebianStore(root) {
  for (const folder of ["/etc/ssl", "/usr/lib/ssl"]) root.remove(folder);
}

/** Starts Redis, and a PostgreSQL that takes only TLS. Returns the config's `cluster`. */
async function startClusterServers(box) {
  await startRedis(box);
  await (await startPostgres(box, "dummy-word")).stop();
  const [cert, key] = ["pem", "key"].map((ending) => box.path(`mock-server.${ending}`));
  fs.appendFileSync(
    box.path("postgres/postgresql.conf"),
    `ssl = on\nssl_cert_file = '${cert}'\nssl_key_file = '${key}'\n`,
  );
  box.write("postgres/pg_hba.conf", "hostssl all all 127.0.0.1/32 scram-sha-256\n");
  await startPostgres(box, "dummy-word");
  return {
    redis: "redis://127.0.0.1:6379",
    postgres: "postgresql://sluice:dummy-word@database.test/postgres?sslmode=verify-full",
  };
}

async function expectRowsInPostgres(box, count) {
  const url = "postgresql://sluice:dummy-word@127.0.0.1/postgres";
  const rows = () => box.run(["psql", "-At", url, "-c", "select count(*) from sluice.requests"]);
  await eventually(async () => Number(await rows()) === count, { intervalMs: 300 });
}

for (const release of releases) {
  scenario(`${release}: a bare root serves demo and the dashboard`, {}, async (box) => {
    const gateway = await (await Root.create(box, release, "bare")).serve();
    assert.equal((await gateway.call("/")).status, 200);
    await expectDemo(gateway);
  });

  scenario(`${release}: a provider is reached by name once the store has its authority`, {}, async (box) => {
    const root = await Root.create(box, release, "full");
    const { authority, config } = await startTlsMock(box);
    assert.doesNotMatch(await expectFailure(await root.serve(config)), /ca-certificates/);
    await root.trust(authority);
    await expectEcho(await root.serve({ ...config, timezone: "Asia/Shanghai" }));
  });

  scenario(`${release}: libpq and its OpenSSL work beside the archive's`, {}, async (box) => {
    const root = await Root.create(box, release, "full");
    const { authority, config } = await startTlsMock(box);
    await root.trust(authority);
    const cluster = await startClusterServers(box);
    const gateway = await root.serve({ ...config, cluster });
    assert.equal((await askEcho(gateway)).status, 200);
    await expectRowsInPostgres(box, 1);
    assert.match(
      fs.readFileSync(`/proc/${gateway.process.pid}/maps`, "utf8"),
      /x86_64-linux-gnu\/libssl\.so\.3/,
    );
    await expectEcho(gateway);

    removeDebianStore(root);
    root.write("/etc/pki/tls/certs/ca-bundle.crt", authority);
    const onFedora = await root.serve({ ...config, cluster });
    assert.equal((await askEcho(onFedora)).status, 200);
    await expectRowsInPostgres(box, 3);
  });

  scenario(
    `${release}: a root with no certificates, zones or libpq says what is missing`,
    {},
    async (box) => {
      const root = await Root.create(box, release, "bare");
      root.remove("/usr/share/zoneinfo");
      const { config } = await startTlsMock(box);
      await expectFailure(
        await root.serve(config),
        /no CA certificates: install the package ca-certificates/,
      );

      const check = async (more, variables) => {
        root.write("/etc/sluice/sluice.yaml", { ...config, data_dir: "/var/lib/sluice", ...more });
        return root.attempt(["check"], variables);
      };
      const noZones = /no time zones: install the package tzdata/;
      const named = await check({ timezone: "Asia/Shanghai" });
      assert.notEqual(named.status, 0);
      assert.match(named.stderr(), noZones);
      const inherited = await check({}, { TZ: "Asia/Shanghai" });
      assert.equal(inherited.status, 0);
      assert.match(inherited.stderr(), /days begin by UTC/);
      assert.match(inherited.stderr(), noZones);
      assert.equal((await check({ timezone: "UTC" })).status, 0);

      await check({ cluster: { redis: "redis://127.0.0.1:6379", postgres: "postgresql://database.test/x" } });
      assert.match((await root.attempt(["report"])).output(), /apt-get install libpq5/);
    },
  );
}

scenario("each distribution's certificate store is found", {}, async (box) => {
  const root = await Root.create(box, "trixie", "bare");
  const { authority, config } = await startTlsMock(box);
  const hash = (await box.run(["openssl", "x509", "-noout", "-hash", "-in", "mock.pem"])).trim();
  // Each has a file, and a link to it.
  const layouts = {
    Fedora: ["/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/pki/tls/certs/ca-bundle.crt"],
    SUSE: ["/var/lib/ca-certificates/ca-bundle.pem", "/etc/ssl/ca-bundle.pem"],
    Alpine: ["/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/cert.pem"],
    Arch: ["/etc/ca-certificates/extracted/tls-ca-bundle.pem", "/etc/ssl/cert.pem"],
    NixOS: ["/nix/store/0-nss-cacert/ca-bundle.crt", "/etc/ssl/certs/ca-bundle.crt"],
    "only a folder": ["/usr/share/mock.pem", `/etc/ssl/certs/${hash}.0`],
  };
  for (const [file, link] of Object.values(layouts)) {
    root.write(file, authority);
    box.makeFolder(root.path(`${link}/..`));
    fs.symlinkSync(file, root.path(link));
    await expectEcho(await root.serve(config));
    for (const name of [file, link]) root.remove(name);
  }
  await expectFailure(await root.serve(config));
});

scenario("SSL_CERT_FILE and SSL_CERT_DIR win over the store", {}, async (box) => {
  const root = await Root.create(box, "trixie", "bare");
  const { authority, config } = await startTlsMock(box);
  root.write("/trusted/mock.pem", authority);
  await box.run(["openssl", "rehash", root.path("/trusted")]);
  await expectEcho(await root.serve(config, { SSL_CERT_FILE: "/trusted/mock.pem" }));
  await expectEcho(await root.serve(config, { SSL_CERT_DIR: "/trusted" }));

  root.write("/etc/pki/tls/certs/ca-bundle.crt", authority);
  root.write("/other/other.pem", await makeAuthority(box, "other"));
  await expectFailure(await root.serve(config, { SSL_CERT_FILE: "/other/other.pem" }));
  await expectFailure(await root.serve(config, { SSL_CERT_DIR: "/other" }));
  await expectFailure(await root.serve(config, { SSL_CERT_FILE: "/absent" }), /SSL_CERT_FILE names a file/);
});

scenario("zones are found where NixOS keeps them, and by TZDIR", {}, async (box) => {
  const root = await Root.create(box, "trixie", "full");
  const { config } = await startTlsMock(box);
  const keys = [{ name: "admin", key: "dummy-admin-key", scopes: ["admin"] }];
  const expectShanghai = async (more, variables) => {
    const gateway = await root.serve({ ...config, keys, ...more }, variables);
    const overview = JSON.parse((await gateway.call("/admin/overview", { key: keys[0].key })).body);
    assert.deepEqual([overview.timezone, overview.utc_offset_ms], ["Asia/Shanghai", 8 * 3600_000]);
    await gateway.stop();
  };
  fs.renameSync(root.path("/usr/share/zoneinfo"), root.path("/etc/zoneinfo"));
  await expectShanghai({ timezone: "Asia/Shanghai" });
  await expectShanghai({}, { TZ: "Asia/Shanghai" });
  fs.renameSync(root.path("/etc/zoneinfo"), root.path("/zones"));
  await expectShanghai({ timezone: "Asia/Shanghai" }, { TZDIR: "/zones" });
});

scenario("another OpenSSL's openssl.cnf is read only if OPENSSL_CONF names it", {}, async (box) => {
  const root = await Root.create(box, "trixie", "full");
  const { authority, config } = await startTlsMock(box);
  await root.trust(authority);
  // It turns on a provider that the archive lacks, and asks for that provider's algorithms alone.
  const foreign = `openssl_conf = init
[init]
providers = providers
alg_section = algorithms
[providers]
fips = fips
[fips]
activate = 1
[algorithms]
default_properties = fips=yes
`;
  for (const folder of ["/etc/ssl", "/etc/pki/tls"]) root.write(`${folder}/openssl.cnf`, foreign);
  assert.equal(fs.readlinkSync(root.path("/usr/lib/ssl/openssl.cnf")), "/etc/ssl/openssl.cnf");
  await expectEcho(await root.serve(config));

  root.write("/etc/sluice/.env", "OPENSSL_CONF=/etc/ssl/openssl.cnf\n");
  const refused = await root.attempt(["serve", "--listen", "127.0.0.1:0"]);
  assert.equal(refused.status, 1);
  assert.match(refused.stderr(), /OpenSSL could not be set up; check .*OPENSSL_CONF/);
});

scenario("aarch64: it serves demo and reaches a provider over TLS, under qemu", {}, async (box) => {
  const glibc = await unpack(box, requiredVariable("SLUICE_E2E_ARM_GLIBC"), "glibc");
  const binary = `${await unpackRelease(box, "aarch64")}/bin/sluice`;
  const underQemu = { launcher: ["/usr/bin/qemu-aarch64", "-L", glibc], binary };
  // With a config of its own, it cannot pick up this machine's.
  await expectDemo(await startGateway(box, { ...underQemu, config: { builtin_catalogue: true } }));
  const { config } = await startTlsMock(box, "localhost");
  const env = { SSL_CERT_FILE: box.path("mock.pem") };
  await expectEcho(await startGateway(box, { ...underQemu, config, env }));
});
