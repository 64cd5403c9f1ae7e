// Does what `sluice connect CLIENT` says, as a user would.

const fs = require("node:fs");
const path = require("node:path");

const { runSluice, sluiceBinary } = require("../harness/index.cjs");

/** @typedef {import("../harness/sandbox.cjs").Sandbox} Sandbox */

/** The file for a step, by the first line of its heading. A step for a settings panel has none. */
function fileFor(heading) {
  if (heading.startsWith("# In JavaScript")) return "example.mjs";
  if (heading.startsWith("# Run ")) return "steps.sh";
  return heading.match(/~\/([^ ,:]+)/)?.[1];
}

/** @returns {Map<string, string>} The text for each file, by its path from HOME. */
function filesOfSteps(printed) {
  const files = new Map([["steps.sh", ""]]);
  let file;
  let wasHeading = false;
  for (const line of printed.split("\n")) {
    const isHeading = line.startsWith("# ");
    if (isHeading && !wasHeading) file = fileFor(line);
    if (!isHeading && line && file) files.set(file, `${files.get(file) ?? ""}${line}\n`);
    wasHeading = isHeading;
  }
  return files;
}

/**
 * Writes the files that the steps name. Returns a command that runs the printed commands, and then
 * `command` in the same shell and in `folder`.
 * @param {Sandbox} box
 * @param {string} client
 * @param {string} folder
 * @param {string[]} command
 */
async function followConnect(box, client, folder, command) {
  const files = filesOfSteps(await runSluice(box, ["connect", client]));
  for (const [file, text] of files) {
    const isAddition = file === ".claude/settings.json" && fs.existsSync(box.path(file));
    box.write(file, isAddition ? { ...JSON.parse(box.read(file)), ...JSON.parse(text) } : text);
  }
  // The steps call the program by its usual name, which the binary under test may not have.
  const link = path.join(box.makeFolder("bin"), "sluice");
  if (!fs.existsSync(link)) fs.symlinkSync(sluiceBinary(), link);
  const typeKey = `sed -i "s/YOUR_SLUICE_KEY/$SLUICE_API_KEY/" ${[...files.keys()].join(" ")}`;
  const script = `PATH=$HOME/bin:$PATH; cd; . ./steps.sh; ${typeKey}; cd "$0"; exec "$@"`;
  return ["sh", "-ec", script, folder, ...command];
}

module.exports = { followConnect };
