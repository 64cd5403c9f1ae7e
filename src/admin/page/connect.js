// How to point an agent at this gateway. It stands in for the other views until there is traffic.

import { el } from "./dom.js";
import { shellWord } from "./format.js";
import { badge, card, code, heading, snippet, tabs } from "./parts.js";
import { addressWith } from "./place.js";

/** @typedef {{address: string, key: string, model: string}} Gateway */

/** @param {Gateway} gateway */
const panelFields = ({ address, key, model }) =>
  `API Provider   OpenAI Compatible\nBase URL       ${address}/v1\nAPI Key        ${key}\nModel ID       ${model}`;

/** @type {Record<string, {title: string, where: string, settings: (gateway: Gateway) => string}>} */
const clients = {
  "claude-code": {
    title: "Claude Code",
    where: "Run this in your project.",
    settings: ({ address, key, model }) =>
      `ANTHROPIC_BASE_URL=${shellWord(address)} ANTHROPIC_AUTH_TOKEN=${key} claude --model ${shellWord(model)}`,
  },
  cline: { title: "Cline", where: "Enter these in the extension's provider panel.", settings: panelFields },
  roo: { title: "Roo Code", where: "Enter these in the extension's provider panel.", settings: panelFields },
  codex: {
    title: "Codex",
    where: "Put this at the top of ~/.codex/config.toml, and the key in the variable SLUICE_API_KEY.",
    settings: ({ address, model }) =>
      [
        `model = ${JSON.stringify(model)}`,
        'model_provider = "sluice"\n',
        "[model_providers.sluice]",
        'name = "Sluice"',
        `base_url = "${address}/v1"`,
        'env_key = "SLUICE_API_KEY"',
        'wire_api = "responses"',
      ].join("\n"),
  },
  "gemini-cli": {
    title: "Terminal agents",
    where: "Run this in your project. In place of gemini-cli, name any agent that `sluice run --help` lists.",
    settings: ({ address, key, model }) =>
      `SLUICE_API_KEY=${key} sluice run --url ${shellWord(address)} --model ${shellWord(model)} gemini-cli`,
  },
  curl: {
    title: "curl",
    where: "Run this to see a first request arrive.",
    settings: ({ address, key, model }) =>
      [
        `curl ${shellWord(`${address}/v1/chat/completions`)}`,
        `-H 'Authorization: Bearer ${key}' -H 'Content-Type: application/json'`,
        `-d ${shellWord(JSON.stringify({ model, messages: [{ role: "user", content: "Hello" }] }))}`,
      ].join(" \\\n  "),
  },
};

/**
 * @param {Overview} overview
 * @param {import("./place.js").Settings} settings
 * @returns {Promise<import("./place.js").View>}
 */
export async function connectView(overview, settings) {
  const chosen = Object.hasOwn(clients, settings.client) ? settings.client : "claude-code";
  const titles = Object.fromEntries(Object.entries(clients).map(([id, { title }]) => [id, title]));
  const address = location.origin + location.pathname.replace(/(\/v1)*\/$/, "");
  const isOpen = overview.key === null && overview.user === null;
  const gateway = {
    address,
    key: isOpen ? "unused" : "YOUR_SLUICE_KEY",
    model: overview.models[0],
  };
  const aboutKeys = isOpen
    ? ["This gateway has no keys yet, so any text will do for one."]
    : ["Each agent needs a key: ", el("a", { href: "#keys" }, "create one"), "."];
  const content = [
    heading("Connect an agent", !overview.has_traffic && badge("info", "Waiting for the first request")),
    card(
      "Settings",
      tabs(titles, chosen, (client) => addressWith({ client })),
      el("p", {}, clients[chosen].where, " ", aboutKeys),
      snippet(clients[chosen].settings(gateway)),
      el(
        "p",
        "muted",
        code(`sluice connect ${chosen}`),
        " gives the full settings. It also knows opencode, Continue, Aider and Cursor.",
      ),
    ),
    card("Models", "The names an agent can ask for", el("div", "chips", overview.models.map(code))),
  ];
  return { content: [el("div", "slim stack", content)], refreshMs: overview.has_traffic ? 0 : 2000 };
}
