// Times each view on a simulated month, and what an open dashboard adds to a request.
// Run it with `scripts/check-dashboard time`. It fails if a view takes a second.

const assert = require("node:assert/strict");
const { setTimeout: sleep } = require("node:timers/promises");

const { builtProgram, requiredVariable, runSluice, scenario } = require("../../harness/index.cjs");
const { launchBrowser, setUpTeam, startTeam } = require("../team.cjs");

const views = {
  spend: "canvas",
  "spend?period=90d&by=workspace": "canvas",
  conversations: "tbody tr",
  "conversations?period=90d&order=cost": "tbody tr",
  "conversations?period=90d&route=review": "tbody tr",
  live: ".stat",
  requests: "tbody tr",
  "requests?only=loop": "tbody tr",
  "requests?text=nowhere": "footer",
  keys: ".empty",
};
const middle = (numbers) => [...numbers].sort((a, b) => a - b)[numbers.length >> 1];

/** Returns the views that took a second or more. */
async function timeViews(box, gateway) {
  const browser = await launchBrowser(box);
  const slowViews = [];
  // The conversations of one hour, and the dearest of them. Its rows lie deep in the ledger.
  const day = new Date(Date.now() - 20 * 86_400_000).toISOString().slice(0, 10);
  const hour = `since=${day}T14&until=${day}T15`;
  const [dearest] = JSON.parse((await gateway.call(`/admin/conversations?${hour}&order=cost`)).body).rows;
  const ofTheHour = {
    [`conversations?${hour}&user=${dearest.user}`]: "tbody tr",
    [`conversations?id=${dearest.agent}`]: "canvas",
  };
  for (const [place, selector] of Object.entries({ ...views, ...ofTheHour })) {
    const times = [];
    while (times.length < 5) {
      const page = await browser.newPage();
      await page.goto(`${gateway.url}/#${place}`, { waitUntil: "commit" });
      const shownAt = await page.waitForFunction(
        (wanted) => globalThis.document.querySelector(wanted) && performance.now(),
        `main ${selector}`,
      );
      times.push(Math.round(await shownAt.jsonValue()));
      await page.close();
    }
    console.log(
      `#${place}: ${middle(times)} ms to load and draw; the slowest of 5, ${Math.max(...times)} ms`,
    );
    if (middle(times) >= 1000) slowViews.push(place);
  }
  await browser.close();
  return slowViews;
}

// The page's calls are made from here, so that no browser competes for the cores.
async function latencyBeside(box, gateway, readings, pauseMs) {
  let isOver = false;
  const read = async () => {
    for (; !isOver && readings.length > 0; await sleep(pauseMs))
      for (const name of readings) assert.equal((await gateway.call(`/admin/${name}`)).status, 200);
  };
  const reader = read();
  const printed = await box.run([
    builtProgram("load"),
    "latency",
    String(gateway.port),
    "request.json",
    "500",
    "4",
  ]);
  isOver = true;
  await reader;
  return printed.trim().split(/\s+/).map(Number);
}

async function timeRequests(box, gateway) {
  box.write("request.json", await box.run([builtProgram("load"), "body", "4096", "deepseek-v3.2"]));
  const cases = [
    { title: "no dashboard", readings: [], runs: [] },
    { title: "Live open", readings: ["overview", "live"], pauseMs: 1000, runs: [] },
    {
      title: "Spend reloaded without pause",
      readings: ["overview", "spend", "budgets"],
      pauseMs: 0,
      runs: [],
    },
  ];
  for (let round = 0; round < 3; ++round)
    for (const { readings, pauseMs, runs } of cases)
      runs.push(await latencyBeside(box, gateway, readings, pauseMs));
  for (const { title, runs } of cases) {
    const [median, p99] = [0, 1].map((figure) => middle(runs.map((run) => run[figure])));
    console.log(`a request, ${title}: median ${median} us, 99th percentile ${p99} us`);
  }
}

scenario("each view of a simulated month is drawn within a second", { seconds: 3600 }, async (box) => {
  console.log((await setUpTeam(box, Number(requiredVariable("SLUICE_E2E_ROWS")))).trim());
  await runSluice(box, ["budget", "grant", "provider:relay", "1000000"]); // so much traffic has spent its budget
  const { gateway } = await startTeam(box);
  const slowViews = await timeViews(box, gateway);
  await timeRequests(box, gateway);
  assert.deepEqual(slowViews, []);
});
