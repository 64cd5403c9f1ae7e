// Controls that change a view's settings.

import { Refused } from "./api.js";
import { el } from "./dom.js";
import { empty } from "./parts.js";
import { change } from "./place.js";

/** @typedef {import("./place.js").Settings} Settings */

/** A year that is being typed passes through 0002, 0020 and 0202, which these make invalid. */
export const dateRange = { min: "2000-01-01", max: "2199-12-31" };

/**
 * @param {string} label
 * @param {Partial<HTMLInputElement> & {value: string}} properties
 * @param {(value: string) => Settings} settingsFor
 */
export function field(label, properties, settingsFor) {
  const input = el("input", { ariaLabel: label, autocomplete: "off", ...properties });
  input.dataset.setting = properties.value;
  // A date changes with each key, and those changes are one step for Back.
  let lastAddress = "";
  input.onchange = () => {
    if (!input.validity.valid) return;
    input.dataset.setting = input.value.trim();
    change(
      settingsFor(input.dataset.setting),
      input.type.startsWith("date") && location.hash === lastAddress,
    );
    lastAddress = location.hash;
  };
  return input;
}

/**
 * Puts a view below its controls. They stay if Sluice refuses the settings, so that those can be corrected.
 * @param {import("./dom.js").Child[]} controls
 * @param {() => Promise<import("./place.js").View>} load
 * @returns {Promise<import("./place.js").View>}
 */
export async function belowControls(controls, load) {
  try {
    const view = await load();
    return { ...view, content: [...controls, ...view.content] };
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const problem = el(
      "section",
      { className: "card", role: "alert" },
      empty("Sluice cannot show this", error.message),
    );
    return { content: [...controls, problem] };
  }
}
