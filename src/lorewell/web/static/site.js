// The exported site. All that it shows is in the JSON element that `lorewell html` wrote.

import { empty, encodePath, fill, h, heading, icon, plural } from "./dom.js";
import { graphView } from "./graph-view.js";
import { openPalette } from "./palette.js";
import { parse } from "./prose.js";
import { contents, notice, reader } from "./reader.js";
import { mountShell, startRouter } from "./shell.js";
import { searchOver } from "./site-search.js";
import { noteTree } from "./tree.js";

const MOST_HITS = 30;
const { name, notes, files, graph, language } = JSON.parse(
  document.getElementById("data").textContent,
);
const readable = notes.filter((note) => note.kind !== "source");
const addressOf = (id) => `#/page/${encodePath(id)}`;
let search;

function plainText(note) {
  const content = parse(note.html);
  // Or the words of neighbouring cells and lines would run together.
  for (const part of content.querySelectorAll("td, th, li, br")) part.after(" ");
  return content.textContent
    .replace(/\[![\w-]+\][+-]?/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

function searchable(note) {
  const names = [note.id, note.topic, note.tags, note.meta.aliases ?? []].flat().join(" ");
  return { note, title: note.title, names, text: plainText(note) };
}

function find(text, { tag, kind }) {
  search ??= searchOver(readable.map(searchable), language);
  const isWanted = ({ note }) => (!tag || note.tags.includes(tag)) && (!kind || note.kind === kind);
  const hits = search(text, isWanted, MOST_HITS).map(({ page: { note }, ...found }) => ({
    ...note,
    ...found,
    href: addressOf(note.id),
  }));
  return { hits };
}

/** Anybody can put words in an address, so only those that the export confirmed are shown. */
function quotationOf(source, quotation) {
  if (!quotation) return null;
  if (source.quotations.includes(quotation)) return h("blockquote", { dir: "auto" }, quotation);
  return notice("The quotation that led here was not found in this source.");
}

function openSearch() {
  const kinds = [...new Set(readable.map((note) => note.kind))];
  const filters = [
    { name: "kind", label: "Kind", options: kinds.length > 1 ? kinds : [] },
    {
      name: "tag",
      label: "Tag",
      options: [...new Set(readable.flatMap((note) => note.tags))].sort(),
    },
  ];
  openPalette({ placeholder: `Search ${name}`, filters, find });
}

function pageView(id, route) {
  const page = notes.find((note) => note.id === id);
  if (!page) return h("div.view", empty("This site has no such page.", id));
  const actions = h(
    "a.button.quiet",
    { href: `#/graph?focus=${encodeURIComponent(id)}` },
    icon("graph"),
    "Graph",
  );
  const view = reader(page, { ...route, addressOf, files, actions });
  if (page.kind === "source") {
    const quotation = quotationOf(page, route.query.get("quote"));
    const apology = h("p.muted", "The text of sources is not part of this site.");
    fill(view.querySelector(".prose"), quotation, apology);
  }
  return view;
}

const { side, main } = mountShell(name, openSearch);
const tree = noteTree(readable, addressOf, new Set(["page"]));
fill(side, h("div.menu", h("a", { href: "#/graph" }, icon("graph"), "Graph")), tree.element);
startRouter(main, name, (route) => {
  const [view, ...rest] = route.parts;
  tree.select(view === "page" ? rest.join("/") : null);
  if (view === "page") return pageView(rest.join("/"), route);
  if (view === "graph") return graphView(graph, addressOf, route);
  const opening = (note) => parse(note.html).querySelector("p, li")?.textContent ?? "";
  const summaryOf = (note) => note.topic || opening(note).slice(0, 200);
  return h(
    "div.view",
    heading(name, plural(readable.length, "page")),
    contents(notes, addressOf, summaryOf),
  );
});
