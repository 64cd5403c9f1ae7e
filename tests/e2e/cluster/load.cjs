const { call, chatBody } = require("../harness/index.cjs");

const clientsPerNode = 3;
const mostRequestsPerClient = 500;

/**
 * Returns the status, or "cut" for a stream with no end. The tag is both the prompt, which the provider sees,
 * and the task, which the ledger keeps.
 */
async function ask(node, key, model, tag) {
  const { status, body } = await call(`${node.url}/v1/chat/completions`, {
    key,
    headers: { "X-Task": tag },
    body: chatBody(model, tag, { stream: true, max_tokens: 9 }),
    signal: AbortSignal.timeout(60_000),
  });
  return status === 200 && !body.includes("[DONE]") ? "cut" : status;
}

/** Clients that each ask one node again and again, and the outcome of every request. */
class Load {
  #key;
  #clients = [];
  #killedNodes = new Set();
  #isStopping = false;

  /**
   * A request that failed because its own node was killed has the status "killed".
   * @type {{tag: string, status: number | "cut" | "killed"}[]}
   */
  answers = [];

  constructor(key) {
    this.#key = key;
  }

  addClients(node) {
    for (let count = 0; count < clientsPerNode; ++count) {
      this.#clients.push(this.#runClient(node, this.#clients.length));
    }
  }

  /** Call it before the kill. The node's clients end with the requests that they have under way. */
  expectKillOf(node) {
    this.#killedNodes.add(node);
  }

  async stop() {
    this.#isStopping = true;
    await Promise.all(this.#clients);
  }

  tagsWith(status) {
    return this.answers.filter((answer) => answer.status === status).map((answer) => answer.tag);
  }

  async #runClient(node, client) {
    for (let count = 0; count < mostRequestsPerClient; ++count) {
      if (this.#isStopping || this.#killedNodes.has(node)) return;
      const tag = `tag-${client}-${count}`;
      const status = await ask(node, this.#key, "quick", tag);
      this.answers.push({ tag, status: status !== 200 && this.#killedNodes.has(node) ? "killed" : status });
    }
  }
}

module.exports = { Load, ask };
