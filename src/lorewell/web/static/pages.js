// Reading, editing, moving and deleting a page of a base.

import { address, announceChange, get, inBase, send } from "./api.js";
import { ask, button, field, toast } from "./dialogs.js";
import { empty, h, icon, iconButton } from "./dom.js";
import { draftNotice, followMoves, reopenEditor, whereMoved } from "./draft-notices.js";
import { moveDrafts } from "./drafts.js";
import { editor } from "./editor.js";
import { standingActions } from "./fact-actions.js";
import { undoButton } from "./history.js";
import { reader } from "./reader.js";
import { forgetListings, notesOf } from "./sidebar.js";
import { formatSwitch, missingSource } from "./source.js";

export async function pageView(route) {
  const { base, asOf, mayWrite, query } = route;
  const forSource = { captured: !query.has("formatted"), quote: query.get("quote") };
  const [page] = await Promise.all([load(route, forSource), followMoves(route)]);
  if (!page) return missingPageView(route);
  const link = (picture, label, href) =>
    h("a.button.quiet", { href, title: label }, icon(picture), h("span", label));
  const actions = [
    page.kind === "source" && formatSwitch(page, route),
    standingActions(route, page),
    page.original && h("a.button.quiet", { href: page.original }, "Original"),
    link("graph", "Graph", address(base, "graph", "", { focus: page.id, as_of: asOf })),
    link("clock", "History", address(base, "history", page.id)),
    mayWrite && page.kind !== "source" && link("edit", "Edit", address(base, "edit", page.id)),
    mayWrite && iconButton("trash", "Delete", () => askToDelete(base, page)),
  ];
  const view = reader(page, { ...route, actions });
  const draft = draftNotice(route, page.id);
  if (draft) view.querySelector("h1").after(draft);
  return view;
}

async function missingPageView(route) {
  const { base, id, asOf, mayWrite, addressOf } = route;
  const to = !asOf && (await whereMoved(base, id));
  const quote = route.query.get("quote");
  if (quote != null && !to) return missingSource(route, address(base, "history", id));
  const draft = draftNotice(route, id, { showsText: true });
  // Facts are learnt and sources are uploaded, so no editor could save one.
  const mayCreate = mayWrite && !draft && !/^(facts|sources)\//.test(id);
  const editing = address(base, "edit", id);
  const ways = [
    to && h("a.button.primary", { href: addressOf(to, { quote }) }, `Open ${to}`),
    h("a.button", { href: address(base, "history", to || id) }, "History"),
    mayCreate && h(to ? "a.button" : "a.button.primary", { href: editing }, "Create it"),
  ];
  const title = to ? `“${id}” has been moved.` : `There is no page “${id}”.`;
  return h("div.view", empty(title, h("span.ways", ways)), draft);
}

export async function editView(route) {
  const { base, id } = route;
  const [page, moves] = await Promise.all([id ? load(route) : null, followMoves(route)]);
  if (moves.has(id)) return reopenEditor(route, moves.get(id));
  if (page?.kind === "source") return pageView(route);
  const title = !id && h("input.title", { placeholder: "Title", "aria-label": "Title" });
  function save(id, content, version, options) {
    if (id)
      return send("PUT", inBase(base, "pages", id), { content, ...options }, version).catch(
        (error) => {
          // The id of a fact that has gone is refused before its version is looked at.
          const hasGone = error.code === "reserved_name" && version !== "new";
          throw hasGone ? Object.assign(error, { status: 412 }) : error;
        },
      );
    return send("POST", inBase(base, "pages"), {
      content,
      title: title.value.trim() || undefined,
      ...options,
    });
  }
  const rename = (idNow) =>
    button("Rename", () => askToMove(base, { ...page, id: idNow() }), ".quiet");
  const file = {
    name: page ? page.title : id || "New page",
    text: page?.text ?? "",
    version: page?.version ?? "new",
    title,
    isFact: id.startsWith("facts/"),
    tools: page?.kind === "page" ? rename : null,
    notes: notesOf(route),
    exit: (id) => (page ? route.addressOf(id) : address(base)),
    save,
    savedAt: (change) => route.addressOf(change.id),
  };
  return editor({ ...route, id: page?.id ?? id }, file);
}

async function load({ base, id, asOf }, query) {
  try {
    return await get(inBase(base, "view", id), { as_of: asOf, ...query });
  } catch (error) {
    if (error.code === "page_not_found") return null;
    throw error;
  }
}

function askToMove(base, page) {
  ask({
    title: "Rename this page",
    verb: "Rename",
    body: [
      h("p.muted", "Links to it follow, and so does your unsaved draft."),
      field("New id", h("input", { name: "id", value: page.id, required: true })),
    ],
    async submit(given) {
      const move = { old: page.id, new: given.id };
      const change = await send("POST", inBase(base, "move"), move, page.version);
      moveDrafts(base, page.id, change.id);
      forgetListings();
      location.hash = address(base, "page", change.id);
    },
  });
}

function askToDelete(base, page) {
  ask({
    title: `Delete “${page.title}”?`,
    verb: "Delete",
    isDangerous: true,
    body: h("p.muted", "History keeps it, so this can be undone."),
    async submit() {
      const { op } = await send("DELETE", inBase(base, "pages", page.id), null, page.version);
      toast(`Deleted ${page.id}.`, { action: op && undoButton(base, op) });
      location.hash = address(base);
      announceChange();
    },
  });
}
