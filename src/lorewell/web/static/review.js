// The inbox: conflicts, plans, peers' branches and lint. Each part loads by itself.

import { announceChange, get, inBase, send } from "./api.js";
import { branchRow } from "./branches.js";
import { ask, button, explained, field, toast } from "./dialogs.js";
import { badge, fill, h, heading, plural } from "./dom.js";
import { jobRow } from "./jobs.js";
import { notice } from "./reader.js";
import { forApp } from "./wording.js";

const SHOWN = { limit: 200 };

export function reviewView(route) {
  return h(
    "div.view",
    heading("Review", `What waits for a decision in ${route.base}.`),
    part("Conflicts", "Nothing disagrees.", conflicts(route)),
    part("Plans", "No job has a plan waiting.", plans(route)),
    part("Peers' branches", "No peer has work waiting.", branches(route)),
    part("Lint", "No findings.", findings(route)),
  );
}

function part(title, whenEmpty, loading) {
  const section = h(
    "section",
    { "aria-label": title },
    h("h2.label", title),
    h("p.muted", "Looking…"),
  );
  loading.then(
    ({ rows, total = rows.length, action, notes = [] }) =>
      fill(
        section,
        h("div.row", h("h2.label", title, total && badge(String(total), "info")), action),
        rows.length ? h("div.list", rows) : h("p.settled", whenEmpty),
        total > rows.length && h("p.muted", `The first ${rows.length} are shown.`),
        notes.map((note) => h("p.muted", note)),
      ),
    (error) => fill(section, h("h2.label", title), notice(explained(error))),
  );
  return section;
}

async function conflicts(route) {
  const { items, total, notes, pending } = await get(inBase(route.base, "conflicts"), SHOWN);
  const action = pending > 0 && button("Look further", announceChange);
  return { rows: items.map((conflict) => conflictRow(route, conflict)), total, notes, action };
}

function conflictRow({ base, addressOf, mayWrite }, { id, kind, sides, reason }) {
  async function settle(how) {
    const { text } = await send("POST", inBase(base, "conflicts", id), how);
    if (text) toast(`Merged. The fact reads: ${text}`);
    announceChange();
  }
  const keep = (label, which) => button(label, () => settle({ keep: which }));
  const isPair = sides.length === 2;
  const side = (each, number) =>
    h(
      "div.claim",
      h("p", each.text),
      h(
        "div.row",
        h("a", { href: addressOf(each.id) }, each.id),
        mayWrite && isPair && keep("Keep this", String(number + 1)),
      ),
    );
  const rewrite = () =>
    ask({
      title: "Settle it in your own words",
      verb: "Settle",
      body: field("What is right", h("textarea", { name: "text", rows: 4, required: true })),
      submit: settle,
    });
  const choices = [
    keep(isPair ? "Keep both" : "Mark as settled", "both"),
    kind === "review" && keep("Merge", "merge"),
    button("Rewrite", rewrite),
  ];
  return h(
    "div.item",
    h("div.line", badge(kind, "warn"), reason),
    h("div.claims", sides.map(side)),
    mayWrite && h("div.actions", choices),
  );
}

async function plans(route) {
  const { items } = await get("jobs");
  const waiting = items.filter((job) => job.status === "planned" && job.bases.includes(route.base));
  return { rows: waiting.map((job) => jobRow(route, job)) };
}

async function branches(route) {
  const { branch, peers, notes } = await get(inBase(route.base, "peers"));
  const sync = () => send("POST", inBase(route.base, "sync")).then(announceChange);
  const rows = peers
    .filter((peer) => peer.ahead > 0 && !peer.rejected)
    .map((peer) => branchRow(route, peer));
  const rejected = peers
    .filter((peer) => peer.rejected)
    .map((peer) => `${peer.branch} was rejected. Its owner is told at the next sync.`);
  return {
    rows,
    notes: [...notes, ...rejected],
    action: branch && route.mayWrite && button("Sync", sync),
  };
}

async function findings({ base, addressOf, mayWrite }) {
  const { items, total } = await get(inBase(base, "lint"), SHOWN);
  async function repair() {
    const { fixed } = await send("POST", inBase(base, "upkeep", "wrap-up"), { apply: true });
    toast(
      fixed.length
        ? `Made ${plural(fixed.length, "repair")}.`
        : "None of these has just one right answer.",
    );
    announceChange();
  }
  const row = ({ kind, page, line, detail, target }) =>
    h(
      "div.item",
      h(
        "div.line",
        badge(kind.replaceAll("_", " ")),
        h("a", { href: addressOf(page) }, page),
        line && h("small.muted", `line ${line}`),
      ),
      h("p.muted", [!detail.includes(target) && target, forApp(detail)].filter(Boolean).join(": ")),
    );
  return {
    rows: items.map(row),
    total,
    action: total && mayWrite && button("Make the safe repairs", repair),
  };
}
