// Sign-on in Chromium, against oidc-provider. Run it with scripts/check-dashboard.

const assert = require("node:assert/strict");

const {
  chatBody,
  querySluice,
  runSluice,
  scenario,
  startGateway,
  startMock,
} = require("../harness/index.cjs");
const { startIssuer } = require("./issuer.cjs");
const { launchBrowser } = require("./team.cjs");

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

async function visit(page, view) {
  await page.getByRole("link", { name: view, exact: true }).click();
  await page.getByRole("heading", { name: view, level: 1 }).waitFor();
}

/** Submits the open dialog, and returns the key that it shows. */
async function secretAfter(page, button) {
  await press(page, button);
  const shown = page.getByRole("dialog").getByText(/^sk-sluice-/);
  const key = await shown.textContent();
  await press(page, "Done");
  return key;
}

async function startCompany(box) {
  const issuer = await startIssuer(box, { ann: ["eng-payments"], boss: ["platform"] });
  const mock = await startMock(box, [{ text: "Done.", output_tokens: 1000 }]);
  const config = {
    providers: { simulated: { base_url: mock.url } },
    models: { coder: { provider: "simulated", price: { input: 0, output: 1000 } } },
    sign_on: { ...issuer.settings, admins: ["platform"] },
    teams: { payments: { groups: ["eng-payments"], limits: { weekly_usd: 100 } } },
  };
  box.write("sluice.yaml", JSON.stringify(config));
  const gateway = await startGateway(box);
  issuer.register(gateway.url);
  const browser = await launchBrowser(box);
  const errors = [];

  const signIn = async (login) => {
    const page = await (await browser.newContext()).newPage();
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(gateway.url);
    await press(page, "Sign in with your company account");
    await page.getByLabel("Login").fill(login);
    await press(page, "Continue");
    await page.waitForURL(`${gateway.url}/**`);
    return page;
  };
  /** Each answer costs a dollar. */
  const ask = async (key) =>
    (await gateway.call("/v1/chat/completions", { key, body: chatBody("coder", "Hello") })).status;
  return { issuer, signIn, ask, errors };
}

async function makeOwnKey(page, button) {
  await visit(page, "Keys");
  await press(page, button);
  await page.getByLabel("Name").fill("laptop");
  return secretAfter(page, "Create");
}

scenario("a person signs in, makes a key, sees only their own spend, and is off-boarded", {}, async (box) => {
  const { signIn, ask, errors } = await startCompany(box);
  const [ann, boss] = [await signIn("ann"), await signIn("boss")];
  const [annsKey, bosssKey] = [
    await makeOwnKey(ann, "Create a key"),
    await makeOwnKey(boss, "Create my own key"),
  ];
  for (const key of [annsKey, bosssKey, bosssKey]) assert.equal(await ask(key), 200);
  const { rows } = await querySluice(box, ["report", "--by", "team,key", "--user", "ann"]);
  assert.deepEqual(
    rows.map((row) => [row.team, row.key, row.cost_usd]),
    [["payments", "ann/laptop", 1]],
  );

  for (const [page, today] of [
    [ann, "$1.00"],
    [boss, "$3.00"],
  ]) {
    await visit(page, "Spend");
    assert.equal(
      await page.getByRole("region", { name: "Today", exact: true }).locator(".value").textContent(),
      today,
    );
  }
  for (const view of ["Spend", "Conversations", "Requests", "Keys"]) {
    await visit(ann, view);
    const text = await ann.locator("main").textContent();
    assert.ok(text.includes("ann") && !text.includes("boss"), text);
  }
  assert.deepEqual(await ann.getByRole("navigation").getByRole("link").allTextContents(), [
    "Spend",
    "Conversations",
    "Requests",
    "Keys",
    "Connect",
  ]);
  assert.equal(await ann.evaluate("fetch('admin/spend').then((answer) => answer.status)"), 403);
  assert.equal(await ann.evaluate("document.cookie"), "");

  await runSluice(box, ["keys", "revoke", "--user", "ann"]);
  assert.equal(await ask(annsKey), 401);
  await ann.reload();
  await ann.getByRole("heading", { name: "Sign in" }).waitFor();
  await (await signIn("ann")).getByText("barred").waitFor();

  await visit(boss, "Audit");
  assert.match(await boss.locator("main").textContent(), /user\.bar.*key\.create.*user\.sign_in/);
  await visit(boss, "Keys");
  await press(boss, "Let back ann");
  await boss.getByRole("region", { name: "Barred" }).waitFor({ state: "detached" });
  await visit(await signIn("ann"), "Keys");
  assert.deepEqual(errors, []);
});

scenario("with the issuer away, an administrator still rotates a key and signs out", {}, async (box) => {
  const { issuer, signIn, ask, errors } = await startCompany(box);
  const boss = await signIn("boss");
  const first = await makeOwnKey(boss, "Create my own key");
  issuer.stop();

  await press(boss, "Rotate boss/laptop");
  await boss.getByLabel("The old secret still works for").fill("0");
  const second = await secretAfter(boss, "Rotate");
  assert.deepEqual([await ask(first), await ask(second)], [401, 200]);
  await press(boss, "Sign out");
  await boss.getByRole("heading", { name: "Sign in" }).waitFor();
  assert.deepEqual(errors, []);
});
