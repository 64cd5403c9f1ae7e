// The real daemon on a free port with an empty environment, and a plain HTTP client for it.

const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const os = require("node:os");
const path = require("node:path");
const readline = require("node:readline");

const sluice = path.resolve(process.env.SLUICE_BINARY ?? "build/release/sluice");

class Daemon {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), "sluice-endurance-"));
  #options = { cwd: this.folder, env: { HOME: this.folder } };
  #agent = new http.Agent({ keepAlive: true });

  configure(yaml) {
    fs.writeFileSync(path.join(this.folder, "next.yaml"), `threads: 2\ndata_dir: data\n${yaml}`);
    fs.renameSync(path.join(this.folder, "next.yaml"), path.join(this.folder, "sluice.yaml"));
    return this;
  }

  /** `limits` are prlimit's options. Nobody reads the log if it goes to a "pipe". */
  async start({ limits = [], log = fs.openSync(path.join(this.folder, "log"), "w") } = {}) {
    this.child = spawn("/usr/bin/prlimit", [...limits, "--", sluice, "serve", "--listen", "127.0.0.1:0"], {
      ...this.#options,
      stdio: ["ignore", "pipe", log],
    });
    this.exit = once(this.child, "exit");
    for await (const line of readline.createInterface(this.child.stdout)) {
      this.port = Number(line.split(":").at(-1));
      return this;
    }
    throw new Error(`Sluice did not start: ${this.log()}`);
  }

  run(...words) {
    return execFileSync(sluice, words, { ...this.#options, encoding: "utf8", stdio: "pipe" });
  }

  log() {
    return fs.readFileSync(path.join(this.folder, "log"), "utf8");
  }

  /** `field` is VmRSS for now, or VmHWM for the peak. */
  mebibytes(field = "VmRSS") {
    return fs.readFileSync(`/proc/${this.child.pid}/status`, "utf8").match(`${field}:\\s+(\\d+)`)[1] / 1024;
  }

  descriptors() {
    return fs.readdirSync(`/proc/${this.child.pid}/fd`).length;
  }

  cpuMilliseconds() {
    const tasks = `/proc/${this.child.pid}/task`;
    const of = (task) => parseInt(fs.readFileSync(`${tasks}/${task}/schedstat`, "utf8")) / 1e6;
    return fs.readdirSync(tasks).reduce((sum, task) => sum + of(task), 0);
  }

  /** Never rejects. With no response, the status is 0 and the body says why. */
  ask(route, body, { headers = {}, signal } = {}) {
    return new Promise((resolve) => {
      const fail = (error) => resolve({ status: 0, body: error.message });
      const options = {
        host: "127.0.0.1",
        port: this.port,
        path: route,
        method: body === undefined ? "GET" : "POST",
        headers: { "Content-Type": "application/json", ...headers },
        agent: this.#agent,
        signal,
      };
      const collect = (response) =>
        response.toArray().then((chunks) => {
          resolve({ status: response.statusCode, body: Buffer.concat(chunks).toString() });
        }, fail);
      http.request(options, collect).on("error", fail).end(body);
    });
  }

  async stop() {
    this.#agent.destroy();
    this.child.kill("SIGTERM");
    const [status, signal] = await this.exit;
    this.child.stderr?.destroy();
    if (status !== 0) throw new Error(`Sluice ended with ${status ?? signal}; see ${this.folder}`);
    fs.rmSync(this.folder, { recursive: true });
  }
}

/** Serves on a free port. `handle` gets each request, its body and its response. */
async function serve(handle) {
  const server = http.createServer(
    { keepAliveTimeout: 60_000, maxHeaderSize: 1 << 20 },
    (request, response) => {
      request.toArray().then(
        (chunks) => handle(request, Buffer.concat(chunks), response),
        () => response.destroy(),
      );
    },
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

module.exports = { Daemon, serve };
