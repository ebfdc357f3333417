// The frame of the app and of the exported site: sidebar, theme, keys and hash routing.

import { empty, fill, h, icon, iconButton, isShortcut, recall, remember } from "./dom.js";
import { holdPlace, keepForTab, keptForTab, placeIn } from "./place.js";

export function mountShell(name, openSearch) {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = recall("theme") ?? (prefersDark ? "dark" : "light");
  const switchTheme = () => {
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    remember("theme", root.dataset.theme);
  };
  const setMenu = (isOpen) => document.body.classList.toggle("menu-open", isOpen);
  const brand = () => h("a.brand", { href: "#/" }, icon("logo"), h("span", name));
  const side = h("div.side");
  const main = h("main", { tabindex: -1 });
  const sidebar = h(
    "nav.sidebar",
    { "aria-label": "Sidebar", onclick: (event) => event.target.closest("a") && setMenu(false) },
    h("div.row", brand(), iconButton("theme", "Switch between light and dark", switchTheme)),
    h("button.search-button", { onclick: openSearch }, icon("search"), "Search", h("kbd", "/")),
    side,
  );
  const openMenu = () => {
    setMenu(true);
    sidebar.querySelector("a").focus();
  };
  fill(
    document.body,
    h("button.skip", { onclick: () => main.focus() }, "Skip to the content"),
    h(
      "header.topbar",
      iconButton("menu", "Menu", openMenu),
      brand(),
      iconButton("search", "Search", openSearch),
    ),
    sidebar,
    h("div.scrim", { onclick: () => setMenu(false) }),
    main,
  );
  addEventListener("hashchange", () => setMenu(false));
  addEventListener("keydown", (event) => {
    const isTyping = event.target.closest?.("input, textarea, select");
    if (event.key === "Escape") setMenu(false);
    if (
      (isShortcut(event, "K") || (event.key === "/" && !isTyping)) &&
      !document.querySelector("dialog[open]")
    ) {
      event.preventDefault();
      openSearch();
    }
  });
  return { side, main };
}

/**
 * Show `viewFor({parts, query, signal, onShown, kept})` for each address. `signal` aborts when the
 * view is left, and `onShown` takes work that needs the view on screen. What a view puts in `kept`
 * is there again after Back or a reload. Returns a function to redraw.
 */
export function startRouter(main, name, viewFor) {
  // `onScreen` gives the reader's place, or the one that a view which is loading will have.
  let leaving, onScreen;
  async function show(place = {}, { inPlace = false } = {}) {
    leaving?.abort();
    const { signal } = (leaving = new AbortController());
    const [waiting, kept] = [[], place.kept ?? {}];
    const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
    onScreen = () => place;
    main.setAttribute("aria-busy", "true");
    let view;
    try {
      const parts = path.split("/").filter(Boolean).map(decoded);
      const onShown = (work) => waiting.push(work);
      view = await viewFor({ parts, query: new URLSearchParams(query), signal, onShown, kept });
    } catch (error) {
      view = h("div.view", empty(error.message, error.hint));
    }
    if (signal.aborted) return;
    fill(main, view).removeAttribute("aria-busy");
    document.title = [...new Set([main.querySelector("h1")?.textContent, name])]
      .filter(Boolean)
      .join(" · ");
    if (!inPlace && !document.querySelector("dialog[open]")) main.focus({ preventScroll: true });
    scrollTo(0, 0);
    for (const work of waiting) work();
    // Last, since where the reader was counts for more than the heading in the address.
    const isOurs = place.top != null && !main.querySelector("[data-keeps-place]");
    const held = isOurs ? holdPlace(main, place, signal) : null;
    onScreen = () => ({ ...(held?.aborted === false ? place : placeIn(main)), kept });
  }
  // Each entry of the browser's history is marked, so that going back finds its place again.
  const entry = () => {
    if (!history.state) history.replaceState(Math.random(), "");
    return `place:${history.state}`;
  };
  history.scrollRestoration = "manual";
  let current = entry();
  addEventListener("pagehide", () => keepForTab(current, onScreen()));
  // A phone may discard a hidden tab without another word.
  document.addEventListener("visibilitychange", () => keepForTab(current, onScreen()));
  addEventListener("hashchange", () => {
    keepForTab(current, onScreen());
    current = entry();
    show(keptForTab(current));
  });
  // A link to the address that is showing changes no hash, yet should find its heading again.
  addEventListener("click", (event) => {
    const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.defaultPrevented);
    if (!isPlain || event.target.closest("a")?.href !== location.href) return;
    event.preventDefault();
    show();
  });
  show(keptForTab(current));
  return () => show({ ...onScreen(), folds: {} }, { inPlace: true });
}

/** In an address typed by hand, a `%` may stand for itself. */
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
