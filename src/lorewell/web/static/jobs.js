// Jobs and the daemon, kept up to date by polling.

import { address, announceChange, get, send } from "./api.js";
import { button, explained, toast } from "./dialogs.js";
import { lazyFold, patch } from "./diff.js";
import { badge, fill, h, heading, moment, plural } from "./dom.js";
import { checkedAnswer, waysOn } from "./job-answer.js";
import { askToStart } from "./job-start.js";
import { notice } from "./reader.js";
import { forApp } from "./wording.js";

const POLL_MILLISECONDS = 1500;
const TONES = {
  running: "info",
  waiting: "warn",
  planned: "warn",
  done: "good",
  failed: "bad",
  interrupted: "bad",
};

export async function jobsView(route) {
  const [daemon, list, trouble] = [h("div.list"), h("div.list"), h("div")];
  const none = h("p.settled", "No job has run lately.");
  const start = button("Start a job", () => askToStart(route), ".primary");
  /** A job stays open when it is drawn again. The one that the address names starts open. */
  function rowFor(job) {
    const row = jobRow(route, job);
    const shown = [...document.querySelectorAll(".job")];
    const before = shown.find((each) => each.dataset.run === job.run)?.querySelector(".fold");
    // The last view's poll may have drawn it, closed, while it was being started.
    const startsOpen = job.run === route.query.get("run") && !(before && rows.size);
    row.querySelector(".fold").open = startsOpen || Boolean(before?.open);
    return row;
  }
  // A row is made again only when its job changes, so that open folds and the focus stay.
  let [rows, daemonState] = [new Map()];
  async function refresh() {
    const [{ items }, status] = await Promise.all([
      get("jobs"),
      route.me.runs_machine && get("daemon"),
    ]);
    const keyed = items.map((job) => [JSON.stringify(job), job]);
    if (keyed.map(([key]) => key).join() !== [...rows.keys()].join()) {
      rows = new Map(keyed.map(([key, job]) => [key, rows.get(key) ?? rowFor(job)]));
      fill(list, [...rows.values()]);
    }
    none.hidden = items.length > 0;
    if (status && JSON.stringify(status) !== daemonState) fill(daemon, daemonRow(status));
    daemonState = JSON.stringify(status);
    fill(trouble);
  }
  async function poll() {
    if (route.signal.aborted) return;
    if (!document.hidden) await refresh().catch((error) => fill(trouble, notice(explained(error))));
    setTimeout(poll, POLL_MILLISECONDS);
  }
  await refresh();
  setTimeout(poll, POLL_MILLISECONDS);
  return h(
    "div.view",
    heading(
      "Jobs",
      "Upkeep that is running, waiting or lately done.",
      route.mayWrite && route.bases.length && start,
    ),
    trouble,
    route.me.runs_machine && h("section", h("h2.label", "Daemon"), daemon),
    h("section", h("h2.label", "Latest jobs"), list, none),
  );
}

export function jobRow({ mayWrite }, job) {
  const path = `jobs/${encodeURIComponent(job.run)}`;
  const act = (label, action) =>
    button(label, () => send("POST", `${path}/${action}`).then(announceChange));
  async function apply(expect) {
    const { error } = await send("POST", `${path}/apply`, { expect });
    toast(error ? explained(error) : "Applied the plan.", { isError: Boolean(error) });
    announceChange();
  }
  const facts = [
    job.model ?? "answered by its caller",
    job.usage.calls && plural(job.usage.calls, "call"),
    !job.done && job.left && `${job.left} left`,
  ];
  const summary = h(
    "div",
    h("div.line", badge(job.status, TONES[job.status]), h("strong", job.job), job.bases.join(", ")),
    h("p.muted", moment(job.started), ` · ${facts.filter(Boolean).join(" · ")}`),
  );
  const fold = lazyFold(summary, async () => {
    const shown = await get(path);
    const { error, answer, actions, skipped, notes, question, diff, ops, outdated } = shown;
    const mayApply = mayWrite && shown.status === "planned" && (diff || !outdated.length);
    const lines = [...actions, ...skipped.map(forApp), ...notes];
    return [
      !(error || answer || question || diff || lines.length || outdated.length) &&
        h("p.muted", shown.done ? "It has nothing to report." : "It has nothing to report yet."),
      error && notice(explained(error)),
      outdated.map((line) => notice(`Out of date, and left out: ${line}`)),
      answer && (await checkedAnswer(shown)),
      h(
        "ul",
        lines.map((line) => h("li", line)),
      ),
      question && (mayWrite ? await waysOn(shown) : h("pre.log", question.prompt)),
      diff && patch(diff),
      h(
        "div.actions",
        mayApply && button("Apply", () => apply(shown.version), ".primary"),
        Object.keys(ops).length &&
          job.bases.map((base) =>
            h(
              "a.button",
              { href: address(base, "history", "", { run: job.run }) },
              `Its changes to ${base}`,
            ),
          ),
      ),
    ];
  });
  const actions = [
    job.status === "planned" && button("Review", () => (fold.open = true), ".primary"),
    job.status === "waiting" && button("How to go on", () => (fold.open = true)),
    ["failed", "interrupted"].includes(job.status) && act("Resume", "resume"),
    !["done", "cancelled"].includes(job.status) &&
      act(job.status === "planned" ? "Discard" : "Cancel", "cancel"),
  ];
  return h("div.item.job", { "data-run": job.run }, fold, mayWrite && h("div.actions", actions));
}

function daemonRow(daemon) {
  const isRunning = daemon.status === "running";
  const steer = () => send("POST", `daemon/${isRunning ? "stop" : "start"}`).then(announceChange);
  const log = [daemon.log].flat().join("\n").trim();
  const facts = [
    isRunning && `tick ${daemon.tick}`,
    plural(daemon.todos.length, "TODO"),
    plural(daemon.follow_ups.length, "follow-up"),
    daemon.last_dream && forApp(`last dream ${daemon.last_dream}`),
  ];
  const state = h(
    "div.line",
    badge(daemon.status, isRunning ? "good" : "plain"),
    h("strong", daemon.project.split(/[\\/]/).pop()),
  );
  return h(
    "div.item",
    h(
      "div.row",
      h("div", state, h("p.muted", facts.filter(Boolean).join(" · "))),
      button(isRunning ? "Stop" : "Start", steer),
    ),
    [daemon.died && "It ended without being stopped.", ...daemon.failures, ...daemon.waiting]
      .filter(Boolean)
      .map(forApp)
      .map(notice),
    log && h("pre.log", log),
  );
}
