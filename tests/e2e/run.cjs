// Runs every *.test.cjs of the named folders, one case at a time. The scripts call it through run_e2e.
// usage: node [OPTION OF THE TEST RUNNER]... run.cjs SUITE...

const fs = require("node:fs");
const { constants } = require("node:os");
const path = require("node:path");

const { scenariosStarted } = require("./harness/scenario.cjs");

// node:test calls a run a success if nothing was selected.
process.on("exit", () => {
  if (scenariosStarted() > 0) return;
  console.error("No case ran. Check the pattern against the names of the cases.");
  process.exitCode = 1;
});

// Exiting, unlike dying of the signal, lets the harness end the processes that it started.
for (const signal of /** @type {const} */ (["SIGHUP", "SIGINT", "SIGTERM"])) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

for (const suite of process.argv.slice(2)) {
  const folder = path.resolve(__dirname, suite);
  const files = fs.readdirSync(folder).filter((name) => name.endsWith(".test.cjs"));
  if (files.length === 0) throw new Error(`${folder} has no file named *.test.cjs.`);
  for (const file of files.sort()) require(path.join(folder, file));
}
