// The pieces that all views are made of.

import { el, spanning } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"good" | "warn" | "bad" | "info" | "plain"} Tone */

/**
 * @param {string} title
 * @param {...Child} controls
 */
export const heading = (title, ...controls) =>
  el("div", "heading", el("h1", {}, title), el("div", "controls", controls));

/**
 * @param {string} title
 * @param {Child} aside
 * @param {...(Child | Child[])} content
 */
export const card = (title, aside, ...content) =>
  el(
    "section",
    { className: "card", ariaLabel: title },
    el("header", {}, el("h2", {}, title), aside && el("div", "aside", aside)),
    ...content,
  );

/**
 * @param {string} label
 * @param {string} value
 * @param {Child} detail
 */
export const stat = (label, value, detail) =>
  el(
    "section",
    { className: "card stat", ariaLabel: label },
    el("h2", {}, label),
    el("p", "value", value),
    el("p", "muted", detail),
  );

/**
 * @param {string} title
 * @param {...Child} advice
 */
export const empty = (title, ...advice) =>
  el("div", "empty", el("p", "title", title), el("p", "muted", advice));

/**
 * @param {Tone} tone
 * @param {string} text
 */
export const badge = (tone, text) => el("span", `badge ${tone}`, text);

export const code = (/** @type {string} */ text) => el("code", {}, text);

/**
 * A name that a caller chose: it may be long, or written from right to left.
 * @param {string} text
 * @param {string} [href]
 */
export const name = (text, href) =>
  el(href ? "a" : "span", { className: "name", ...(href && { href }) }, text);

/**
 * @param {Child} first
 * @param {Child} second
 */
export const twoLines = (first, second) =>
  el("div", "two-lines", el("div", {}, first), el("div", "muted", second));

/**
 * A bar of parts laid end to end. It repeats figures that stand beside it, so screen readers skip it.
 * @param {...[fraction: number, className: string]} parts
 */
export const meter = (...parts) =>
  el(
    "div",
    { className: "meter", ariaHidden: "true" },
    parts.map(([fraction, className]) => fraction > 0 && spanning(el("span", className), fraction)),
  );

/**
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} onclick
 */
export const button = (label, onclick, className = "") =>
  el("button", { type: "button", className, onclick }, label);

/**
 * @param {string} label
 * @param {Record<string, string>} options the text of each value
 * @param {string} chosen
 * @param {(value: string) => void} onChoice
 */
export function select(label, options, chosen, onChoice) {
  const menu = el(
    "select",
    { ariaLabel: label, onchange: () => onChoice(menu.value) },
    Object.entries(options).map(([value, text]) => el("option", { value, selected: value === chosen }, text)),
  );
  return menu;
}

/**
 * @param {Record<string, string>} options the text of each value
 * @param {string} chosen
 * @param {(value: string) => string} addressFor
 */
export const tabs = (options, chosen, addressFor) =>
  el(
    "div",
    "tabs",
    Object.entries(options).map(([value, text]) =>
      el("a", { href: addressFor(value), ariaCurrent: value === chosen ? "true" : null }, text),
    ),
  );

/**
 * The class "number" aligns a column to the right. On a narrow screen, "wide" leaves it out, and "second"
 * moves it below the row's other cells.
 * @template Row
 * @typedef {[title: string, className: string, cellOf: (row: Row) => Child | Child[]]} Column
 */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function table(columns, rows) {
  const titles = columns.map(([title, className]) => el("th", { className, scope: "col" }, title));
  const lineOf = (/** @type {Row} */ row) =>
    el(
      "tr",
      {},
      columns.map(([title, className, cellOf]) => {
        const cell = el("td", className, cellOf(row));
        cell.dataset.title = title;
        return cell;
      }),
    );
  return el("table", {}, el("thead", {}, el("tr", {}, titles)), el("tbody", {}, rows.map(lineOf)));
}

/** @type {Set<string>} the lists that show all their rows, which a refresh must not undo */
const expanded = new Set();

/**
 * A table of the first few rows, and a button for the rest.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function shortTable(columns, rows, few = 6) {
  if (rows.length <= few + 1) return table(columns, rows);
  const title = columns.map(([each]) => each).join();
  const holder = el("div");
  const toggle = () => {
    if (!expanded.delete(title)) expanded.add(title);
    draw();
    /** @type {HTMLElement} */ (holder.lastElementChild).focus({ preventScroll: true });
  };
  const draw = () =>
    holder.replaceChildren(
      table(columns, expanded.has(title) ? rows : rows.slice(0, few)),
      button(expanded.has(title) ? "Show fewer" : `Show all ${rows.length}`, toggle, "quiet more"),
    );
  draw();
  return holder;
}

/** Text to be pasted elsewhere. Without the clipboard, as on plain HTTP, the button selects it. */
export function snippet(/** @type {string} */ text) {
  const block = el("pre", {}, text);
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(block);
    }
  });
  return el("div", "snippet", block, copy);
}

/** @param {Record<string, Child>} values those with no value are left out */
export const facts = (values) =>
  el(
    "dl",
    "facts",
    Object.entries(values).map(
      ([term, value]) => value && el("div", {}, el("dt", {}, term), el("dd", {}, value)),
    ),
  );
