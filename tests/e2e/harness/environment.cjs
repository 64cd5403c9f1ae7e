// What the launching script provides.

const { createRequire } = require("node:module");
const path = require("node:path");

/** Whether the run is the short one that CI makes. */
const isQuick = Boolean(process.env.SLUICE_E2E_QUICK);

/** @param {string} name */
function requiredVariable(name) {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Start this suite by its script in scripts/.`);
  return value;
}

/** @param {string} name A path from the top of the repository. */
const sourcePath = (name) => path.resolve(__dirname, "../../..", name);

const sluiceBinary = () => requiredVariable("SLUICE_BINARY");

/** @param {string} name Another program of the build that made Sluice, such as `load`. */
const builtProgram = (name) => path.join(path.dirname(sluiceBinary()), name);

/** The folder of the npm packages that the script installed. Their programs are on PATH. */
const nodeModules = () => requiredVariable("SLUICE_E2E_NODE_MODULES");

/** @param {string} name */
const requirePackage = (name) => createRequire(nodeModules())(name);

module.exports = {
  builtProgram,
  isQuick,
  nodeModules,
  requiredVariable,
  requirePackage,
  sluiceBinary,
  sourcePath,
};
