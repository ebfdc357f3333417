// Confirming, correcting and retracting a fact, and retracting a source. Each is one op.

import { address, announceChange, get, inBase, send } from "./api.js";
import { ask, button, field, toast } from "./dialogs.js";
import { h } from "./dom.js";
import { undoButton } from "./history.js";
import { askToStart } from "./job-start.js";

export function factActions(route, fact) {
  return [
    route.me.is_person && button("Confirm", () => confirm(route, fact)),
    button("Correct", () => askToCorrect(route, fact)),
    button("Retract", () => askToRetract(route, fact)),
  ];
}

/** For the reader: a fact's way to its view, or what may be done about a source's standing. */
export function standingActions(route, page) {
  const { base, asOf, mayWrite, agent } = route;
  if (page.kind === "fact")
    return h(
      "a.button.quiet",
      { href: address(base, "facts", page.id, { as_of: asOf }) },
      mayWrite ? "Confirm or correct" : "Evidence",
    );
  if (page.kind !== "source" || !mayWrite || agent) return null;
  if (!page.flags.includes("retracted"))
    return button("Retract", () => askToRetractSource(base, page), ".quiet");
  async function reinstate() {
    const { op } = await send("POST", inBase(base, "reinstate"), { id: page.id }, page.version);
    report(base, "Reinstated the source.", op);
  }
  return [
    button("Reassess", () => askToStart(route, "reassess", { source: page.id }), ".quiet"),
    button("Reinstate", reinstate, ".quiet"),
  ];
}

function report(base, text, op) {
  toast(text, { action: op && undoButton(base, op) });
  announceChange();
}

const doubtsOf = (fact) => fact.code.filter(({ status }) => ["changed", "gone"].includes(status));

/**
 * Returns a function that runs `change(fact)` on the fact as the person last saw it. If the fact or
 * its code differs by then, it fails with what is new, which the person has then seen.
 */
function asShown(base, shown) {
  async function look() {
    const [now] = (await get(inBase(base, "facts"), { id: shown.id })).facts;
    const state = (fact) => JSON.stringify([fact.version, doubtsOf(fact)]);
    if (now && state(now) === state(shown)) return;
    announceChange();
    if (!now) throw new Error("This fact was retracted or moved meanwhile. Nothing was changed.");
    const code = doubtsOf(now).map((check) => ` ${check.ref}: ${check.now ?? check.status}.`);
    const what = now.version === shown.version ? "The code that it cites" : "This fact";
    shown = now;
    throw new Error(
      `${what} changed meanwhile, so nothing was done. It reads: “${now.text}”${code.join("")}`,
    );
  }
  return async (change) => {
    await look();
    return change(shown).catch(async (error) => {
      if (error.status === 412) await look();
      throw error;
    });
  };
}

const update = (base, fact, fields) =>
  send("PATCH", inBase(base, "facts", fact.id), fields, fact.version);

async function confirm({ base }, shown) {
  const onShown = asShown(base, shown);
  const { op } = await onShown((fact) =>
    update(base, fact, {
      // The stamp is replaced whole, and may hold the quotation that the fact was made from.
      verified_by: { method: "user", evidence: fact.verified_by?.evidence },
      confirm: doubtsOf(fact).length > 0,
      // Writing the claim again takes away the line that marks it as stale.
      text: fact.flags.includes("stale") ? fact.text : undefined,
      reason: "Confirmed",
    }),
  );
  report(base, "Confirmed the fact.", op);
}

function askToCorrect({ base, me }, shown) {
  const onShown = asShown(base, shown);
  const area = (name, rows, text, required) =>
    h("textarea", { name, rows, required, dir: "auto" }, text);
  const lines = (text) => text.split(/\r?\n/).filter((line) => line.trim());
  async function submit({ text, topic, refs, reason }) {
    // Fields that weren't touched are left out, so that another's change to them stays.
    const fields = {
      text: lines(text).join("\n") === lines(shown.text).join("\n") ? undefined : text,
      topic: topic === shown.topic ? undefined : topic,
      refs: lines(refs).join("\n") === shown.refs.join("\n") ? undefined : lines(refs),
    };
    if (Object.values(fields).every((value) => value === undefined))
      throw new Error("Nothing differs from the fact as it was shown.");
    if (fields.text && me.is_person) fields.verified_by = "user";
    const { id, op, conflicts, notes } = await onShown((fact) =>
      update(base, fact, { ...fields, reason: reason || undefined }),
    );
    if (location.hash === address(base, "facts", shown.id))
      location.hash = address(base, "facts", id);
    const clashes = conflicts.map((rival) => `It contradicts “${rival.text}”`);
    report(base, ["Corrected the fact.", ...clashes, ...notes].join(" "), op);
  }
  ask({
    title: "Correct this fact",
    verb: "Save",
    body: [
      field("What is right", area("text", 4, shown.text, true)),
      field("Topic", h("input", { name: "topic", value: shown.topic })),
      field("Evidence, one to a line", area("refs", 2, shown.refs.join("\n"))),
      field("Why (optional)", h("input", { name: "reason" })),
    ],
    submit,
  });
}

function askWhy(title, about, submit) {
  const reason = field("Why", h("input", { name: "reason", required: true }));
  ask({ title, verb: "Retract", isDangerous: true, body: [about, reason], submit });
}

function askToRetract({ base }, shown) {
  const onShown = asShown(base, shown);
  const about = [
    h("p", { dir: "auto" }, shown.text),
    h("p.muted", "Agents no longer get it, and what rests on it is marked stale."),
  ];
  askWhy("Retract this fact?", about, async ({ reason }) => {
    const { op, warnings } = await onShown(({ id, version }) =>
      send("POST", inBase(base, "retract"), { id, reason }, version),
    );
    report(base, ["Retracted the fact.", ...warnings].join(" "), op);
  });
}

function askToRetractSource(base, { id, title, version }) {
  const about = h("p.muted", "It stays in the base, and every note that rests on it is marked.");
  askWhy(`Retract “${title}”?`, about, async ({ reason }) => {
    const { op, flagged } = await send("POST", inBase(base, "retract"), { id, reason }, version);
    report(base, `Retracted the source. Notes that rest on it: ${flagged.length}.`, op);
  });
}
