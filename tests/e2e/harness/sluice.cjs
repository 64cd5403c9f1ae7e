// The program under test: as a command, as the daemon and as the simulated provider.

const { sluiceBinary } = require("./environment.cjs");
const { Gateway } = require("./gateway.cjs");

/** @typedef {import("./process.cjs").ProcessOptions} ProcessOptions */
/** @typedef {import("./sandbox.cjs").Sandbox} Sandbox */

/**
 * @typedef {object} DaemonOptions
 * @property {string} [listen] A free port by default.
 * @property {string} [binary] Another build than the one under test.
 * @property {string[]} [args] More arguments.
 * @property {string[]} [launcher] A command that executes it, such as prlimit or taskset.
 */

/** The line with which Sluice, and the servers written for the tests, announce themselves. */
const listening = /listening on (https?:\/\/\S+)\n/i;

/** @param {ProcessOptions["env"]} env */
const withoutPath = (env) => ({ PATH: undefined, ...env });

/**
 * Runs a command of Sluice that must succeed, and returns its standard output.
 * @param {Sandbox} box
 * @param {string[]} args
 * @param {ProcessOptions["env"]} [env]
 */
function runSluice(box, args, env) {
  return box.run([sluiceBinary(), ...args], { env: withoutPath(env) });
}

/**
 * The same with `--format json`, parsed.
 * @param {Sandbox} box
 * @param {string[]} args
 */
async function querySluice(box, args) {
  return JSON.parse(await runSluice(box, [...args, "--format", "json"]));
}

/**
 * @param {Sandbox} box
 * @param {string[]} command
 * @param {DaemonOptions & ProcessOptions} options
 */
function startDaemon(
  box,
  command,
  { binary = sluiceBinary(), listen = "127.0.0.1:0", args = [], launcher = [], env, ...options },
) {
  return box.start([...launcher, binary, ...command, ...args, "--listen", listen], listening, {
    env: withoutPath(env),
    mustStopCleanly: true,
    ...options,
  });
}

/**
 * Starts `sluice mock`.
 * @param {Sandbox} box
 * @param {string | object[]} script Its rules, as YAML or as values.
 * @param {DaemonOptions & ProcessOptions} [options]
 */
function startMock(box, script, options = {}) {
  return startDaemon(box, ["mock", "--script", box.write("script.yaml", script)], options);
}

/**
 * Starts `sluice serve`. A `config` becomes the sandbox's sluice.yaml, where other commands find it too.
 * @param {Sandbox} box
 * @param {{config?: string | object} & DaemonOptions & ProcessOptions} [options]
 */
async function startGateway(box, { config, ...options } = {}) {
  if (config !== undefined) box.write("sluice.yaml", config);
  const gateway = new Gateway(await startDaemon(box, ["serve"], options));
  box.defer(() => gateway.disconnect());
  return gateway;
}

module.exports = { listening, querySluice, runSluice, startGateway, startMock };
