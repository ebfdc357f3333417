// Offering pages after `[[` in a text area.

import { fill, h } from "./dom.js";

const MOST_OFFERS = 8;
const REST_OF_LINK = /^[^[\]|#\n]*?((?:#|\\?\|)[^[\]\n]*)?\]\]/;
const UNLINKABLE = /[#|[\]]/; // a wikilink can't spell these

/** `notes` is a promise of the base's listing. Returns the list, to place beside the area. */
export function completeLinks(area, notes) {
  const list = h("div.completions", { role: "listbox", "aria-label": "Pages to link to" });
  let [known, offers, active] = [[], [], 0];
  const typed = () =>
    area.value
      .slice(0, area.selectionStart)
      .slice(-200)
      .match(/\[\[([^[\]|#\n]*)$/)?.[1];

  function show(found, chosen = 0) {
    [offers, active] = [found, chosen];
    const row = (note, number) => {
      const onmousedown = (event) => (event.preventDefault(), accept(note));
      const attributes = {
        role: "option",
        "aria-selected": String(number === active),
        onmousedown,
      };
      return h("div", attributes, note.title, h("small", note.id));
    };
    fill(list, offers.map(row));
  }

  function offer() {
    const wanted = typed()?.toLowerCase();
    if (wanted == null) return show([]);
    const begins = (note) => note.title.toLowerCase().startsWith(wanted);
    const found = known.filter((note) =>
      `${note.title}\n${note.id}`.toLowerCase().includes(wanted),
    );
    show(found.sort((a, b) => begins(b) - begins(a)).slice(0, MOST_OFFERS));
    list.classList.toggle("above", caretHeight(area) > area.clientHeight / 2);
  }

  function accept(note) {
    const [caret, text] = [area.selectionStart, typed()];
    if (text == null) return show([]);
    // In a link that is already closed, the whole target goes, and its heading and label stay.
    const [rest = "", kept = ""] = area.value.slice(caret).match(REST_OF_LINK) ?? [];
    area.setSelectionRange(caret - text.length, caret + rest.length);
    // Unlike setting the value, this keeps the browser's own undo working.
    document.execCommand("insertText", false, `${note.id}${kept}]]`);
  }

  area.addEventListener("keydown", (event) => {
    if (!offers.length || event.isComposing) return;
    if (/^(ArrowLeft|ArrowRight|Home|End|Page)/.test(event.key)) return show([]);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) show(offers, (active + step + offers.length) % offers.length);
    else if (event.key === "Enter" || event.key === "Tab") accept(offers[active]);
    else if (event.key === "Escape") show([]);
    else return;
    event.preventDefault();
  });
  area.addEventListener("input", offer);
  for (const name of ["blur", "click"]) area.addEventListener(name, () => show([]));
  notes.then(
    (all) => ((known = all.filter((note) => !UNLINKABLE.test(note.id))), offer()),
    () => {},
  );
  return list;
}

/** How far down the area the caret is, so that the list can keep out of its way. */
function caretHeight(area) {
  const twin = h("div.twin", area.value.slice(0, area.selectionStart));
  area.after(twin);
  const height = twin.offsetHeight - area.scrollTop;
  twin.remove();
  return height;
}
