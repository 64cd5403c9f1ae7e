// A small MCP server on standard input and output. It counts how often its tool really runs.
// @ts-check
import { createInterface } from "node:readline";

/** @typedef {{name?: string, arguments?: {ticket?: number}}} Params */

const tools = [
  {
    name: "close",
    description: "Closes one ticket.",
    inputSchema: { type: "object", properties: { ticket: { type: "integer" } }, required: ["ticket"] },
  },
  { name: "audit", description: "Counts the work since the last audit.", inputSchema: { type: "object" } },
];

/** @type {Set<number | undefined>} */
const closed = new Set();
let runs = 0;

/** @type {(params: Params) => object} */
function call({ name, arguments: { ticket } = {} }) {
  if (name === "close") {
    runs += 1;
    closed.add(ticket);
    return { content: [{ type: "text", text: `Ticket ${ticket} is closed.` }] };
  }
  const counts = { closed: closed.size, runs };
  closed.clear();
  runs = 0;
  return { content: [{ type: "text", text: JSON.stringify(counts) }], structuredContent: counts };
}

/** @type {Map<string, (params: Params) => object>} */
const methods = new Map([
  ["server/discover", () => ({ supportedVersions: ["2026-07-28"], capabilities: { tools: {} } })],
  ["tools/list", () => ({ tools, ttlMs: 60_000, cacheScope: "public" })],
  ["tools/call", call],
]);

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {{id?: number | string, method: string, params: Params}} */
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const result = methods.get(method)?.(params);
  const outcome = result
    ? { result: { resultType: "complete", ...result } }
    : { error: { code: -32601, message: `There is no method ${method}.` } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
}
