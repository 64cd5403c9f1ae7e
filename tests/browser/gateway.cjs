// The real daemon in front of the simulated provider, each on a free port and with an empty environment.

const { execFile, execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const readline = require("node:readline");
const { promisify } = require("node:util");

const programs = path.resolve(process.env.SLUICE_BUILD ?? "build/release");

class Gateway {
  #children = [];
  #streams = new AbortController();
  folder = fs.mkdtempSync(path.join(os.tmpdir(), "sluice-dashboard-"));
  #options = { cwd: this.folder, env: { HOME: this.folder } };

  constructor() {
    fs.copyFileSync(path.join(__dirname, "team.yaml"), path.join(this.folder, "sluice.yaml"));
  }

  #run(program, ...words) {
    return execFileSync(path.join(programs, program), words, {
      ...this.#options,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  async #listen(...words) {
    const child = spawn(path.join(programs, "sluice"), [...words, "--listen", "127.0.0.1:0"], {
      ...this.#options,
      stdio: ["ignore", "pipe", fs.openSync(path.join(this.folder, `${words[0]}.log`), "w")],
    });
    this.#children.unshift({ child, exit: once(child, "exit") });
    for await (const line of readline.createInterface(child.stdout)) return line.match(/http:\/\/[\d.:]+/)[0];
    throw new Error(`sluice ${words[0]} did not start; its log is in ${this.folder}`);
  }

  simulate(rows, days = 31) {
    return this.#run("ledger_month", "sluice.yaml", String(rows), String(days));
  }

  sluice(...words) {
    return this.#run("sluice", ...words);
  }

  async load(...words) {
    return (await promisify(execFile)(path.join(programs, "load"), words, this.#options)).stdout;
  }

  async start() {
    this.#options.env.PROVIDER_URL = await this.#listen(
      "mock",
      "--script",
      path.join(__dirname, "provider.yaml"),
    );
    this.url = await this.#listen("serve");
    return this;
  }

  /** `text` picks a rule of provider.yaml. With "linger", the answer stays open until stop(). */
  ask(text, headers = {}, model = "auto") {
    return fetch(`${this.url}/v1/chat/completions`, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...headers },
      body: JSON.stringify({ model, stream: text === "linger", messages: [{ role: "user", content: text }] }),
      signal: this.#streams.signal,
    });
  }

  /** Throws unless both end cleanly, which under a sanitizer also means with no leak. */
  async stop() {
    this.#streams.abort();
    const statuses = [];
    for (const { child, exit } of this.#children.splice(0)) {
      child.kill("SIGTERM");
      statuses.push((await exit)[0]);
    }
    if (statuses.some((status) => status !== 0))
      throw new Error(`exit statuses ${statuses}; see ${this.folder}`);
    fs.rmSync(this.folder, { recursive: true, force: true });
  }
}

function launchBrowser() {
  const { chromium } = require("playwright-core");
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

module.exports = { Gateway, launchBrowser };
