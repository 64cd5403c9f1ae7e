const { setMaxListeners } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const { eventually } = require("./eventually.cjs");
const { Process } = require("./process.cjs");

/** @typedef {import("./process.cjs").ProcessOptions} ProcessOptions */

/**
 * How to tell that a server is ready: a pattern in its output, whose first group is its URL, or a probe.
 * @typedef {RegExp | (() => unknown)} Readiness
 */

/**
 * The folder and the processes of one case. A process runs in the folder, which is also its HOME, and
 * inherits no variable but PATH.
 */
class Sandbox {
  folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "sluice-e2e-")));
  #closing = new AbortController();
  /** @type {Process[]} */
  #processes = [];
  /** @type {((hasFailed: boolean) => unknown)[]} */
  #cleanups = [];

  constructor() {
    fs.mkdirSync(this.path("logs"));
    setMaxListeners(0, this.signal);
  }

  /** Aborted when the case ends, for loops that would otherwise outlive a failure. */
  get signal() {
    return this.#closing.signal;
  }

  /** @param {string} name */
  path(name) {
    return path.resolve(this.folder, name);
  }

  /** @param {string} name */
  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  /**
   * Replaces the file in one step, so that a running daemon never reads half of it. Returns its path.
   * @param {string} name
   * @param {string | object} content An object is written as JSON, which is also YAML.
   */
  write(name, content, mode = 0o644) {
    const file = this.path(name);
    const text = typeof content === "string" ? content : JSON.stringify(content, null, 1);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(`${file}.next`, text, { mode });
    fs.renameSync(`${file}.next`, file);
    return file;
  }

  /** @param {string} name */
  makeFolder(name) {
    fs.mkdirSync(this.path(name), { recursive: true });
    return this.path(name);
  }

  /**
   * Runs `cleanup` when the case ends. Cleanups run, and processes stop, latest first.
   * @param {(hasFailed: boolean) => unknown} cleanup
   */
  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  /**
   * Starts a process that ends with the case, if not before.
   * @param {string[]} command
   * @param {ProcessOptions} [options]
   */
  spawn(command, { cwd = ".", env, ...options } = {}) {
    this.signal.throwIfAborted();
    const logs = this.path(`logs/${this.#processes.length}-${path.basename(command[0])}`);
    const child = new Process(command, logs, {
      cwd: this.path(cwd),
      env: { HOME: this.folder, PATH: process.env.PATH, ...env },
      ...options,
    });
    this.#processes.push(child);
    this.defer((hasFailed) => (hasFailed ? child.kill("SIGTERM") : child.stop()));
    return child;
  }

  /**
   * Starts a server, and waits until it is ready.
   * @param {string[]} command
   * @param {Readiness} ready
   * @param {ProcessOptions} [options]
   */
  async start(command, ready, options) {
    const server = this.spawn(command, options);
    const isReady = ready instanceof RegExp ? () => ready.test(server.output()) : ready;
    await eventually(() => server.status !== undefined || isReady(), { seconds: 120 });
    if (server.status !== undefined) throw new Error(`It did not start: ${server.describe()}`);
    if (ready instanceof RegExp) server.url = server.output().match(ready)?.[1] ?? "";
    return server;
  }

  /**
   * Runs a command to its end, whatever its status.
   * @param {string[]} command
   * @param {ProcessOptions} [options]
   */
  async attempt(command, options) {
    const child = this.spawn(command, options);
    await child.ended;
    return child;
  }

  /**
   * @param {string[]} command
   * @param {ProcessOptions} [options]
   */
  async succeeds(command, options) {
    return (await this.attempt(command, options)).status === 0;
  }

  /**
   * Runs a command that must succeed, and returns its standard output.
   * @param {string[]} command
   * @param {ProcessOptions} [options]
   */
  async run(command, options) {
    const child = await this.attempt(command, options);
    if (child.status !== 0) throw new Error(`It failed: ${child.describe()}`);
    return child.stdout();
  }

  /** The processes that bear on a failure: those still running, and the last few. */
  describe() {
    const firstRecent = this.#processes.length - 5;
    const shown = this.#processes.filter(
      (child, index) => child.status === undefined || index >= firstRecent,
    );
    return shown.map((child) => child.describe()).join("\n\n");
  }

  /**
   * Ends everything. After a failure the folder stays, for its logs.
   * @param {boolean} hasFailed
   */
  async close(hasFailed) {
    this.#closing.abort();
    const errors = [];
    for (const cleanup of this.#cleanups.splice(0).reverse()) {
      try {
        await cleanup(hasFailed);
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
    if (!hasFailed) fs.rmSync(this.folder, { recursive: true, maxRetries: 3 });
  }
}

module.exports = { Sandbox };
