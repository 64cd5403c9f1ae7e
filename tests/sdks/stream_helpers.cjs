// Reads every kind of stream through the official SDKs' own helpers, which throw on a malformed one.
// usage: node stream_helpers.cjs GATEWAY_URL MODEL...    scripts/agents starts the servers that it needs.
// @ts-check
"use strict";

const assert = require("node:assert/strict");
const { createRequire } = require("node:module");

const fromClients = createRequire(`${process.env.CLIENTS_DIR}/`);
const { OpenAI } = fromClients("openai");
const { Anthropic } = fromClients("@anthropic-ai/sdk");

/** @typedef {{text: string, calls: unknown[]}} Answer */
/** @typedef {(model: string, prompt: string) => Promise<Answer>} Helper */

const [url, ...models] = process.argv.slice(2);
const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: "dummy-key", maxRetries: 0 });
const anthropic = new Anthropic({ baseURL: url, apiKey: "dummy-key", maxRetries: 0 });
const schema = { type: "object", properties: { path: { type: "string" } } };

/** @type {(prompt: string) => object[]} */
const turns = (prompt) => [{ role: "user", content: prompt }];

/** @type {Helper} */
async function chat(model, prompt) {
  const tools = [{ type: "function", function: { name: "read", parameters: schema } }];
  const stream = openai.chat.completions.stream({ model, tools, messages: turns(prompt) });
  /** @type {{content: string, tool_calls?: {function: {arguments: string}}[]}} */
  const message = await stream.finalMessage();
  return {
    text: message.content,
    calls: (message.tool_calls ?? []).map((call) => JSON.parse(call.function.arguments)),
  };
}

/** @type {Helper} */
async function messages(model, prompt) {
  const tools = [{ name: "read", input_schema: schema }];
  const stream = anthropic.messages.stream({ model, tools, max_tokens: 100, messages: turns(prompt) });
  /** @type {{content: {type: string, text?: string, input?: unknown}[]}} */
  const { content } = await stream.finalMessage();
  return {
    text: content.map((block) => block.text ?? "").join(""),
    calls: content.filter((block) => block.type === "tool_use").map((block) => block.input),
  };
}

/** @type {Helper} */
async function responses(model, prompt) {
  const tools = [{ type: "function", name: "read", parameters: schema }];
  /** @type {{output_text: string, output: {type: string, arguments: string}[]}} */
  const response = await openai.responses.stream({ model, tools, input: prompt }).finalResponse();
  return {
    text: response.output_text,
    calls: response.output
      .filter((item) => item.type === "function_call")
      .map((item) => JSON.parse(item.arguments)),
  };
}

/** @returns {Promise<void>} */
async function main() {
  for (const helper of [chat, messages, responses]) {
    for (const model of models) {
      console.log(`${helper.name} from ${model}`);
      const calls = [{ path: 'a"b' }, {}];
      assert.deepEqual(await helper(model, "Read"), { text: "Two calls: é 漢", calls });
      // Keep-alives come both before this answer and inside it.
      assert.deepEqual(await helper(model, "Be slow"), { text: "One two", calls: [] });
      await assert.rejects(helper(model, "Break off"), /A simulated fault/);
      await assert.rejects(helper(model, "Refuse late"), /A simulated fault/);
    }
  }
}

main().catch((/** @type {unknown} */ error) => {
  console.error(error);
  process.exitCode = 1;
});
