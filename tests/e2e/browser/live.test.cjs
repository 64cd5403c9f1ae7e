// What the page says of the present, and of itself when it is out of date.

const assert = require("node:assert/strict");

const { eventually, runSluice, startGateway } = require("../harness/index.cjs");
const { cellsOf, pageTest } = require("./page.cjs");

const expectedErrors = /^Failed to load resource/;

pageTest(
  "a budget that refuses large requests has a warning",
  { edits: { "users:": "limits: {monthly_usd: 0.01}\nusers:" } },
  async ({ ask, region, open }) => {
    assert.equal((await ask("word ".repeat(200_000))).statusCode, 402);
    await open("spend", "Spend");
    const [first] = await cellsOf(region("Budgets"));
    assert.match(first[0], /^The whole gateway/);
    assert.match(first.at(-1), /^Too low for large requests/);
  },
);

pageTest(
  "a model that stays down waits for a probe",
  { edits: { "defaults: {": "defaults: {breaker: {failures: 1, open_for: 200ms}, " } },
  async ({ ask, region, open }) => {
    await ask("stumble", { "X-Persona": "cline" });
    await open("live", "Live");
    await region("claude-sonnet-4.5").getByText("Waiting for a probe").waitFor();
    await region("Models ready").getByText("3 of 4").waitFor();
  },
);

pageTest("a flood hides neither running requests nor other callers", {}, async ({ ask, region, open }) => {
  const linger = (workspace) => ask("linger", { "X-Workspace": workspace }, "claude-sonnet-4.5");
  const wait = (workspace) => void linger(workspace).catch(() => "it ends with the test");
  await Promise.all(Array(4).fill("running").map(linger));
  Array(1161).fill("flood").forEach(wait);
  await open("live", "Live");
  await region("Waiting").getByText("1,161").waitFor();
  wait("late");
  await region("Waiting").getByText("1,162").waitFor();
  assert.deepEqual(
    (await cellsOf(region("Requests"))).map((cells) => [cells[0].split("anonymous")[0], cells[3]]),
    [
      ["flood", "1,161"],
      ["late", "1"],
      ["running", "4"],
    ],
  );
  await region("claude-sonnet-4.5").getByText("1,161").waitFor();
});

pageTest(
  "a frozen daemon gets a warning that stays in sight, and signing out clears the page at once",
  { expectedErrors, viewport: { width: 1200, height: 300 } },
  async ({ box, gateway, ask, page, region, open }) => {
    await ask("hello");
    const key = (await runSluice(box, ["keys", "create", "owner", "--scopes", "admin"])).trim();
    await open("live", "Sign in");
    await page.getByLabel("Admin key").fill(key);
    await page.keyboard.press("Enter");
    await region("In flight").waitFor();
    gateway.process.signal("SIGSTOP");
    try {
      const warning = page.getByText("What you see may be out of date");
      await warning.waitFor();
      await page.evaluate("scrollTo(0, 400)");
      assert.ok((await page.evaluate("scrollY")) > 100);
      assert.ok((await warning.boundingBox()).y >= 0);
      await page.getByRole("button", { name: "Sign out" }).click();
      assert.equal(await page.locator("h1").textContent(), "Sign in");
      assert.equal(await page.locator(".stat").count(), 0);
    } finally {
      gateway.process.signal("SIGCONT");
    }
  },
);

pageTest(
  "signing out works on a view that could not be loaded",
  { expectedErrors },
  async ({ box, gateway, page, open }) => {
    const key = (await runSluice(box, ["keys", "create", "owner", "--scopes", "admin"])).trim();
    await open("keys", "Sign in");
    await page.getByLabel("Admin key").fill(key);
    await page.keyboard.press("Enter");
    await page.getByText("signed in here").waitFor();
    await page.route(`${gateway.url}/admin/*`, (route) => route.abort());
    await page.reload();
    await page.getByRole("button", { name: "Sign out" }).click();
    assert.equal(await page.evaluate("sessionStorage.length"), 0);
    await page.getByLabel("Admin key").waitFor();
  },
);

pageTest("selected text pauses Live, which says so", {}, async ({ ask, page, region, open }) => {
  await open("live", "Live");
  await region("Models ready").getByText("4 of 4").selectText();
  await page.getByText("Paused while text is selected").waitFor();
  await ask("linger");
  await page.evaluate("getSelection().empty()");
  await region("In flight").getByText("1 answering").waitFor();
  assert.ok(await page.getByText("Paused while").isHidden());
});

pageTest(
  "a view that failed in an outage comes back by itself",
  { expectedErrors },
  async ({ box, gateway, page, open }) => {
    await open("live", "Live");
    await gateway.stop();
    await page.getByRole("link", { name: "Keys" }).click();
    await page.getByRole("heading", { name: "This view could not be loaded" }).waitFor();
    assert.equal(await page.locator("nav [aria-current]").textContent(), "Keys");
    await startGateway(box, { listen: `127.0.0.1:${gateway.port}` });
    await page.getByRole("heading", { name: "Keys" }).waitFor();
  },
);

pageTest(
  "the focus stays on its link when a refresh puts others before it",
  {},
  async ({ ask, page, region, open }) => {
    const focused = () => page.evaluate("document.activeElement.textContent");
    await ask("hello", { "X-Workspace": "mine" });
    await open("live", "Live");
    await eventually(
      async () => (await page.getByRole("link", { name: "mine" }).focus(), (await focused()) === "mine"),
    );
    await ask("linger", { "X-Workspace": "other" }, "claude-sonnet-4.5");
    await region("claude-sonnet-4.5").getByRole("link", { name: "other" }).waitFor();
    assert.equal(await focused(), "mine");
  },
);
