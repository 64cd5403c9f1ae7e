// A server of the revision 2026-07-28 only, made with the official SDK, which checks what Sluice sends.
// usage: node mcp_modern_server.cjs [--http]    SLUICE_E2E_NODE_MODULES names the folder with the SDK.

const { createServer } = require("node:http");
const { buffer } = require("node:stream/consumers");

const { requirePackage } = require("../harness/environment.cjs");

const { McpServer, createMcpHandler, fromJsonSchema } = requirePackage("@modelcontextprotocol/server");
const { serveStdio } = requirePackage("@modelcontextprotocol/server/stdio");

/** @type {(text: string) => object} */
const saying = (text) => ({ content: [{ type: "text", text }] });

let hasGrown = false;
/** @type {(() => void) | undefined} */
let announceOverHttp;

function makeServer() {
  const server = new McpServer({ name: "modern", version: "1" });
  const properties = { place: { type: "string", "x-mcp-header": "Place" } };
  server.registerTool(
    "greet.place",
    { inputSchema: fromJsonSchema({ type: "object", properties }) },
    (/** @type {{place: string}} */ { place }) => saying(`Hello, ${place}`),
  );
  const grow = () => server.registerTool("grown", {}, () => saying("Grown"));
  if (hasGrown) grow();
  server.registerTool("grow", {}, () => {
    hasGrown = true;
    (announceOverHttp ?? grow)();
    return saying("Growing");
  });
  return server;
}

function serveHttp() {
  const handler = createMcpHandler(makeServer, { legacy: "reject" });
  announceOverHttp = () => handler.notify.toolsChanged();
  const server = createServer(async (incoming, outgoing) => {
    const headers = /** @type {Record<string, string>} */ (incoming.headers);
    const body = incoming.method === "POST" ? (await buffer(incoming)).toString() : undefined;
    const response = await handler.fetch(
      new Request("http://127.0.0.1/", { method: incoming.method, headers, body }),
    );
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    for await (const piece of response.body ?? []) outgoing.write(piece);
    outgoing.end();
  });
  server.listen(0, "127.0.0.1", () => {
    const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
    console.log(`Listening on http://127.0.0.1:${port}`);
  });
}

if (process.argv[2] === "--http") {
  serveHttp();
} else {
  serveStdio(makeServer, { legacy: "reject" });
}
