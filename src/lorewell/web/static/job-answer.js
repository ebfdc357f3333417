// A job's answer with its citations, and the ways on for a job that waits for one.

import { address, announceChange, get, inBase, send } from "./api.js";
import { button, field } from "./dialogs.js";
import { badge, h } from "./dom.js";
import { prose } from "./prose.js";
import { notice } from "./reader.js";

/** The citations come from the job's own record, so no text of the model's can pass for one. */
export async function checkedAnswer({ job, bases: [base], answer, citations }) {
  const paragraphs = answer.split("\n\n");
  const warnings = [];
  while (paragraphs.at(-1)?.startsWith("Warning: ")) warnings.unshift(paragraphs.pop());
  // An answer to a question closes with the same citations, as a list.
  const listed = paragraphs.findLastIndex((text) => text.startsWith("- [["));
  if (job === "ask" && citations.length && listed >= 0) paragraphs.splice(listed, 1);
  const text = await send("POST", inBase(base, "preview"), {
    content: `\n${paragraphs.join("\n\n")}`,
  }).then(
    ({ html }) => prose(html),
    () => h("p", answer), // its base may be gone
  );
  const citation = ({ id, quote, page }) =>
    h(
      "div.claim",
      h("p", `“${quote}”`),
      h(
        "div.line",
        h("a", { href: address(base, "page", id, { quote }) }, id, page && `, page ${page}`),
        badge("checked", "good"),
      ),
    );
  return h("div.answer", text, warnings.map(notice), h("div.citations", citations.map(citation)));
}

export async function waysOn({ job, run, question, rejected }) {
  const path = `jobs/${encodeURIComponent(run)}`;
  const kind = (await get("job-kinds")).items.find((each) => each.job === job);
  const handOver = () =>
    send("POST", `${path}/resume`, { use_provider: true }).then(announceChange);
  const answer = h("textarea", { rows: 3 });
  async function reply() {
    if (!answer.value.trim()) throw new Error("Paste the model's reply first.");
    await send("POST", `${path}/answer`, { answer: answer.value, question: question.id });
    announceChange();
  }
  return h(
    "div.waiting",
    h("p", "It waits for a language model's answer. There are three ways to go on:"),
    h(
      "ol",
      h("li", "Tell your agent: ", h("code", `Answer the Lorewell job ${run}`)),
      h(
        "li",
        !kind?.has_provider && [
          "On the server's machine, choose a model, as with ",
          h("code", "lorewell models provider claude"),
          ". Then: ",
        ],
        button("Let the provider answer", handOver),
      ),
      h("li", "Copy the question below into any chat, and paste its reply."),
    ),
    h("pre.log", `${question.prompt}\n\nSchema: ${JSON.stringify(question.schema)}`),
    rejected && notice(`The last reply was sent back: ${rejected}`),
    field("The reply", answer),
    h("div.actions", button("Send the reply", reply)),
  );
}
