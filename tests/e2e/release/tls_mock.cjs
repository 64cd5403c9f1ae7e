const { once } = require("node:events");
const https = require("node:https");

/** @typedef {import("../harness/sandbox.cjs").Sandbox} Sandbox */

/**
 * Writes an authority as NAME.pem, and its certificate for `hosts` as NAME-server.pem and NAME-server.key.
 * Returns the authority's certificate.
 * @param {Sandbox} box
 */
async function makeAuthority(box, name, hosts = ["provider.test", "database.test", "localhost"]) {
  const request = (file, ...options) =>
    box.run([
      ...["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "2", "-subj", `/CN=${file}`],
      ...["-keyout", `${file}.key`, "-out", `${file}.pem`, ...options],
    ]);
  await request(name);
  await request(
    `${name}-server`,
    ...["-CA", `${name}.pem`, "-CAkey", `${name}.key`, "-addext", "basicConstraints=CA:FALSE"],
    ...["-addext", `subjectAltName=${hosts.map((host) => `DNS:${host}`).join(",")}`],
  );
  return box.read(`${name}.pem`);
}

/**
 * Starts a provider that repeats the last message, over TLS. Its authority is named "mock".
 * Returns that authority's certificate, and a config in which the provider serves the model `echo`.
 * @param {Sandbox} box
 */
async function startTlsMock(box, host = "provider.test") {
  const authority = await makeAuthority(box, "mock");
  const identity = { cert: box.read("mock-server.pem"), key: box.read("mock-server.key") };
  const server = https.createServer(identity, async (request, response) => {
    const { content } = JSON.parse(Buffer.concat(await request.toArray()).toString()).messages.at(-1);
    const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
    const usage = { prompt_tokens: 3, completion_tokens: 3 };
    response.setHeader("Content-Type", "application/json");
    response.end(JSON.stringify({ id: "1", object: "chat.completion", model: "echo", choices, usage }));
  });
  box.defer(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const config = {
    providers: { mock: { base_url: `https://${host}:${port}/v1`, api_key: "dummy-key" } },
    models: { echo: { provider: "mock" } },
  };
  return { authority, config };
}

module.exports = { makeAuthority, startTlsMock };
