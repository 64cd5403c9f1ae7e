// The README's two commands, in a fresh clone in a clean root. Run it with scripts/check-clone.

const assert = require("node:assert/strict");

const { call, chatBody, listening, requiredVariable, scenario, sourcePath } = require("../harness/index.cjs");

const asTester = (...command) => [
  ...[sourcePath("tests/e2e/harness/enter_root"), requiredVariable("SLUICE_E2E_TREE")],
  ...["setpriv", "--reuid=tester", "--regid=tester", "--init-groups"],
  ...[
    "env",
    "--ignore-environment",
    "--chdir=/home/tester/sluice",
    "HOME=/home/tester",
    "PATH=/usr/bin:/bin",
  ],
  ...command,
];

scenario("scripts/run serves the model demo", {}, async (box) => {
  const { url } = await box.start(asTester("scripts/run"), listening, { mustStopCleanly: true });
  assert.equal(url, "http://127.0.0.1:8787");
  const { status, body } = await call(`${url}/v1/chat/completions`, { body: chatBody("demo", "Hello") });
  assert.equal(status, 200, body);
  assert.match(body, /simulated/);
});

scenario("scripts/test passes", { seconds: 3600 }, async (box, context) => {
  const output = await box.run(asTester("scripts/test"));
  const summary = output.match(/100% tests passed, 0 tests failed out of [1-9]\d*/);
  assert.ok(summary, output.slice(-2000));
  context.diagnostic(`${summary[0]}, of which ${output.match(/\(Skipped\)/g)?.length ?? 0} were skipped.`);
});
