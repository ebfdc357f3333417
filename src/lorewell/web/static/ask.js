// Asking a base a question: a provider's checked answer, and the passages that match best.

import { address, announceChange, get, inBase, placeOf, send } from "./api.js";
import { button, explained, toast } from "./dialogs.js";
import { fill, flagBadge, h, heading } from "./dom.js";
import { checkedAnswer } from "./job-answer.js";
import { notice } from "./reader.js";

const POLL_MILLISECONDS = 700;

/** The address names the job, so opening it again asks no model. */
export async function askView(route) {
  const { base, asOf, query, mayWrite, me } = route;
  const [q, run] = [query.get("q") ?? "", query.get("run")];
  const kinds = mayWrite ? (await get("job-kinds")).items : [];
  const canAnswer = kinds.some((kind) => kind.job === "ask" && kind.has_provider);
  const label = "Your question";
  const words = h("input", { value: q, required: true, placeholder: label, "aria-label": label });
  const submit = h("button.primary", "Ask");
  async function onsubmit(event) {
    event.preventDefault();
    const text = words.value.trim();
    submit.disabled = true;
    const job =
      canAnswer &&
      (await send("POST", "jobs", { job: "ask", base, text }).catch((error) =>
        toast(explained(error), { isError: true }),
      ));
    submit.disabled = false;
    if (route.signal.aborted) return;
    location.hash = address(base, "ask", "", { q: text, run: job?.run, as_of: asOf });
  }
  if (!q) route.onShown(() => words.focus());
  const about = canAnswer
    ? `An answer from ${base} alone, with quotations that are checked.`
    : `The passages of ${base} that best match a question.`;
  const howToGetAnswers = h(
    "p.muted",
    "For a written answer, ask your agent, or ",
    me.is_owner ? "choose a language model, as with " : "have the owner run ",
    h("code", "lorewell models provider claude"),
    ".",
  );
  return h(
    "div.view.asking",
    heading("Ask", about),
    h("form.inquiry", { onsubmit }, words, submit),
    run && answerSection(route, run),
    q && (await passageSection(route, q)),
    mayWrite && !canAnswer && howToGetAnswers,
  );
}

function answerSection({ signal, mayWrite }, run) {
  const path = `jobs/${encodeURIComponent(run)}`;
  const act = (label, action) =>
    mayWrite && button(label, () => send("POST", `${path}/${action}`).then(announceChange));
  const working = h("div.row.settled", "Reading the base…", act("Cancel", "cancel"));
  const content = h("div", { "aria-live": "polite" }, working);
  async function outcome(job) {
    if (job.answer) return checkedAnswer(job);
    const reasons = job.error ? [explained(job.error)] : [...job.skipped, ...job.notes];
    const isStuck = ["failed", "interrupted"].includes(job.status);
    return [
      notice([`No answer came: the job is ${job.status}.`, ...reasons].join(" ")),
      isStuck && act("Try again", "resume"),
    ];
  }
  async function poll() {
    if (signal.aborted) return;
    try {
      const job = await get(path);
      if (job.status === "running") setTimeout(poll, POLL_MILLISECONDS);
      else fill(content, await outcome(job));
    } catch (error) {
      fill(content, notice(explained(error)), button("Look again", announceChange));
    }
  }
  poll();
  return h("section", { "aria-label": "Answer" }, h("h2.label", "Answer"), content);
}

async function passageSection({ base, asOf, addressOf }, q) {
  const passage = (id, { text, heading, page }) => {
    const where = [heading, page && `page ${page}`].filter(Boolean).join(", ");
    const href = addressOf(id, placeOf({ heading, page }));
    return h("div.claim", h("p", text), where && h("a", { href }, where));
  };
  const row = ({ id, title, flags, passages }) =>
    h(
      "div.item",
      h(
        "div.line",
        h("a", { href: addressOf(id) }, h("strong", title)),
        flags.map(flagBadge),
      ),
      passages.map((each) => passage(id, each)),
    );
  const asked = { q, limit: 5, passages: 2, as_of: asOf };
  const content = await get(inBase(base, "search"), asked).then(
    ({ hits, notes }) => [
      hits.length ? h("div.list", hits.map(row)) : h("p.settled", "Nothing matches those words."),
      notes.map((note) => h("p.muted", note)),
    ],
    (error) => notice(explained(error)),
  );
  return h("section", { "aria-label": "Best passages" }, h("h2.label", "Best passages"), content);
}
