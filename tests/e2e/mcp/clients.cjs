// Uses the official servers through Sluice: by /v1/mcp, and with the official SDK's clients by /mcp.

const assert = require("node:assert/strict");
const { EventEmitter, once } = require("node:events");
const { readFileSync } = require("node:fs");

const { requirePackage } = require("../harness/index.cjs");

const { Client } = requirePackage("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = requirePackage(
  "@modelcontextprotocol/sdk/client/streamableHttp.js",
);
const modern = requirePackage("@modelcontextprotocol/client");

/** @typedef {import("../harness/gateway.cjs").Gateway} Gateway */
/** @typedef {{name: string}} Tool */
/** @typedef {{content: {type: string, text?: string}[], structuredContent?: object, isError?: boolean}} Result */
/** @typedef {{signal?: AbortSignal, onprogress?: () => void}} Options */
/** @typedef {(name: string, input?: object, options?: Options) => Promise<Result>} Call */

const everythingServers = ["everything", "everything-http"];
const modernServers = ["modern", "modern-http"];
const changes = new EventEmitter();

/** @type {(gateway: Gateway, key: string) => Call} */
const invoker =
  (gateway, key) =>
  async (name, input = {}) => {
    const reply = await gateway.call("/v1/mcp/invoke", {
      key,
      body: { type: "tool_use", id: "toolu_1", name, input },
    });
    assert.equal(reply.status, 200, reply.body);
    const { ok, content, structured } = JSON.parse(reply.body);
    return { content, structuredContent: structured, isError: !ok };
  };

/** @type {(result: Result) => string} */
const textOf = (result) => result.content[0].text ?? "";

/** @type {(call: Call, folder: string, mark: string) => Promise<void>} */
async function useEveryServer(call, folder, mark) {
  const path = `${folder}/${mark}.txt`;
  await call("files__write_file", { path, content: `é 漢\n${mark}` });
  assert.equal(readFileSync(path, "utf8"), `é 漢\n${mark}`);
  assert.equal(textOf(await call("files__read_text_file", { path })), `é 漢\n${mark}`);
  assert.ok((await call("files__read_text_file", { path: `${folder}/absent` })).isError);
  for (const server of everythingServers) {
    assert.match(textOf(await call(`${server}__get-sum`, { a: 2, b: 40 })), /42/);
    assert.ok((await call(`${server}__get-sum`, { a: "two" })).isError);
    assert.ok((await call(`${server}__get-tiny-image`)).content.some((part) => part.type === "image"));
    assert.ok((await call(`${server}__get-structured-content`, { location: "Chicago" })).structuredContent);
  }
  for (const server of modernServers) {
    assert.equal(textOf(await call(`${server}__greet.place`, { place: "世界" })), "Hello, 世界");
  }
}

/** @type {(call: Call, growing: string) => Promise<void>} */
async function useWhatOnlyMcpHas(call, growing) {
  for (const server of everythingServers) {
    const name = `${server}__trigger-long-running-operation`;
    let steps = 0;
    await call(name, { duration: 0.3, steps: 3 }, { onprogress: () => (steps += 1) });
    assert.ok(steps >= 2, `${steps} steps of progress`);
    const abort = new AbortController();
    await assert.rejects(
      call(name, { duration: 20, steps: 200 }, { signal: abort.signal, onprogress: () => abort.abort() }),
    );
  }
  await assert.rejects(call("files__read_fil"), /files__read_file/);
  const grown = once(changes, `${growing}__grown`);
  await call(`${growing}__grow`);
  await grown;
}

const listChanged = {
  tools: {
    debounceMs: 0,
    /** @type {(error: Error | null, tools: Tool[] | null) => void} */
    onChanged: (error, tools) => (tools ?? assert.ifError(error))?.forEach((tool) => changes.emit(tool.name)),
  },
};

/**
 * Returns how many tools the gateway listed.
 * @param {Gateway} gateway
 * @param {string} key
 * @param {string} folder The one that the file server may use.
 */
async function useEveryClient(gateway, key, folder) {
  const invoke = invoker(gateway, key);
  await useEveryServer(invoke, folder, "invoke");
  assert.deepEqual(Object.keys(JSON.parse(textOf(await invoke("everything__get-env")))).sort(), [
    "HOME",
    "PATH",
  ]);

  const identity = { name: "check", version: "1" };
  const endpoint = new URL(`${gateway.url}/mcp`);
  const headers = { Authorization: `Bearer ${key}` };
  const older = new Client(identity, { listChanged });
  await older.connect(new StreamableHTTPClientTransport(endpoint, { requestInit: { headers } }));
  const newer = new modern.Client(identity, {
    listChanged,
    versionNegotiation: { mode: { pin: "2026-07-28" } },
  });

  /** @type {Tool[]} */
  const tools = (await older.listTools()).tools;
  for (const { name } of tools) assert.match(name, /^[A-Za-z][\w-]{0,63}$/);
  /** @type {Call} */
  const callOlder = (name, input, options) => older.callTool({ name, arguments: input }, undefined, options);
  await useEveryServer(callOlder, folder, "older");
  await useWhatOnlyMcpHas(callOlder, "modern");
  await older.close();

  await newer.connect(new modern.StreamableHTTPClientTransport(endpoint, { requestInit: { headers } }));
  assert.equal((await newer.listTools()).tools.length, tools.length + 1);
  /** @type {Call} */
  const callNewer = (name, input, options) => newer.callTool({ name, arguments: input }, options);
  await useEveryServer(callNewer, folder, "newer");
  await useWhatOnlyMcpHas(callNewer, "modern-http");
  await newer.close();
  return tools.length;
}

module.exports = { useEveryClient };
