// Every time is shown in the gateway's zone, in which its days begin and its commands read a time.

let zone = { name: "UTC", offsetMs: 0 };

/** @param {number} ms */
const offsetText = (ms) => (ms < 0 ? "-" : "+") + new Date(Math.abs(ms)).toISOString().slice(11, 16);

/** @param {string} timeZone */
const formatsIn = (timeZone) => ({
  date: new Intl.DateTimeFormat("en-US", { timeZone, month: "short", day: "numeric" }),
  fullDate: new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short" }),
  minutes: new Intl.DateTimeFormat("en-GB", { timeZone, timeStyle: "short" }),
  seconds: new Intl.DateTimeFormat("en-GB", { timeZone, timeStyle: "medium" }),
});
let formats = formatsIn(zone.name);

/**
 * A zone that has no name, or one that the browser does not know, is taken at its present offset.
 * @param {Overview} overview
 */
export function useZoneOf({ timezone, utc_offset_ms: offsetMs }) {
  zone = { name: timezone ?? "", offsetMs };
  try {
    formats = formatsIn(zone.name);
  } catch {
    zone.name = "";
    formats = formatsIn(offsetText(offsetMs));
  }
}

export function zoneTitle() {
  const offset = zone.offsetMs === 0 ? "UTC" : `UTC${offsetText(zone.offsetMs)}`;
  return zone.name && !zone.name.endsWith("UTC") ? `${zone.name} (${offset})` : offset;
}

/** As a field for a date and a time holds it. */
export const fieldTime = (/** @type {Date} */ date) =>
  `${formats.fullDate.format(date)}T${formats.minutes.format(date)}`;

/** @param {string} date a day of the gateway's calendar, which no time zone must shift */
export const day = (date) =>
  new Date(date).toLocaleDateString("en-US", { month: "short", day: "numeric", timeZone: "UTC" });

/**
 * With no date if it is today, and no year if it is this one.
 * @param {string} time
 */
export function moment(time, withSeconds = false) {
  const date = new Date(time);
  const clock = (withSeconds ? formats.seconds : formats.minutes).format(date);
  const [itsDay, today] = [date, new Date()].map(formats.fullDate.format);
  if (itsDay === today) return clock;
  const year = itsDay.slice(0, 4);
  return `${formats.date.format(date)}${today.startsWith(year) ? "" : ` ${year}`}, ${clock}`;
}
