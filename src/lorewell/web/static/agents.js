// The agents, and each one's Knowledge tab.

import { address, announceChange, get, send } from "./api.js";
import { ask, button, explained, field, toast } from "./dialogs.js";
import { empty, h, heading, icon, moment, plural } from "./dom.js";
import { editor } from "./editor.js";
import { acceptDrops, formWith, uploadButton } from "./upload.js";

const tabOf = (agent) => `#/agents/${encodeURIComponent(agent)}`;
const editorOf = (agent, name) => `${tabOf(agent)}/edit/${encodeURIComponent(name)}`;
const folderOf = (agent) => `agents/${encodeURIComponent(agent)}/kb`;
const fileOf = (agent, name) => `${folderOf(agent)}/${encodeURIComponent(name)}`;

export async function agentsView({ mayWrite }) {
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
      mayWrite && button("New agent", add, ".primary"),
    ),
    items.length ? h("div.cards", cards) : empty("No agent has files yet."),
  );
}

export async function knowledgeView({ agent, base, mayWrite, signal }) {
  const { files } = await get(folderOf(agent));
  const upload = (chosen) => uploadFiles(agent, chosen);
  if (mayWrite) acceptDrops(`Drop to give to ${agent}`, upload, signal);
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
        h("a.button", { href: editorOf(agent, filename) }, mayWrite ? "Edit" : "Open"),
        mayWrite && button("Delete", () => askToDelete(agent, filename)),
      ),
    );
  const create = button([icon("plus"), "New file"], () => askForFile(agent), ".primary");
  return h(
    "div.view",
    heading(
      agent,
      "The agent sees a change at its next call.",
      mayWrite && [uploadButton(upload, ".md,.txt"), create],
    ),
    h(
      "div.tabs",
      h("a", { href: tabOf(agent), "aria-current": "page" }, "Knowledge"),
      files.length && h("a", { href: address(base, "history") }, "History"),
    ),
    files.length
      ? h("div.list", files.map(row))
      : empty("It has no files yet.", "Drop .md or .txt files here."),
  );
}

export async function agentFileView(route) {
  const { agent, id } = route;
  const file = await get(fileOf(agent, id));
  if (file.content.includes("\0"))
    return h("div.view", empty(`${id} is not text.`, "To change it, upload a file of that name."));
  function save(content, version) {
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
    exit: tabOf(agent),
    save,
    savedAt: () => tabOf(agent),
  });
}

async function uploadFiles(agent, files) {
  for (const file of files) {
    await send("POST", folderOf(agent), formWith(file)).then(
      () => toast(`Uploaded ${file.name}.`),
      (error) => toast(`${file.name}: ${explained(error)}`, { isError: true }),
    );
  }
  announceChange();
}

function askForFile(agent) {
  ask({
    title: "New file",
    verb: "Create",
    body: field("Name", h("input", { name: "name", required: true, placeholder: "faq.md" })),
    async submit({ name }) {
      const filename = name.includes(".") ? name : `${name}.md`;
      await send("POST", folderOf(agent), { filename, content: "" }, "new").catch((error) => {
        throw error.status === 412 ? new Error("There is a file of that name.") : error;
      });
      location.hash = editorOf(agent, filename);
    },
  });
}

function askToDelete(agent, filename) {
  ask({
    title: `Delete ${filename}?`,
    verb: "Delete",
    isDangerous: true,
    body: h("p.muted", "History keeps it, so this can be undone."),
    submit: () => send("DELETE", fileOf(agent, filename)).then(announceChange),
  });
}
