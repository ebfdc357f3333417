// A page's HTML, which the server has sanitised, made into elements. No other code parses markup.

import { h, icon } from "./dom.js";

const TONES = {
  good: "tip hint important success check done",
  warn: "warning caution attention question help faq",
  bad: "danger error bug failure fail missing contradiction conflict",
  plain: "quote cite example",
};
const TONE_ICONS = { good: "check", warn: "warning", bad: "warning" };

/** A template's content is inert: nothing in it loads until it joins the document. */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/** `files` maps addresses to embedded ones, and `asOf` is carried on by links to other pages. */
export function prose(html, { files = {}, asOf } = {}) {
  const content = parse(html);
  for (const image of content.querySelectorAll("img")) placeImage(image, files);
  const body = h("div.prose", { dir: "auto" }, content);
  for (const link of body.querySelectorAll("a[href]")) dressLink(link, body, asOf);
  for (const quote of body.querySelectorAll("blockquote")) makeCallout(quote);
  for (const table of body.querySelectorAll("table")) {
    const frame = h("div.table");
    table.replaceWith(frame);
    frame.append(table);
  }
  for (const block of body.children) block.dir = directionOf(block.textContent);
  return body;
}

/** A browser goes by the first letter, but right-to-left text often opens with a Latin name. */
function directionOf(text) {
  const count = (words) => text.match(words)?.length ?? 0;
  const leftward = count(/[\p{sc=Arabic}\p{sc=Hebrew}][\p{L}\p{M}]*/gu);
  return leftward && 2 * leftward >= count(/\p{L}[\p{L}\p{M}]*/gu) ? "rtl" : "auto";
}

/** A scrap of markdown, such as a snippet, as plain words. It may be cut off inside a link. */
export function withoutMarkup(text) {
  return text
    .replace(/!?\[\[(?:[^\]|]*\|)?([^\]]*)(?:\]\]|$)|!?\[([^\]]*)\]\([^)]*(?:\)|$)/g, "$1$2")
    .replace(/\*\*|`|\[\^[^\]]*\]:?|\[![\w-]+\][+-]?|(?<=^|\s)(?:#+|>) /g, "");
}

export function headingsOf(body) {
  return [...body.querySelectorAll("h1, h2, h3, h4, h5, h6")];
}

export function findHeading(body, anchor) {
  const wanted = letters(anchor.split("#").pop());
  return headingsOf(body).find((heading) => letters(heading.textContent) === wanted);
}

function letters(text) {
  return text.toLowerCase().replace(/[^\p{L}\p{N}\p{M}]/gu, "");
}

function isOwnImage(source) {
  if (source.startsWith("data:")) return true;
  const path = source.startsWith("/api/") ? new URL(source, "http://localhost").pathname : "";
  return /^\/api\/bases\/[^/]+\/files\//.test(path);
}

function placeImage(image, files) {
  const source = image.getAttribute("src") ?? "";
  image.setAttribute("loading", "lazy");
  // Obsidian's icons are black drawings, set in a line of text.
  if (/^(lucide|obsidian-icon)-.*\.svg$/.test(image.getAttribute("alt"))) image.className = "glyph";
  if (Object.hasOwn(files, source)) image.setAttribute("src", files[source]);
  else if (!isOwnImage(source)) {
    // Loading it would tell another site who is reading, so the reader gets a link instead.
    const href = /^(https?:|#\/)/.test(source) && source;
    image.replaceWith(h("a", { href }, image.getAttribute("alt") || "Image"));
  }
}

function dressLink(link, body, asOf) {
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
      (
        body.querySelector(`#${CSS.escape(`fn-${name}`)}`) ?? findHeading(body, name)
      )?.scrollIntoView();
    });
  } else if (/^https?:/i.test(address)) {
    Object.assign(link, { className: "external", target: "_blank", rel: "noopener noreferrer" });
  }
}

function makeCallout(quote) {
  const opening = quote.firstElementChild;
  const first = opening?.tagName === "P" && opening.firstChild;
  const match =
    first?.nodeType === Node.TEXT_NODE && first.data.match(/^\[!([\w-]+)[^\]]*\]([+-]?)[ \t]*/);
  if (!match) return;
  const [marker, kind, fold] = match;
  first.deleteData(0, marker.length);
  const title = h("span");
  for (const node of [...opening.childNodes]) {
    const end = node.nodeType === Node.TEXT_NODE ? node.data.indexOf("\n") : -1;
    if (end >= 0) node.splitText(end);
    title.append(node);
    if (end >= 0) break;
  }
  if (!title.textContent.trim())
    title.textContent = kind[0].toUpperCase() + kind.slice(1).toLowerCase();
  if (!opening.textContent.trim() && !opening.children.length) opening.remove();
  const tone =
    Object.keys(TONES).find((name) => TONES[name].split(" ").includes(kind.toLowerCase())) ??
    "info";
  const head = h(
    `${fold ? "summary" : "div"}.callout-title`,
    icon(TONE_ICONS[tone] ?? "info"),
    title,
  );
  quote.replaceWith(
    h(`${fold ? "details" : "div"}.callout.${tone}`, { open: fold === "+" }, head, [
      ...quote.childNodes,
    ]),
  );
}
