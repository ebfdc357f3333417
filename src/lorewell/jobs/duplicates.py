"""Merging two pages on one topic. A model says what repeats; code keeps all the rest."""

import re
from typing import Literal

from pydantic import Field

from lorewell import clock
from lorewell.facts.matcher import overlap
from lorewell.jobs import page_edits
from lorewell.jobs.corrections import current_part
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer, Asking
from lorewell.jobs.model_text import MARKER, quoted
from lorewell.jobs.question_size import excerpt, numbered, size_of
from lorewell.jobs.rules import is_kept
from lorewell.notes import seams
from lorewell.notes.boilerplate import is_record
from lorewell.notes.claims import normalised
from lorewell.notes.definitions import redefined
from lorewell.notes.links import prose_of
from lorewell.notes.marks import STUB_LINE
from lorewell.notes.note import Note
from lorewell.notes.sections import sections
from lorewell.notes.sentence_breaks import split_sentences
from lorewell.upkeep.base_merge import combined
from lorewell.wiki.relinker import Relinker, linking_paths, staged_resolver

_HEAVY_OVERLAP = 0.3
_SAME_TITLE = 0.45
_ALIKE = 0.45
_REPEATS = 0.3
_FOOTNOTE = re.compile(r"^(\[\^[^\]\s]+\]):(.*)", re.MULTILINE)
_ROUTINE = ("title", "created", "updated", "verified", "sources", "tags", "aliases")
_HEADER = re.compile(r"\A\s*# .*\n(?:Description: .*\n)?(?:---\n)?")
_APPARATUS = re.compile(r"^(?:\[\^|#|- \[\[[^\]]*\]\]$|The captured text is in).*", re.MULTILINE)
_BLOCK = re.compile(
    r"^(?:#{1,6} .*|(?:[-*+] |\[\^).*(?:\n[ \t]+\S.*)*|.*\S.*(?:\n(?![-*+] |#{1,6} |\[\^).*\S.*)*)",
    re.MULTILINE,
)
_FIGURE = re.compile(r"\d+(?:[.,:]\d+)*|\b(?:not|never|no)\b|n't|https?://\S+|`[^`]+`")


class Merge(Answer):
    verdict: Literal["merge", "keep_apart"]
    repeats: list[int] = Field(description="The second page's blocks that the first already says.")


def twin_of(desk: Desk, path: str) -> str | None:
    """The path of a page that is so like this one that they may be merged."""
    note = desk.note(path)
    if not desk.exists(path) or _is_aside(note):
        return None
    for other in desk.find(f"{desk.title(path)} {note.body[:1000]}", 3):
        theirs = desk.note(other)
        is_alike = _shared(note.body, theirs.body) >= _HEAVY_OVERLAP
        is_alike = is_alike or overlap(desk.title(path), desk.title(other)) >= _SAME_TITLE
        if (
            other != path
            and is_alike
            and not _is_aside(theirs)
            and not (note.problem or theirs.problem)  # what can't be read can't be carried over
            and not (is_kept(note) and is_kept(theirs))
        ):
            return other
    return None


def in_order(desk: Desk, paths: list[str]) -> list[str]:
    """Sort pages so that the one to keep is first: one that is marked so, or else the fuller."""
    return sorted(paths, key=lambda p: (not is_kept(desk.note(p)), -len(desk.note(p).body), p))


def ask_merge(desk: Desk, keeper: str, other: str, room: int) -> Asking | None:
    """The question of which blocks of `other` repeat `keeper`, if both exist and it fits."""
    if not (desk.exists(keeper) and desk.exists(other)):
        return None
    body = _body(desk.note(other))
    blocks = numbered([body.text[slice(*span)] for span in _blocks(body)])
    if size_of(blocks) > room * 3 // 5:
        return None
    material = {
        f"first: {desk.id_of(keeper)}": excerpt(desk.note(keeper), blocks, room - size_of(blocks)),
        f"second: {desk.id_of(other)}, {desk.title(other)[:100]}": blocks,
    }
    return Asking(f"{desk.id_of(keeper)} and {desk.id_of(other)}", material)


def merge_pages(desk: Desk, keeper: str, other: str, repeats: list[int]) -> None:
    """Move `other` into `keeper` without the repeated blocks, and redirect its links."""
    note, kept = desk.note(other), desk.note(keeper)
    body = _without(desk, _body(note), kept, repeats)
    # Footnotes get new labels. A link's label may be its words, so it can't.
    for label in redefined(kept, 0, 0, body):
        if not label.startswith("^"):
            raise Rejected(f"The pages define the link [{label}] differently. Keep them apart.")
    # The keeper's value wins a key that both have, so the other is put on record.
    outvoted = [
        f"{key}: {value}"
        for key in map(str.lower, note.meta)
        if key not in _ROUTINE and kept.has(key)
        if (value := note.get_text(key)) and normalised(value) != normalised(kept.get_text(key))
    ]
    if body and "\n## " in kept.text and not body.startswith("#"):
        body = f"## {desk.title(other)}\n\n{body}"  # or it would seem part of the last section
    rest = Note(f"{note.text[: note.body_start]}\n{body}\n")
    transaction, moves = desk.transaction, {other: keeper}
    before = staged_resolver(desk.catalog, transaction)
    relinker = Relinker(moves, before, before.changed(moves))
    incoming = relinker.rewrite(rest.text.encode(), other)
    for path in linking_paths(desk.catalog, transaction, moves):
        if path != other and (data := transaction.read(path)):
            transaction.write(path, relinker.rewrite(data, path))
    resident = seams.closed(desk.saved(keeper))
    merged = combined(resident.form.encode_or_widen(resident.text), incoming)
    page_edits.save(desk, keeper, Note.from_bytes(merged))
    if outvoted:
        record = f"- {clock.today()}: merged with {desk.id_of(other)}, which had "
        page_edits.add_text(desk, keeper, record + quoted("; ".join(outvoted)), "History")
    transaction.write(other, None)
    desk.actions.append(f"Merge {desk.id_of(other)} into {desk.id_of(keeper)}")


def _is_aside(note: Note) -> bool:
    """Whether a note is never merged: a stub, or one that is meant to hold old claims."""
    return STUB_LINE in note.text or is_record(note)


def _body(note: Note) -> Note:
    return Note("\n" + _HEADER.sub("", note.body))


def _blocks(body: Note) -> list[tuple[int, int]]:
    """The spans of paragraphs, items, tables and code blocks, but not headings or footnotes."""
    prose = prose_of(body)
    spans = [match.span() for match in _BLOCK.finditer(prose)]
    return [span for span in spans if not re.match(r"#{1,6} |\[\^\S+\]:", prose[slice(*span)])]


def _without(desk: Desk, body: Note, keeper: Note, repeats: list[int]) -> str:
    blocks = dict(enumerate(_blocks(body), 1))
    if unknown := set(repeats) - blocks.keys():
        raise Rejected(f"The second page has no block {min(unknown)}.")
    spans = {number: blocks[number] for number in sorted(set(repeats))}
    if unsaid := [n for n, span in spans.items() if not _is_said(desk, body, span, keeper)]:
        raise Rejected(
            f"The first page doesn't say all that blocks {unsaid} do, so they must stay."
        )
    was_bare = _bare_headings(body)
    for start, end in reversed(spans.values()):
        body = _cut_out(body, start, end)
    for footnote in reversed(list(_FOOTNOTE.finditer(prose_of(body)))):
        if body.text.count(footnote[1]) == 1 and body.text[slice(*footnote.span(2))] in keeper.text:
            body = _cut_out(body, *footnote.span())
    for section in reversed(sections(body)):
        is_bare = section.heading.text in _bare_headings(body) - was_bare
        if is_bare and section.heading.text in (each.text for each in keeper.outline.headings):
            body = _cut_out(body, section.heading.start, section.heading.end)
    return body.text.strip("\n")


def _bare_headings(body: Note) -> set[str]:
    every = sections(body)
    filled = {s.heading.text for s in every if body.text[s.heading.end : s.end].strip()}
    return {section.heading.text for section in every} - filled


def _cut_out(body: Note, start: int, end: int) -> Note:
    before, after = body.text[:start], body.text[end:].removeprefix("\n")
    after = after.lstrip("\n") if before.endswith("\n\n") else after
    parted = seams.fitted(body, start, len(body.text) - len(after), "", ("", "\n"))
    return parted or Note(before + after)


def _is_said(desk: Desk, body: Note, span: tuple[int, int], keeper: Note) -> bool:
    """Whether the keeper says all that each sentence of a block does, and has its evidence."""
    block = body.text[slice(*span)]
    cited = (f[2] for f in _FOOTNOTE.finditer(body.text) if f[1] in block)
    if not all(evidence in keeper.text for evidence in cited):
        return False
    if re.search("```|~~~|^    ", block):
        return block.strip() in keeper.text
    theirs = split_sentences(MARKER.sub("", current_part(keeper).body), wrapped=True)
    return all(
        any(_says(desk, other, sentence) for other in theirs)
        for sentence in split_sentences(MARKER.sub("", block), wrapped=True)
    )


def _says(desk: Desk, sentence: str, claim: str) -> bool:
    """Whether a sentence states a claim. Likeness won't do: "Fridays" is very like "Tuesdays"."""
    if _figures(sentence) != _figures(claim) or overlap(sentence, claim) < _REPEATS:
        return False
    words = iter(_stems(sentence))
    is_within = all(stem in words for stem in _stems(claim))  # and in the same order
    return is_within or desk.matcher.verdict(claim, sentence).relation == "same"


def _stems(sentence: str) -> list[str]:
    words = re.findall(r"[^\s!-/:-@\[-`{-~]+", normalised(sentence))
    return [w.removesuffix("s") for w in words if w not in ("a", "an", "the")]


def _shared(first: str, second: str) -> float:
    """The share of the shorter text's sentences that the other has in like words."""
    bodies = (_APPARATUS.sub("", _HEADER.sub("", text[:8000])) for text in (first, second))
    sentences = ([s for s in split_sentences(body, wrapped=True) if len(s) > 15] for body in bodies)
    few, many = sorted(sentences, key=len)
    return sum(any(overlap(a, b) >= _ALIKE for b in many) for a in few) / (len(few) or 1)


def _figures(sentence: str) -> set[str]:
    return set(_FIGURE.findall(sentence.lower()))
