// A page's HTML, which the server has sanitised, made into elements. No other code parses markup.

import { makeCallout } from "./callouts.js";
import { setDirections } from "./directions.js";
import { h } from "./dom.js";

// Blocks that Obsidian or one of its plug-ins draws or runs, and that are shown as written.
const NOT_RUN = {
  mermaid: "A Mermaid diagram, shown as its source. Lorewell doesn't draw these.",
  query: "An Obsidian search, shown as written. Lorewell doesn't run these.",
  base: "An Obsidian base, shown as written. Lorewell doesn't run these.",
  dataview: "A Dataview query, shown as written. Lorewell doesn't run these.",
};

/** A template's content is inert: nothing in it loads until it joins the document. */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/** `files` maps addresses to embedded ones, and `asOf` is carried on by links to other pages. */
export function prose(html, { files = {}, asOf } = {}) {
  const content = parse(html);
  for (const medium of content.querySelectorAll("img, audio, video")) placeMedium(medium, files);
  const body = h("div.prose", content);
  const each = (selector, work) => body.querySelectorAll(selector).forEach((one) => work(one));
  each("a[href]", (link) => dressLink(link, body, asOf, files));
  // The content security policy forbids `style` in markup, but lets a script set it.
  each("[data-style]", (element) => (element.style.cssText = element.dataset.style));
  each("span[data-block]", nameBlock);
  each("blockquote", makeCallout);
  each("li > input, li > p > input", dressTask);
  each("pre > code[class]", explainIfNotRun);
  each("table", (table) => wrap(table, h("div.table")));
  each("math[display=block]", (formula) => wrap(formula, h("span.formula")));
  each(":is(.formula, .embed) + br, br:has(+ .formula)", dropIfAdjacent);
  each("p", (paragraph) => isBlank(paragraph) && paragraph.remove());
  for (const note of [body, ...body.querySelectorAll(".embed")]) gatherFootnotes(note);
  setDirections(body);
  return body;
}

function wrap(element, frame) {
  element.replaceWith(frame);
  frame.append(element);
}

function isBlank(element) {
  return !element.textContent.trim() && !element.querySelector(":not(br, td)");
}

/** A line break beside a block would add an empty line. */
function dropIfAdjacent(lineBreak) {
  const touches = (node, way) =>
    node?.data?.trim() === "" ? touches(node[way], way) : node?.matches?.(".formula, .embed");
  if (["previousSibling", "nextSibling"].some((way) => touches(lineBreak[way], way)))
    lineBreak.remove();
}

/** Move a `^name` to the block that it ends, or to the one above if it stands alone. */
function nameBlock(mark) {
  let block = mark.closest("p, li, tr, h1, h2, h3, h4, h5, h6") ?? mark.parentElement;
  mark.remove();
  if (block.matches("p, tr") && isBlank(block)) {
    const alone = block;
    block = alone.matches("tr")
      ? alone.closest("table")
      : (alone.previousElementSibling ?? alone.parentElement);
    alone.remove();
  }
  block = block.closest("li") ?? block.closest("blockquote") ?? block;
  block.dataset.block = mark.dataset.block.toLowerCase();
}

/** Any character between the brackets ticks a task, and is shown in its box. */
function dressTask(box) {
  const state = box.nextElementSibling?.dataset.task;
  if (state) box.nextElementSibling.remove();
  box.closest("li").classList.add("task", ...(box.checked && !state ? ["done"] : []));
  if (!state) return;
  const role = { role: "checkbox", "aria-checked": "true", "aria-disabled": "true" };
  box.replaceWith(h("span.task-state", { ...role, "aria-label": state }, state));
}

function explainIfNotRun(code) {
  const language = code.className.replace("language-", "").toLowerCase();
  if (!Object.hasOwn(NOT_RUN, language)) return;
  wrap(code.parentElement, h("figure.not-run", h("figcaption", { dir: "ltr" }, NOT_RUN[language])));
}

/** Footnotes go to the end of their note, in the order of their numbers. */
function gatherFootnotes(note) {
  const number = (footnote) => Number(footnote.firstElementChild?.textContent);
  const footnotes = ownElements(note, ".footnote-definition");
  note.append(...footnotes.sort((a, b) => number(a) - number(b)));
}

/** The elements of a page or of an embedded note, without those of the notes that it embeds. */
function ownElements(note, selector) {
  const isOwn = (element) => (element.parentElement.closest(".embed") ?? note) === note;
  return [...note.querySelectorAll(selector)].filter(isOwn);
}

/** A scrap of markdown, such as a snippet, as plain words. It may be cut off inside a link. */
export function withoutMarkup(text) {
  return text
    .replace(/<!-- page \d+ -->/g, "")
    .replace(/!?\[\[(?:[^\]|]*\|)?([^\]]*)(?:\]\]|$)|!?\[([^\]]*)\]\([^)]*(?:\)|$)/g, "$1$2")
    .replace(/\*\*|`|\[\^[^\]]*\]:?|\[![\w-]+\][+-]?|(?<=^|\s)(?:#+|>) /g, "");
}

export function headingsOf(body) {
  return ownElements(body, "h1, h2, h3, h4, h5, h6");
}

/** What an anchor names: a heading, one below others as in `Setup#Linux`, or a `^block`. */
export function findHeading(body, anchor) {
  if (anchor.startsWith("^"))
    return ownElements(body, `[data-block="${CSS.escape(anchor.slice(1).toLowerCase())}"]`)[0];
  const headings = headingsOf(body);
  const after = (from, name) =>
    headings.findIndex((heading, at) => at > from && letters(heading.textContent) === letters(name));
  const found = anchor.split("#").reduce(after, -1);
  return headings[found < 0 ? after(-1, anchor) : found];
}

function letters(text) {
  return text.toLowerCase().replace(/[^\p{L}\p{N}\p{M}]/gu, "");
}

function isOwnFile(source) {
  if (source.startsWith("data:")) return true;
  const path = source.startsWith("/api/") ? new URL(source, "http://localhost").pathname : "";
  return /^\/api\/bases\/[^/]+\/files\//.test(path);
}

function placeMedium(medium, files) {
  const source = medium.getAttribute("src") ?? "";
  const name = medium.getAttribute("alt") || medium.title;
  const [width, height] = ["width", "height"].map((side) => Number(medium.getAttribute(side)));
  medium.setAttribute("loading", "lazy");
  if (width && height) medium.dataset.style = `aspect-ratio: ${width} / ${height}`;
  // Obsidian's icons are black drawings, set in a line of text.
  if (/^(lucide|obsidian-icon)-.*\.svg$/.test(name)) medium.className = "glyph";
  if (Object.hasOwn(files, source)) medium.setAttribute("src", files[source]);
  else if (!isOwnFile(source)) {
    // Loading it would tell another site who is reading, so the reader gets a link instead.
    const href = /^(https?:|#\/)/.test(source) && source;
    const address = /^https?:/.test(source) && source;
    medium.replaceWith(h("a", { href }, name || address || "Attachment"));
  }
}

function dressLink(link, body, asOf, files) {
  const address = link.getAttribute("href");
  if (address.startsWith("#/")) {
    const query = new URLSearchParams(address.split("?")[1]);
    if (!link.matches(".chip"))
      link.className = query.has("missing") ? "wikilink missing" : "wikilink";
    if (asOf)
      link.setAttribute(
        "href",
        `${address}${query.size ? "&" : "?"}as_of=${encodeURIComponent(asOf)}`,
      );
  } else if (address.startsWith("#")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const name = new URLSearchParams(`name=${address.slice(1)}`).get("name");
      const note = link.closest(".embed") ?? body;
      const [footnote] = ownElements(note, `#${CSS.escape(`fn-${name}`)}`);
      (footnote ?? findHeading(note, name))?.scrollIntoView();
    });
  } else if (Object.hasOwn(files, address)) {
    Object.assign(link, { href: files[address], download: link.textContent });
  } else if (/^https?:/i.test(address)) {
    Object.assign(link, { className: "external", target: "_blank", rel: "noopener noreferrer" });
  }
}
