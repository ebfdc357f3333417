// A peer's branch under review. Each decision names the tip that is on the screen.

import { announceChange, get, inBase, send } from "./api.js";
import { ask, button, field, toast } from "./dialogs.js";
import { fileDiffs, lazyFold } from "./diff.js";
import { badge, fill, h, moment, plural } from "./dom.js";
import { notice } from "./reader.js";
import { forApp } from "./wording.js";

const MOVED = "The branch changed after you opened it, so nothing was done. This is it now.";

export function branchRow(route, peer) {
  const ahead = h("span", plural(peer.ahead, "op"));
  const summary = h(
    "div",
    h(
      "div.line",
      h("strong", peer.branch),
      peer.trusted ? badge("trusted", "good") : badge("not trusted", "warn"),
    ),
    h("p.muted", ahead, ` ahead · ${peer.author} · `, moment(peer.time)),
  );
  const content = h("div");
  async function show(caution) {
    const preview = await get(inBase(route.base, "promotions", peer.branch));
    fill(ahead, plural(preview.ops.length, "op"));
    fill(content, caution && notice(caution), account(route, preview, () => show(MOVED)));
    return content;
  }
  // Only a person is shown what a branch holds.
  return h("div.item", route.me.is_person ? lazyFold(summary, show) : summary);
}

function account({ base, mayWrite }, preview, showAgain) {
  const { branch, tip, held, warnings, conflicts, findings, files } = preview;

  /** Gives nothing if the branch has moved, which is then shown afresh. */
  async function decide(route, more) {
    try {
      return await send("POST", inBase(base, route), { branch, expect: tip, ...more });
    } catch (error) {
      if (error.status !== 412) throw error;
      await showAgain();
    }
  }
  async function promote(force) {
    const result = (await decide("promotions", { force }))?.promotions[0];
    if (!result) return;
    const why = result.held.length ? `It is held. ${result.held.join(" ")}` : "main has it all.";
    const said = result.applied ? `Promoted ${branch}.` : (result.proposal?.next_step ?? why);
    toast(forApp(said), { isError: result.held.length > 0 || Boolean(result.proposal) });
    announceChange();
  }
  const reject = () =>
    ask({
      title: `Reject ${branch}`,
      verb: "Reject",
      isDangerous: true,
      body: [
        h("p", "The work is taken out of the branch and kept in history. Its owner is told."),
        field("Why", h("textarea", { name: "reason", rows: 3 })),
      ],
      async submit({ reason }) {
        if (!(await decide("rejections", { reason: reason || null }))) return;
        toast(`Rejected ${branch}.`);
        announceChange();
      },
    });
  const cautions = [
    ...held,
    ...warnings,
    ...findings.map((each) => `${each.page}: ${each.detail}`),
  ];
  const actions = [
    held.length
      ? button("Promote anyway", () => promote(true), ".danger")
      : button("Promote", () => promote(false), ".primary"),
    button("Reject", reject),
  ];
  return [
    cautions.map(forApp).map(notice),
    conflicts.map(clash),
    mayWrite && h("div.actions", actions),
    fileDiffs(files.filter((file) => !conflicts.some((each) => isRecordOf(each, file)))),
  ];
}

function clash({ kind, sides, reason }) {
  const labels = kind === "sync" ? ["On main", "On the branch"] : sides.map((side) => side.id);
  const claim = (side, number) => h("div.claim", h("small.muted", labels[number]), h("p", side.text));
  return h(
    "div.clash",
    h("div.line", badge("clash", "warn"), h("strong", sides[0].id), reason),
    h("div.claims", sides.map(claim)),
  );
}

/** The inbox's own file for a clash would only repeat it. */
function isRecordOf(conflict, file) {
  return file.status === "added" && `/${file.id}`.endsWith(`/conflicts/${conflict.id}.json`);
}
