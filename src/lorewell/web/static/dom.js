// Building elements. A string given as a child always becomes text, never markup.

const ICONS = {
  agent: "M5 9h14v10H5zM12 9V5M10 5h4M9 13v2M15 13v2",
  ask: "M4 5h16v11h-9l-4 4v-4H4z",
  bolt: "M13 3L5 13.5h6L10.5 21 19 10.5h-6z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: "M12 3a9 9 0 100 18 9 9 0 000-18zM12 7v5l3.5 2",
  cross: "M6 6l12 12M18 6L6 18",
  edit: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  flame: "M12 3c1 4 6 6 6 12a6 6 0 01-12 0c0-2 1-3.5 2-4.5 0 2 1 3 2 3 0-4 0-7 2-10.5z",
  facts: "M9 7h11M9 12h11M9 17h11M4.5 7v.1M4.5 12v.1M4.5 17v.1",
  given: "M3 12h11M10 8l4 4-4 4M14 5h6v14h-6",
  graph:
    "M6 4a2 2 0 100 4 2 2 0 000-4zM18 7a2 2 0 100 4 2 2 0 000-4zM10 16a2 2 0 100 4 2 2 0 000-4zM8 6.5l8 2M6.7 8l2.7 8M16.7 10.5l-5.4 6",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  info: "M12 3a9 9 0 100 18 9 9 0 000-18zM12 11v5M12 8v.1",
  logo: "M12 2.5a9.5 9.5 0 100 19 9.5 9.5 0 000-19zM12 10a4.2 4.2 0 100 8.4 4.2 4.2 0 000-8.4z",
  menu: "M4 7h16M4 12h16M4 17h16",
  plus: "M12 5v14M5 12h14",
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  question: "M12 3a9 9 0 100 18 9 9 0 000-18zM9.5 9.5a2.5 2.5 0 114 2c-1 .6-1.5 1-1.5 2M12 17v.1",
  quote: "M10 12H4V6h6v7c0 3-1.5 4.5-4 5M20 12h-6V6h6v7c0 3-1.5 4.5-4 5",
  search: "M11 4a7 7 0 100 14 7 7 0 000-14zM16 16l5 5",
  theme: "M20 14.5A8.5 8.5 0 019.5 4 8.5 8.5 0 1020 14.5z",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  warning: "M12 4l9.5 16h-19zM12 10v4.5M12 17.5v.1",
};

/** `h("a.chip", {href, onclick}, "text")`. The attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false)
      element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Falsy ones are skipped, so `condition && child` works. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function iconButton(name, label, onclick) {
  return h(
    "button.quiet.square",
    { type: "button", title: label, "aria-label": label, onclick },
    icon(name),
  );
}

export function badge(text, tone = "plain") {
  return h(`span.badge.${tone}`, text);
}

export const flagBadge = (flag) => badge(flag.replaceAll("_", " "), "warn");

export function empty(title, ...detail) {
  return h("div.empty", h("strong", title), h("p", ...detail));
}

export function heading(title, about, ...actions) {
  return h(
    "header.heading",
    h("div", h("h1", title), about && h("p.muted", about)),
    h("div.actions", actions),
  );
}

export function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A moment in the reader's own time zone. */
export function localTime(value, timeStyle = "short") {
  const date = new Date(value);
  if (isNaN(date)) return String(value);
  return date.toLocaleString("en-GB", { dateStyle: "medium", timeStyle });
}

export function moment(value) {
  return h("time", { title: localTime(value, "long") }, localTime(value));
}

export function debounced(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

/** Ctrl or ⌘ with a letter. In a script that lacks the letter, it is the key in its place. */
export function isShortcut({ key, code, ctrlKey, metaKey, altKey, shiftKey }, letter) {
  if (!(ctrlKey || metaKey) || altKey || shiftKey) return false;
  return /^[ -~]$/.test(key) ? key.toUpperCase() === letter : code === `Key${letter}`;
}

export function encodePath(path) {
  return path.split("/").map(encodeURIComponent).join("/");
}

/** The browser's storage, which may be switched off or full. Says whether it worked. */
export function remember(key, value) {
  try {
    if (value == null) localStorage.removeItem(`lorewell:${key}`);
    else localStorage.setItem(`lorewell:${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function rememberedKeys() {
  try {
    return Object.keys(localStorage).flatMap((key) => key.match(/^lorewell:(.*)$/s)?.[1] ?? []);
  } catch {
    return [];
  }
}

export function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(`lorewell:${key}`));
  } catch {
    return null;
  }
}
