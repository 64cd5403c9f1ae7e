const { setTimeout: pause } = require("node:timers/promises");

/**
 * Waits for a state that no event announces. It calls `check` until that returns something truthy, and
 * returns it. An exception counts as "not yet".
 * @template T
 * @param {() => T | Promise<T>} check
 * @param {{seconds?: number, intervalMs?: number}} [options]
 * @returns {Promise<T>}
 */
async function eventually(check, { seconds = 60, intervalMs = 20 } = {}) {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    let lastError = "";
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      lastError = `\n${error}`;
    }
    if (performance.now() > deadline) throw new Error(`Not true within ${seconds} s: ${check}${lastError}`);
    await pause(intervalMs);
  }
}

module.exports = { eventually };
