// Follows each tutorial in one shell, with the real Claude Code and the simulated provider. Run it with
// scripts/agents.

const assert = require("node:assert/strict");
const fs = require("node:fs");

const { scenario, sluiceBinary, sourcePath, startMock } = require("../harness/index.cjs");
const { claudeCode } = require("./agents.cjs");

/** @typedef {{commands: string, shown: string[]}} Step */

/**
 * Each `sh` block, with the lines of the `text` block that follows it.
 * @param {string} page
 */
function stepsOf(page) {
  /** @type {Step[]} */
  const steps = [];
  for (const [, kind, text] of page.matchAll(/^```(\w+)\n(.*?)^```$/gms)) {
    if (kind === "sh") steps.push({ commands: text, shown: [] });
    if (kind === "text") steps.at(-1)?.shown.push(...text.split("\n").filter(Boolean));
  }
  return steps;
}

/**
 * A reader's figures differ from the page's, and so do the widths of the columns.
 * @param {string} text
 */
const withoutFigures = (text) => text.replace(/\d[\d,.]*/g, "0").replace(/ +/g, " ");

for (const name of ["tutorial-solo", "tutorial-team"]) {
  scenario(`the manual's ${name}`, { quick: true }, async (box) => {
    const mock = await startMock(box, [{ text: "Hello." }]);
    fs.symlinkSync(sluiceBinary(), `${box.makeFolder("bin")}/sluice`);
    const steps = stepsOf(box.read(sourcePath(`docs/${name}.md`)));
    assert.ok(steps.length > 0);
    const script = steps.map((step, index) => `{\n${step.commands}} > ~/step-${index} 2>&1`).join("\n");
    const env = {
      ...claudeCode.offline,
      ANTHROPIC_BASE_URL: mock.url,
      PATH: `${box.path("bin")}:${process.env.PATH}`,
    };
    // The last line waits for a gateway that `sluice run` started.
    const ending = "wait; ! test -d ~/.local/state/sluice || flock ~/.local/state/sluice/daemon.lock true";
    await box.run(["timeout", "180", "bash", "-c", `${script}\n${ending}`], {
      cwd: box.makeFolder("project"),
      env,
    });

    steps.forEach(({ commands, shown }, index) => {
      const printed = box.read(`step-${index}`).replaceAll(box.folder, "~");
      if (shown.length === 0) assert.doesNotMatch(printed, /^sluice:|warning|error/im, commands);
      for (const line of shown) {
        assert.ok(withoutFigures(printed).includes(withoutFigures(line)), `${line}\nis not in:\n${printed}`);
      }
    });
  });
}
