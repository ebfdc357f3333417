// A source as it was captured. The server has checked the quotation and cut the text around it.

import { debounced, empty, h, icon } from "./dom.js";
import { findHeading } from "./prose.js";

// Past this many characters, only the blocks near the screen are laid out.
const LONG = 200_000;
const CHARACTERS_IN_A_LINE = 85;

/** Returns the text as `body`, and a `bar` that stays in sight with the verdict and a page box. */
export function capturedText({ captured, flags }, { query, onShown, signal }) {
  const { blocks, quotation } = captured;
  const markAs = quotation?.holds ? "mark.quotation" : "mark.nearest";
  const body = h(
    "div.prose.captured",
    blocks.map((block) => drawn(block, markAs)),
  );
  const isLong = body.textContent.length > LONG;
  body.classList.toggle("long", isLong);
  body.toggleAttribute("data-keeps-place", isLong);
  const marks = [...body.querySelectorAll("mark")];
  const parts = [
    quotation && verdict(quotation, query, flags.includes("retracted"), marks),
    pageBox(blocks, body),
  ].filter(Boolean);
  const bar = parts.length > 0 && h("div.source-bar", parts);
  onShown(() => {
    body.style.setProperty("--bar", `${bar ? bar.offsetHeight : 0}px`);
    if (isLong && query.has("at")) returnTo(body, Number(query.get("at")));
    else if (marks.length) marks[0].scrollIntoView({ block: "center" });
    else if (query.has("h")) anchored(body, query.get("h"))?.scrollIntoView();
    if (isLong) keepPlace(body, signal);
  });
  return { body, bar };
}

export function byline({ author, date, captured_on }) {
  const parts = [author, date || "Undated", captured_on && `captured on ${captured_on}`];
  return h(
    "p.byline",
    parts.filter(Boolean).map((part, number) => [number && " · ", h("bdi", part)]),
  );
}

/** A link between the text as captured and the same read as markdown, which has no marks. */
export function formatSwitch(page, { addressOf, query }) {
  const kept = { quote: query.get("quote"), formatted: page.captured && 1 };
  const label = page.captured ? "Formatted" : "As captured";
  return h("a.button.quiet", { href: addressOf(page.id, kept) }, label);
}

export function missingSource({ id, query }, historyAddress) {
  const why = query.has("held")
    ? "It was moved or deleted after the citation was shown. "
    : "So the citation can't be checked. ";
  const past = h("a", { href: historyAddress }, "See its history");
  return h("div.view", empty(`There is no source “${id}”.`, why, past));
}

function drawn({ page, pieces, margin, heading, level }, markAs) {
  if (!pieces) return h("div.page-number", { "data-page": page }, `Page ${page}`);
  const text = pieces.map((piece, number) => (number % 2 ? h(markAs, piece) : piece));
  if (level) return h(`h${Math.max(level, 2)}`, { dir: "auto", "data-title": heading }, text);
  const block = h(margin ? "div.margin" : "div.text", text);
  const lines = block.textContent.split("\n");
  const rows = (line) => Math.ceil(line.length / CHARACTERS_IN_A_LINE) || 1;
  block.style.setProperty(
    "--rows",
    lines.reduce((sum, line) => sum + rows(line), 0),
  );
  return block;
}

function verdict({ holds, page, nearest }, query, isRetracted, marks) {
  const where = page ? ` on page ${page}` : "";
  const sentences = holds
    ? [`The quotation is in this source${where && `,${where}`}.`]
    : [
        ["This source doesn't hold the quotation “", h("bdi", query.get("quote")), "”."],
        query.has("held") && " The source has changed since the citation was shown.",
        marks.length > 0 && ` The nearest passage is underlined${where}.`,
        !marks.length && nearest && ` The nearest passage is “${nearest}”.`,
      ];
  let shown = 0;
  const showNext = () => marks[++shown % marks.length].scrollIntoView({ block: "center" });
  const label = marks.length > 1 ? `Next of ${marks.length} parts` : "Show";
  const tone = holds ? (isRetracted ? "warn" : "good") : "bad";
  return h(
    `div.verdict.${tone}`,
    icon(tone === "good" ? "check" : "warning"),
    h("span", { role: "status" }, sentences, isRetracted && " The source is retracted."),
    marks.length > 0 && h("button.quiet", { onclick: showNext }, label),
  );
}

function pageBox(blocks, body) {
  const pages = blocks.filter((block) => !block.pieces).map((block) => block.page);
  if (pages.length < 2) return null;
  const [min, max] = [pages[0], pages.at(-1)];
  const input = h("input", { type: "number", required: true, "aria-label": "Go to page" });
  input.oninput = () => input.setCustomValidity("");
  function onsubmit(event) {
    event.preventDefault();
    const start = anchored(body, `page=${input.valueAsNumber}`);
    if (start) return start.scrollIntoView();
    input.setCustomValidity(`There is no such page. They run from ${min} to ${max}.`);
    input.reportValidity();
  }
  return h("form.page-box", { onsubmit }, "Page", input, `of ${max}`);
}

/** A heading, or a page as Obsidian links to one: `#page=12`. */
function anchored(body, anchor) {
  const page = anchor.match(/^page=(\d+)$/)?.[1];
  if (page) return body.querySelector(`[data-page="${page}"]`);
  const titled = [...body.children].find((block) => block.dataset.title === anchor);
  return titled ?? findHeading(body, anchor);
}

/**
 * The heights of blocks out of sight are guessed, so a distance from the top won't find a place
 * again. The address gets the block in the middle of the screen: `at=12.5` is halfway through one.
 */
function keepPlace(body, signal) {
  const note = debounced(() => {
    if (signal.aborted) return;
    const [blocks, middle] = [[...body.children], innerHeight / 2];
    const number = blocks.findLastIndex((block) => block.getBoundingClientRect().top <= middle);
    const [, path, given] = location.hash.match(/^([^?]*)\??(.*)$/s);
    const query = new URLSearchParams(given);
    const { top, height } = blocks[Math.max(number, 0)].getBoundingClientRect();
    const share = Math.min(Math.max((middle - top) / height, 0), 0.999);
    query.set("at", scrollY && number >= 0 ? (number + share).toFixed(3) : "top");
    history.replaceState(history.state, "", `${path}?${query}`);
  }, 200);
  addEventListener("scroll", note, { signal });
}

function returnTo(body, at) {
  const block = body.children[Math.floor(at)];
  if (!block) return;
  // Those in sight take their true heights now, or they would push the place away.
  for (const near of [block.previousElementSibling, block])
    near?.style.setProperty("content-visibility", "visible");
  const { top, height } = block.getBoundingClientRect();
  scrollBy(0, top + (at % 1) * height - innerHeight / 2);
}
