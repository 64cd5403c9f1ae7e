// Keys on the page, and the page on a phone.

const assert = require("node:assert/strict");
const path = require("node:path");

const { eventually, runSluice, sluiceBinary } = require("../harness/index.cjs");
const { pageTest } = require("./page.cjs");

pageTest("a new key's secret stays on screen, whatever key is pressed next", {}, async ({ page, open }) => {
  await open("keys", "Keys");
  await page.getByRole("button", { name: "Create a key" }).click();
  await page.getByLabel("Name", { exact: true }).fill("owner");
  await page.keyboard.press("Enter");
  const secret = page.locator("dialog pre");
  await secret.waitFor();
  for (const key of ["Enter", "Enter", "Escape", "Escape"]) await page.keyboard.press(key);
  await page.getByText("signed in here").waitFor();
  assert.match(await secret.textContent(), /^sk-sluice-/);
  await page.getByRole("button", { name: "Done" }).click();
  await eventually(
    async () => (await page.evaluate("document.activeElement.textContent")) === "Create a key",
  );
});

pageTest(
  "a key for one model says that its fallback may serve",
  { edits: { "  gpt-4.1:\n": "  gpt-4.1:\n    fallback: [deepseek-v3.2]\n" } },
  async ({ page, open }) => {
    await open("keys", "Keys");
    await page.getByRole("button", { name: "Create a key" }).click();
    await page.getByLabel("Name", { exact: true }).fill("owner");
    await page.getByLabel("Models", { exact: true }).fill("gpt-4.1");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").getByText("deepseek-v3.2 may also serve this key").waitFor();
    await page.getByRole("button", { name: "Done" }).click();
    await page.getByText("gpt-4.1; may fall back to deepseek-v3.2").waitFor();
  },
);

pageTest(
  "the sign-in page's command makes a key that works, from any folder",
  {},
  async ({ box, page, open }) => {
    await runSluice(box, ["keys", "create", "agent"]);
    await open("keys", "Sign in");
    const command = await page.locator("pre").textContent();
    const env = { PATH: `${path.dirname(sluiceBinary())}:${process.env.PATH}` };
    const key = await box.run(["sh", "-c", command], { cwd: box.makeFolder("elsewhere"), env });
    await page.getByLabel("Admin key").fill(key.trim());
    await page.keyboard.press("Enter");
    await page.getByText("signed in here").waitFor();
  },
);

pageTest(
  "a phone shows who, how much, and whole names",
  { viewport: { width: 390, height: 800 } },
  async ({ box, ask, page, open }) => {
    const name = "continuous-integration-for-the-payments-service-";
    const create = async (...words) => (await runSluice(box, ["keys", "create", ...words])).trim();
    const key = await create(
      `${name}staging`,
      "--user",
      "robot",
      "--daily-usd",
      "7",
      "--scopes",
      "admin,inference",
    );
    await create(`${name}production`);
    await ask("hello", { Authorization: `Bearer ${key}` });
    await open("keys", "Sign in");
    await page.getByLabel("Admin key").fill(key);
    await page.keyboard.press("Enter");
    const wanted = {
      Keys: [`${name}staging`, `${name}production`, "robot", "$7.00 a day"],
      Requests: ["robot", "deepseek-v3.2", "$0.0120"],
      Spend: [`${name}staging`, "$0.01 of $7.00", "$6.99"],
      Conversations: ["robot", "default", "$0.01"],
    };
    for (const [view, texts] of Object.entries(wanted)) {
      await open(view.toLowerCase(), view);
      for (const text of texts) {
        const shown = page.locator("tbody").getByText(text).first();
        await shown.waitFor();
        assert.ok(
          await shown.evaluate((element) => element.scrollWidth <= element.clientWidth + 1),
          `${text} is cut`,
        );
      }
      assert.ok(
        await page.evaluate("document.documentElement.scrollWidth <= innerWidth"),
        `${view} is too wide`,
      );
    }
  },
);
