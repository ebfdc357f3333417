// Files that are chosen or dropped.

import { address, announceChange, inBase, send } from "./api.js";
import { ask, explained, field, toast } from "./dialogs.js";
import { h, icon } from "./dom.js";

// A browser would leave the app to show a file that is dropped where none is taken.
const holdsFiles = (event) => event.dataTransfer?.types.includes("Files");
for (const name of ["dragover", "drop"])
  addEventListener(name, (event) => holdsFiles(event) && event.preventDefault());

export function uploadButton(take, accept) {
  function onchange() {
    take([...input.files]);
    input.value = "";
  }
  const input = h("input", { type: "file", multiple: true, hidden: true, accept, onchange });
  return [h("button", { onclick: () => input.click() }, icon("upload"), "Upload"), input];
}

export function acceptDrops(label, take, signal) {
  const cover = h("div.drop", h("strong", label));
  const on = (name, act) =>
    addEventListener(name, (event) => holdsFiles(event) && act(event), { signal });
  on("dragenter", () => cover.isConnected || document.body.append(cover));
  on("dragleave", (event) => event.target === cover && cover.remove());
  on("drop", (event) => {
    cover.remove();
    take([...event.dataTransfer.files]);
  });
}

export function formWith(file, fields = {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries({ file, ...fields })) form.append(name, value);
  return form;
}

export async function uploadSources(base, files) {
  for (const file of files) {
    try {
      await uploadSource(base, file);
    } catch (error) {
      if (error.code === "no_text") askForText(base, file);
      else toast(`${file.name}: ${explained(error)}`, { isError: true });
    }
  }
}

async function uploadSource(base, file, fields) {
  const { source, outcome } = await send("POST", inBase(base, "upload"), formWith(file, fields));
  toast(`${file.name}: ${outcome}.`, {
    action: h("a.button", { href: address(base, "page", source) }, "Open"),
  });
  announceChange();
}

function askForText(base, file) {
  ask({
    title: `Describe ${file.name}`,
    verb: "Upload",
    body: [
      h(
        "p.muted",
        "No text can be read from this file. It is kept together with your words, which search will find.",
      ),
      field("What it shows or says", h("textarea", { name: "text", rows: 5, required: true })),
    ],
    submit: (fields) => uploadSource(base, file, fields),
  });
}
