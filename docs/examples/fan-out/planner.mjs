// A planner fans tickets out to 12 workers. Each asks a model what to do, and has Sluice run the tools
// that the model calls. Nothing here retries: Sluice retries models, and never a tool.
// usage: node planner.mjs [TICKETS] [SLUICE_URL]
// @ts-check

/** @typedef {{id: string, function: {name: string, arguments: string}}} ToolCall */
/** @typedef {{role: string, content: string | null, tool_calls?: ToolCall[], tool_call_id?: string}} Turn */
/** @typedef {{ok: boolean, content: {text?: string}[], structured: unknown}} Envelope */
/** @typedef {{first: number, last: number}} Share */

const workers = 12;
const ticketsPerTask = 10;
const tickets = Number(process.argv[2] ?? 10_000);
const url = process.argv[3] ?? "http://127.0.0.1:8787";

/**
 * @template T
 * @param {string} agent names the caller in `sluice report --by agent`
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T>}
 */
async function sluice(agent, path, body) {
  const response = await fetch(`${url}/v1${path}`, {
    method: body ? "POST" : "GET",
    headers: {
      Authorization: `Bearer ${process.env.SLUICE_KEY ?? "none"}`,
      "Content-Type": "application/json",
      "X-Agent-Id": agent,
    },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  return /** @type {T} */ (await response.json());
}

/** @type {(agent: string, model: string, messages: Turn[], tools?: object[]) => Promise<Turn>} */
async function ask(agent, model, messages, tools) {
  /** @type {{choices: {message: Turn}[]}} */
  const answer = await sluice(agent, "/chat/completions", { model, messages, tools });
  return answer.choices[0].message;
}

/** @type {(agent: string, call: object) => Promise<Envelope>} */
const invoke = (agent, call) => sluice(agent, "/mcp/invoke", call);

/** @type {(agent: string, task: string, tools: object[]) => Promise<void>} */
async function carryOut(agent, task, tools) {
  /** @type {Turn[]} */
  const messages = [{ role: "user", content: task }];
  for (;;) {
    const turn = await ask(agent, "small", messages, tools);
    if (!turn.tool_calls?.length) return;
    messages.push(turn);
    for (const call of turn.tool_calls) {
      const result = await invoke(agent, call);
      const content = result.content.map((part) => part.text ?? "").join("\n");
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
}

/** @type {(agent: string, share: Share) => Promise<void>} */
async function work(agent, { first, last }) {
  /** @type {{tools: object[]}} */
  const { tools } = await sluice(agent, "/mcp/tools?format=openai");
  for (let from = first; from <= last; from += ticketsPerTask) {
    await carryOut(agent, `Close tickets ${from} to ${Math.min(from + ticketsPerTask - 1, last)}.`, tools);
  }
}

const started = performance.now();
const request = `Share ${tickets} tickets, numbered from 1, among ${workers} workers.
Answer only with a JSON list of {"first", "last"}.`;
const plan = await ask("planner", "large", [{ role: "user", content: request }]);
/** @type {Share[]} */
const shares = JSON.parse(plan.content ?? "[]");
await Promise.all(shares.map((share, index) => work(`worker-${index + 1}`, share)));

const audit = await invoke("planner", { mcp_server: "tickets", tool: "audit" });
const { closed, runs } = /** @type {{closed: number, runs: number}} */ (audit.structured);
const seconds = ((performance.now() - started) / 1000).toFixed(1);
console.log(`${shares.length} workers closed ${closed} tickets in ${runs} runs of the tool, in ${seconds} s.`);
if (closed !== tickets || runs !== tickets) process.exitCode = 1;
