// The form that starts a job. Its fields come from the server's table of jobs.

import { announceChange, get, send, withQuery } from "./api.js";
import { ask, choice, field, toast } from "./dialogs.js";
import { fill, h } from "./dom.js";

const NO_PROVIDER =
  "No language model is set up, so it will stop at its first question and show the ways to go on.";

/** `preset` has values for the options of `job`. */
export async function askToStart({ base, bases }, job = "digest", preset = {}) {
  const { items: kinds } = await get("job-kinds");
  const pick = (name, values, value) =>
    Object.assign(choice(name, Object.fromEntries(values.map((each) => [each, each]))), { value });
  const [jobs, names] = [kinds.map((kind) => kind.job), bases.map((place) => place.name)];
  const which = pick("job", jobs, job);
  const where = field("Base", pick("base", names, names.includes(base) ? base : names[0]));
  const options = h("div.options");
  const chosen = () => kinds.find((kind) => kind.job === which.value);
  function draw() {
    const kind = chosen();
    where.hidden = !kind.takes_base;
    fill(
      options,
      h("p", kind.summary, !kind.only_answers && " You see its plan before it is applied."),
      kind.options.map((option) => optionField(option, preset[option.name])),
      !kind.has_provider && h("p.muted", NO_PROVIDER),
    );
  }
  async function submit(values) {
    const kind = chosen();
    const given = kind.options
      .filter(({ name }) => values[name]?.trim())
      .map(({ name, type }) => [name, valueOf(type, values[name].trim())]);
    const { run, notes } = await send("POST", "jobs", {
      job: kind.job,
      base: kind.takes_base ? values.base : undefined,
      ...Object.fromEntries(given),
    });
    // An estimate is no run.
    if (!run) return toast(notes.join(" ") || "There is nothing to do.");
    location.hash = withQuery("#/jobs", { run });
    announceChange();
  }
  which.addEventListener("change", draw);
  draw();
  ask({ title: "Start a job", verb: "Start", body: [field("Job", which), where, options], submit });
}

function optionField({ name, help, type, choices, metavar, is_required }, value) {
  const label = help.replace(/\.$/, "");
  if (type === "bool") return h("label.tick", h("input", { type: "checkbox", name }), label);
  if (choices.length)
    return field(label, choice(name, Object.fromEntries(choices.map((each) => [each, each]))));
  const control = { name, required: is_required, dir: "auto" };
  if (type === "list") return field(`${label}, one to a line`, h("textarea", control));
  if (name === "text") return field(label, h("textarea", { ...control, rows: 4 }));
  return field(label, h("input", { ...control, value, placeholder: metavar?.toLowerCase() }));
}

function valueOf(type, text) {
  if (type === "list") return text.split(/\s*\n\s*/);
  return type === "bool" ? true : text;
}
