// The editor. What is typed is kept as a draft until it is saved or discarded.

import { announceChange, inBase, send } from "./api.js";
import { completeLinks } from "./completion.js";
import { button, explained, toast } from "./dialogs.js";
import { debounced, fill, h, heading, isShortcut, plural } from "./dom.js";
import { editorAddress, whereMoved } from "./draft-notices.js";
import { draftsOf, moveDrafts, replaceDraft } from "./drafts.js";
import { prose } from "./prose.js";
import { forgetListings } from "./sidebar.js";

// Facts are learnt, so no save can make one again.
const FACT_HAS_GONE = "This fact was retracted or deleted. Undo that under History to save it.";

/** `file.save(id, text, version, options)` gets another id if the file has moved meanwhile. */
export function editor(route, file) {
  const { base, mayWrite, signal, onShown, kept } = route;
  let { id } = route;
  const drafts = mayWrite ? draftsOf(base, id) : [];
  let [draft] = drafts;
  // The text that the edit started from, and its version.
  let { original, version } = draft ?? { original: file.text, version: file.version };
  const wasDeleted = file.version === "new" && version !== "new";
  if (wasDeleted && !file.isFact) version = "new";
  const area = h("textarea", {
    "aria-label": "Text",
    dir: "auto",
    placeholder: "Write in markdown. [[ links to a page.",
  });
  const [preview, messages] = [
    h("div.preview", { "aria-label": "Preview" }),
    h("div", { role: "alert" }),
  ];
  const saveButton = button("Save", () => save(), ".primary");
  area.value = draft?.text ?? file.text;
  if (file.title) file.title.value = draft?.title ?? "";
  lock(!mayWrite);

  function dropDraft() {
    draft = replaceDraft(base, id, draft, null);
  }

  function keepDraft() {
    const typed = { text: area.value, title: file.title?.value, original, version };
    draft = replaceDraft(base, id, draft, typed.text !== file.text || typed.title ? typed : null);
  }

  function tell(text, ...more) {
    fill(messages, h("div.notice.warn.stacked", h("span", text), more));
  }

  async function showPreview() {
    const content = area.value;
    const shown = await send("POST", inBase(base, "preview"), {
      content,
      id: id || undefined,
    }).then(
      ({ html }) => prose(html),
      (error) => h("p.muted", explained(error)),
    );
    if (content === area.value) fill(preview, shown);
  }

  async function save(options = {}) {
    if (area.readOnly) return;
    // After a save it stays locked: it is on screen until the next view has loaded.
    lock(true);
    try {
      const change = await saveWhereItIs(options);
      dropDraft();
      forgetListings();
      if (id !== route.id) toast(`${file.name} had been moved, so it was saved as ${id}.`);
      for (const warning of change.warnings ?? []) toast(warning);
      if (signal.aborted) announceChange();
      else location.hash = file.savedAt(change);
    } catch (error) {
      lock(false);
      const insist = () => save({ allow_secrets: true });
      if (signal.aborted)
        toast(`${file.name} was not saved, and stays a draft. ${error.message}`, { isError: true });
      else if (error.status === 412) await offerToCombine(error);
      else
        tell(
          explained(error),
          error.code === "secret" && h("div.actions", button("Save anyway", insist)),
        );
    }
  }

  async function saveWhereItIs(options) {
    try {
      return await file.save(id, area.value, version, options);
    } catch (error) {
      const to = error.status === 412 && (await whereMoved(base, id, version));
      if (!to) throw error;
      moveDrafts(base, id, to, version);
      id = to;
      if (!signal.aborted) history.replaceState(history.state, "", editorAddress(route, id));
      close.href = file.exit(id);
      return file.save(id, area.value, version, options);
    }
  }

  function lock(isLocked) {
    for (const control of [area, file.title]) if (control) control.readOnly = isLocked;
  }

  async function offerToCombine(refusal) {
    const mine = area.value;
    let merged;
    try {
      merged = await send("POST", inBase(base, "combine"), { id, original, content: mine });
    } catch (error) {
      if (error.status !== 404)
        return tell(`${refusal.message} Your text is still here. ${explained(error)}`);
      if (file.isFact) return tell(`${FACT_HAS_GONE} Your text is still here.`);
      const again = button("Save it again", () => ((version = "new"), save()));
      return tell(
        "This was deleted while you were editing. Your text is still here.",
        h("div.actions", again),
      );
    }
    function combine() {
      if (area.value !== mine)
        return offerToCombine(refusal).then(() => messages.querySelector(".primary")?.click());
      [original, version, area.value] = [merged.current, merged.version, merged.content];
      area.dispatchEvent(new Event("input"));
      const places = merged.clashes.map((clash) =>
        h("pre", `Yours:  ${clash.ours}\nTheirs: ${clash.theirs}`),
      );
      const advice = places.length
        ? "You both changed the same place, so check these"
        : "Look it over";
      tell(
        `Both changes are now in the text. ${advice}, then save.`,
        places,
        folded("Your text before combining", mine),
      );
    }
    function overwrite() {
      [original, version] = [merged.current, merged.version];
      return save();
    }
    const moved = id === route.id ? "" : ` and moved it to ${id}`;
    tell(
      `Someone else changed this${moved} while you were editing. Nothing was saved, and your text is still here.`,
      folded("Their version", merged.current),
      h(
        "div.actions",
        button("Combine both", combine, ".primary"),
        button("Replace theirs with mine", overwrite),
      ),
    );
  }

  if (draft) {
    const discard = button("Discard it", () => (dropDraft(), view.remove(), announceChange()));
    const rest = plural(drafts.length - 1, "earlier draft");
    const more = drafts.length > 1 ? ` Save or discard it to reach ${rest} from another tab.` : "";
    const why = file.isFact ? FACT_HAS_GONE : "Its file has been deleted, and saving makes it again.";
    const gone = wasDeleted ? ` ${why}` : "";
    tell(`This is your unsaved draft.${gone}${more}`, h("div.actions", discard));
  }
  const panes = h(
    "div.panes",
    h("div.writing", area, file.notes && completeLinks(area, file.notes)),
    preview,
  );
  const flip = button(
    "Preview",
    () => fill(flip, panes.classList.toggle("previewing") ? "Write" : "Preview"),
    ".flip",
  );
  const close = h(
    "a.button",
    { href: file.exit(id), title: "Unsaved text is kept as a draft" },
    "Close",
  );
  const view = h(
    "div.editor",
    heading(file.name, null, mayWrite && file.tools?.(() => id), flip, close, mayWrite && saveButton),
    messages,
    file.title,
    panes,
  );
  view.addEventListener("input", keepDraft);
  area.addEventListener("input", debounced(showPreview, 200));
  function onKey(event) {
    if (!isShortcut(event, "S")) return;
    event.preventDefault();
    saveButton.click();
  }
  addEventListener("keydown", onKey, { signal });
  onShown(() => {
    const start = area.value.match(/^---\n.*?\n---\n/s)?.[0].length ?? 0;
    const { caret = start, top = 0 } = kept;
    area.setSelectionRange(caret, caret);
    (file.title || area).focus();
    area.scrollTop = top;
    const keepPlace = () =>
      Object.assign(kept, { caret: area.selectionStart, top: area.scrollTop });
    for (const name of ["scroll", "input", "keyup", "click"])
      area.addEventListener(name, keepPlace);
    showPreview();
  });
  return view;
}

function folded(label, text) {
  return h("details", h("summary", label), h("pre", text));
}
