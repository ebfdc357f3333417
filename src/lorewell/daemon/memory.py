"""MEMORY.md: follow-ups, facts and observations, as list items that people may edit."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from lorewell.base.opened import wiki_of
from lorewell.daemon.places import Places
from lorewell.errors import InvalidInput
from lorewell.notes import splice
from lorewell.notes.encoding import LINE_END, clean
from lorewell.notes.links import prose_of
from lorewell.notes.note import Note
from lorewell.notes.secrets import refuse_secrets
from lorewell.notes.sections import Section, sections
from lorewell.store.homes import MEMORY_BASE, start_project
from lorewell.store.ops import Intent, one_line
from lorewell.store.transaction import Transaction
from lorewell.wiki.page_write import check_text
from lorewell.workspace.workspace import Workspace

FILE = "MEMORY.md"
FOLLOW_UPS, FACTS, OBSERVATIONS = "Follow-ups", "Facts", "Observations"
_STARTER = f"""# Project memory

## {FOLLOW_UPS}

<!-- Open tasks, as `- [ ] text`. Edit any of this file by hand. -->

## {FACTS}

## {OBSERVATIONS}
"""
_MARKER = r"(?:[-*+]|\d{1,9}[.)])[ \t]+"
# An item goes on over what is indented below it, and over lines that were only wrapped.
_INDENTED = rf"(?:(?:{LINE_END})[ \t]*(?=[\r\n]))*+(?:{LINE_END})(?P=indent)[ \t]+"
_WRAPPED = rf"(?:{LINE_END})(?!{_MARKER}|[#<>|]|[-*_=`~]{{3}})"
_ITEM = re.compile(
    rf"(?<![^\r\n])(?P<indent> {{0,3}}){_MARKER}(?:\[(?P<box>[ xX]?)\](?![(\[])[ \t]*)?"
    rf"(?P<text>[^\r\n]+(?:(?:{_INDENTED}|{_WRAPPED})\S[^\r\n]*)*)(?:{LINE_END})?"
)
_OPEN_BOX = re.compile(rf"(?<![^\r\n])[ \t]*{_MARKER}(\[ ?\])(?![(\[])")
_STAMP = re.compile(
    r"""\s*(?:<!--\s*)?\(?\{?"?verified_by"?:\s*(\{(?:"(?:[^"\\]|\\.)*"|[^{}"])*\})"""
    r"\}?\)?(?:\s*-->)?"
)
_VERIFIED = re.compile(
    r"""[{,]\s*["']?method["']?:\s*["']?(?:session|tool_result|command|user)\b"""
)


@dataclass(frozen=True)
class Item:
    """A list item. `box` is None unless it is a task. `open_boxes` has its subtasks' too."""

    start: int
    end: int
    line: int
    box: str | None
    written: str
    open_boxes: tuple[tuple[int, int], ...]

    @property
    def text(self) -> str:
        """The item's words on one line, without its stamp."""
        return " ".join(_STAMP.sub("", self.written).split())

    @property
    def is_verified(self) -> bool:
        """Whether its stamp says that a session, a tool, a command or the user confirmed it."""
        stamp = _STAMP.search(self.written)
        return bool(stamp and _VERIFIED.search(stamp[1]))


def stamped(text: str, method: str, evidence: str, when: str) -> str:
    """The text with a `verified_by` stamp, in a comment."""
    stamp = {"method": method, "evidence": re.sub(r"[{}]|--", " ", evidence), "verified_at": when}
    return f'{text} <!-- "verified_by": {json.dumps(stamp, ensure_ascii=False)} -->'


def read_memory(places: Places) -> Note:
    """The project's MEMORY.md, or an empty note if it is missing or a link."""
    file = places.memory / FILE
    return Note.from_bytes(file.read_bytes() if file.is_file() and not file.is_symlink() else b"")


def items(note: Note, heading: str) -> list[Item]:
    """The list items under a heading, except those in code blocks and comments."""
    prose = prose_of(note)
    return [
        Item(
            *match.span(),
            note.line_at(match.start()),
            match["box"],
            clean(match["text"]),
            tuple(box.span(1) for box in _OPEN_BOX.finditer(note.shown, *match.span())),
        )
        for section in _named(note, heading)
        for match in _ITEM.finditer(note.shown, section.heading.end, section.end)
        if prose[match.start()] != "\0"
    ]


def open_follow_ups(note: Note) -> list[Item]:
    """The follow-ups that have a box still to tick."""
    return [item for item in items(note, FOLLOW_UPS) if item.open_boxes]


def with_items(note: Note, heading: str, texts: Iterable[str]) -> Note:
    """The note with more items under a heading, which is added if it is missing."""
    lines = "\n".join(f"- {text}" for text in texts)
    if not lines:
        return note
    if not _named(note, heading):
        note = splice.append_lines(note, f"\n## {heading}")
    known = items(note, heading)
    if found := _named(note, heading):
        at = len(note.text[: found[0].end].rstrip())
        follows_item = any(item.start < at <= item.end for item in known)
        text = note.form.adapt(("\n" if follows_item else "\n\n") + lines)
        note = note.spliced(at, at, text + note.form.newline if at == len(note.text) else text)
    if len(items(note, heading)) <= len(known):
        raise InvalidInput(
            f"{FILE} ends inside a code block or a comment, which would hide what is added.",
            "Close it with ``` or -->.",
        )
    return note


def without(note: Note, removed: Iterable[Item]) -> Note:
    return splice.replace_spans(note, sorted({(item.start, item.end, "") for item in removed}))


def is_named(workspace: Workspace) -> bool:
    """Whether the memory is among the project's bases, where `recall` finds it."""
    return any((base.name, base.scope) == (MEMORY_BASE, "project") for base in workspace.bases())


def change_memory(
    workspace: Workspace, places: Places, intent: Intent, edit: Callable[[Note, Transaction], Note]
) -> str | None:
    """Edit MEMORY.md as one op, and return the op. The memory's base is made on first use."""
    places.check_project()
    if not is_named(workspace):
        start_project(places.project)
    places.memory.mkdir(parents=True, exist_ok=True)
    if not is_named(workspace):  # it is in KDream's folder
        workspace.register(places.memory, MEMORY_BASE, project=True)
    wiki = wiki_of(workspace.open(places.memory))
    with wiki.store.call(), wiki.change() as transaction:
        note = Note.from_bytes(transaction.read(FILE) or _STARTER.encode())
        note = edit(note, transaction)
        transaction.write(FILE, note.form.encode_or_widen(note.text))
        return transaction.commit(intent)


def record_edits(workspace: Workspace, places: Places) -> None:
    """Start the file, or take edits by hand into history, which is what dates them."""
    change_memory(workspace, places, Intent("start", "MEMORY"), lambda note, _: note)


def add_follow_up(workspace: Workspace, places: Places, text: str) -> str | None:
    """Add an open follow-up and return the op, or None if it is there already."""
    check_text(text)
    refuse_secrets(text)
    text = re.sub(r"^(?:- )?\[ \] ", "", one_line(text)).replace("<!--", "&lt;!--")
    if not text:
        raise InvalidInput("The follow-up is empty.", "Say what is to be done.")

    def add(note: Note, transaction: Transaction) -> Note:
        is_new = all(item.text != text for item in open_follow_ups(note))
        return with_items(note, FOLLOW_UPS, [f"[ ] {text}"]) if is_new else note

    return change_memory(workspace, places, Intent("follow-up", text[:100]), add)


def tick_off(workspace: Workspace, places: Places, text: str) -> str | None:
    """Tick the boxes of the follow-up with this text, and return the op."""

    def tick(note: Note, transaction: Transaction) -> Note:
        boxes = (box for i in open_follow_ups(note) if i.text == text for box in i.open_boxes)
        return splice.replace_spans(note, [(*box, "[x]") for box in boxes])

    return change_memory(workspace, places, Intent("done", text[:100]), tick)


def _named(note: Note, heading: str) -> list[Section]:
    def key(text: str) -> str:
        return re.sub(r"[\W_]", "", text).lower().removesuffix("s")

    return [section for section in sections(note) if key(section.heading.text) == key(heading)]
