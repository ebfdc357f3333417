// Showing drafts outside the editor, and keeping them with files that others move.

import { address, announceChange, get, inBase, withQuery } from "./api.js";
import { ask, button } from "./dialogs.js";
import { h } from "./dom.js";
import { draftsOf, idsWithDrafts, moveDrafts, replaceDraft } from "./drafts.js";

export function editorAddress({ base, agent, asOf }, id) {
  // An agent's file is named with its suffix, which the id of a page lacks.
  if (!agent || !id.includes(".")) return address(base, "edit", id);
  const path = `#/agents/${encodeURIComponent(agent)}/edit/${encodeURIComponent(id)}`;
  return withQuery(path, { as_of: asOf });
}

/** The id that a file has now, if it has moved since it was at `version`. */
export async function whereMoved(base, id, version) {
  if (!id || version === "new") return null;
  return (await get(inBase(base, "moved", id), { version })).to;
}

/** Take the base's drafts to where their files are now. Gives the new ids by the old. */
export async function followMoves({ base, mayWrite }) {
  const moves = new Map();
  for (const id of mayWrite ? idsWithDrafts(base) : []) {
    for (const version of new Set(draftsOf(base, id).map((draft) => draft.version))) {
      // A draft that can't be traced stays where it is, and is no reason to show no view.
      const to = await whereMoved(base, id, version).catch(() => null);
      if (!to) continue;
      moveDrafts(base, id, to, version);
      moves.set(id, to);
    }
  }
  return moves;
}

export function reopenEditor(route, id) {
  if (!route.signal.aborted) location.replace(editorAddress(route, id));
}

/** Says that a file has a draft, if it has, and leads to it. */
export function draftNotice(route, id, { name = "this page", showsText = false } = {}) {
  const [draft] = route.mayWrite ? draftsOf(route.base, id) : [];
  if (!draft) return null;
  const discard = () =>
    void ask({
      title: "Discard the draft?",
      verb: "Discard",
      isDangerous: true,
      body: h("p.muted", "It was never saved, so history doesn't have it."),
      submit: () => (replaceDraft(route.base, id, draft, null), announceChange()),
    });
  const text = h("pre", { dir: "auto" }, draft.text);
  return h(
    "div.notice.warn.stacked.draft",
    h("span", `You have an unsaved draft of ${name}.`),
    h("details", { open: showsText }, h("summary", "Its text"), text),
    h(
      "div.actions",
      h("a.button", { href: editorAddress(route, id) }, "Continue writing"),
      button("Discard", discard),
    ),
  );
}

/** All of a base's drafts. Nothing else leads to one whose file is gone. */
export function draftsInBase(route) {
  return idsWithDrafts(route.base)
    .sort()
    .map((id) => draftNotice(route, id, { name: id || "a new page" }));
}
