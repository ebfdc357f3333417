// The app's sidebar: bases, views and the tree; and the listings that it shares with the views.

import { address, get, getAll, inBase, send, withQuery } from "./api.js";
import { askForBase } from "./new-base.js";
import { button, explained, toast } from "./dialogs.js";
import { fill, h, icon, iconButton } from "./dom.js";
import { logOut } from "./login.js";
import { noteTree } from "./tree.js";

const FRESH_MILLISECONDS = 10000;
const listings = new Map();

function cached(key, load) {
  if (!(Date.now() - listings.get(key)?.time < FRESH_MILLISECONDS)) {
    listings.set(key, { time: Date.now(), value: load() });
    listings.get(key).value.catch(() => listings.delete(key));
  }
  return listings.get(key).value;
}

export const forgetListings = () => listings.clear();
export const listing = (path) => cached(path, () => get(path));

export function notesOf({ base, asOf }) {
  const [path, query] = [inBase(base, "pages"), { as_of: asOf }];
  return cached(withQuery(path, query), () => getAll(path, query));
}

/** Returns the function that draws it for a route. */
export function sidebar(side) {
  const [top, holder, foot] = [h("div"), h("div.holder"), h("div.row.account")];
  const opened = new Set(["page"]);
  let [drawn, tree] = [];
  fill(side, top, holder, foot);
  return async (route) => {
    fill(top, baseList(route), menu(route));
    fill(
      foot,
      route.me.name && [h("span.muted", route.me.name), button("Log out", logOut, ".quiet")],
    );
    const notes = route.base ? await notesOf(route).catch(() => []) : [];
    if (route.signal.aborted) return;
    const state = JSON.stringify([
      route.base,
      route.asOf,
      notes.map((note) => [note.id, note.title]),
    ]);
    if (state !== drawn) {
      [drawn, tree] = [state, noteTree(notes, route.addressOf, opened)];
      fill(holder, tree.element);
    }
    tree.select(route.id);
  };
}

function baseList({ bases, base, me }) {
  const row = (place) => {
    const link = h(
      "a",
      { href: address(place.name), "aria-current": place.name === base && "true" },
      place.name,
    );
    return h(
      "div.base",
      attachBox(place, me),
      link,
      place.scope === "project" && h("small", "project"),
    );
  };
  const add = me.runs_machine && iconButton("plus", "New base", askForBase);
  return h("section", h("div.row", h("h2.label", "Bases"), add), h("div.bases", bases.map(row)));
}

function attachBox(place, me) {
  async function onchange({ target }) {
    try {
      place.attached = (
        await send("PATCH", inBase(place.name), { attached: target.checked })
      ).attached;
      toast(`${place.name} is ${place.attached ? "attached to" : "detached from"} this project.`);
    } catch (error) {
      target.checked = place.attached;
      toast(explained(error), { isError: true });
    }
  }
  const title = "Agents in this project use the bases that are attached";
  if (!me.runs_machine) return h("span.attached", { title }, place.attached && icon("check"));
  return h("input", {
    type: "checkbox",
    "aria-label": `Attach ${place.name}`,
    title,
    onchange,
    checked: place.attached,
  });
}

function menu({ base, agent, asOf, parts, me }) {
  const here = parts[0] === "b" ? parts[2] : parts[0];
  const link = (name, picture, label, href) =>
    h("a", { href, "aria-current": here === name && "page" }, icon(picture), label);
  return h(
    "div.menu",
    base &&
      !agent && [
        link("ask", "ask", "Ask", address(base, "ask", "", { as_of: asOf })),
        link("facts", "facts", "Facts", address(base, "facts", "", { as_of: asOf })),
      ],
    base && [
      link("graph", "graph", "Graph", address(base, "graph", "", { as_of: asOf })),
      link("history", "clock", "History", address(base, "history")),
      link("review", "inbox", "Review", address(base, "review")),
    ],
    link("jobs", "pulse", "Jobs", "#/jobs"),
    me.is_owner && link("given", "given", "Given to agents", "#/given"),
    link("agents", "agent", "Agents", "#/agents"),
  );
}
