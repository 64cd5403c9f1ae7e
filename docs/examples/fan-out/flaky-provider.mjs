// Stands in for a provider on a bad day: it answers every fifth call with a 429 or a 5xx, and the others
// as a model would answer planner.mjs.
// usage: node flaky-provider.mjs [PORT]
// @ts-check
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** @typedef {{role: string, content: string}} Turn */

const failures = [429, 500, 503, 529];
let calls = 0;

/** @type {(turn: Turn) => {content: string | null, tool_calls?: object[]}} */
function replyTo({ role, content }) {
  if (role === "tool") return { content: "They are closed." };
  const numbers = (content.match(/\d+/g) ?? []).map(Number);
  if (content.startsWith("Share")) {
    const [tickets, , workers] = numbers;
    /** @type {(worker: number) => number} */
    const before = (worker) => Math.floor((worker * tickets) / workers);
    const shares = Array.from({ length: workers }, (_, i) => ({ first: before(i) + 1, last: before(i + 1) }));
    return { content: JSON.stringify(shares) };
  }
  const [first, last] = numbers;
  const tool_calls = Array.from({ length: last - first + 1 }, (_, i) => ({
    id: `call_${first + i}`,
    type: "function",
    function: { name: "tickets__close", arguments: JSON.stringify({ ticket: first + i }) },
  }));
  return { content: null, tool_calls };
}

const server = createServer(async (request, response) => {
  const { messages } = /** @type {{messages: Turn[]}} */ (await json(request));
  response.setHeader("Content-Type", "application/json");
  calls += 1;
  if (calls % 5 === 0) {
    response.writeHead(failures[(calls / 5) % failures.length], { "retry-after-ms": 20 });
    response.end(JSON.stringify({ error: { message: "Try again later." } }));
    return;
  }
  const message = { role: "assistant", ...replyTo(messages[messages.length - 1]) };
  const choices = [{ index: 0, message, finish_reason: message.tool_calls ? "tool_calls" : "stop" }];
  response.end(JSON.stringify({ choices, usage: { prompt_tokens: 200, completion_tokens: 50 } }));
});

server.listen(Number(process.argv[2] ?? 8788), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`The flaky provider is listening on http://127.0.0.1:${port}`);
});
