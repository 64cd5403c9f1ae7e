// A case that looks at the team's gateway in Chromium.

const assert = require("node:assert/strict");

const { scenario } = require("../harness/index.cjs");
const { launchBrowser, setUpTeam, startTeam } = require("./team.cjs");

const dollars = (amount) => amount.toLocaleString("en-US", { style: "currency", currency: "USD" });

/**
 * Whatever the test, the page must log no error but those expected, open no alert and call no other host.
 * `edits` replace pieces of team.yaml.
 */
function pageTest(title, { rows = 0, expectedErrors = /$^/, edits = {}, ...options }, body) {
  scenario(title, {}, async (box) => {
    await setUpTeam(box, rows);
    const edit = (changes) => {
      for (const [old, text] of Object.entries(changes))
        box.write(
          "sluice.yaml",
          box.read("sluice.yaml").replace(old, () => text),
        );
    };
    edit(edits);
    const { gateway, ask } = await startTeam(box);
    const browser = await launchBrowser(box);
    const context = await browser.newContext({ timezoneId: "UTC", ...options });
    const page = await context.newPage();
    const troubles = [];
    page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("dialog", (dialog) => troubles.push(`alert: ${dialog.message()}`) && dialog.dismiss());
    page.on("request", (request) => request.url().includes(gateway.url) || troubles.push(request.url()));
    const region = (name) => page.getByRole("region", { name, exact: true });
    const open = async (place, heading) => {
      await page.goto(`${gateway.url}/#${place}`);
      await page.getByRole("heading", { name: heading, level: 1 }).waitFor();
    };
    await body({ box, gateway, ask, edit, page, region, open });
    assert.deepEqual(
      troubles.filter((trouble) => !expectedErrors.test(trouble)),
      [],
    );
  });
}

const cellsOf = (region) =>
  region
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

module.exports = { cellsOf, dollars, pageTest };
