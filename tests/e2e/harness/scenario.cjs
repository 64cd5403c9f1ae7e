const assert = require("node:assert/strict");
const os = require("node:os");
const { test } = require("node:test");

const { isQuick } = require("./environment.cjs");
const { Sandbox } = require("./sandbox.cjs");

/**
 * @typedef {object} ScenarioOptions
 * @property {boolean} [quick] Whether a run with --quick includes it.
 * @property {number} [seconds] Its time limit.
 * @property {boolean} [usesNetwork] Lets it run outside a namespace that has only loopback.
 */

let started = 0;
const scenariosStarted = () => started;

/** @param {string} glob A shell's pattern, with *, ? and [...]. */
function globToRegExp(glob) {
  const source = glob.replace(/\[!?[^\]]+\]|[^\w ]/g, (part) => {
    if (part.length > 1) return part.replace("[!", "[^");
    return { "*": ".*", "?": "." }[part] ?? `\\${part}`;
  });
  return new RegExp(`^${source}$`);
}

const wanted = globToRegExp(process.env.SLUICE_E2E_CASES || "*");

// Real agents, and Sluice's own presets, call real hosts by default.
function expectOnlyLoopback() {
  const addresses = Object.values(os.networkInterfaces()).flat();
  assert.ok(
    addresses.every((address) => address?.internal),
    "This case needs a network namespace that has only loopback. Start it by its script in scripts/.",
  );
}

/**
 * Declares a case of node:test that has a sandbox of its own.
 * @param {string} name
 * @param {ScenarioOptions} options
 * @param {(box: Sandbox, context: import("node:test").TestContext) => Promise<unknown>} body
 */
function scenario(name, { quick = false, seconds = 240, usesNetwork = false }, body) {
  if (!wanted.test(name) || (isQuick && !quick)) return;
  test(name, { timeout: seconds * 1000 }, async (context) => {
    ++started;
    if (!usesNetwork) expectOnlyLoopback();
    const box = new Sandbox();
    let hasPassed = false;
    // A hook, unlike `finally`, also runs after a timeout or an exception in a callback.
    context.after(async () => {
      if (hasPassed) return;
      console.error(`${box.describe()}\n\nThe files of "${name}" are in ${box.folder}`);
      await box.close(true);
    });
    await body(box, context);
    box.signal.throwIfAborted();
    await box.close(false);
    hasPassed = true;
  });
}

module.exports = { scenario, scenariosStarted };
