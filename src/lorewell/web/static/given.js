// What the project's agents were given lately, and why.

import { address, get, withQuery } from "./api.js";
import { badge, empty, h, heading, moment } from "./dom.js";
import { pager } from "./pager.js";
import { notesOf } from "./sidebar.js";

const AT_ONCE = 30;
const MOST_UNFOLDED = 8;
const EVENTS = {
  start: "start",
  prompt: "prompt",
  file: "opened a file",
  error: "met an error",
  search: "searched",
  recall: "asked for recall",
};

export async function givenView({ me, bases, query }) {
  const title = "Given to agents";
  if (!me.is_owner)
    return h("div.view", heading(title), empty("This quotes prompts, so only the owner sees it."));
  const all = query.get("all") && "1";
  const offset = Math.max(parseInt(query.get("offset")) || 0, 0);
  const asked = { with_empty: all, offset, limit: AT_ONCE };
  const { items, next_offset, project } = await get("given", asked);
  const noteOf = await notesNamedIn(items, bases);
  const toggle = h(
    "a.button",
    { href: withQuery("#/given", { all: all ? null : "1" }) },
    all ? "Only when something was given" : "Also when nothing was given",
  );
  const nothing = empty(
    "Nothing was given in the last 14 days.",
    "This shows the project that the server was started in. To connect an agent there, run ",
    h("code", "lorewell setup"),
    ".",
  );
  const rows = items.map((item) => momentRow(item, noteOf));
  return h(
    "div.view",
    heading(title, `What reached agents ${project ? `in ${project}` : "here"}, and why.`, toggle),
    rows.length ? h("div.list", rows) : nothing,
    pager(offset, AT_ONCE, next_offset, (start) => withQuery("#/given", { all, offset: start })),
  );
}

/** The record has only ids. Returns a function that finds the note as it is now. */
async function notesNamedIn(items, bases) {
  const named = new Set(
    items.flatMap(({ given, missed }) => [...given, ...missed].map(({ base }) => base)),
  );
  const byBase = new Map();
  for (const { name } of bases.filter((place) => named.has(place.name))) {
    const notes = await notesOf({ base: name }).catch(() => null);
    if (notes) byBase.set(name, new Map(notes.map((note) => [note.id, note])));
  }
  return ({ base, id }) => ({ isServed: byBase.has(base), note: byBase.get(base)?.get(id) });
}

function momentRow({ time, event, cue, by, agent, given, missed }, noteOf) {
  const isTool = event === "search" || event === "recall";
  const whom = agent && (isTool ? `for ${agent}` : "for a sub-agent");
  const about = [whom, by && `by ${by}`, !given.length && "nothing was given"].filter(Boolean);
  const listed = (notes) =>
    h(
      "ul.notes",
      notes.map((each) => noteRow(each, noteOf(each))),
    );
  const folded = (label, notes) =>
    notes.length && h("details", h("summary.muted", `${label} (${notes.length})`), listed(notes));
  return h(
    "div.item.moment",
    h(
      "div.line",
      badge(EVENTS[event] ?? event, "info"),
      h("strong", { dir: "auto" }, event === "start" ? "A conversation began or went on" : cue),
    ),
    h(
      "p.muted",
      moment(time),
      about.map((part) => ` · ${part}`),
    ),
    listed(given.slice(0, MOST_UNFOLDED)),
    folded("Also given", given.slice(MOST_UNFOLDED)),
    folded("Nearly given", missed),
  );
}

function noteRow({ base, id, score, why }, { isServed, note }) {
  // The reader of a note that isn't there says where it went, and leads to its history.
  const view = note?.kind === "fact" ? "facts" : "page";
  return h(
    "li",
    h(
      "div.line",
      isServed ? h("a", { href: address(base, view, id), dir: "auto" }, note?.title ?? id) : id,
      isServed && !note && badge("no longer there"),
      h("small.muted", base, score && ` · score ${score.toFixed(2)}`),
    ),
    why && h("p.muted", why[0].toUpperCase() + why.slice(1)),
  );
}
