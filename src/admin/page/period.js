// The period of a view: one of the usual ones, or any from one time to another.

import { el } from "./dom.js";
import { dateRange, field } from "./filters.js";
import { select } from "./parts.js";
import { change } from "./place.js";
import { fieldTime } from "./time.js";

/** @typedef {import("./place.js").Settings} Settings */

/**
 * @typedef {object} Period
 * @property {string} id
 * @property {string} title
 * @property {Settings} query for Sluice
 * @property {Settings} settings for the address of another view, on the same period
 */

const noPeriod = { period: "", since: "", until: "", day: "" };

/**
 * @param {string} today
 * @returns {Period[]}
 */
function periodsAround(today) {
  const lastMonthsEnd = new Date(today);
  lastMonthsEnd.setUTCDate(0);
  /** @type {[id: string, title: string, query: Settings][]} */
  const periods = [
    ["all", "All time", {}],
    ["1h", "Last hour", { since: "1h" }],
    ["today", "Today", { since: "1d" }],
    ["7d", "Last 7 days", { since: "7d" }],
    ["30d", "Last 30 days", { since: "30d" }],
    ["90d", "Last 90 days", { since: "90d" }],
    ["month", "This month", { month: today.slice(0, 7) }],
    ["last-month", "Last month", { month: lastMonthsEnd.toISOString().slice(0, 7) }],
  ];
  return periods.map(([id, title, query]) => ({ id, title, query, settings: { period: id } }));
}

/**
 * A field holds a time, where the address may have a whole day, an hour alone, or an offset.
 * @param {string} text
 * @param {number} daysLater than a day that is given alone
 */
function asTime(text, daysLater) {
  if (/^[\d-]{10}[T ]\d\d$/.test(text)) return `${text.replace(" ", "T")}:00`;
  if (/:\d\d.*(Z|[+-]\d\d:\d\d)$/.test(text) && Date.parse(text)) return fieldTime(new Date(text));
  if (!/^[\d-]{10}$/.test(text) || Number.isNaN(Date.parse(text))) return text;
  return new Date(Date.parse(text) + daysLater * 86_400_000).toISOString().slice(0, 16);
}

/** @param {Settings} settings */
function timeFields({ since = "", until = "" }) {
  const range = { type: "datetime-local", min: `${dateRange.min}T00:00`, max: `${dateRange.max}T00:00` };
  const from = field("From", { ...range, value: asTime(since, 0) }, (time) => ({ since: time }));
  const to = field("To", { ...range, value: asTime(until, 1) }, (time) => ({ until: time }));
  return [el("label", "beside", "From", from), el("label", "beside", "to", to)];
}

/**
 * Reads the period from a view's settings, and makes the controls for it.
 * @param {string} today
 * @param {Settings} settings
 * @param {string} usual the id of the default. All time is offered only as that.
 * @returns {Period & {controls: HTMLElement[]}}
 */
export function periodOf(today, settings, usual) {
  const periods = periodsAround(today).filter(({ id }) => id !== "all" || usual === "all");
  const times = Object.fromEntries(
    ["since", "until"].flatMap((end) => (settings[end] ? [[end, settings[end]]] : [])),
  );
  const custom = { id: "custom", title: "Chosen period", query: times, settings: times };
  const named = (/** @type {string} */ id) => periods.find((period) => period.id === id);
  const period =
    settings.since || settings.until ? custom : (named(settings.period) ?? named(usual) ?? custom);
  const titles = {
    ...Object.fromEntries(periods.map(({ id, title }) => [id, title])),
    custom: "From … to …",
  };
  const choose = (/** @type {string} */ id) =>
    change({ ...noPeriod, ...(id === "custom" ? { since: today, until: today } : { period: id }) });
  const menu = select("Period", titles, period.id, choose);
  return { ...period, controls: [menu, ...(period === custom ? timeFields(settings) : [])] };
}

/** @param {string} date */
export const onlyDay = (date) => ({ ...noPeriod, day: date });
