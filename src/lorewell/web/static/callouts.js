// Obsidian's callouts: quotations that open with `[!kind]`, and perhaps a fold sign and a title.

import { h, icon } from "./dom.js";

// The kinds, with their classes and icon. Any other looks like a note.
const LOOKS = [
  ["abstract summary tldr", "info.tip", "menu"],
  ["info", "info", "info"],
  ["todo", "info", "check"],
  ["tip hint important", "good.tip", "flame"],
  ["success check done", "good", "check"],
  ["question help faq", "warn", "question"],
  ["warning caution attention", "warn", "warning"],
  ["failure fail missing", "bad", "cross"],
  ["danger error", "bad", "bolt"],
  ["bug contradiction conflict", "bad", "warning"],
  ["example", "plain.example", "menu"],
  ["quote cite", "plain", "quote"],
];
const NOTE = ["note", "info", "edit"];

export function makeCallout(quote) {
  const opening = quote.firstElementChild;
  const first = opening?.tagName === "P" && opening.firstChild;
  const match =
    first?.nodeType === Node.TEXT_NODE && first.data.match(/^\[!([^\]|]+)[^\]]*\]([+-]?)[ \t]*/);
  if (!match) return;
  const [marker, written, fold] = match;
  const kind = written.trim().toLowerCase();
  first.deleteData(0, marker.length);
  let title = firstLineOf(opening);
  if (!title.textContent.trim() && !title.children.length)
    title = h("span.default-title", kind.replaceAll("-", " ").replace(/^./u, capital));
  const [, classes, picture] = LOOKS.find(([kinds]) => kinds.split(" ").includes(kind)) ?? NOTE;
  const head = h(`${fold ? "summary" : "div"}.callout-title`, icon(picture), title);
  const attributes = { open: fold === "+", "data-block": quote.dataset.block };
  quote.replaceWith(
    h(`${fold ? "details" : "div"}.callout.${classes}`, attributes, head, [...quote.childNodes]),
  );
}

function capital(letter) {
  return letter.toUpperCase();
}

/** Take the first line out of a paragraph. */
function firstLineOf(paragraph) {
  const line = h("span");
  for (const node of [...paragraph.childNodes]) {
    const end = node.nodeType === Node.TEXT_NODE ? node.data.indexOf("\n") : -1;
    if (end >= 0) node.splitText(end);
    line.append(node);
    if (end >= 0) break;
  }
  line.querySelector(":scope > br:last-child")?.remove();
  return line;
}
