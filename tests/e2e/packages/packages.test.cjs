// Each supported way of installing, into a clean Debian root. Run it with scripts/check-packages.
// These cases have the network, for apt. Sluice serves only in the cases of isolated/.

const assert = require("node:assert/strict");
const fs = require("node:fs");

const { requiredVariable, scenario, sourcePath } = require("../harness/index.cjs");
const { CleanRoot, baseImage } = require("./clean_root.cjs");

const worstExposure = 25; // in tenths of systemd's scale

const deb = () => requiredVariable("SLUICE_E2E_DEB");
const debField = async (box, field) => (await box.run(["dpkg-deb", "--field", deb(), field])).trim();

function expectIn(text, part) {
  assert.ok(text.includes(part), `No "${part}" in:\n${text}`);
}

async function rootWithDeb(box, ...otherPackages) {
  const root = await CleanRoot.prepare(box);
  await root.create();
  // Not in /tmp, which systemd empties when it boots.
  fs.copyFileSync(deb(), root.path("/opt/sluice.deb"));
  await root.aptGet("install", "/opt/sluice.deb", ...otherPackages);
  return root;
}

async function checkDeb(box, context) {
  const root = await rootWithDeb(box);
  expectIn(await root.run("sluice", "--version"), `sluice ${await debField(box, "Version")}`);
  await root.useIsolated("it serves as its own user");
  context.diagnostic(`The package has ${Math.ceil(fs.statSync(deb()).size / 1024)} KiB.`);

  await root.aptGet("install", "man-db", "zsh");
  expectIn(await root.run("man", "sluice"), "sluice keys create");
  const inBash = `source /usr/share/bash-completion/completions/sluice
    COMP_WORDS=(sluice keys re) COMP_CWORD=2; _sluice sluice; echo "\${COMPREPLY[@]}"`;
  expectIn(await root.run("bash", "-c", inBash), "revoke");
  const inZsh = `compadd() { print \${(P)2} }; autoload _sluice
    words=(sluice keys re) CURRENT=3 PREFIX=re; _sluice`;
  expectIn(await root.run("zsh", "-fc", inZsh), "revoke");
}

async function checkService(box, context) {
  const root = await rootWithDeb(box, "systemd");
  await root.run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", "sluice.service");
  const unit = "/usr/lib/systemd/system/sluice.service";
  const score = await root.run(
    "systemd-analyze",
    "security",
    "--offline=yes",
    `--threshold=${worstExposure}`,
    unit,
  );
  context.diagnostic(`systemd-analyze scores the unit ${score.match(/exposure level.*: ([\d.]+)/)[1]}.`);
  await root.useIsolated("it serves under systemd");
}

async function checkSource(box) {
  const root = await CleanRoot.prepare(box);
  await root.create();
  // The program is built on this machine, so the root needs the libraries that the package names.
  await root.aptGet("satisfy", await debField(box, "Depends"));
  const clone = box.path("clone");
  // With the caller's variables, the build finds the caller's compiler cache.
  const options = { env: { ...process.env, DESTDIR: root.tree } };
  await box.run(["git", "clone", "--quiet", `file://${sourcePath(".")}`, clone], options);
  await box.run([`${clone}/scripts/install`], options);
  await box.run(["cmake", "--install", `${clone}/build/release`, "--component", "service"], options);
  fs.rmSync(clone, { recursive: true });

  expectIn(
    box.read(root.path("/usr/local/lib/systemd/system/sluice.service")),
    "ExecStart=/usr/local/bin/sluice ",
  );
  await root.run("useradd", "--system", "--user-group", "sluice");
  await root.run("install", "-d", "-o", "sluice", "-g", "sluice", "/var/lib/sluice");
  await root.useIsolated("it serves as its own user");
}

async function checkImage(box, context) {
  const root = await CleanRoot.prepare(box);
  const cache = (await box.run(["ccache", "--get-config", "cache_dir"], { env: process.env })).trim();
  const withCache = ["--volume", `${box.makeFolder(cache)}:/ccache`, "--build-arg", "CCACHE_DIR=/ccache"];
  const fromBase = ["--pull-never", "--build-arg", `BASE=${baseImage}`];
  const source = ["--file", sourcePath("docker/Dockerfile"), sourcePath(".")];
  await root.buildah("build", "--tag", "sluice", ...fromBase, ...withCache, ...source);
  await root.create("sluice");

  const { Docker: image } = JSON.parse(await root.buildah("inspect", root.container));
  assert.deepEqual(image.config.Healthcheck.Test, ["CMD", "sluice", "health"]);
  assert.ok(
    fs.statSync(root.path("/etc/ssl/certs/ca-certificates.crt")).size > 0,
    "The image has no CA roots.",
  );
  await root.useIsolated("it serves by the image's command");
  await root.useIsolated("it has what is loaded at run time");
  context.diagnostic(`The image has ${parseInt(await box.run(["du", "-sm", root.tree]))} MiB.`);
}

async function checkCompose(box) {
  // Docker looks for its plugins in the caller's HOME.
  const options = { env: { HOME: process.env.HOME } };
  const compose = (await box.succeeds(["docker", "compose", "version"], options))
    ? ["docker", "compose"]
    : ["docker-compose"];
  const isInstalled = await box.succeeds([...compose, "version"], options);
  assert.ok(isInstalled, "Install Docker Compose, version 2 or later. It needs no engine here.");
  const source = (name) => box.read(sourcePath(`docker/${name}`));

  const sidecar = [
    ...compose,
    "--file",
    box.write("compose.yaml", source("compose.yaml")),
    "--profile",
    "agent",
    "config",
  ];
  box.write(".env", source(".env.example"));
  assert.ok(!(await box.succeeds(sidecar, options)), "Compose accepts an empty SLUICE_KEY.");
  box.write(".env", `${source(".env.example")}SLUICE_KEY=dummy-key\n`);
  const resolved = await box.run(sidecar, options);
  expectIn(resolved, "SLUICE_KEY: dummy-key");
  expectIn(resolved, "OPENAI_API_KEY: dummy-key");

  fs.cpSync(sourcePath("docker/cluster"), box.path("cluster"), { recursive: true });
  box.write("cluster/.env", source("cluster/.env.example").replace(/^([A-Z_]*)=$/gm, "$1=dummy-secret"));
  const cluster = await box.run([...compose, "--file", "cluster/compose.yaml", "config"], options);
  expectIn(cluster, "POSTGRES_PASSWORD: dummy-secret");
}

const parts = {
  deb: ["the .deb serves as its own user, and man, bash and zsh find their files", checkDeb],
  service: [
    "the hardened unit boots, reloads, upgrades, restarts under load, stops and is purged",
    checkService,
  ],
  source: [
    "an install from a fresh clone of HEAD serves as its own user, with the clone deleted",
    checkSource,
  ],
  image: ["the image needs SLUICE_KEY, serves as its own user, and is healthy", checkImage],
  compose: ["Compose accepts both files, and gives SLUICE_KEY from .env to both containers", checkCompose],
};

for (const part of requiredVariable("SLUICE_E2E_PARTS").split(" ")) {
  const [title, check] = parts[part];
  scenario(`${part}: ${title}`, { seconds: 2 * 3600, usesNetwork: true }, check);
}
