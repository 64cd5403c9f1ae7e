const { Agent } = require("node:http");

const { call, open } = require("./http.cjs");

/** @typedef {import("./http.cjs").Request} Request */

/** A running `sluice serve`, and a client that keeps its connections to it. */
class Gateway {
  #agent = new Agent({ keepAlive: true });

  /** @param {import("./process.cjs").Process} process */
  constructor(process) {
    this.process = process;
    this.url = process.url;
    this.port = Number(new URL(process.url).port);
  }

  /**
   * @param {string} route
   * @param {Request} [request]
   */
  call(route, request) {
    return call(this.url + route, { agent: this.#agent, ...request });
  }

  /**
   * @param {string} route
   * @param {Request} [request]
   */
  open(route, request) {
    return open(this.url + route, { agent: this.#agent, ...request });
  }

  /** Another thread writes the log, so it is complete only after stop(). */
  log() {
    return this.process.stderr();
  }

  /** @param {RegExp} pattern */
  logLines(pattern) {
    return this.log()
      .split("\n")
      .filter((line) => pattern.test(line));
  }

  /** Hangs up on the requests still open, which the daemon would otherwise wait for. */
  disconnect() {
    this.#agent.destroy();
  }

  /** Throws unless it exits with 0. */
  async stop() {
    this.disconnect();
    await this.process.stop();
  }
}

module.exports = { Gateway };
