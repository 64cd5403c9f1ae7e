// The simulated team of team.yaml, with provider.yaml as its provider, and the browser that looks at it.

const path = require("node:path");

const harness = require("../harness/index.cjs");

/** @typedef {import("../harness/sandbox.cjs").Sandbox} Sandbox */

/**
 * Writes the config, and puts a month of simulated requests in the ledger. Returns the simulation's summary.
 * @param {Sandbox} box
 * @param {number} rows
 */
async function setUpTeam(box, rows) {
  box.write("sluice.yaml", box.read(path.join(__dirname, "team.yaml")));
  return rows === 0 ? "" : box.run([harness.builtProgram("ledger_month"), "sluice.yaml", String(rows), "31"]);
}

/** @param {Sandbox} box */
async function startTeam(box) {
  const mock = await harness.startMock(box, box.read(path.join(__dirname, "provider.yaml")));
  const gateway = await harness.startGateway(box, { env: { PROVIDER_URL: mock.url } });
  /** `text` picks a rule of provider.yaml. With "linger", the answer stays open until the gateway stops. */
  const ask = async (text, headers = {}, model = "auto") => {
    // Node writes a header's characters as single bytes only beside a body of bytes.
    const body = Buffer.from(JSON.stringify(harness.chatBody(model, text, { stream: text === "linger" })));
    return (await gateway.open("/v1/chat/completions", { body, headers })).resume();
  };
  return { gateway, ask };
}

/**
 * Starts a Chromium that ends with the case.
 * @param {Sandbox} box
 */
async function launchBrowser(box) {
  const browser = await harness.requirePackage("playwright-core").chromium.launch({
    executablePath: harness.requiredVariable("SLUICE_E2E_CHROMIUM"),
    args: ["--disable-gpu", "--disable-quic"],
    env: { HOME: box.makeFolder("browser"), PATH: process.env.PATH },
  });
  box.defer(() => browser.close());
  return browser;
}

module.exports = { launchBrowser, setUpTeam, startTeam };
