const fs = require("node:fs");
const path = require("node:path");

const { requiredVariable, sourcePath, startGateway } = require("../harness/index.cjs");

/** @typedef {import("../harness/sandbox.cjs").Sandbox} Sandbox */

const releaseName = (architecture) =>
  `sluice-${requiredVariable("SLUICE_E2E_VERSION")}-linux-${architecture}`;

/** @param {Sandbox} box */
async function unpack(box, archive, folder) {
  const options = ["--no-same-owner", "--exclude=./dev/*", "--directory", box.makeFolder(folder)];
  await box.run(["tar", "--extract", "--file", archive, ...options]);
  return box.path(folder);
}

/**
 * Returns the release's top folder.
 * @param {Sandbox} box
 */
async function unpackRelease(box, architecture, folder = "unpacked") {
  const archive = path.join(requiredVariable("SLUICE_E2E_DIST"), `${releaseName(architecture)}.tar.gz`);
  return path.join(await unpack(box, archive, folder), releaseName(architecture));
}

/** A minimal Debian root, with the release for x86_64 unpacked in /opt. */
class Root {
  #box;

  /** A link to the program, as the docs advise. */
  static program = "/usr/local/bin/sluice";

  /** @param {Sandbox} box */
  constructor(box) {
    this.#box = box;
  }

  /**
   * @param {Sandbox} box
   * @param {"bookworm" | "trixie"} release
   * @param {"bare" | "full"} kind A full one also has ca-certificates, libpq5 and tzdata.
   */
  static async create(box, release, kind) {
    const root = new Root(box);
    await unpack(box, requiredVariable(`SLUICE_E2E_${kind}_${release}`.toUpperCase()), "root");
    await unpackRelease(box, "x86_64", "root/opt");
    fs.symlinkSync(`/opt/${releaseName("x86_64")}/bin/sluice`, root.path(Root.program));
    root.write("/etc/hosts", "127.0.0.1 localhost provider.test database.test\n");
    return root;
  }

  /** Where a file of the root lies on this machine. */
  path(name) {
    return this.#box.path(`root${name}`);
  }

  write(name, content) {
    this.#box.write(this.path(name), content);
  }

  remove(name) {
    fs.rmSync(this.path(name), { recursive: true, force: true });
  }

  /** Adds an authority in Debian's own way. */
  async trust(certificate) {
    this.write("/usr/local/share/ca-certificates/mock.crt", certificate);
    await this.#box.run([...this.#launcher({ PATH: "/usr/sbin:/usr/bin" }), "update-ca-certificates"]);
  }

  /** Runs Sluice to its end, whatever its status. */
  attempt(args, variables = {}) {
    return this.#box.attempt([...this.#launcher(variables), Root.program, ...args]);
  }

  /** A `config` is given a data_dir. Without one, it serves what Sluice serves by default. */
  serve(config, variables = {}) {
    if (config) this.write("/etc/sluice/sluice.yaml", { data_dir: "/var/lib/sluice", ...config });
    return startGateway(this.#box, { launcher: this.#launcher(variables), binary: Root.program });
  }

  #launcher(variables) {
    const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
    return [sourcePath("tests/e2e/harness/enter_root"), this.path(""), "env", "-i", ...assignments];
  }
}

module.exports = { Root, releaseName, unpack, unpackRelease };
