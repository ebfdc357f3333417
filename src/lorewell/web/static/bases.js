// A base's front page, and what shows when there is no base.

import { address } from "./api.js";
import { button } from "./dialogs.js";
import { empty, h, heading, icon, plural } from "./dom.js";
import { draftsInBase, followMoves } from "./draft-notices.js";
import { askForBase } from "./new-base.js";
import { contents } from "./reader.js";
import { notesOf } from "./sidebar.js";
import { uploadButton, uploadSources } from "./upload.js";

export async function baseView(route) {
  const { base, mayWrite, addressOf } = route;
  const [notes] = await Promise.all([notesOf(route), followMoves(route)]);
  const counts = ["page", "fact", "source"].map((kind) =>
    plural(notes.filter((n) => n.kind === kind).length, kind),
  );
  const actions = mayWrite && [
    uploadButton((files) => uploadSources(base, files)),
    h("a.button.primary", { href: address(base, "edit") }, icon("plus"), "New page"),
  ];
  const nothing = empty(
    "This base is empty.",
    mayWrite && "Write a page, or drop files here to add them as sources.",
  );
  return h(
    "div.view",
    heading(base, counts.join(" · "), actions),
    draftsInBase(route),
    notes.length ? contents(notes, addressOf) : nothing,
  );
}

export function welcomeView({ me }) {
  const start = me.runs_machine && button("Make a base", askForBase, ".primary");
  return h("div.view", heading("Lorewell"), empty("There is no base here yet.", start));
}
