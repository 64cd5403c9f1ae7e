const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const path = require("node:path");

const { requiredVariable, sourcePath } = require("../harness/index.cjs");

/** @typedef {import("../harness/sandbox.cjs").Sandbox} Sandbox */

const baseImage = "sluice-base";

/** A Debian root in a container of buildah, which needs no engine. */
class CleanRoot {
  #box;
  #storage;
  #env;
  container = "";

  /** The folder that holds its files. */
  tree = "";

  constructor(box, storage, env = {}) {
    this.#box = box;
    this.#storage = storage;
    this.#env = { ...env, STORAGE_DRIVER: "vfs", BUILDAH_ISOLATION: "chroot", BUILDAH_FORMAT: "docker" };
  }

  /**
   * Makes the base image, in storage of the case's own. Call `create` next.
   * @param {Sandbox} box
   */
  static async prepare(box) {
    const storage = box.makeFolder("buildah");
    // The roots are large, so they go even after a failure. A mount left inside one must not be followed.
    box.defer(() => {
      try {
        execFileSync("buildah", [...root.#storageOptions(), "rm", "--all"], { env: root.#env });
      } finally {
        execFileSync("rm", ["-rf", "--one-file-system", storage]);
      }
    });
    // buildah gets the caller's variables here, since apt may need a proxy.
    const root = new CleanRoot(box, storage, process.env);
    const scratch = await root.buildah("from", "scratch");
    await root.buildah("add", scratch, requiredVariable("SLUICE_E2E_BASE_ARCHIVE"), "/");
    await root.buildah("config", "--env", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", scratch);
    await root.buildah("commit", "--rm", scratch, baseImage);
    return root;
  }

  /**
   * In the run that `useIsolated` started, the root that it was called on.
   * @param {Sandbox} box
   */
  static inherited(box) {
    const { storage, container, tree } = JSON.parse(requiredVariable("SLUICE_E2E_ROOT"));
    return Object.assign(new CleanRoot(box, storage), { container, tree });
  }

  async create(image = baseImage) {
    this.container = await this.buildah("from", "--pull-never", image);
    this.tree = await this.buildah("mount", this.container);
  }

  /** Where a file of the root lies on this machine. */
  path(name) {
    return path.join(this.tree, name);
  }

  async buildah(...args) {
    return (await this.#box.run(["buildah", ...this.#storageOptions(), ...args], { env: this.#env })).trim();
  }

  /** Runs a command as root inside, and returns its output. It must succeed. */
  run(...command) {
    return this.buildah("run", this.container, "--", ...command);
  }

  /** Runs a command inside to its end, whatever its status. */
  attempt(...command) {
    return this.#box.attempt(this.#runCommand([], command), { env: this.#env });
  }

  /** Starts a server inside. `options` are those of `buildah run`. */
  start(options, command, ready) {
    return this.#box.start(this.#runCommand(options, command), ready, { env: this.#env });
  }

  /** `verb` is install or satisfy. */
  async aptGet(verb, ...packages) {
    await this.run("apt-get", "update");
    const options = ["-y", "--no-install-recommends", "--no-remove"];
    await this.run("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", verb, ...options, ...packages);
  }

  /**
   * Runs one case of the folder `isolated` on this root, with only loopback and no variables. That run has
   * process ids of its own, so it sees only what it starts, and all of that ends with it.
   */
  async useIsolated(name) {
    const namespaces = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
    // The shell stays as process 1, to reap orphans.
    const init = ["sh", "-c", 'ip link set lo up && "$@"; exit', "sh"];
    const suite = [
      process.execPath,
      "--test-reporter=spec",
      sourcePath("tests/e2e/run.cjs"),
      "packages/isolated",
    ];
    const env = {
      PATH: "/usr/sbin:/usr/bin:/sbin:/bin",
      SLUICE_E2E_CASES: name,
      SLUICE_E2E_ROOT: JSON.stringify({ storage: this.#storage, container: this.container, tree: this.tree }),
    };
    const run = await this.#box.attempt([...namespaces, ...init, ...suite], { env });
    assert.ok(run.status === 0, run.output());
  }

  #storageOptions() {
    return ["--root", `${this.#storage}/root`, "--runroot", `${this.#storage}/run`];
  }

  #runCommand(options, command) {
    return ["buildah", ...this.#storageOptions(), "run", ...options, this.container, "--", ...command];
  }
}

module.exports = { CleanRoot, baseImage };
