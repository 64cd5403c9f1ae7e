const { spawn } = require("node:child_process");
const fs = require("node:fs");

/**
 * @typedef {object} ProcessOptions
 * @property {string} [cwd]
 * @property {Record<string, string | undefined>} [env] An undefined value leaves that variable out.
 * @property {string} [input] Its standard input, which is otherwise /dev/null.
 * @property {boolean} [blockStderr] Makes its standard error a pipe that nobody reads.
 * @property {boolean} [mustStopCleanly] Makes stop() throw unless it exits with 0.
 */

/** @type {Set<Process>} */
const running = new Set();
process.on("exit", () => running.forEach((child) => child.signal("SIGTERM")));

/** A child process. It writes straight to files, so a busy log costs the harness nothing. */
class Process {
  #child;
  #logs;
  #mustStopCleanly;

  /**
   * Its exit status, the signal that ended it, or why it could not start. Undefined while it runs.
   * @type {number | string | undefined}
   */
  status;

  /** Where it listens, if it announced that when it started. */
  url = "";

  /**
   * @param {string[]} command
   * @param {string} logs The path of its two logs, less their endings.
   * @param {ProcessOptions} options
   */
  constructor(command, logs, { cwd, env, input, blockStderr = false, mustStopCleanly = false }) {
    this.title = command.join(" ");
    this.#logs = logs;
    this.#mustStopCleanly = mustStopCleanly;

    const [stdout, stderr] = [".out", ".err"].map((ending) => fs.openSync(logs + ending, "w"));
    this.#child = spawn(command[0], command.slice(1), {
      cwd,
      env,
      stdio: [input === undefined ? "ignore" : "pipe", stdout, blockStderr ? "pipe" : stderr],
    });
    [stdout, stderr].forEach((descriptor) => fs.closeSync(descriptor));
    // A program that exits without reading its input is judged by its status.
    this.#child.stdin?.on("error", () => {}).end(input);

    running.add(this);
    /** @type {Promise<void>} */
    this.ended = new Promise((resolve) => {
      const end = (/** @type {number | string} */ status) => {
        this.status = status;
        running.delete(this);
        resolve();
      };
      this.#child.on("exit", (code, signal) => end(code ?? String(signal)));
      this.#child.on("error", (error) => end(error.message));
    });
  }

  get pid() {
    return this.#child.pid;
  }

  stdout() {
    return fs.readFileSync(`${this.#logs}.out`, "utf8");
  }

  stderr() {
    return fs.readFileSync(`${this.#logs}.err`, "utf8");
  }

  output() {
    return this.stdout() + this.stderr();
  }

  /** Its command, its state and the end of each log, for the report of a failure. */
  describe() {
    const tails = [".out", ".err"].map((ending) => lastLines(this.#logs + ending)).filter(Boolean);
    const state = this.status === undefined ? "running" : `ended with ${this.status}`;
    return [`$ ${this.title} (${state})`, ...tails].join("\n");
  }

  /** @param {NodeJS.Signals} name */
  signal(name) {
    this.#child.kill(name);
  }

  /**
   * Sends the signal and waits for its end, whatever the status. It is killed if it takes too long.
   * @param {NodeJS.Signals} [name]
   */
  async kill(name = "SIGKILL", graceSeconds = 5) {
    this.#mustStopCleanly = false;
    this.signal(name);
    const timer = setTimeout(() => this.signal("SIGKILL"), graceSeconds * 1000);
    await this.ended;
    clearTimeout(timer);
  }

  /** Ends it in the ordinary way. Under a sanitizer, a clean exit also means that nothing leaked. */
  async stop() {
    const mustStopCleanly = this.#mustStopCleanly;
    await this.kill("SIGTERM", 60);
    if (mustStopCleanly && this.status !== 0) throw new Error(`It did not stop cleanly: ${this.describe()}`);
  }

  /** @param {"VmRSS" | "VmHWM"} [field] Resident memory now, or at its peak. */
  mebibytes(field = "VmRSS") {
    const status = fs.readFileSync(`/proc/${this.pid}/status`, "utf8");
    return Number(status.match(`${field}:\\s+(\\d+)`)?.[1]) / 1024;
  }

  descriptors() {
    return fs.readdirSync(`/proc/${this.pid}/fd`).length;
  }

  /** Summed over its living threads. */
  cpuNanoseconds() {
    const tasks = `/proc/${this.pid}/task`;
    const times = fs.readdirSync(tasks).map((task) => fs.readFileSync(`${tasks}/${task}/schedstat`, "utf8"));
    return times.reduce((sum, time) => sum + parseInt(time), 0);
  }
}

/**
 * Reads only the end of the file, since a log may be larger than a string can be.
 * @param {string} file
 */
function lastLines(file) {
  const bytes = Buffer.alloc(16 * 1024);
  const descriptor = fs.openSync(file, "r");
  const from = Math.max(0, fs.fstatSync(descriptor).size - bytes.length);
  const count = fs.readSync(descriptor, bytes, 0, bytes.length, from);
  fs.closeSync(descriptor);
  return bytes.toString("utf8", 0, count).trimEnd().split("\n").slice(-30).join("\n");
}

module.exports = { Process };
