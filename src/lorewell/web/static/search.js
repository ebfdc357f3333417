// Searching the current base through the server.

import { get, inBase, placeOf } from "./api.js";
import { openPalette } from "./palette.js";
import { withoutMarkup } from "./prose.js";
import { notesOf } from "./sidebar.js";

export function openSearch(route) {
  const { base, asOf, addressOf } = route;
  const filters = Promise.all([get(inBase(base, "labels")), notesOf(route)]).then(
    ([labels, notes]) => [
      { name: "folder", label: "Folder", options: topFolders(notes) },
      { name: "tag", label: "Tag", options: labels.tags },
      { name: "type", label: "Type", options: labels.types },
      { name: "category", label: "Category", options: labels.categories },
      { name: "mode", label: "Match", options: ["keyword", "semantic", "pattern"] },
    ],
    () => [],
  );
  async function find(q, chosen) {
    const { hits, notes } = await get(inBase(base, "search"), {
      q,
      limit: 20,
      as_of: asOf,
      ...chosen,
    });
    const shown = (hit) => ({
      ...hit,
      href: addressOf(hit.id, placeOf(hit)),
      title: hit.title ?? `Line ${hit.line}`,
      snippet: hit.text ?? withoutMarkup(hit.snippet),
    });
    return { hits: hits.map(shown), notes };
  }
  openPalette({ placeholder: `Search ${base}`, filters, find });
}

function topFolders(notes) {
  return [
    ...new Set(notes.filter(({ id }) => id.includes("/")).map(({ id }) => id.split("/")[0])),
  ].sort();
}
