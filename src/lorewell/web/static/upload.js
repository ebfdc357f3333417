// Files that are chosen or dropped.

import { address, announceChange, inBase, send } from "./api.js";
import { ask, choose, explained, field, toast } from "./dialogs.js";
import { fill, h, icon, plural } from "./dom.js";

// What takes dropped files. It outlasts a redraw of its view, during which more may be dropped.
let taker = null;
const cover = h("div.drop");

function onFiles(name, act) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    // A browser would leave the app to show a file that is dropped where none is taken.
    event.preventDefault();
    if (taker) act?.(event);
  });
}
onFiles("dragover");
onFiles("dragenter", () => {
  if (!cover.isConnected) document.body.append(fill(cover, h("strong", taker.label)));
});
onFiles("dragleave", (event) => event.target === cover && cover.remove());
onFiles("drop", (event) => {
  cover.remove();
  taker.take([...event.dataTransfer.files]);
});
addEventListener("hashchange", refuseDrops);

export function acceptDrops(label, take) {
  taker = { label, take };
}

export function refuseDrops() {
  taker = null;
  cover.remove();
}

export function uploadButton(take, accept) {
  function onchange() {
    take([...input.files]);
    input.value = "";
  }
  const input = h("input", { type: "file", multiple: true, hidden: true, accept, onchange });
  return [h("button", { onclick: () => input.click() }, icon("upload"), "Upload"), input];
}

export function formWith(file, fields = {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries({ file, ...fields })) form.append(name, value);
  return form;
}

/** Upload files one by one, so that each question waits for the last. A failure stops no other. */
export async function uploadEach(files, upload) {
  for (const file of files) {
    await upload(file).catch((error) =>
      toast(`${file.name}: ${explained(error)}`, { isError: true }),
    );
  }
}

/** Gives "Replace", "Keep both" or "". */
export function askAboutNamesake(file, consequence) {
  const text = `${consequence} Keep both gives the new file a numbered name.`;
  return choose(`${file.name} is already here`, text, ["Keep both", "Replace"]);
}

/** Upload a file as `name-2.ext`, or under the first later number that `isTaken` lets pass. */
export async function uploadNumbered(file, upload, isTaken) {
  for (let number = 2; ; number++) {
    const name = file.name.replace(/(\.[^.]+)?$/, `-${number}$1`);
    try {
      return await upload(new File([file], name));
    } catch (error) {
      if (!isTaken(error)) throw error;
    }
  }
}

export const uploadSources = (base, files) => uploadEach(files, (file) => addSource(base, file));

/** Each refusal that the person can overrule becomes a question, and its answer a field. */
async function addSource(base, file, fields = {}, keepsBoth = false) {
  const upload = (named) => uploadSource(base, named, fields);
  const isTaken = (error) => error.code === "source_exists";
  const again = (more) => addSource(base, file, { ...fields, ...more }, keepsBoth);
  try {
    await (keepsBoth ? uploadNumbered(file, upload, isTaken) : upload(file));
  } catch (error) {
    if (isTaken(error)) {
      const consequence = "Replace marks the pages that rest on it as stale, and can be undone.";
      const answer = await askAboutNamesake(file, `${error.message} ${consequence}`);
      if (answer === "Replace") await again({ force: true });
      if (answer === "Keep both") await addSource(base, file, fields, true);
    } else if (error.code === "secret" && !fields.allow_secrets) {
      if (await choose(`A secret in ${file.name}?`, explained(error), ["Upload anyway"]))
        await again({ allow_secrets: true });
    } else if (error.code === "no_text" && !fields.text) {
      await askForText(file, again);
    } else throw error;
  }
}

async function uploadSource(base, file, fields) {
  // A browser doesn't tell where a file lies, so only its name can say that it is a new version.
  const form = formWith(file, { ...fields, by_name: true });
  const done = await send("POST", inBase(base, "upload"), form);
  const stale = done.stale.length && `Marked stale: ${plural(done.stale.length, "page")}.`;
  toast([`${file.name}: ${done.outcome}.`, stale, ...done.notes].filter(Boolean).join(" "), {
    action: h("a.button", { href: address(base, "page", done.source) }, "Open"),
  });
  announceChange();
}

function askForText(file, submit) {
  return ask({
    title: `Describe ${file.name}`,
    verb: "Upload",
    body: [
      h(
        "p.muted",
        "No text can be read from this file. It is kept together with your words, which search will find.",
      ),
      field("What it shows or says", h("textarea", { name: "text", rows: 5, required: true })),
    ],
    submit,
  });
}
