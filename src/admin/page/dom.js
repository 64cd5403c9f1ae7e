// The only way the page makes DOM. A string always becomes a text node, never markup.

import { markFocus, replaceAroundField } from "./focus.js";

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {(Child | Child[])[]} children */
const present = (children) => children.flat().flatMap((child) => (child ? [child] : []));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} [properties] a string gives the class
 * @param {...(Child | Child[])} children
 */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...present(children));
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Replaces the content, and leaves the keyboard's focus at the same place in it.
 * @param {HTMLElement} parent
 * @param {...(Child | Child[])} children
 */
export function swap(parent, ...children) {
  const fresh = el("div", {}, ...children);
  if (replaceAroundField(parent, fresh)) return;
  const restoreFocus = markFocus(parent);
  parent.replaceChildren(...fresh.childNodes);
  restoreFocus();
}

/**
 * Places an element along its parent. Both numbers are fractions of the parent's width.
 * @param {HTMLElement} element
 * @param {number} width
 */
export function spanning(element, width, start = 0) {
  const percent = (/** @type {number} */ fraction) => `${Math.min(Math.max(fraction || 0, 0), 1) * 100}%`;
  element.style.setProperty("--start", percent(start));
  element.style.setProperty("--width", percent(width));
  return element;
}
