// One page with its flags, properties, outline and backlinks; and a base's table of contents.

import { directionOf } from "./directions.js";
import { badge, flagBadge, h, icon } from "./dom.js";
import { findHeading, headingsOf, prose, withoutMarkup } from "./prose.js";
import { byline, capturedText } from "./source.js";

const MOST_IN_A_FOLDER = 60;
// An agent is told so. A person would be told on every page, from the first one on.
const NEVER_VERIFIED = "[note: this page has no verification record]";

export function reader(page, { addressOf, query, onShown, signal, actions, files, asOf }) {
  const source = page.captured && capturedText(page, { query, onShown, signal });
  const body = source?.body ?? prose(page.html, { files, asOf });
  const warnings = [...(page.banners ?? []), page.problem];
  const target = !source && query.has("h") && findHeading(body, query.get("h"));
  if (target) onShown(() => reveal(target, "start"));
  const labels = [
    page.kind !== "page" && badge(page.kind, "info"),
    page.flags?.map(flagBadge),
    page.tags?.map((tag) => badge(`#${tag}`)),
  ];
  const article = h(
    "article",
    h("div.crumbs", h("span", page.id.split("/").join("  /  ")), h("div.actions", actions)),
    h("h1", { dir: directionOf(page.title, body.dir) }, page.title),
    page.topic && page.topic !== page.title && h("p.lede", page.topic),
    source && byline(page.captured),
    h("div.labels", labels),
    warnings.filter(Boolean).map((text, number) => banner(text, number < page.flags?.length)),
    properties(page, { files, asOf }),
    source?.bar,
    !(page.kind === "fact" && body.textContent.trim() === page.title) && body,
  );
  return h("div.reader", article, h("aside", outline(body), backlinks(page, addressOf)));
}

export function notice(text) {
  return h("div.notice.warn", { role: "note" }, icon("warning"), h("span", text));
}

/** Banners are written for agents, as `[note: …]`. Those for the page's flags come first. */
function banner(text, isFlag) {
  if (text === NEVER_VERIFIED) return null;
  const words = text.match(/^\[note: (.*)\]$/s)?.[1].replace(/; see `\w+`$/, "") ?? text;
  const sentence = words[0].toUpperCase() + words.slice(1);
  return words !== text && !isFlag ? h("p.remark", icon("info"), sentence) : notice(sentence);
}

/** The pages, by their top folder. */
export function contents(notes, addressOf, summaryOf = (note) => withoutMarkup(note.summary)) {
  const folders = new Map([["", []]]);
  for (const note of ["page", "fact"].flatMap((kind) =>
    notes.filter((each) => each.kind === kind),
  )) {
    const folder = note.id.includes("/") ? note.id.split("/")[0] : "";
    if (!folders.has(folder)) folders.set(folder, []);
    folders.get(folder).push(note);
  }
  const card = (note) =>
    h(
      "a.card",
      { href: addressOf(note.id) },
      h("strong", note.title),
      summaryOf(note) !== note.title && h("p", summaryOf(note)),
    );
  return [...folders].map(([name, own]) => {
    const rest = own.length - MOST_IN_A_FOLDER;
    const more = rest > 0 && h("p.muted", `And ${rest.toLocaleString("en")} more, in the sidebar.`);
    const cards = h("div.cards", own.slice(0, MOST_IN_A_FOLDER).map(card));
    return own.length && h("section", h("h2.label", name || "Pages"), cards, more);
  });
}

function reveal(element, block) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details"))
    fold.open = true;
  element.scrollIntoView({ block });
  element.classList.toggle("linked", "block" in element.dataset);
}

function properties(page, options) {
  if (!page.properties) return null;
  const list = h("dl", [...prose(page.properties, options).children]);
  const open = page.kind === "fact";
  return h("details.properties", { open }, h("summary", "Properties"), list);
}

function outline(body) {
  const headings = headingsOf(body).filter((heading) => heading.tagName <= "H3");
  const row = (heading) =>
    h(
      `button.${heading.tagName.toLowerCase()}`,
      { onclick: () => reveal(heading, "start") },
      heading.dataset.title ?? heading.textContent,
    );
  const label = h("h2.label", "On this page");
  return headings.length > 1 && h("section.outline", { dir: body.dir }, label, headings.map(row));
}

function backlinks(page, addressOf) {
  const links = page.backlinks.map((note) =>
    h("a", { href: addressOf(note.id), title: note.id }, note.title),
  );
  return h(
    "section.backlinks",
    h("h2.label", "Linked from"),
    links.length ? links : h("p.muted", "Nothing links here."),
  );
}
