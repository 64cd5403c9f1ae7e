// A conversation of the real Claude Code, and what Sluice can say of it afterwards. Run it with scripts/agents.

const assert = require("node:assert/strict");

const harness = require("../harness/index.cjs");
const { claudeCode } = require("./agents.cjs");
const { followConnect } = require("./connect.cjs");
const { project } = require("./task.cjs");

/** @typedef {import("../harness/sandbox.cjs").Sandbox} Sandbox */

const lifetime = "3s";
const price = { input: 4, cached_input: 0.2, cache_write: 5, output: 20 };

/**
 * It reads a large file, waits until the cache has expired, meets a failing model, and is compacted.
 * @param {Sandbox} box
 */
async function stageConversation(box) {
  const file = box.write(`${project}/notes.txt`, "A line of the notes, long enough to count.\n".repeat(1500));
  const bash = (command) => [{ name: "Bash", arguments: { command } }];
  const rules = [
    { contains: "Checking now.", model: "claude-opus-*", status: 529 },
    { contains: "Checking now.", text: "<summary>The notes were read.</summary>" },
    { contains: "The notes were read.", text: "The task is finished." },
    { contains: "Waiting now.", text: "Checking now.", calls: bash("node --version") },
    { contains: "Reading now.", text: "Waiting now.", calls: bash('node -e "setTimeout(Date, 5000)"') },
    { text: "Reading now.", calls: [{ name: "Read", arguments: { file_path: file } }] },
  ];
  const mock = await harness.startMock(
    box,
    rules.map((rule) => ({ ...rule, cache_lifetime: lifetime })),
  );
  const config = {
    providers: { mock: { dialect: "anthropic", base_url: mock.url, quirks: { cache_lifetime: lifetime } } },
    models: {
      "claude-opus-5-5": { provider: "mock", price, fallback: ["claude-sonnet-5-5"] },
      "claude-sonnet-5-5": { provider: "mock", price },
    },
    limits: { daily_usd: 20 },
  };
  await harness.startGateway(box, { config });
  const cwd = box.makeFolder(project);
  for (const words of [["Read the notes"], ["/compact", "--continue"], ["Go on", "--continue"]]) {
    const command = [
      "claude",
      "-p",
      ...words,
      "--allowedTools",
      "Bash(node:*)",
      "--model",
      "claude-opus-5-5",
    ];
    const env = claudeCode.offline;
    await box.run(["timeout", "90", ...(await followConnect(box, claudeCode.name, cwd, command))], { env });
  }
}

harness.scenario("claude-code's conversation is explained by two commands", { quick: true }, async (box) => {
  const hour = new Date().toISOString().slice(0, 13) + "Z";
  await stageConversation(box);
  const { rows } = await harness.querySluice(box, ["conversations", "--user", "anonymous", "--since", hour]);
  assert.equal(rows.length, 1);
  assert.equal(rows[0].workspace, project);
  assert.equal(rows[0].cost_usd, (await harness.querySluice(box, ["report"])).total.cost_usd);

  const story = await harness.querySluice(box, ["conversations", "show", rows[0].agent]);
  assert.deepEqual(
    story.events.map((event) => event.kind).filter((kind) => kind !== "cache_miss"),
    ["large_input", "pause", "model_change", "compaction"],
  );
  assert.ok(story.events.every((event) => event.cost_usd > 0));
  assert.match(story.events[0].text, /^Results of Read/);
  assert.ok(story.unused_tools.some(({ tool }) => tool === "Edit"));
  assert.ok(!story.unused_tools.some(({ tool }) => tool === "Read"));

  const { statusLine } = JSON.parse(box.read(".claude/settings.json"));
  const lineFor = (session) =>
    box.run(["sh", "-c", `PATH=$HOME/bin; ${statusLine.command}`], {
      input: JSON.stringify({ session_id: session }),
    });
  assert.match(await lineFor(rows[0].agent), /^claude-sonnet-5-5 · .* left today · claude-opus-5-5 failed/);
  assert.match(await lineFor("another"), /^no request yet/);
});
