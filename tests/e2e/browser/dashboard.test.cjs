// Chromium on the real page, served by the real daemon. Run it with scripts/check-dashboard.

const assert = require("node:assert/strict");
const fs = require("node:fs");

const { querySluice, runSluice } = require("../harness/index.cjs");
const { cellsOf, dollars, pageTest } = require("./page.cjs");

const markup = "<img src=x onerror=alert(1)>";

// This goes back in the history, which would undo a visit that began before it had finished.
async function closeDrawer(page) {
  await page.keyboard.press("Escape");
  await page.waitForURL((url) => !url.hash.includes("open="));
}

pageTest(
  "the totals and the export equal those of sluice report",
  { rows: 3000 },
  async ({ box, ask, page, region, open }) => {
    await ask("stumble", { "X-Persona": "cline" });
    const report = (...words) => querySluice(box, ["report", ...words]);
    const figure = (name) => region(name).locator(".value").textContent();
    await open("spend", "Spend");

    const { total } = await report("--baseline", "claude-sonnet-4.5");
    assert.ok(total.cost_usd > 1);
    assert.equal(await figure("Last 30 days"), dollars(total.cost_usd));
    assert.ok(total.saved_usd > 0);
    assert.equal(await figure("Saved"), dollars(total.saved_usd));
    const amounts = async (name) => (await cellsOf(region(name))).map((cells) => cells.at(-1));
    assert.deepEqual(
      await amounts("Saved by cause"),
      [total.saved_by_marks_usd, total.saved_by_warming_usd, total.saved_by_routing_usd].map(dollars),
    );
    assert.deepEqual(
      await amounts("Against one model"),
      [total.priced_baseline_usd, total.cost_usd, total.priced_baseline_usd - total.cost_usd].map(dollars),
    );
    await region("Saved by cause")
      .getByText(/keep_warm: auto would have saved .* in the last 7 days/)
      .waitFor();
    assert.equal(await figure("Today"), dollars((await report("--since", "1d")).total.cost_usd));
    assert.equal(
      await figure("This month"),
      dollars((await report("--month", new Date().toISOString().slice(0, 7))).total.cost_usd),
    );
    for (const key of ["model", "persona", "workspace", "user"]) {
      const shown = (await cellsOf(region(`By ${key}`))).slice(0, 4).map((cells) => [cells[0], cells.at(-1)]);
      assert.deepEqual(
        shown,
        (await report("--by", key)).rows.slice(0, 4).map((row) => [row[key], dollars(row.cost_usd)]),
      );
    }
    await region("By model").getByRole("link", { name: "Tool calls" }).waitFor();
    const expired = (await report("--by", "cache_miss")).rows.find((row) => row.cache_miss === "expired");
    const misses = await cellsOf(region("Cache misses"));
    assert.equal(
      misses.find(([cause]) => cause.startsWith("Expired")).at(-1),
      dollars(expired.miss_cost_usd),
    );
    const plotted = await page.evaluate(
      "Chart.getChart(document.querySelector('canvas')).data.datasets.flatMap((set) => set.data)",
    );
    assert.equal(dollars(plotted.reduce((sum, cost) => sum + cost)), dollars(total.cost_usd));

    await page.getByLabel("Period").selectOption("7d");
    assert.equal(await figure("Last 7 days"), dollars((await report("--since", "7d")).total.cost_usd));
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByText("Export CSV").click(),
    ]);
    assert.equal(
      fs.readFileSync(await download.path(), "utf8"),
      "\ufeff" +
        (await runSluice(box, [
          "report",
          "--since",
          "7d",
          "--by",
          "day,model,persona,workspace,user",
          "--format",
          "csv",
        ])),
    );
  },
);

pageTest(
  "a name made of markup stays text in every view",
  { viewport: { width: 360, height: 740 } },
  async ({ ask, page, region, open }) => {
    const hostile = { "X-Workspace": markup, "X-Forwarded-User": "w".repeat(128), "X-Persona": markup };
    await ask("hello", hostile);
    await ask("linger", hostile);
    const showsAsText = async (where) => {
      await where.getByText(markup, { exact: true }).first().waitFor();
      assert.equal(await page.locator("main img, dialog img").count(), 0);
      assert.ok(
        await page.evaluate("document.documentElement.scrollWidth <= innerWidth"),
        "it is wider than the screen",
      );
    };
    await open("spend?by=workspace", "Spend");
    await showsAsText(region("By workspace"));
    await region("By workspace").getByRole("link").click();
    await region("Requests").getByRole("button").click();
    await showsAsText(page.getByRole("dialog"));
    await closeDrawer(page);
    await open("live", "Live");
    await showsAsText(region("deepseek-v3.2"));
    await showsAsText(region("Requests"));
  },
);

pageTest(
  "a new gateway shows how to connect, until the first request",
  {},
  async ({ gateway, ask, page, open }) => {
    await open("", "Connect an agent");
    assert.match(
      await page.locator("pre").textContent(),
      new RegExp(`^ANTHROPIC_BASE_URL=${gateway.url} .* --model auto$`),
    );
    await ask("hello");
    await page.getByRole("heading", { name: "Spend" }).waitFor();
  },
);

pageTest(
  "a key made here works, and the first keeps its maker signed in",
  {},
  async ({ ask, page, open }) => {
    const create = async (name) => {
      await page.getByRole("button", { name: "Create a key" }).click();
      await page.getByLabel("Name", { exact: true }).fill(name);
      await page.keyboard.press("Enter");
      const key = await page.locator("dialog pre").textContent();
      await page.getByRole("button", { name: "Done" }).click();
      await page.getByRole("link", { name }).waitFor();
      return key;
    };
    const statusWith = async (key) => (await ask("hello", { Authorization: `Bearer ${key}` })).statusCode;
    await open("keys", "Keys");
    const owner = await create("owner");
    const agent = await create(markup);
    assert.deepEqual([await statusWith(agent), await statusWith("another")], [200, 401]);

    await page.getByRole("button", { name: `Revoke ${markup}` }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
    await page.getByText(/^Revoked/).waitFor();
    assert.equal(await statusWith(agent), 401);

    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByLabel("Admin key").fill(owner);
    await page.keyboard.press("Enter");
    await page.getByText("signed in here").waitFor();
  },
);

pageTest(
  "refusals and outages are explained",
  { expectedErrors: /^Failed to load resource/ },
  async ({ box, gateway, page, open }) => {
    const agent = (await runSluice(box, ["keys", "create", "agent"])).trim();
    const owner = (await runSluice(box, ["keys", "create", "owner", "--scopes", "admin"])).trim();
    const signIn = async (key, outcome) => {
      await page.getByLabel("Admin key").fill(key);
      await page.keyboard.press("Enter");
      await page.getByText(outcome).waitFor();
    };
    await open("keys", "Sign in");
    await signIn("wrong", "does not know this key");
    await signIn(agent, 'lacks the scope "admin"');
    await signIn(owner, "signed in here");
    await page.getByRole("button", { name: "Revoke owner" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
    await page.getByText("This is the last key with the scope admin").waitFor();
    await page.keyboard.press("Escape");

    await open("live", "Live");
    await gateway.stop();
    await page.getByText("What you see may be out of date").waitFor();
    await page.getByRole("link", { name: "Keys" }).click();
    await page.getByRole("heading", { name: "This view could not be loaded" }).waitFor();
  },
);

pageTest(
  "Live says who is using up a model, and what the others wait for",
  {},
  async ({ ask, region, open }) => {
    const linger = (workspace) => ask("linger", { "X-Workspace": workspace }, "claude-sonnet-4.5");
    await ask("throttle", { "X-Task": "plan" });
    await open("live", "Live");
    await Promise.all(["infra", "search", "search", "search"].map(linger));
    linger("infra").catch(() => "it ends with the test");
    await region("Requests").getByText("model:claude-sonnet-4.5 has a concurrency of 4").waitFor();
    const users = (await cellsOf(region("claude-sonnet-4.5"))).map((cells) => cells.slice(0, 3));
    assert.deepEqual(users, [
      ["search", "3", "–"],
      ["infra", "1", "1"],
    ]);
    await region("claude-sonnet-4.5").getByText("4 of 4 used").waitFor();
    await region("gpt-4.1").getByText("Resting for").waitFor();
  },
);

pageTest(
  "a request opens by keyboard to its attempts and its route",
  { rows: 3000 },
  async ({ gateway, ask, page, region, open }) => {
    const answer = await ask("stumble", { "X-Persona": "cline-plan" });
    await open("requests", "Requests");
    await page.getByText("Show older").click();
    await region("Requests").locator("tbody tr").nth(99).waitFor();
    await page.getByLabel("Search").fill(answer.headers["x-request-id"]);
    await page.keyboard.press("Enter");
    await region("Requests").locator("tbody tr").nth(1).waitFor({ state: "detached" });
    while (!(await page.evaluate("document.activeElement.closest('tr') !== null")))
      await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    assert.match(await region("Attempts").textContent(), /claude-sonnet-4\.5HTTP 529.*gemini-2\.5-flashok/);
    assert.match(await region("Route").textContent(), /lead.*The persona is cline-plan, which fits cline\*/);
    assert.match(await region("Tokens and cost").textContent(), /Input42,000.*Output600.*Cost\$0\.01/);
    await closeDrawer(page);

    await page.goto(`${gateway.url}/#requests?only=hedged`);
    await region("Requests")
      .getByRole("row", { name: /hedged/ })
      .first()
      .getByRole("button")
      .click();
    const [slow, hedge] = await Promise.all(
      [0, 1].map((lane) => page.locator(".track").nth(lane).locator("span:not(.warn)").first().boundingBox()),
    );
    assert.ok(
      slow.x < hedge.x && hedge.x < slow.x + slow.width,
      "a hedge starts while the slow attempt runs",
    );
  },
);
