// Just enough of each dialect to send a turn and to answer it with some words and one tool call.

const usage = { input: 100, output: 10 };
const parameters = { type: "object", properties: { tag: { type: "string" } } };

const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];
const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const typed = (type, more) => `event: ${type}\n${data({ type, ...more })}`;

// Each gives the events of a provider's stream.
const providers = {
  openai(text, call) {
    const chunk = (delta, finish_reason = null) =>
      data({ id: "c", choices: [{ index: 0, delta, finish_reason }] });
    return [
      ...halves(text).map((content) => chunk({ role: "assistant", content })),
      chunk({ tool_calls: [{ index: 0, id: "call_1", type: "function", function: { name: "count" } }] }),
      ...halves(call).map((half) => chunk({ tool_calls: [{ index: 0, function: { arguments: half } }] })),
      chunk({}, "tool_calls"),
      data({ choices: [], usage: { prompt_tokens: usage.input, completion_tokens: usage.output } }),
      "data: [DONE]\n\n",
    ];
  },
  anthropic(text, call) {
    const block = (index, content_block, deltas) => [
      typed("content_block_start", { index, content_block }),
      ...deltas.map((delta) => typed("content_block_delta", { index, delta })),
      typed("content_block_stop", { index }),
    ];
    const words = halves(text).map((half) => ({ type: "text_delta", text: half }));
    const input = halves(call).map((half) => ({ type: "input_json_delta", partial_json: half }));
    return [
      typed("message_start", {
        message: { id: "m", role: "assistant", usage: { input_tokens: usage.input } },
      }),
      ...block(0, { type: "text", text: "" }, words),
      ...block(1, { type: "tool_use", id: "toolu_1", name: "count", input: {} }, input),
      typed("message_delta", { delta: { stop_reason: "tool_use" }, usage: { output_tokens: usage.output } }),
      typed("message_stop"),
    ];
  },
  responses(text, call) {
    const item = (output_index, begun, ended, event, whole) => [
      typed("response.output_item.added", { output_index, item: begun }),
      ...halves(whole).map((delta) => typed(event, { output_index, item_id: begun.id, delta })),
      typed("response.output_item.done", { output_index, item: ended }),
    ];
    const message = { type: "message", id: "msg_1", role: "assistant", content: [] };
    const use = { type: "function_call", id: "fc_1", call_id: "call_1", name: "count", arguments: "" };
    const output = [
      { ...message, content: [{ type: "output_text", text }] },
      { ...use, arguments: call },
    ];
    const counts = { input_tokens: usage.input, output_tokens: usage.output };
    return [
      typed("response.created", { response: { id: "resp_1", status: "in_progress" } }),
      ...item(0, message, output[0], "response.output_text.delta", text),
      ...item(1, use, output[1], "response.function_call_arguments.delta", call),
      typed("response.completed", { response: { id: "resp_1", status: "completed", output, usage: counts } }),
    ];
  },
  gemini(text, call) {
    const chunk = (part, more) => ({ candidates: [{ content: { role: "model", parts: [part] }, ...more }] });
    return [
      ...halves(text).map((half) => data(chunk({ text: half }))),
      data({
        ...chunk({ functionCall: { name: "count", args: JSON.parse(call) } }, { finishReason: "STOP" }),
        usageMetadata: { promptTokenCount: usage.input, candidatesTokenCount: usage.output },
      }),
    ];
  },
};

// `read` tells what one event adds to the answer.
const clients = {
  openai: {
    route: "/v1/chat/completions",
    request: (content) => ({
      messages: [{ role: "user", content }],
      tools: [{ type: "function", function: { name: "count", parameters } }],
    }),
    read: ({ choices, error }) => ({
      text: choices?.[0]?.delta.content,
      call: choices?.[0]?.delta.tool_calls?.[0].function.arguments,
      ends: choices?.[0]?.finish_reason,
      fails: error,
    }),
  },
  anthropic: {
    route: "/v1/messages",
    request: (content) => ({
      max_tokens: 100,
      messages: [{ role: "user", content }],
      tools: [{ name: "count", input_schema: parameters }],
    }),
    read: ({ type, delta }) => ({
      text: delta?.text,
      call: delta?.partial_json,
      ends: type === "message_stop",
      fails: type === "error",
    }),
  },
  responses: {
    route: "/v1/responses",
    request: (content) => ({
      input: [{ role: "user", content }],
      tools: [{ type: "function", name: "count", parameters }],
    }),
    read: ({ type, delta }) => ({
      text: type === "response.output_text.delta" ? delta : "",
      call: type === "response.function_call_arguments.delta" ? delta : "",
      ends: type === "response.completed",
      fails: type === "response.failed" || type === "error",
    }),
  },
};

function readAnswer(client, stream) {
  const answer = { text: "", call: "", ends: 0, fails: 0 };
  for (const [, event] of stream.matchAll(/^data: (\{.*)$/gm)) {
    const { text, call, ends, fails } = client.read(JSON.parse(event));
    answer.text += text ?? "";
    answer.call += call ?? "";
    answer.ends += ends ? 1 : 0;
    answer.fails += fails ? 1 : 0;
  }
  return answer;
}

module.exports = { clients, providers, readAnswer };
