// Unsaved text. Two tabs may edit one page, so a page has a list of drafts, the latest first.

import { recall, remember } from "./dom.js";

// For when the browser's storage is off or full.
const unstored = new Map();
addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());

const keyOf = (base, id) => `draft:${base}:${id}`;

export function draftsOf(base, id) {
  const key = keyOf(base, id);
  return [unstored.get(key) ?? recall(key) ?? []].flat();
}

function store(base, id, drafts) {
  const key = keyOf(base, id);
  unstored.delete(key);
  if (!drafts.length) remember(key, null);
  else if (!remember(key, drafts)) unstored.set(key, drafts);
}

/**
 * Put `draft`, if any, in the place of `old`, and return it as it is kept. Each state has a stamp
 * of its own, so what another tab has made of `old` stays.
 */
export function replaceDraft(base, id, old, draft) {
  const kept = draft && { ...draft, stamp: Math.random() };
  const others = draftsOf(base, id).filter((each) => each.stamp !== old?.stamp);
  store(base, id, kept ? [kept, ...others] : others);
  return kept;
}

export function moveDrafts(base, from, to) {
  const moving = draftsOf(base, from);
  store(base, from, []);
  store(base, to, [...moving, ...draftsOf(base, to)]);
}
