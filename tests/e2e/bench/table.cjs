/** @param {number[]} numbers */
const sorted = (numbers) => [...numbers].sort((a, b) => a - b);

/** @param {number[]} numbers */
function median(numbers) {
  const list = sorted(numbers);
  return (list[(list.length - 1) >> 1] + list[list.length >> 1]) / 2;
}

/** @type {(title: string, first: string, second: string, unit: string) => string} */
const columns = (title, first, second, unit) =>
  `${title.padEnd(46)} ${first.padStart(9)} ${second.padStart(9)} ${unit.padEnd(5)}`;

/** Prints the benchmark's rows, and remembers those that miss their limit. */
class Table {
  static heading = `${columns("", "Sluice", "nginx", "")} median ratio (range)`;

  /** @type {string[]} */
  missed = [];

  /**
   * Prints the median of one figure.
   * @param {string} title
   * @param {string} unit
   * @param {number[]} values One for each round.
   * @param {number} [limit]
   */
  figure(title, unit, values, limit) {
    const value = median(values);
    console.log(columns(title, value.toFixed(1), "", unit) + this.#verdict(title, value, limit));
  }

  /**
   * Prints the medians of two figures, and that of their ratios.
   * @param {string} title
   * @param {string} unit
   * @param {number[][]} pairs One for each round.
   * @param {number} [limit] On the ratio.
   */
  comparison(title, unit, pairs, limit) {
    const [first, second] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])).toFixed(1));
    const ratios = sorted(pairs.map(([one, other]) => (other > 0 ? one / other : 0)));
    const range = `(${ratios[0].toFixed(2)} to ${ratios[ratios.length - 1].toFixed(2)})`;
    const ratio = median(ratios);
    const text = `${columns(title, first, second, unit)} ${ratio.toFixed(2).padStart(5)} x ${range}`;
    console.log(text + this.#verdict(title, ratio, limit));
  }

  /**
   * @param {string} title
   * @param {number} dollars
   * @param {number} baseline
   * @param {number} [leastPercent]
   */
  saving(title, dollars, baseline, leastPercent) {
    const percent = 100 * (1 - dollars / baseline);
    let text = `${columns(title, dollars.toFixed(3), baseline.toFixed(3), "USD")} ${percent.toFixed(1)}% less`;
    if (leastPercent !== undefined) {
      const isMet = percent >= leastPercent;
      if (!isMet) this.missed.push(title);
      text += `  ${isMet ? "at least" : "UNDER"} ${leastPercent}`;
    }
    console.log(text);
  }

  /**
   * @param {string} title
   * @param {number} value
   * @param {number} [limit]
   */
  #verdict(title, value, limit) {
    if (limit === undefined) return "";
    const isMet = value <= limit;
    if (!isMet) this.missed.push(title);
    return `  ${isMet ? "within" : "OVER"} ${limit}`;
  }
}

module.exports = { Table };
