import { legend, styleOf } from "./chart-style.js";
import { el } from "./dom.js";
import { sum, usd } from "./format.js";
import { name } from "./parts.js";
import { day } from "./time.js";

export const seriesColors = 6;

/** @param {number} rank */
export const seriesClass = (rank) => (rank < seriesColors ? `series-${rank}` : "series-rest");

/**
 * The dearest few, and the rest as one.
 * @param {string[]} days
 * @param {Share[]} shares
 */
function seriesOf(days, shares) {
  const paid = shares.filter((share) => share.cost_usd);
  const series = paid
    .slice(0, seriesColors)
    .map((share) => ({ label: share.name ?? "Others", data: share.daily_usd }));
  const rest = paid.slice(seriesColors);
  if (rest.length > 0)
    series.push({
      label: "Others",
      data: days.map((_, index) => sum(rest, (share) => share.daily_usd[index])),
    });
  return series;
}

/**
 * Each day's cost, stacked.
 * @param {string[]} days
 * @param {Share[]} shares
 */
export function spendChart(days, shares) {
  const series = seriesOf(days, shares);
  const canvas = el("canvas", {
    role: "img",
    ariaLabel: "Cost for each day. The CSV export has the same figures.",
  });

  const draw = () => {
    const style = styleOf(canvas);
    const chart = new Chart(canvas, {
      type: "bar",
      data: {
        labels: days.map(day),
        datasets: series.map((one, rank) => ({
          ...one,
          backgroundColor: style.fillOf(seriesClass(rank)),
          maxBarThickness: 56,
          categoryPercentage: 0.85,
        })),
      },
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "index", intersect: false },
        scales: {
          x: { stacked: true, ...style.horizontalAxis },
          y: { stacked: true, ...style.verticalAxis((value) => usd(value).replace(/\.00$/, "")) },
        },
        plugins: {
          legend: { display: false },
          tooltip: {
            padding: 10,
            boxPadding: 4,
            callbacks: {
              label: (item) => `${item.dataset.label}: ${usd(item.parsed.y)}`,
              footer: (items) => `Total: ${usd(sum(items, (item) => item.parsed.y))}`,
            },
          },
        },
      },
    });
    return () => chart.destroy();
  };
  const key = legend(series.map(({ label }, rank) => [seriesClass(rank), name(label)]));
  return { content: [el("div", "chart", canvas), key], draw };
}
