// Plays apt-get, apt-cache and dpkg-query, so that scripts/lib.sh can be tried on any set of packages.
// usage: node fake_apt.cjs PROGRAM ARGUMENT...
// The machine's state is in $HOME/machine.json, which lib.test.cjs describes.
// Like the real apt-get, it removes what conflicts with an installation unless it is given --no-remove.

const fs = require("node:fs");

const [program, ...args] = process.argv.slice(2);
const file = `${process.env.HOME}/machine.json`;
const machine = JSON.parse(fs.readFileSync(file, "utf8"));
const [verb, ...packages] = args.filter((arg) => !arg.startsWith("-"));

function save() {
  fs.writeFileSync(file, JSON.stringify(machine));
}

function fail(message) {
  console.error(`E: ${message}`);
  process.exit(100);
}

function query() {
  const name = args.at(-1);
  const pattern = new RegExp(`^${name.replace(/[.+]/g, "\\$&").replace("*", ".*")}$`);
  const found = machine.installed.filter((installed) => pattern.test(installed));
  if (found.length === 0) process.exit(1);
  const format = args[args.indexOf("-f") + 1]
    .replace("${db:Status-Status}", "installed")
    .replace("\\n", "\n");
  for (const installed of found) process.stdout.write(format.replace("${Package}", installed));
}

function install() {
  const isSimulated = args.includes("--simulate");
  const conflicts = (!isSimulated && machine.lateConflicts) || machine.conflicts;
  const removed = packages
    .flatMap((name) => conflicts[name] ?? [])
    .filter((name) => machine.installed.includes(name));
  if (removed.some((name) => machine.held.includes(name)))
    fail("Unable to correct problems, you have held broken packages.");
  if (removed.length > 0 && args.includes("--no-remove"))
    fail("Packages need to be removed but remove is disabled.");
  if (isSimulated) {
    for (const name of removed) console.log(`Remv ${name} [1]`);
    for (const name of packages) console.log(`Inst ${name} (1 Debian [all])`);
    return;
  }
  machine.installed = [...machine.installed.filter((name) => !removed.includes(name)), ...packages];
  save();
}

function download() {
  for (const name of packages) {
    const archive = `${process.env.HOME}/mirror/${name}.deb`;
    if (!fs.existsSync(archive)) fail(`Failed to fetch ${name}`);
    fs.copyFileSync(archive, `${name}_1_all.deb`);
  }
}

if (program === "dpkg-query") {
  query();
} else if (program === "apt-cache") {
  for (const version of machine.boostVersions) console.log(`libboost-url${version}-dev - A library for URLs`);
} else {
  machine.calls.push(verb);
  save();
  ({ update() {}, install, download })[verb]();
}
