// The distribution's servers that Sluice works with. They cannot report a port of their own choosing, but the
// network namespace belongs to the run, so any fixed port is free.

const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");

/** @typedef {import("./sandbox.cjs").Sandbox} Sandbox */

/**
 * A probe for Sandbox.start.
 * @param {number} port
 */
const acceptsOn = (port) => async () => {
  const socket = net.connect(port, "127.0.0.1");
  await once(socket, "connect");
  socket.destroy();
  return true;
};

/**
 * Starts nginx as a single process.
 * @param {Sandbox} box
 * @param {number} port One of those that it listens on.
 * @param {string} http The directives of its `http` block.
 * @param {{events?: string, launcher?: string[], env?: Record<string, string>}} [options]
 */
function startNginx(box, port, http, { events = "", launcher = [], env } = {}) {
  const folder = box.makeFolder(`nginx-${port}`);
  const kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  const config = box.write(
    `${folder}/nginx.conf`,
    `user root; daemon off; master_process off; pid nginx.pid; error_log stderr;
events { ${events} }
http {
${kinds.map((kind) => `${kind}_temp_path ${kind};`).join("\n")}
${http}
}`,
  );
  return box.start([...launcher, "nginx", "-p", folder, "-e", "stderr", "-c", config], acceptsOn(port), {
    env,
  });
}

/**
 * Starts an empty Redis that saves nothing.
 * @param {Sandbox} box
 * @param {{port?: number, password?: string, launcher?: string[]}} [options]
 */
function startRedis(box, { port = 6379, password = "", launcher = [] } = {}) {
  const options = ["--bind", "127.0.0.1", "--port", String(port), "--save", "", "--requirepass", password];
  return box.start([...launcher, "redis-server", ...options], /Ready to accept connections/);
}

/**
 * Starts PostgreSQL on its usual port, with the user `sluice`. A second start in a case finds the first one's data.
 * @param {Sandbox} box
 * @param {string} password
 */
async function startPostgres(box, password) {
  const newest = Math.max(...fs.readdirSync("/usr/lib/postgresql").map(Number));
  const programs = `/usr/lib/postgresql/${newest}/bin`;
  // It refuses to run as root, which everyone is in this namespace.
  const asPlainUser = ["unshare", "--map-user=1000", "--map-group=1000"];
  if (!fs.existsSync(box.path("postgres"))) {
    const account = [
      "--username=sluice",
      "--auth=scram-sha-256",
      `--pwfile=${box.write("password", password)}`,
    ];
    const storage = ["--pgdata=postgres", "--encoding=UTF8", "--no-locale", "--no-sync"];
    await box.run([...asPlainUser, `${programs}/initdb`, ...account, ...storage]);
  }
  const command = [...asPlainUser, `${programs}/postgres`, "-D", "postgres", "-k", "", "-h", "127.0.0.1"];
  return box.start(command, /ready to accept connections/);
}

module.exports = { acceptsOn, startNginx, startPostgres, startRedis };
