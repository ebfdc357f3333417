// Unsaved text. Two tabs may edit one page, so a page has a list of drafts, the latest first.

import { recall, remember, rememberedKeys } from "./dom.js";

// For when the browser's storage is off or full.
const unstored = new Map();
addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());

const keyOf = (base, id) => `draft:${base}:${id}`;

export function draftsOf(base, id) {
  const key = keyOf(base, id);
  return [unstored.get(key) ?? recall(key) ?? []].flat();
}

/** The ids in a base that have drafts. A page that was never saved has the id "". */
export function idsWithDrafts(base) {
  const keys = new Set([...unstored.keys(), ...rememberedKeys()]);
  const start = keyOf(base, "");
  return [...keys].filter((key) => key.startsWith(start)).map((key) => key.slice(start.length));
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
  const isOld = (each) => each.stamp === old?.stamp;
  const holdsOld = (name) => draftsOf(base, name).some(isOld);
  const othersOf = (name) => draftsOf(base, name).filter((each) => !isOld(each));
  // Another tab may have taken it along to where the page has moved.
  if (old && !holdsOld(id))
    for (const name of idsWithDrafts(base).filter(holdsOld)) store(base, name, othersOf(name));
  store(base, id, kept ? [kept, ...othersOf(id)] : othersOf(id));
  return kept;
}

/** Move a page's drafts, or only those that started from `version`. */
export function moveDrafts(base, from, to, version) {
  const moves = (draft) => !version || draft.version === version;
  const drafts = draftsOf(base, from);
  const staying = drafts.filter((draft) => !moves(draft));
  store(base, from, staying);
  store(base, to, [...drafts.filter(moves), ...draftsOf(base, to)]);
}
