// The harness must fail when it should, and leave nothing running. Each case here runs a small suite of its own.

const assert = require("node:assert/strict");
const fs = require("node:fs");

const { eventually, scenario, sourcePath } = require("../harness/index.cjs");

function startSuite(box, code, { env, options = [] } = {}) {
  const harness = JSON.stringify(sourcePath("tests/e2e/harness/index.cjs"));
  box.write("suite/small.test.cjs", `const { scenario } = require(${harness});\n${code}`);
  const command = [
    "node",
    "--test-reporter=spec",
    ...options,
    sourcePath("tests/e2e/run.cjs"),
    box.path("suite"),
  ];
  return box.spawn(command, { env: { TMPDIR: box.makeFolder("tmp"), ...env } });
}

async function runSuite(box, code, options) {
  const run = startSuite(box, code, options);
  await run.ended;
  return run;
}

const twoCases = `
scenario("codex on openai", { quick: true }, async () => console.log("ran first"));
scenario("codex on openai, then gemini (slow)", {}, async () => console.log("ran second"));`;

const startsServer = `
  const server = await box.start(["sh", "-c", "echo listening; exec sleep 600"], /listening/);
  console.log("pid", server.pid);`;

async function expectServerEnds(run) {
  const [, pid] = run.stdout().match(/pid (\d+)/);
  // An orphan stays as a zombie where process 1 reaps nothing, and a zombie has no command line.
  await eventually(
    () => !fs.existsSync(`/proc/${pid}`) || fs.readFileSync(`/proc/${pid}/cmdline`).length === 0,
  );
}

scenario("a pattern or --quick selects the cases", {}, async (box) => {
  for (const [env, expected] of [
    [{}, ["first", "second"]],
    [{ SLUICE_E2E_QUICK: "yes" }, ["first"]],
    [{ SLUICE_E2E_CASES: "codex on openai" }, ["first"]],
    [{ SLUICE_E2E_CASES: "[a-c]ode? *(slow)" }, ["second"]],
  ]) {
    const run = await runSuite(box, twoCases, { env });
    assert.deepEqual([run.status, run.stdout().match(/(?<=ran )\w+/g)], [0, expected]);
  }
});

scenario("a run in which no case ran fails", {}, async (box) => {
  for (const selection of [
    { env: { SLUICE_E2E_CASES: "cline*" } },
    { options: ["--test-name-pattern=cline"] },
  ]) {
    const run = await runSuite(box, twoCases, selection);
    assert.equal(run.status, 1);
    assert.match(run.stderr(), /No case ran/);
  }
});

for (const [way, code] of [
  ["an assertion", 'throw new Error("planted");'],
  ["an exception in a callback", 'setTimeout(() => { throw new Error("planted"); }); await server.ended;'],
  ["its time limit", "await server.ended;"],
]) {
  scenario(`a case that fails by ${way} shows its servers' logs, and ends them`, {}, async (box) => {
    const run = await runSuite(
      box,
      `scenario("failing", { seconds: 2 }, async (box) => { ${startsServer} ${code} });`,
    );
    assert.equal(run.status, 1);
    assert.match(run.stderr(), /\(running\)\nlistening/);
    await expectServerEnds(run);
  });
}

scenario("an interrupted run ends its servers", {}, async (box) => {
  const run = startSuite(
    box,
    `scenario("waiting", {}, async (box) => { ${startsServer} await server.ended; });`,
  );
  await eventually(() => run.stdout().includes("pid"));
  await run.kill("SIGINT");
  assert.equal(run.status, 130);
  await expectServerEnds(run);
});

scenario("a server that ends at its start, or stops badly, fails the case", {}, async (box) => {
  await assert.rejects(
    box.start(["sh", "-c", "echo bad config; exit 3"], /listening/),
    /ended with 3\)\nbad config/,
  );
  await assert.rejects(box.start(["no-such-program"], /listening/), /ENOENT/);
  const code = `scenario("leaking", {}, async (box) => box.spawn(["sleep", "600"], { mustStopCleanly: true }));`;
  const run = await runSuite(box, code);
  assert.equal(run.status, 1);
  assert.match(run.stdout(), /did not stop cleanly/);
});

scenario("a process inherits no variable but PATH", {}, async (box) => {
  assert.equal(await box.run(["env"]), `HOME=${box.folder}\nPATH=${process.env.PATH}\n`);
});
