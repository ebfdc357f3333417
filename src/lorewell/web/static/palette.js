// The search dialog: results as you type, filters, and the arrow keys.

import { badge, debounced, fill, flagBadge, h, icon } from "./dom.js";
import { keepForTab, keptForTab } from "./place.js";

/**
 * `find(text, chosen)` gives `{hits, notes}`, and a hit has `href`, `title`, `id` and `snippet`.
 * `filters` is a list, or a promise of one, of `{name, label, options}`. It opens with the last query
 * that it had under this `placeholder`, selected, so that typing replaces it.
 */
export function openPalette({ placeholder, filters, find }) {
  const key = `search:${placeholder}`;
  const { typed = "", chosen = {} } = keptForTab(key) ?? {};
  let [latest, active] = [0, 0];
  // An Enter that comes before the answer waits for it, or it would open an earlier query's hit.
  let [isAnswered, opensNext] = [true, false];
  const runSoon = debounced(run, 90);
  const list = h("div.hits", { role: "listbox", id: "hits", "aria-label": "Results" });
  const status = h("p.status", { role: "status" }, "↑ ↓ to choose, Enter to open, Esc to close");
  const bar = h("div.filters");
  const input = h("input", {
    type: "text",
    role: "combobox",
    value: typed,
    placeholder,
    "aria-label": placeholder,
    "aria-controls": "hits",
    "aria-expanded": "true",
    autocomplete: "off",
    oninput: askAgain,
    onkeydown: steer,
  });
  const onclick = ({ target }) => (target === dialog || target.closest("a")) && dialog.close();
  const dialog = h(
    "dialog.palette",
    { "aria-label": "Search", onclick, onclose: () => dialog.remove() },
    h("div.query", icon("search"), input),
    bar,
    list,
    status,
  );

  function askAgain() {
    [latest, isAnswered, opensNext] = [latest + 1, false, false];
    keepForTab(key, { typed: input.value, chosen });
    runSoon();
  }

  async function run() {
    const [turn, text] = [latest, input.value.trim()];
    let found;
    try {
      found = text ? await find(text, chosen) : { hits: [] };
    } catch (error) {
      found = { hits: [], notes: [error.message, error.hint] };
    }
    if (turn !== latest) return;
    isAnswered = true;
    fill(
      list,
      found.hits.map((hit, number) => row(hit, number, hit.matched ?? text)),
    );
    const count = found.hits.length ? `${found.hits.length} shown.` : "Nothing was found.";
    status.textContent = text ? [count, ...(found.notes ?? [])].join(" ") : "";
    choose(0);
    if (opensNext && dialog.open) list.children[0]?.click();
  }

  function choose(number) {
    const rows = list.children;
    rows[active]?.setAttribute("aria-selected", "false");
    active = rows.length ? (number + rows.length) % rows.length : 0;
    rows[active]?.setAttribute("aria-selected", "true");
    rows[active]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", rows[active]?.id ?? "");
  }

  function steer(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) choose(active + step);
    else if (isAnswered) list.children[active]?.click();
    else opensNext = true;
  }

  function select({ name, label, options }) {
    const onchange = ({ target }) => {
      chosen[name] = target.value || undefined;
      askAgain();
    };
    // A filter that is still chosen must show, even if no note has that value any more.
    const choices = [...new Set([...options, chosen[name]])]
      .filter(Boolean)
      .map((value) => h("option", { value, selected: value === chosen[name] }, value));
    return h(
      "select",
      { "aria-label": label, onchange },
      h("option", { value: "" }, `${label}: any`),
      choices,
    );
  }

  Promise.resolve(filters).then((all) =>
    fill(bar, all.filter((each) => each.options.length || chosen[each.name]).map(select)),
  );
  document.body.append(dialog);
  dialog.showModal();
  addEventListener("hashchange", () => dialog.close(), { once: true });
  input.select();
  if (typed) askAgain();
}

function row(hit, number, text) {
  return h(
    "a.hit",
    { href: hit.href, role: "option", id: `hit-${number}`, tabindex: -1 },
    h(
      "div",
      h("strong", marked(hit.title, text)),
      hit.flags?.map(flagBadge),
      h("small", hit.id),
    ),
    h("p", marked(hit.snippet, text)),
  );
}

function marked(text, query) {
  const words = query.split(/[\s"]+/).filter((word) => word.length > 1);
  if (!words.length) return text;
  const pattern = words.map((word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join("|");
  return text
    .split(new RegExp(`(${pattern})`, "i"))
    .map((piece, n) => (n % 2 ? h("mark", piece) : piece));
}
