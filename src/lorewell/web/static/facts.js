// A base's facts by topic, each with its age, its evidence and its marks.

import { address, get, inBase } from "./api.js";
import { choice } from "./dialogs.js";
import { lazyFold } from "./diff.js";
import { badge, empty, h, heading, moment, plural } from "./dom.js";
import { factActions } from "./fact-actions.js";
import { pager } from "./pager.js";

const AT_ONCE = 50;
const MARKS = {
  disputed: "disputed",
  changed: "code changed",
  gone: "code gone",
  rests_on_retracted: "source retracted",
  stale: "stale",
  unsupported: "unsupported",
};
const FILTERS = {
  all: ["All facts", []],
  marked: ["With any mark", Object.keys(MARKS).map((flag) => ["flags", flag])],
  disputed: ["Disputed", [["flags", "disputed"]]],
  code: ["Code changed", ["changed", "gone"].map((flag) => ["flags", flag])],
  retracted: ["Source retracted", [["flags", "rests_on_retracted"]]],
  stale: ["Stale", [["flags", "stale"]]],
  unverified: ["Unverified", [["verified", "false"]]],
};
const VERIFIERS = {
  user: "confirmed by a person",
  session: "seen in a conversation",
  tool_result: "shown by a tool",
  command: "shown by a command",
};
const STANDINGS = { current: "good", moved: "info" };

/** With an id in the address, it shows that fact alone. */
export async function factsView(route) {
  const { base, id, asOf, query } = route;
  const [topic, q] = [query.get("topic") ?? "", query.get("q") ?? ""];
  const show = Object.hasOwn(FILTERS, query.get("show")) ? query.get("show") : null;
  const offset = Math.max(parseInt(query.get("offset")) || 0, 0);
  const to = (changes) => address(base, "facts", "", { topic, q, show, as_of: asOf, ...changes });
  const given = Object.entries({ id, topic, text: q, offset, limit: AT_ONCE, as_of: asOf });
  const asked = [...given.filter(([, value]) => value), ...FILTERS[show ?? "all"][1]];
  const [found, { topics }] = await Promise.all([
    get(`${inBase(base, "facts")}?${new URLSearchParams(asked)}`),
    get(inBase(base, "ontology"), { as_of: asOf }),
  ]);
  const nothing =
    id || topic || q || show || offset
      ? empty("No fact matches.", h("a", { href: address(base, "facts") }, "Show all facts"))
      : empty("There are no facts yet.", "Agents save them as they work, one claim at a time.");
  const rows = found.facts.map((fact) => factRow(route, fact, to));
  return h(
    "div.view.facts",
    heading("Facts", `${plural(found.total, "fact")} in ${topic || base}`),
    id ? h("p", h("a", { href: to() }, "All facts")) : filterForm(route, q, show, to),
    !id && topicList(topics, topic, to),
    found.notes.map((note) => h("p.muted", note)),
    rows.length ? h("div.list", rows) : nothing,
    pager(offset, AT_ONCE, found.next_offset, (start) => to({ offset: start })),
  );
}

function filterForm({ me }, q, show, to) {
  // Only for the owner does the server look at code.
  const offered = Object.entries(FILTERS).filter(([name]) => name !== "code" || me.is_owner);
  const marks = choice("show", Object.fromEntries(offered.map(([name, [label]]) => [name, label])));
  Object.assign(marks, { value: show ?? "all", ariaLabel: "Show" });
  const label = "Search the facts";
  const words = h("input", { type: "search", value: q, placeholder: label, "aria-label": label });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = to({ q: words.value.trim(), show: marks.value === "all" ? null : marks.value });
  }
  marks.addEventListener("change", onsubmit);
  return h("form.inquiry", { onsubmit }, words, marks, h("button", "Search"));
}

/** The way down to a topic, and the topics right under it. */
function topicList(topics, here, to) {
  const parts = here.split("/").filter(Boolean);
  const above = ["", ...parts.map((_, depth) => parts.slice(0, depth + 1).join("/"))];
  const step = (topic) =>
    h(
      "a",
      { href: to({ topic }), "aria-current": topic === here && "true" },
      topic.split("/").pop() || "All topics",
    );
  const below = topics.filter(
    ({ topic, facts }) => facts && topic.split("/").slice(0, -1).join("/") === here,
  );
  const child = ({ topic, description, facts }) =>
    h(
      "a.button",
      { href: to({ topic }), title: description },
      h("span", topic.split("/").pop()),
      h("small.muted", facts.toLocaleString("en")),
    );
  return h(
    "nav.topics",
    { "aria-label": "Topics" },
    h("div.line", above.map(step)),
    h("div.actions", below.map(child)),
  );
}

function factRow(route, fact, to) {
  const { verified_by, valid_from, valid_to } = fact;
  const about = [
    fact.type,
    `confidence ${Math.round(fact.confidence * 100)}%`,
    VERIFIERS[verified_by?.method] ?? "unverified",
    valid_from && `from ${valid_from}`,
    valid_to && `until ${valid_to}`,
  ];
  const refs = fact.refs.length ? fact.refs.join(", ") : "none given";
  const summary = h("div", h("p.muted.refs", `Evidence: ${refs}`));
  return h(
    "div.item.fact",
    h("a.statement", { href: route.addressOf(fact.id), dir: "auto" }, fact.text),
    h(
      "p.muted",
      fact.topic && [h("a", { href: to({ topic: fact.topic }) }, fact.topic), " · "],
      fact.date && h("time", { datetime: fact.date, title: fact.date }, age(fact.date)),
      ` · ${about.filter(Boolean).join(" · ")}`,
    ),
    fact.flags.map((flag) =>
      h("p.line", badge(MARKS[flag] ?? flag, "warn"), h("span", cause(route, fact, flag))),
    ),
    h(
      "div.foot",
      lazyFold(summary, () => evidence(route, fact)),
      route.mayWrite && h("div.actions", factActions(route, fact)),
    ),
  );
}

/** What a mark is about. */
function cause({ base, addressOf, asOf, mayWrite }, fact, flag) {
  const spaced = (parts) => parts.map((part, number) => [number && "; ", part]);
  if (flag === "disputed") {
    const rival = (id) => h("a", { href: address(base, "facts", id, { as_of: asOf }) }, id);
    const settle = h("a", { href: address(base, "review") }, "Settle it");
    return ["by ", spaced(fact.disputed.map(rival)), mayWrite && [". ", settle]];
  }
  if (flag === "rests_on_retracted")
    return spaced(
      fact.retractions.map(({ source, reason }) => [
        h("a", { href: addressOf(source) }, source),
        reason && `: ${reason}`,
      ]),
    );
  if (flag === "stale") return "Something that it rests on has changed.";
  if (flag === "unsupported") return "A quotation is not in its source.";
  const checks = fact.code.filter(({ status }) => status === flag);
  return spaced(checks.map(({ ref, now }) => [ref, now && [", now ", h("code", now)]]));
}

/** How long ago a day was. Lorewell's days are those of UTC. */
function age(day) {
  const days = Math.floor((Date.now() - new Date(day)) / 86400000);
  if (isNaN(days)) return day;
  const words = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
  if (days < 60) return words.format(-days, "day");
  if (days < 730) return words.format(-Math.floor(days / 30.4), "month");
  return words.format(-Math.floor(days / 365), "year");
}

async function evidence({ base, asOf, addressOf }, { id, verified_by }) {
  const explanation = await get(inBase(base, "explain", id), { as_of: asOf });
  const named = ({ id, ref }) => {
    if (id) return h("a", { href: addressOf(id) }, id);
    const isWeb = /^https?:\/\//i.test(ref);
    return isWeb ? h("a", { href: ref, target: "_blank", rel: "noreferrer" }, ref) : ref;
  };
  const standing = ({ status }) =>
    status !== "external" && badge(status, STANDINGS[status] ?? "warn");
  const ground = (each) =>
    h(
      "li",
      h(
        "div.line",
        named(each),
        standing(each),
        each.at && `now at ${each.at}`,
        each.depth > 1 && h("small.muted", `cited by ${each.cited_by}`),
      ),
      each.text && h("p.muted", each.text),
      each.now && h("p.muted", `Now: ${each.now}`),
    );
  const revision = ({ time, operation, author, reason, text }) =>
    h(
      "li",
      h("div.line", moment(time), badge(operation), author.replace("@agents.lorewell.invalid", "")),
      h("p.muted", [text, reason && `(${reason})`].filter(Boolean).join(" ")),
    );
  return [
    verified_by?.evidence && h("p", "Based on “", h("bdi", verified_by.evidence), "”"),
    h("ul", explanation.evidence.map(ground)),
    explanation.truncated && h("p.muted", "There is more evidence than can be shown."),
    explanation.revisions.length && h("h3.label", "Latest changes"),
    h("ul", explanation.revisions.map(revision)),
  ];
}
