// Numbers and words, for people.

const cents = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const tiny = new Intl.NumberFormat("en-US", {
  style: "currency",
  currency: "USD",
  maximumSignificantDigits: 2,
});
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

/** @param {number | null} amount null where no price is known, which is never shown as $0 */
export function usd(amount) {
  if (amount === null) return "no price";
  return (amount !== 0 && Math.abs(amount) < 0.01 ? tiny : cents).format(amount);
}

/** @param {number | null} amount that of one request, for which cents are too coarse */
export const fineUsd = (amount) =>
  amount === null || amount < 0.0001 ? usd(amount) : `$${amount.toFixed(4)}`;

export const count = (/** @type {number} */ number) => number.toLocaleString("en-US");
export const compact = (/** @type {number} */ number) => short.format(number);
export const words = (/** @type {string} */ code) => code.replaceAll("_", " ");

/**
 * @param {number} number
 * @param {string} noun
 */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const share = whole > 0 ? (part / whole) * 100 : 0;
  return share > 0 && share < 1 ? "<1%" : `${Math.round(share)}%`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 100_000) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.round(ms / 60_000);
  return minutes < 100 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {string} word */
export const shellWord = (word) =>
  /^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} amountOf
 */
export const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0);
