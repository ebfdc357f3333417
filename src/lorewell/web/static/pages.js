// Reading, editing, moving and deleting a page of a base.

import { address, announceChange, get, inBase, send } from "./api.js";
import { ask, button, field, toast } from "./dialogs.js";
import { empty, h, icon, iconButton } from "./dom.js";
import { moveDrafts } from "./drafts.js";
import { editor } from "./editor.js";
import { standingActions } from "./fact-actions.js";
import { undoButton } from "./history.js";
import { reader } from "./reader.js";
import { forgetListings, notesOf } from "./sidebar.js";

export async function pageView(route) {
  const { base, id, asOf, mayWrite } = route;
  const page = await load(route);
  if (!page) {
    const create =
      mayWrite && h("a.button.primary", { href: address(base, "edit", id) }, "Create it");
    const past = h("a.button", { href: address(base, "history", id) }, "History");
    return h("div.view", empty(`There is no page “${id}”.`, past, " ", create));
  }
  const link = (picture, label, href) =>
    h("a.button.quiet", { href, title: label }, icon(picture), h("span", label));
  const actions = [
    standingActions(route, page),
    page.original && h("a.button.quiet", { href: page.original }, "Original"),
    link("graph", "Graph", address(base, "graph", "", { focus: page.id, as_of: asOf })),
    link("clock", "History", address(base, "history", page.id)),
    mayWrite && page.kind !== "source" && link("edit", "Edit", address(base, "edit", page.id)),
    mayWrite && iconButton("trash", "Delete", () => askToDelete(base, page)),
  ];
  return reader(page, { ...route, actions });
}

export async function editView(route) {
  const { base, id } = route;
  const page = id ? await load(route) : null;
  const title = !id && h("input.title", { placeholder: "Title", "aria-label": "Title" });
  function save(content, version, options) {
    if (id)
      return send("PUT", inBase(base, "pages", page?.id ?? id), { content, ...options }, version);
    return send("POST", inBase(base, "pages"), {
      content,
      title: title.value.trim() || undefined,
      ...options,
    });
  }
  return editor(route, {
    name: page ? page.title : id || "New page",
    text: page?.text ?? "",
    version: page?.version ?? "new",
    title,
    tools: page?.kind === "page" && button("Rename", () => askToMove(route, page), ".quiet"),
    notes: notesOf(route),
    exit: page ? route.addressOf(page.id) : address(base),
    save,
    savedAt: (change) => route.addressOf(change.id),
  });
}

async function load({ base, id, asOf }) {
  try {
    return await get(inBase(base, "view", id), { as_of: asOf });
  } catch (error) {
    if (error.code === "page_not_found") return null;
    throw error;
  }
}

function askToMove({ base, id }, page) {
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
      moveDrafts(base, id, change.id);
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
