// The task that every agent is given: to write hello.txt in a project named shop-api.

const assert = require("node:assert/strict");

const { followConnect } = require("./connect.cjs");

/** @typedef {import("./agents.cjs").Agent} Agent */
/** @typedef {import("../harness/gateway.cjs").Gateway} Gateway */
/** @typedef {import("../harness/sandbox.cjs").Sandbox} Sandbox */

const project = "shop-api";
const prompt = "Write hello.txt";
const summary = "The task is finished.";

/** What the model says with its tool call. A request that contains these words comes after that call. */
const announcement = "Writing it now.";
const reasoning = "A plan is forming";

/** The rule for the request with which opencode names its session. */
const titleRule = { contains: "You are a title generator", text: "A title" };

/** The members of a rule that makes the agent write a file. */
function writing(box, agent, name = "hello.txt", text = announcement) {
  return { reasoning, text, calls: [agent.writeCall(box.path(`${project}/${name}`), "hello")] };
}

/** The members of a rule that makes the agent end the task. */
const finishing = (agent) => agent.finish(summary);

/** The rules of a task in which nothing goes wrong. */
const plainRules = (box, agent) => [
  titleRule,
  { contains: announcement, ...finishing(agent) },
  writing(box, agent),
];

/**
 * Has the agent do the task, stops the gateway so that its log is complete, and returns what the agent printed.
 * Without a model, the agent has no address, key or model but those that `sluice connect` prints.
 * @param {Sandbox} box
 * @param {Gateway} gateway
 * @param {Agent} agent
 * @param {string} [model]
 * @param {{allowsRefusals?: boolean}} [options] By default, a 400 from the provider fails the case.
 */
async function runTask(box, gateway, agent, model, { allowsRefusals = false } = {}) {
  const cwd = box.makeFolder(project);
  const { commands, env } =
    model && agent.launch
      ? agent.launch(prompt, gateway.url, model)
      : { commands: [await followConnect(box, agent.name, cwd, agent.command(prompt))] };
  let printed = "";
  for (const command of commands) {
    // Unlike a signal to the agent, `timeout` also ends the agent's own children.
    const options = { cwd, env: { DO_NOT_TRACK: "1", ...agent.offline, ...env } };
    const run = await box.attempt(["timeout", "180", ...command], options);
    assert.equal(run.status, 0, `${agent.name} failed`);
    printed += run.output();
  }
  await gateway.stop();

  assert.equal(box.read(`${project}/hello.txt`).trimEnd(), "hello");
  assert.ok(printed.includes(summary), `${agent.name} did not show the last answer`);
  if (!allowsRefusals) assert.deepEqual(gateway.logLines(/HTTP 400/), [], "the provider refused a request");
  return printed;
}

module.exports = { announcement, finishing, plainRules, project, reasoning, runTask, titleRule, writing };
