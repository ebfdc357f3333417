// The way into a base's past and out again. A day is the reader's own, where the server's is UTC.

import { withQuery } from "./api.js";
import { h, localTime } from "./dom.js";

const DAY = /^\d{4}-\d\d-\d\d$/;
const twoDigits = (number) => String(Math.floor(number)).padStart(2, "0");

/** A day's last second, with the offset that this time zone had then. */
function endOfDay(day) {
  const end = `${day}T23:59:59`;
  const east = -new Date(end).getTimezoneOffset();
  if (isNaN(east)) return day;
  const offset = `${twoDigits(Math.abs(east) / 60)}:${twoDigits(Math.abs(east) % 60)}`;
  return `${end}${east < 0 ? "-" : "+"}${offset}`;
}

/** The op or the moment that an address asks for, if any. */
export function pastIn(query) {
  const asked = query.get("as_of");
  if (DAY.test(asked)) return endOfDay(asked);
  const isLocalTime = /^[\d-]{10}T[\d:.]+$/.test(asked) && !isNaN(new Date(asked));
  return isLocalTime ? new Date(asked).toISOString() : asked;
}

/** `addressAt(moment)` is where the chosen day leads. */
export function datePicker(addressAt) {
  const now = new Date();
  const today = [now.getFullYear(), now.getMonth() + 1, now.getDate()].map(twoDigits).join("-");
  const day = h("input", { type: "date", required: true, value: today, "aria-label": "Date" });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = addressAt(endOfDay(day.value));
  }
  return h("form.actions", { onsubmit }, day, h("button", "View as of"));
}

export function pastBanner({ base, agent, asOf, query }) {
  const isMoment = /^[\d-]{10}T/.test(asOf);
  const when = isMoment ? localTime(asOf) : asOf.replace(/^([0-9a-f]{8})[0-9a-f]*$/, "op $1");
  const rest = { ...Object.fromEntries(query), as_of: null };
  return h(
    "div.past",
    `This is ${agent ?? base} as of ${when}.`,
    h("a", { href: withQuery(location.hash.split("?")[0], rest) }, "Back to the present"),
  );
}
