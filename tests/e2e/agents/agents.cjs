// The real agents: how each is launched, and what a model must say to make it act.

/** @typedef {{commands: string[][], env?: Record<string, string>}} Launch */

/**
 * @typedef {object} Agent
 * @property {string} name As `sluice connect` and the log's `persona` have it.
 * @property {Record<string, string>} offline Variables that keep it from calling its maker.
 * @property {(task: string) => string[]} command Runs a task with the settings that it finds.
 * @property {(task: string, url: string, model: string) => Launch} [launch] Runs a task with none of
 *   those, on a model that the case names.
 * @property {(file: string, content: string) => object} writeCall A tool call, as in a rule of `sluice mock`.
 * @property {(summary: string) => object} finish The members of a rule that ends the task.
 */

const key = "dummy-key";
/** @param {string} text */
const finishWithText = (text) => ({ text });

/** @type {Agent} */
const cline = {
  name: "cline",
  offline: { CLINE_NO_AUTO_UPDATE: "1", CLINE_SESSION_BACKEND_MODE: "local" },
  command: (task) => ["cline", task],
  launch: (task, url, model) => ({
    commands: [
      ["cline", "auth", "-p", "openai-compatible", "-b", `${url}/v1`, "-k", key, "-m", model],
      cline.command(task),
    ],
  }),
  writeCall: (file, content) => ({ name: "editor", arguments: { path: file, new_text: content } }),
  finish: (summary) => ({ calls: [{ name: "submit_and_exit", arguments: { summary, verified: true } }] }),
};

/** @type {Agent} */
const claudeCode = {
  name: "claude-code",
  offline: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
  command: (task) => ["claude", "-p", task, "--permission-mode", "acceptEdits"],
  launch: (task, url, model) => ({
    commands: [[...claudeCode.command(task), "--model", model]],
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: key },
  }),
  writeCall: (file, content) => ({ name: "Write", arguments: { file_path: file, content } }),
  finish: finishWithText,
};

/** @type {(file: string, content: string) => {cmd: string}} */
const shellWrite = (file, content) => ({ cmd: `printf ${content} > ${file}` });

/** @type {Agent} */
const codex = {
  name: "codex",
  offline: {},
  command: (task) => ["codex", "exec", "--skip-git-repo-check", "-s", "workspace-write", task],
  launch(task, url, model) {
    const settings = {
      model,
      model_provider: "sluice",
      "model_providers.sluice.name": "Sluice",
      "model_providers.sluice.base_url": `${url}/v1`,
      "model_providers.sluice.wire_api": "responses",
      "model_providers.sluice.env_key": "SLUICE_API_KEY",
      "analytics.enabled": false,
    };
    const flags = Object.entries(settings).flatMap(([name, value]) => [
      "-c",
      `${name}=${JSON.stringify(value)}`,
    ]);
    return { commands: [[...codex.command(task), ...flags]], env: { SLUICE_API_KEY: key } };
  },
  writeCall: (file, content) => ({ name: "exec_command", arguments: shellWrite(file, content) }),
  finish: finishWithText,
};

/**
 * To a model that it knows, such as this one, Codex offers a single custom tool that runs JavaScript.
 * @type {Agent & {model: string}}
 */
const codexWithCustomTool = {
  ...codex,
  model: "gpt-6.3-astra",
  writeCall: (file, content) => ({
    name: "exec",
    input: `text(await tools.exec_command(${JSON.stringify(shellWrite(file, content))}))`,
  }),
};

/** @type {Agent} */
const opencode = {
  name: "opencode",
  offline: {
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
  },
  command: (task) => ["opencode", "run", "--pure", task],
  launch(task, url, model) {
    const sluice = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${url}/v1`, apiKey: key },
      models: { [model]: {} },
    };
    const config = { model: `sluice/${model}`, enabled_providers: ["sluice"], provider: { sluice } };
    return { commands: [opencode.command(task)], env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(config) } };
  },
  writeCall: (file, content) => ({ name: "write", arguments: { filePath: file, content } }),
  finish: finishWithText,
};

/** @type {Agent["writeCall"]} */
const writeFileCall = (file, content) => ({ name: "write_file", arguments: { file_path: file, content } });

/** @type {Agent} */
const geminiCli = {
  name: "gemini-cli",
  offline: {},
  command: (task) => ["gemini", "--skip-trust", "--approval-mode", "auto_edit", "-p", task],
  writeCall: writeFileCall,
  finish: finishWithText,
};

/** @type {Agent} */
const qwenCode = {
  name: "qwen-code",
  offline: { QWEN_USAGE_STATISTICS_ENABLED: "false" },
  command: (task) => ["qwen", "--approval-mode", "auto-edit", task],
  writeCall: writeFileCall,
  finish: finishWithText,
};

/** @type {Agent} */
const kilo = {
  name: "kilo",
  offline: {
    KILO_DISABLE_AUTOUPDATE: "1",
    KILO_DISABLE_DEFAULT_PLUGINS: "1",
    KILO_DISABLE_MODELS_FETCH: "1",
  },
  command: (task) => ["kilo", "run", "--pure", "--auto", task],
  writeCall: opencode.writeCall,
  finish: finishWithText,
};

/** @type {Agent} */
const pi = {
  name: "pi",
  offline: { PI_OFFLINE: "1" },
  command: (task) => ["pi", "-p", task],
  writeCall: (file, content) => ({ name: "write", arguments: { path: file, content } }),
  finish: finishWithText,
};

/** @type {Agent} */
const continueCli = {
  name: "continue",
  offline: {},
  command: (task) => ["cn", "--auto", "-p", task],
  writeCall: (file, content) => ({ name: "Write", arguments: { filepath: file, content } }),
  finish: finishWithText,
};

/** @type {Agent} */
const copilot = {
  name: "copilot",
  offline: { COPILOT_OFFLINE: "true" },
  command: (task) => ["copilot", "--allow-all-tools", "-p", task],
  writeCall: (file, content) => ({ name: "create", arguments: { path: file, file_text: content } }),
  finish: finishWithText,
};

/** Each of these gets every case that is not about one agent alone. */
const agents = [cline, claudeCode, codex, opencode, geminiCli, qwenCode, kilo, pi, continueCli, copilot];

module.exports = {
  agents,
  claudeCode,
  cline,
  codex,
  codexWithCustomTool,
  geminiCli,
  kilo,
  opencode,
  pi,
  qwenCode,
  continueCli,
};
