// Unified diffs, in colour.

import { explained } from "./dialogs.js";
import { badge, fill, h } from "./dom.js";

const MOST_LINES = 2000;
const MOST_OPEN = 10;
const TONES = { added: "good", deleted: "bad" };
const STYLES = { "+": "span.added", "-": "span.removed", "@": "span.hunk" };

export function patch(text) {
  const lines = text.trimEnd().split("\n");
  const rest =
    lines.length > MOST_LINES && h("span.hunk", `${lines.length - MOST_LINES} more lines`);
  return h(
    "pre.patch",
    lines.slice(0, MOST_LINES).map((line) => h(STYLES[line[0]] ?? "span", line || " ")),
    rest,
  );
}

export function fileDiffs(files) {
  if (!files.length) return h("p.muted", "No page changed.");
  return files.map((file) => {
    const summary = h("summary", h("span", file.id), badge(file.status, TONES[file.status]));
    const hunks = file.patch.slice(Math.max(file.patch.search(/^@@/m), 0));
    return h("details.file", { open: files.length <= MOST_OPEN }, summary, hunks && patch(hunks));
  });
}

/** A fold whose content is fetched when it is first opened. */
export function lazyFold(summary, load) {
  const content = h("div.folded");
  const fold = h("details.fold", h("summary", summary), content);
  async function show() {
    if (!fold.open) return;
    fold.removeEventListener("toggle", show);
    const made = await load().catch((error) => {
      fold.addEventListener("toggle", show); // opening it again tries again
      return h("p.problem", explained(error));
    });
    fill(content, h("div", made));
  }
  fold.addEventListener("toggle", show);
  return fold;
}
