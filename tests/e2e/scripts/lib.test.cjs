// scripts/lib.sh installs what is missing and never removes a package. Run it with scripts/check-scripts.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");

const { scenario, sourcePath } = require("../harness/index.cjs");

const oldBoost = ["libboost-dev", "libboost1.74-dev", "libusers-project-dev"];
const newBoost = ["libboost1.81-dev", "libboost-url1.81-dev"];
const withOldBoost = { installed: oldBoost, conflicts: { "libboost1.81-dev": oldBoost } };
const variants = "lib/cmake/boost_url/libboost_url-variant";

/** Puts the fake apt on PATH. Returns a way to run shell code after lib.sh, and one to read the machine's state. */
function machineWith(box, state) {
  box.write("machine.json", {
    installed: [],
    // For a package, those that installing it removes.
    conflicts: {},
    // The same, but a simulation does not show them, as when another program installs something in between.
    lateConflicts: undefined,
    held: [],
    boostVersions: ["1.83", "1.81"],
    // The verb of each call of apt-get.
    calls: [],
    ...state,
  });
  for (const program of ["apt-get", "apt-cache", "dpkg-query"]) {
    box.write(`bin/${program}`, `#!/bin/sh\nexec node "${__dirname}/fake_apt.cjs" ${program} "$@"\n`, 0o755);
  }
  const shell = (code, env) =>
    box.attempt(["bash", "-euo", "pipefail", "-c", `source "$0"; ${code}`, sourcePath("scripts/lib.sh")], {
      env: { PATH: `${box.path("bin")}:${process.env.PATH}`, ...env },
    });
  return { shell, now: () => JSON.parse(box.read("machine.json")) };
}

/** Makes a real .deb with these files under /usr, for the fake apt-get to download. */
async function publish(box, name, files) {
  const control = `Package: ${name}\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n`;
  box.write(`${name}/DEBIAN/control`, control);
  fs.chmodSync(box.path(`${name}/DEBIAN`), 0o755);
  for (const file of files) box.write(`${name}/usr/${file}`, "");
  await box.run(["dpkg-deb", "--build", name, `${box.makeFolder("mirror")}/${name}.deb`]);
}

async function publishBoost(box) {
  await publish(box, newBoost[0], ["include/boost/version.hpp"]);
  await publish(box, newBoost[1], [`${variants}-shared.cmake`, `${variants}-static.cmake`]);
}

// As a child process such as CMake sees it.
const boostPrefix = "need_boost; printenv CMAKE_PREFIX_PATH || true";

scenario("only what is missing is installed", {}, async (box) => {
  const { shell, now } = machineWith(box, { installed: ["cmake"] });
  assert.equal((await shell("need cmake")).status, 0);
  assert.deepEqual(now().calls, []);
  assert.equal((await shell("need cmake mold")).status, 0);
  assert.deepEqual(now().installed, ["cmake", "mold"]);
});

scenario("a conflict stops the script, with its cause and its fix", {}, async (box) => {
  const installed = ["nodejs", "yarn"];
  const { shell, now } = machineWith(box, { installed, conflicts: { npm: installed } });
  const run = await shell("need npm; echo went on");
  assert.equal(run.status, 1);
  assert.equal(run.stdout(), "");
  assert.match(run.stderr(), /to install npm, apt-get would remove: nodejs yarn\n/);
  assert.match(run.stderr(), /sudo apt-get install --no-install-recommends npm\n/);
  assert.deepEqual(now().installed, installed);
});

scenario("a conflict that the simulation missed removes nothing either", {}, async (box) => {
  const { shell, now } = machineWith(box, { installed: ["nodejs"], lateConflicts: { npm: ["nodejs"] } });
  assert.notEqual((await shell("need npm")).status, 0);
  assert.deepEqual(now().installed, ["nodejs"]);
});

scenario("Boost is installed where nothing is in its way", {}, async (box) => {
  const { shell, now } = machineWith(box, { conflicts: withOldBoost.conflicts });
  const run = await shell(boostPrefix);
  assert.deepEqual([run.status, run.stdout()], [0, ""]);
  assert.deepEqual(now().installed, newBoost);
});

scenario("an installed Boost that is new enough is used", {}, async (box) => {
  const { shell, now } = machineWith(box, { installed: ["libboost1.83-dev", "libboost-url1.83-dev"] });
  const run = await shell(boostPrefix);
  assert.deepEqual([run.status, run.stdout(), now().calls], [0, "", []]);
});

for (const [kind, held] of [
  ["an older one", []],
  ["an older one that is held", oldBoost],
]) {
  scenario(`Boost is unpacked beside ${kind}`, {}, async (box) => {
    const { shell, now } = machineWith(box, { ...withOldBoost, held });
    await publishBoost(box);
    const first = await shell(boostPrefix);
    assert.equal(first.status, 0);
    assert.deepEqual(now().installed, oldBoost);
    const prefix = first.stdout().trim();
    assert.ok(prefix.startsWith(box.path(".cache/sluice")), prefix);
    const has = (file) => fs.existsSync(path.join(prefix, file));
    assert.ok(has("include/boost/version.hpp"));
    assert.deepEqual([has(`${variants}-static.cmake`), has(`${variants}-shared.cmake`)], [true, false]);

    // A later run needs neither apt nor root, and keeps the user's own prefixes.
    const { calls } = now();
    const second = await shell(boostPrefix, { CMAKE_PREFIX_PATH: "/opt/own" });
    assert.equal(second.stdout(), `${prefix}:/opt/own\n`);
    assert.deepEqual(now().calls, calls);
  });
}

scenario("a failed download of Boost leaves nothing that a later run would trust", {}, async (box) => {
  const { shell, now } = machineWith(box, withOldBoost);
  await publish(box, newBoost[0], ["include/boost/version.hpp"]);
  const run = await shell("need_boost");
  assert.equal(run.status, 1);
  assert.match(run.stderr(), /could not download libboost1\.81-dev/);
  assert.deepEqual(fs.readdirSync(box.path(".cache/sluice")), []);
  assert.deepEqual(now().installed, oldBoost);
});

scenario("a release with no Boost that is new enough is named as the cause", {}, async (box) => {
  const run = await machineWith(box, { boostVersions: [] }).shell("need_boost");
  assert.equal(run.status, 1);
  assert.match(run.stderr(), /needs Boost 1\.81 or later/);
});
