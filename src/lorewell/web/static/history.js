// The ops of a base, a page or a run: their diffs, undo, and the way into the past.

import { address, announceChange, get, inBase, send } from "./api.js";
import { button, explained, toast } from "./dialogs.js";
import { fileDiffs, lazyFold } from "./diff.js";
import { badge, empty, fill, h, heading, moment, plural } from "./dom.js";
import { datePicker } from "./past.js";

const MOST_LISTED = 10;

/** `expect` is the version that was shown. An op's is its id. */
export function undoButton(base, op, expect = op, label = "Undo") {
  return button(label, async () => {
    const { undone, bases } = await send("POST", inBase(base, "undo"), { op, expect });
    const names = Object.keys(bases);
    const where = names.join() === base ? "" : ` in ${names.join(", ")}`;
    toast(`Undid ${plural(undone.length, "op")}${where}.`);
    announceChange();
  });
}

/** What an undo would revert, base by base. */
function scopeList(title, { bases, out_of_reach }) {
  const row = ({ base, ops, changed }) => {
    const rest = changed.length - MOST_LISTED;
    const listed = changed.slice(0, MOST_LISTED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
    return h("li", `${plural(ops.length, "op")} in ${base}: ${listed}`);
  };
  const standing = bases.filter(({ ops }) => ops.length);
  if (!standing.length && !out_of_reach) return null;
  return h(
    "div.undo-scope",
    h("p.muted", title),
    h(
      "ul",
      standing.map(row),
      out_of_reach && h("li", `${plural(out_of_reach, "base")} out of your reach`),
    ),
  );
}

export async function historyView(route) {
  const { base, id, query, kept } = route;
  const run = query.get("run");
  const [list, reach] = [h("div.list"), h("div")];
  const more = button("Show older", loadMore);
  let offset = 0;
  async function loadMore() {
    const part = await get(inBase(base, "history"), { id, run, offset }).catch((error) => {
      if (error.status === 404 && error.code !== "base_not_found") return { items: [] };
      throw error;
    });
    list.append(...part.items.map((op) => opRow(route, op)));
    if (part.undo) fill(reach, scopeList("The run's changes that still stand:", part.undo));
    offset = part.next_offset;
    more.hidden = offset == null;
    kept.ops = Math.max(kept.ops ?? 0, list.children.length);
  }
  do await loadMore();
  while (offset != null && offset < kept.ops);
  const picker = datePicker((when) => address(base, id && "page", id, { as_of: when }));
  const about = run ? `The run ${run}` : `Every change to ${id || base}, newest first.`;
  return h(
    "div.view",
    heading("History", about, picker),
    reach,
    list.firstChild ? list : empty("Nothing has changed yet."),
    more,
  );
}

function opRow({ base, id, mayWrite }, op) {
  const summary = h(
    "div",
    h("div.line", badge(op.operation, op.undoes.length ? "warn" : "info"), h("strong", op.subject)),
    op.reason && h("p", op.reason),
    h(
      "p.muted",
      moment(op.time),
      ` · ${op.author.replace("@agents.lorewell.invalid", "")} · `,
      h("code", op.op.slice(0, 8)),
      op.run && ` · run ${op.run}`,
    ),
  );
  const scopeOf = (name) => mayWrite && get(inBase(base, "undo"), { op: name });
  const obstacleTo = async (name) =>
    mayWrite && (await send("POST", inBase(base, "undo/check"), { op: name })).obstacle;
  const fold = lazyFold(summary, async () => {
    // A page's history shows only that page's part of an op, but an undo reverts all of it.
    const [{ files }, ofOp, ofRun, againstOp, againstRun] = await Promise.all([
      get(inBase(base, "diff"), { op: op.op, id }),
      id && scopeOf(op.op),
      op.run && scopeOf(op.run),
      obstacleTo(op.op),
      op.run && obstacleTo(op.run),
    ]);
    const asOf = address(base, id && "page", id, { as_of: op.op });
    return [
      h(
        "div.actions",
        h("a.button", { href: asOf }, "View as of this"),
        op.run &&
          h("a.button", { href: address(base, "history", "", { run: op.run }) }, "Show the run"),
        mayWrite && !againstOp && undoButton(base, op.op),
        ofRun && !againstRun && undoButton(base, op.run, ofRun.version, "Undo the run"),
      ),
      againstOp
        ? h("p.muted", `No undo: ${explained(againstOp)}`)
        : ofOp && ofOp.bases[0].changed.length > 1 && scopeList("Undoing the op reverts:", ofOp),
      againstRun
        ? h("p.muted", `No undo of the run: ${explained(againstRun)}`)
        : ofRun && scopeList("Undoing the run reverts:", ofRun),
      fileDiffs(files),
    ];
  });
  return h("div.item", fold);
}
