// The agents, and each one's Knowledge tab.

import { address, announceChange, get, send, withQuery } from "./api.js";
import { ask, button, field, toast } from "./dialogs.js";
import { empty, h, heading, icon, moment, plural } from "./dom.js";
import { draftsInBase, editorAddress, followMoves, reopenEditor } from "./draft-notices.js";
import { draftsOf } from "./drafts.js";
import { editor } from "./editor.js";
import {
  acceptDrops,
  askAboutNamesake,
  formWith,
  uploadButton,
  uploadEach,
  uploadNumbered,
} from "./upload.js";

const tabOf = (agent, asOf) => withQuery(`#/agents/${encodeURIComponent(agent)}`, { as_of: asOf });
const folderOf = (agent) => `agents/${encodeURIComponent(agent)}/kb`;
const fileOf = (agent, name) => `${folderOf(agent)}/${encodeURIComponent(name)}`;

export async function agentsView({ me }) {
  const { items } = await get("agents");
  const add = () =>
    ask({
      title: "New agent",
      verb: "Continue",
      body: field(
        "Its id",
        h("input", { name: "id", required: true, placeholder: "bookstore_bot" }),
      ),
      submit: ({ id }) => (location.hash = tabOf(id.trim())),
    });
  const cards = items.map((agent) =>
    h("a.card", { href: tabOf(agent) }, h("strong", agent), h("p", "Knowledge files")),
  );
  return h(
    "div.view",
    heading(
      "Agents",
      "Each has files of its own, which it reads on demand.",
      me.runs_machine && button("New agent", add, ".primary"),
    ),
    items.length ? h("div.cards", cards) : empty("No agent has files yet."),
  );
}

export async function knowledgeView(route) {
  const { agent, base, asOf, mayWrite } = route;
  const upload = (chosen) => uploadFiles(agent, chosen);
  if (mayWrite) acceptDrops(`Drop to give to ${agent}`, upload);
  const [{ files }] = await Promise.all([
    get(folderOf(agent), { as_of: asOf }),
    followMoves(route),
  ]);
  const row = ({ filename, size, modified }) =>
    h(
      "div.item.row",
      h(
        "div",
        h("strong", filename),
        h(
          "p.muted",
          size < 1024 ? plural(size, "byte") : `${(size / 1024).toFixed(1)} KB`,
          " · ",
          moment(modified * 1000),
        ),
      ),
      h(
        "div.actions",
        h("a.button", { href: editorAddress(route, filename) }, mayWrite ? "Edit" : "Open"),
        mayWrite && button("Delete", () => askToDelete(agent, filename)),
      ),
    );
  const create = button([icon("plus"), "New file"], () => askForFile(route), ".primary");
  return h(
    "div.view",
    heading(
      agent,
      !asOf && "The agent sees a change at its next call.",
      mayWrite && [uploadButton(upload, ".md,.txt"), create],
    ),
    h(
      "div.tabs",
      h("a", { href: tabOf(agent, asOf), "aria-current": "page" }, "Knowledge"),
      h("a", { href: address(base, "history") }, "History"),
    ),
    draftsInBase(route),
    files.length
      ? h("div.list", files.map(row))
      : empty(asOf ? "It had no files." : "It has no files yet.", mayWrite && "Drop .md or .txt files here."),
  );
}

export async function agentFileView(route) {
  const { agent, base, id, asOf, mayWrite } = route;
  const moves = await followMoves(route);
  if (moves.has(id)) return reopenEditor(route, moves.get(id));
  const file = await get(fileOf(agent, id), { as_of: asOf }).catch((error) => {
    if (error.status !== 404) throw error;
    return mayWrite && draftsOf(base, id).length ? { content: "", version: "new" } : null;
  });
  const back = h("span.ways", h("a.button", { href: tabOf(agent, asOf) }, `The files of ${agent}`));
  if (!file) return h("div.view", empty(`There is no file “${id}”.`, back));
  if (file.content.includes("\0")) {
    const advice = mayWrite && "To change it, upload a file of that name.";
    return h("div.view", empty(`${id} is not text.`, advice, back));
  }
  function save(id, content, version) {
    if (version === "new") return send("POST", folderOf(agent), { filename: id, content }, version);
    return send("PUT", `${fileOf(agent, id)}?keep_form=true`, { content }, version).catch(
      (error) => {
        // To the editor, a deletion is one more concurrent change.
        throw error.status === 404 ? Object.assign(error, { status: 412 }) : error;
      },
    );
  }
  const text = file.content.replace(/\r\n?/g, "\n"); // as a text area holds it
  return editor(route, {
    name: id,
    text,
    version: file.version,
    exit: () => tabOf(agent, asOf),
    save,
    savedAt: () => tabOf(agent),
  });
}

function uploadFiles(agent, files) {
  const isTaken = (error) => error.status === 412;
  async function upload(file, version = "new") {
    await send("POST", folderOf(agent), formWith(file), version);
    toast(`Uploaded ${file.name}.`);
    announceChange();
  }
  // Replace names the version that was asked about, so a later one is asked about again.
  async function offer(file, expected) {
    try {
      await upload(file, expected);
    } catch (error) {
      if (!isTaken(error)) throw error;
      const { version } = await get(fileOf(agent, file.name));
      const news = expected ? "It has changed since you were asked. " : "";
      const answer = await askAboutNamesake(file, `${news}Replace leaves the old one in history.`);
      if (answer === "Replace") await offer(file, version);
      if (answer === "Keep both") await uploadNumbered(file, upload, isTaken);
    }
  }
  return uploadEach(files, offer);
}

function askForFile(route) {
  const { agent } = route;
  ask({
    title: "New file",
    verb: "Create",
    body: field("Name", h("input", { name: "name", required: true, placeholder: "faq.md" })),
    async submit({ name }) {
      const filename = name.includes(".") ? name : `${name}.md`;
      await send("POST", folderOf(agent), { filename, content: "" }, "new").catch((error) => {
        throw error.status === 412 ? new Error("There is a file of that name.") : error;
      });
      location.hash = editorAddress(route, filename);
    },
  });
}

async function askToDelete(agent, filename) {
  const { version } = await get(fileOf(agent, filename));
  ask({
    title: `Delete ${filename}?`,
    verb: "Delete",
    isDangerous: true,
    body: h("p.muted", "History keeps it, so this can be undone."),
    submit: () => send("DELETE", fileOf(agent, filename), null, version).then(announceChange),
  });
}
