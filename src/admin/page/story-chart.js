// A conversation's context and cost by request, with a row of marks for each kind of event.

import { legend, styleOf } from "./chart-style.js";
import { el } from "./dom.js";
import { compact, count, fineUsd, usd } from "./format.js";
import { openRequest } from "./request-drawer.js";
import { moment } from "./time.js";

/** @type {Record<StoryEvent["kind"], {title: string, tone: import("./parts.js").Tone}>} */
export const eventKinds = {
  large_input: { title: "Large input", tone: "warn" },
  pause: { title: "Pause", tone: "warn" },
  cache_miss: { title: "Cache miss", tone: "warn" },
  model_change: { title: "Model change", tone: "info" },
  compaction: { title: "Compaction", tone: "info" },
  subagent: { title: "Subagent", tone: "plain" },
  loop: { title: "Loop", tone: "bad" },
  failure: { title: "Failure", tone: "bad" },
};

const plotHeight = 220;
const markRowHeight = 22;
const axisWidths = { left: 94, right: 60 };
const [contextClass, turnClass, otherClass] = ["series-1", "series-0", "series-rest"];

/** A subagent, a title or a refresh has a context of its own, which is not drawn. */
const isOwnTurn = (/** @type {StoryRow} */ row) => row.role === "turn" || row.role === "compaction";

/**
 * @param {Story} story
 * @param {StoryEvent["kind"][]} kinds
 * @param {(className: string) => string} fillOf
 * @returns {import("chart.js").ChartDataset<"bar" | "line", any[]>[]}
 */
function datasetsOf({ rows, events }, kinds, fillOf) {
  const hasOwnTurns = rows.some(isOwnTurn);
  const [line, turnFill, otherFill] = [contextClass, turnClass, otherClass].map(fillOf);
  const marks = kinds.map((kind) => {
    const marked = new Set(events.filter((event) => event.kind === kind).map((event) => event.request));
    return {
      type: /** @type {const} */ ("line"),
      label: eventKinds[kind].title,
      yAxisID: "marks",
      data: rows.map((row) => (marked.has(row.id) ? eventKinds[kind].title : null)),
      backgroundColor: fillOf(eventKinds[kind].tone),
      showLine: false,
      pointRadius: 5,
    };
  });
  return [
    {
      type: "line",
      label: "Context",
      yAxisID: "tokens",
      data: rows.map((row) => ((isOwnTurn(row) || !hasOwnTurns) && row.input_tokens) || null),
      borderColor: line,
      backgroundColor: line,
      borderWidth: 2,
      pointRadius: rows.length > 60 ? 0 : 2,
      spanGaps: true,
    },
    {
      type: "bar",
      label: "Cost",
      yAxisID: "cost",
      data: rows.map((row) => row.cost_usd),
      backgroundColor: rows.map((row) => (isOwnTurn(row) ? turnFill : otherFill)),
      maxBarThickness: 28,
    },
    ...marks,
  ];
}

/** @param {import("chart.js").TooltipItem<"bar" | "line">} item */
function tooltipLine({ dataset, parsed }) {
  if (dataset.yAxisID === "marks") return dataset.label ?? "";
  return dataset.yAxisID === "cost" ? `Cost: ${fineUsd(parsed.y)}` : `Context: ${count(parsed.y)} tokens`;
}

/** @param {Story} story */
export function storyChart(story) {
  const { rows, events } = story;
  const kinds = /** @type {StoryEvent["kind"][]} */ (Object.keys(eventKinds)).filter((kind) =>
    events.some((event) => event.kind === kind),
  );
  const canvas = el("canvas", {
    role: "img",
    ariaLabel: "Context and cost by request. The tables below have the figures.",
  });
  const frame = el("div", "chart", canvas);
  // An empty row parts the marks from the plot.
  const markLabels = kinds.length > 0 ? [...kinds.map((kind) => eventKinds[kind].title), ""] : [];
  const marksHeight = markRowHeight * markLabels.length;
  frame.style.height = `${plotHeight + marksHeight}px`;

  const draw = () => {
    const style = styleOf(canvas);
    // Each side is a stack of the plot and the marks, so that the two plots are of one height.
    const side = (/** @type {"left" | "right"} */ position, /** @type {number} */ stackWeight) => ({
      position,
      stack: position,
      stackWeight,
      // Chart.js would cut the labels on a narrow screen.
      afterFit: (/** @type {import("chart.js").Scale} */ scale) => (scale.width = axisWidths[position]),
    });
    const markRows = { type: /** @type {const} */ ("category"), offset: true, display: kinds.length > 0 };
    const costAxis = style.verticalAxis(usd);
    const chart = new Chart(canvas, {
      type: "bar",
      data: {
        labels: rows.map((row) => moment(row.arrived)),
        datasets: datasetsOf(story, kinds, style.fillOf),
      },
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "index", intersect: false, axis: "x" },
        onClick: (_, [item]) => item && openRequest(rows[item.index]),
        scales: {
          x: style.horizontalAxis,
          tokens: { ...side("left", plotHeight), ...style.verticalAxis(compact), beginAtZero: true },
          marks: {
            ...side("left", marksHeight),
            ...markRows,
            ...style.verticalAxis(),
            labels: markLabels,
          },
          spacer: {
            ...side("right", marksHeight),
            ...markRows,
            labels: [],
            grid: { display: false, drawBorder: false },
          },
          cost: {
            ...side("right", plotHeight),
            ticks: costAxis.ticks,
            grid: { display: false, drawBorder: false },
            beginAtZero: true,
          },
        },
        plugins: {
          legend: { display: false },
          tooltip: {
            padding: 10,
            boxPadding: 4,
            filter: (item) => item.raw !== null,
            callbacks: {
              title: ([item]) => (item ? `${item.label}, ${rows[item.dataIndex].model}` : ""),
              label: tooltipLine,
            },
          },
        },
      },
    });
    return () => chart.destroy();
  };
  const key = legend([
    [contextClass, "Context, in tokens"],
    [turnClass, "Cost of a turn"],
    [otherClass, "Cost of a subagent or side request"],
  ]);
  return { content: [frame, key], draw };
}
