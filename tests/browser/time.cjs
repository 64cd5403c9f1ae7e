// Times each view on a simulated month, and what an open dashboard adds to a request.
// Run it with `scripts/check-dashboard time`. It fails if a view takes a second.

const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");

const { Gateway, launchBrowser } = require("./gateway.cjs");

const views = {
  spend: "canvas",
  "spend?period=90d&by=workspace": "canvas",
  live: ".stat",
  requests: "tbody tr",
  "requests?only=loop": "tbody tr",
  "requests?text=nowhere": "footer",
  keys: ".empty",
};
const middle = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

async function timeViews(gateway) {
  const browser = await launchBrowser();
  for (const [place, selector] of Object.entries(views)) {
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
    if (middle(times) >= 1000) process.exitCode = 1;
  }
  await browser.close();
}

// The page's calls are made from here, so that no browser competes for the cores.
async function latencyBeside(gateway, readings, pauseMs) {
  let isOver = false;
  const read = async () => {
    for (; !isOver && readings.length > 0; await sleep(pauseMs))
      for (const name of readings) await (await fetch(`${gateway.url}/admin/${name}`)).arrayBuffer();
  };
  const reader = read();
  const printed = await gateway.load("latency", new URL(gateway.url).port, "request.json", "500", "4");
  isOver = true;
  await reader;
  return printed.trim().split(/\s+/).map(Number);
}

async function timeRequests(gateway) {
  fs.writeFileSync(
    path.join(gateway.folder, "request.json"),
    await gateway.load("body", "4096", "deepseek-v3.2"),
  );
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
      runs.push(await latencyBeside(gateway, readings, pauseMs));
  for (const { title, runs } of cases) {
    const [median, p99] = [0, 1].map((figure) => middle(runs.map((run) => run[figure])));
    console.log(`a request, ${title}: median ${median} us, 99th percentile ${p99} us`);
  }
}

async function main() {
  const gateway = new Gateway();
  try {
    console.log(gateway.simulate(process.argv[2]).trim());
    gateway.sluice("budget", "grant", "provider:relay", "1000000"); // so much traffic has spent its budget
    await gateway.start();
    await timeViews(gateway);
    await timeRequests(gateway);
  } finally {
    await gateway.stop();
  }
}

main();
