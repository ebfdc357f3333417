// Links to the parts of a long list. The part is in the address, so a redraw stays on it.

import { h } from "./dom.js";

export function pager(offset, size, nextOffset, addressOf) {
  const link = (label, start) => h("a.button", { href: addressOf(start || null) }, label);
  return h(
    "div.actions",
    offset > 0 && link("Previous", Math.max(offset - size, 0)),
    nextOffset != null && link("Next", nextOffset),
  );
}
