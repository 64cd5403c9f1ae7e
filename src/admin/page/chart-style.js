// What the charts share. They take their colours from the style sheet, so draw one once it is on the page.

import { el } from "./dom.js";

/** @param {HTMLCanvasElement} canvas */
export function styleOf(canvas) {
  const { color, borderColor, fontFamily } = getComputedStyle(canvas);
  Chart.defaults.font.family = fontFamily;
  return {
    /** @param {string} className a tone or a series */
    fillOf(className) {
      const swatch = el("span", `swatch ${className}`);
      canvas.after(swatch);
      const { backgroundColor } = getComputedStyle(swatch);
      swatch.remove();
      return backgroundColor;
    },
    horizontalAxis: {
      grid: { display: false, borderColor },
      ticks: { color, maxRotation: 0, autoSkipPadding: 28 },
    },
    /** @param {(value: number) => string} [format] */
    verticalAxis: (format) => ({
      grid: { color: borderColor, drawBorder: false, drawTicks: false },
      ticks: {
        color,
        padding: 8,
        autoSkip: format !== undefined,
        ...(format && {
          maxTicksLimit: 5,
          callback: (/** @type {string | number} */ value) => format(+value),
        }),
      },
    }),
  };
}

/** @param {[className: string, label: import("./dom.js").Child][]} entries */
export const legend = (entries) =>
  el(
    "ul",
    "legend",
    entries.map(([className, label]) => el("li", {}, el("span", `swatch ${className}`), label)),
  );
