// Reads every kind of stream through the official SDKs' own helpers, which throw on a malformed one.
// Run it with scripts/agents.

const assert = require("node:assert/strict");

const {
  dialects,
  modelPerDialect,
  requirePackage,
  scenario,
  startGateway,
  startMock,
} = require("../harness/index.cjs");

/** @typedef {{text: string, calls: unknown[]}} Answer */
/** @typedef {(url: string, model: string, prompt: string) => Promise<Answer>} Helper */

const { OpenAI } = requirePackage("openai");
const { Anthropic } = requirePackage("@anthropic-ai/sdk");
const { GoogleGenAI } = requirePackage("@google/genai");

const openai = (url) => new OpenAI({ baseURL: `${url}/v1`, apiKey: "dummy-key", maxRetries: 0 });
const anthropic = (url) => new Anthropic({ baseURL: url, apiKey: "dummy-key", maxRetries: 0 });
const schema = { type: "object", properties: { path: { type: "string" } } };

/** @type {(prompt: string) => object[]} */
const turns = (prompt) => [{ role: "user", content: prompt }];

/** @type {Helper} */
async function chat(url, model, prompt) {
  const tools = [{ type: "function", function: { name: "read", parameters: schema } }];
  const stream = openai(url).chat.completions.stream({ model, tools, messages: turns(prompt) });
  /** @type {{content: string, tool_calls?: {function: {arguments: string}}[]}} */
  const message = await stream.finalMessage();
  return {
    text: message.content,
    calls: (message.tool_calls ?? []).map((call) => JSON.parse(call.function.arguments)),
  };
}

/** @type {Helper} */
async function messages(url, model, prompt) {
  const tools = [{ name: "read", input_schema: schema }];
  const stream = anthropic(url).messages.stream({ model, tools, max_tokens: 100, messages: turns(prompt) });
  /** @type {{content: {type: string, text?: string, input?: unknown}[]}} */
  const { content } = await stream.finalMessage();
  return {
    text: content.map((block) => block.text ?? "").join(""),
    calls: content.filter((block) => block.type === "tool_use").map((block) => block.input),
  };
}

/** @type {Helper} */
async function responses(url, model, prompt) {
  const tools = [{ type: "function", name: "read", parameters: schema }];
  /** @type {{output_text: string, output: {type: string, arguments: string}[]}} */
  const response = await openai(url).responses.stream({ model, tools, input: prompt }).finalResponse();
  return {
    text: response.output_text,
    calls: response.output
      .filter((item) => item.type === "function_call")
      .map((item) => JSON.parse(item.arguments)),
  };
}

/** @type {Helper} */
async function gemini(url, model, prompt) {
  const client = new GoogleGenAI({ apiKey: "dummy-key", httpOptions: { baseUrl: url } });
  const tools = [{ functionDeclarations: [{ name: "read", parameters: schema }] }];
  /** @type {Answer} */
  const answer = { text: "", calls: [] };
  for await (const chunk of await client.models.generateContentStream({
    model,
    contents: prompt,
    config: { tools },
  })) {
    for (const part of chunk.candidates[0].content.parts) {
      if (part.functionCall) answer.calls.push(part.functionCall.args);
      if (!part.thought) answer.text += part.text ?? "";
    }
  }
  return answer;
}

const script = `
- {contains: Break off, text: One two three, break_after: 2, break_with: error}
- {contains: Refuse late, delay: 300ms, status: 400}
- {contains: Be slow, delay: 300ms, pace: 150ms, text: One two}
- {reasoning: A plan, text: "Two calls: é 漢", calls: [{name: read, arguments: {path: a"b}}, {name: read}]}
`;

scenario("the SDKs' stream helpers", { quick: true }, async (box, context) => {
  const mock = await startMock(box, script);
  const defaults = { hold_headers: "100ms", keepalive: "50ms", retries: 0 };
  const { url } = await startGateway(box, { config: { ...modelPerDialect(mock.url), defaults } });
  for (const helper of [chat, messages, responses, gemini]) {
    for (const model of dialects) {
      await context.test(`${helper.name} from ${model}`, async () => {
        const ask = (prompt) => helper(url, model, prompt);
        assert.deepEqual(await ask("Read"), { text: "Two calls: é 漢", calls: [{ path: 'a"b' }, {}] });
        // Keep-alives come both before this answer and inside it.
        assert.deepEqual(await ask("Be slow"), { text: "One two", calls: [] });
        await assert.rejects(ask("Break off"), /A simulated fault/);
        await assert.rejects(ask("Refuse late"), /A simulated fault/);
      });
    }
  }
});
