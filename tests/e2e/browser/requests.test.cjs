// What the page says of past requests, and how they are found.

const assert = require("node:assert/strict");
const fs = require("node:fs");

const { chatBody, querySluice, runSluice } = require("../harness/index.cjs");
const { cellsOf, dollars, pageTest } = require("./page.cjs");

const idOf = (answer) => answer.headers["x-request-id"];
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);
const hasFocus = (locator) => locator.evaluate((element) => element === element.ownerDocument.activeElement);

pageTest(
  "the address names the open request, and Back closes it",
  {},
  async ({ ask, page, region, open }) => {
    const id = idOf(await ask("hello"));
    const drawer = page.getByRole("dialog");
    const opener = region("Requests").getByRole("button");
    await open("keys", "Keys");
    await open("requests", "Requests");
    await opener.click();
    await drawer.getByText(id).waitFor();
    assert.ok(page.url().includes(id));
    await page.reload();
    await drawer.getByText(id).waitFor();
    await page.goBack();
    await drawer.waitFor({ state: "detached" });

    await opener.click();
    await drawer.getByText(id).waitFor();
    await page.keyboard.press("Escape");
    await page.waitForURL(/#requests$/);
    assert.ok(await hasFocus(opener));
    await page.goBack();
    await page.getByRole("heading", { name: "Keys" }).waitFor();

    await open(`spend?open=${id}`, "Spend");
    await drawer.getByText(id).waitFor();
    await open("keys", "Keys");
    await drawer.waitFor({ state: "detached" });
    await open("keys?open=gone", "Keys");
    await drawer.getByText("The ledger has no request gone").waitFor();
  },
);

pageTest(
  "a 429 and a 402 show what the client was told",
  {
    edits: {
      "max_wait: 2min": "max_wait: 0s",
      "users:": "users:\n  slow: {limits: {rate: 1/h}}\n  poor: {limits: {daily_usd: 0.000001}}",
    },
  },
  async ({ gateway, ask, page, open }) => {
    await ask("hello", { "X-Forwarded-User": "slow" });
    for (const [user, status] of [
      ["slow", 429],
      ["poor", 402],
    ]) {
      const body = chatBody("auto", "hello");
      const reply = await gateway.call("/v1/chat/completions", {
        body,
        headers: { "X-Forwarded-User": user },
      });
      assert.equal(reply.status, status);
      await open(`requests?open=${idOf(reply)}`, "Requests");
      await page.getByRole("dialog").getByText(JSON.parse(reply.body).error.message).waitFor();
      if (status === 429) await page.getByText(/told to retry after \d/).waitFor();
    }
  },
);

pageTest("an old request shows its own chain", {}, async ({ box, ask, edit, region, open }) => {
  const id = idOf(await ask("hello"));
  edit({ "chain: [deepseek-v3.2, gemini-2.5-flash]": "chain: [gpt-4.1]" });
  await runSluice(box, ["reload"]);
  await open(`requests?open=${id}`, "Requests");
  assert.match(
    await region("Route").textContent(),
    /1\. deepseek-v3\.22\. gemini-2\.5-flashThe config has changed/,
  );
});

pageTest(
  "a loop costs what its requests add up to, a broken attempt included",
  { edits: { "defaults: {": "defaults: {delivery: whole, " } },
  async ({ box, gateway, page, region, open }) => {
    const step = (id) => [
      {
        role: "assistant",
        tool_calls: [{ id, type: "function", function: { name: "ls", arguments: "{}" } }],
      },
      { role: "tool", tool_call_id: id, content: "The same." },
    ];
    const messages = [{ role: "user", content: "fumble ".repeat(400_000) }, ...[..."abcdefgh"].flatMap(step)];
    await gateway.call("/v1/chat/completions", { body: { model: "auto", stream: true, messages } });
    const { rows, total } = await querySluice(box, ["report"]);
    assert.ok(rows.length === 2 && rows.every((row) => row.cost_usd > 0.01), "both attempts were paid for");
    await open("spend", "Spend");
    assert.equal((await cellsOf(region("Flagged loops")))[0].at(-1), dollars(total.cost_usd));
    await region("Flagged loops").getByRole("link").click();
    await page.getByText("2 attempts").waitFor();
  },
);

pageTest(
  "a link on Spend leads to the same period's requests, from the top",
  { rows: 3000, viewport: { width: 1200, height: 500 } },
  async ({ page, region, open }) => {
    await open(`spend?since=${daysAgo(9)}T06:00&until=${daysAgo(8)}T18:00`, "Spend");
    for (const card of ["By user", "Cache misses"]) {
      const counted = (await cellsOf(region(card)))[0].at(-3);
      await region(card).getByRole("link").first().click();
      await page.getByRole("heading", { name: "Requests", level: 1 }).waitFor();
      assert.equal(await page.evaluate("scrollY"), 0);
      assert.equal(String((await cellsOf(region("Requests"))).length), counted);
      await page.goBack();
      await region(card).waitFor();
    }
  },
);

pageTest(
  "a search finds a failed model, a status, a badge and either case",
  {},
  async ({ ask, page, region, open }) => {
    await ask("hello");
    await ask("stumble", { "X-Persona": "cline", "X-Workspace": "fell-back" });
    await ask("throttle", { "X-Failover-Chain": "gpt-4.1", "X-Workspace": "throttled" });
    await ask("hello", {
      "X-Forwarded-User": Buffer.from("Émile").toString("latin1"),
      "X-Workspace": "accented",
    });
    const wanted = {
      sonnet: "fell-back",
      429: "throttled",
      "2 attempts": "fell-back",
      "rate limit": "throttled",
      émile: "accented",
    };
    for (const [text, workspace] of Object.entries(wanted)) {
      await open("keys", "Keys");
      await open("requests", "Requests");
      await page.getByLabel("Search").fill(text);
      await page.keyboard.press("Enter");
      await region("Requests").getByText("default", { exact: true }).waitFor({ state: "detached" });
      await region("Requests").getByText(workspace).waitFor();
    }
  },
);

pageTest(
  "a date can be typed over the Day filter",
  { rows: 300, locale: "en-US" },
  async ({ page, open }) => {
    await open("keys", "Keys");
    await open(`requests?day=${daysAgo(0)}`, "Requests");
    await page.getByLabel("Day").focus();
    for (const key of "11232025") {
      await page.keyboard.press(key);
      await page.locator("main[aria-busy=false]").waitFor();
    }
    assert.equal(await page.getByLabel("Day").inputValue(), "2025-11-23");
    await page.waitForURL(/day=2025-11-23$/);
    await page.getByText("No request matches").waitFor();
    await page.goBack();
    await page.locator("tbody tr").first().waitFor();
    assert.equal(await page.getByLabel("Day").inputValue(), daysAgo(0));
  },
);

pageTest(
  "times are in the gateway's zone, and an hour can be chosen and exported",
  {
    edits: { "timezone: UTC": "timezone: Asia/Tokyo" },
    timezoneId: "America/Lima",
    expectedErrors: /status of 400/,
  },
  async ({ box, ask, page, region, open }) => {
    await ask("hello", { "X-Workspace": Buffer.from("支付").toString("latin1") });
    const [{ started }] = (await querySluice(box, ["conversations"])).rows;
    const inTokyo = (hours) => new Date(Date.parse(started) + (9 + hours) * 3_600_000).toISOString();
    await open("requests", "Requests");
    await page.getByText("Times in Asia/Tokyo (UTC+09:00)").waitFor();
    await region("Requests")
      .getByRole("button", { name: inTokyo(0).slice(11, 19) })
      .waitFor();

    await open("spend", "Spend");
    await page.getByLabel("Period").selectOption("custom");
    const [hour, next] = [0, 1].map((hours) => `${inTokyo(hours).slice(0, 13)}:00`);
    await page.getByLabel("From", { exact: true }).fill(next);
    await page.getByLabel("To", { exact: true }).fill(next);
    await page.getByText("Sluice cannot show this").waitFor();
    await page.getByLabel("From", { exact: true }).fill(hour);
    await region("By workspace").getByText("支付").waitFor();
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByText("Export CSV").click(),
    ]);
    assert.equal(download.suggestedFilename(), `sluice-spend-${hour}-to-${next}.csv`.replaceAll(":", ""));
    assert.match(fs.readFileSync(await download.path(), "utf8"), /^\ufeffday,[^]*支付/);
  },
);

pageTest(
  "from a person and an hour, a conversation gives its causes and their costs",
  { rows: 3000 },
  async ({ box, gateway, page, region, open }) => {
    const headers = { "X-Forwarded-User": "ann", "X-Persona": "cline", "X-Agent-Id": "a/b?c" };
    const messages = [{ role: "user", content: "hello" }];
    const tools = [{ type: "function", function: { name: "browse" } }];
    const turn = (...more) => {
      messages.push(...more);
      return gateway.call("/v1/chat/completions", { headers, body: { model: "auto", tools, messages } });
    };
    await turn();
    await turn(
      {
        role: "assistant",
        tool_calls: [{ id: "c", type: "function", function: { name: "read", arguments: "{}" } }],
      },
      { role: "tool", tool_call_id: "c", content: "line ".repeat(50_000) },
    );
    await turn({ role: "assistant", content: "Done." }, { role: "user", content: "stumble" });
    const { conversation, events } = await querySluice(box, ["conversations", "show", "a/b?c"]);
    assert.deepEqual(
      events.map((event) => event.kind),
      ["large_input", "cache_miss", "model_change"],
    );

    await open(`conversations?since=${conversation.started.slice(0, 13)}`, "Conversations");
    await page.getByLabel("User").fill("ann");
    await page.keyboard.press("Enter");
    await region("Median cost").getByText(dollars(conversation.cost_usd)).waitFor();
    await region("List").getByRole("row", { name: /ann/ }).getByRole("link").click();
    await region("What happened").waitFor();
    assert.deepEqual(
      (await cellsOf(region("What happened"))).map((cells) => [cells[2], Number(cells[3].slice(1))]),
      events
        .toSorted((a, b) => b.cost_usd - a.cost_usd)
        .map((event) => [event.text, Number(event.cost_usd.toFixed(4))]),
    );
    await region("What filled the context").getByText("read, 1 call").waitFor();
    await region("Where the money went").getByText("Results of read").waitFor();
    await region("Offered but never called").getByText("browse").waitFor();
    const plotted = await page.evaluate(
      "Chart.getChart(document.querySelector('canvas')).data.datasets.map((set) => [set.label, set.data.findLastIndex(Boolean)])",
    );
    assert.deepEqual(plotted, [
      ["Context", 2],
      ["Cost", 2],
      ["Large input", 1],
      ["Cache miss", 1],
      ["Model change", 2],
    ]);
    await region("What happened")
      .getByRole("row", { name: /Model change/ })
      .getByRole("button")
      .click();
    await page.getByRole("dialog").getByText("claude-sonnet-4.5 failed (HTTP 529").waitFor();
  },
);
