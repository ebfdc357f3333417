"""Reading a page: whole, one section or some lines, as it is or as it was."""

import re
import sys
from dataclasses import dataclass, field
from typing import Any

from lorewell import limits
from lorewell.anchors.verdicts import flags_of
from lorewell.errors import InvalidInput
from lorewell.index.catalog import Catalog
from lorewell.index.retractions import RESTS_ON_RETRACTED
from lorewell.notes.marks import find_citations, find_marks
from lorewell.notes.note import Note
from lorewell.notes.provenance import RETRACTED, Retraction, retraction_of
from lorewell.notes.reliance import TRAIL, mentions_in
from lorewell.notes.sections import find_section
from lorewell.notes.statement import dispute_marks
from lorewell.notes.suffixes import name_in_id
from lorewell.sources.quotations import Checker
from lorewell.store import ids
from lorewell.store.files import blob_hash
from lorewell.wiki.banners import FLAG_BANNERS, banners_for, code_banners, retraction_banner
from lorewell.wiki.past import reading
from lorewell.wiki.wiki import Wiki

_RANGE = re.compile(r"(\d{1,9})?(?:\.(\d{1,9}))?(\s*[-:]\s*(\d{1,9})?)?")


@dataclass(frozen=True)
class Page:
    """A note as read. `body` is the part asked for, and lines count from the top of the file."""

    id: str
    path: str
    title: str
    meta: dict[str, Any]
    body: str
    version: str
    frontmatter: str = ""  # the block as written, when the read is of the whole page
    banners: list[str] = field(default_factory=list)
    flags: tuple[str, ...] = ()  # such as stale, unsupported, disputed, retracted or gone
    problem: str | None = None
    first_line: int = 1
    last_line: int = 0
    total_lines: int = 0
    remaining_lines: int = 0
    next_lines: str | None = None  # the range that reads on, when `max_bytes` cut the text short
    as_of: str | None = None
    retractions: tuple[Retraction, ...] = ()  # a source's own, or of those that a note rests on


@dataclass(frozen=True)
class ListedNote:
    id: str
    path: str
    kind: str
    title: str
    summary: str
    category: str


def list_notes(wiki: Wiki, after: str, limit: int | None) -> list[ListedNote]:
    """The notes in the order of their paths, starting after the id `after`."""
    start = ids.path_for(wiki.folder, after) if after else ""
    most = min(limit or -1, sys.maxsize)
    entries = wiki.index.use(lambda catalog: catalog.entries_after(start, most))
    return [
        ListedNote(e.id, wiki.absolute(e.path), e.kind, e.title, e.summary, e.category)
        for e in entries
    ]


def read(
    wiki: Wiki,
    note_id: str,
    section: str | None,
    lines: str | None,
    as_of: str | None,
    max_bytes: int | None,
    *,
    checks_code: bool = False,
    catalog: Catalog | None = None,
) -> Page:
    """Read a note or a part of it, now or `as_of` an op, with its flags and banners."""
    if section is not None and lines is not None:
        raise InvalidInput("Both a section and lines were asked for.", "Ask for one of them.")
    if max_bytes is not None and max_bytes < 4:
        raise InvalidInput(f"{max_bytes} bytes can't hold every character.", "Allow at least 4.")
    path, data, op = _past(wiki, note_id, as_of) if as_of else _present(wiki, note_id)
    note = Note.from_bytes(data).cleaned()
    start, end = note.body_start, len(note.text)
    if section is not None:
        found = find_section(note, section)
        start, end = note.line_starts[note.line_at(found.heading.start) - 1], found.end
    elif lines is not None:
        start, end = _span_of(note, lines)
    stop = _fitting_end(note.text, start, end, max_bytes)
    total, last = len(note.line_starts), note.line_at(stop - 1) if stop else 0
    mid_line = stop < end and note.text[stop - 1] != "\n"
    note_id = wiki.layout.id_of(path)
    is_shaped = wiki.layout.shapes_pages and wiki.layout.kind_of(path) == "page"
    flags: tuple[str, ...] = ()
    if wiki.layout.kind_of(path) != "source":
        quotations, marks, disputes = Checker(wiki.folder), find_marks(note), dispute_marks(note)
        if as_of:  # its sources may have changed since
            flags = quotations.flags(marks, []) + (("disputed",) if disputes else ())
        else:
            flags = quotations.flags(marks + disputes, find_citations(note))
    banners = [FLAG_BANNERS[flag] for flag in flags] + (banners_for(note) if is_shaped else [])
    if retractions := retractions_for(wiki, path, note, op, catalog):
        is_source = wiki.layout.kind_of(path) == "source"
        flags = (RETRACTED if is_source else RESTS_ON_RETRACTED, *flags)
        banners.insert(0, retraction_banner(retractions, is_source=is_source))
    is_checked = checks_code and not as_of and wiki.layout.kind_of(path) == "fact"
    if is_checked and (checker := wiki.code_checker()):
        checks = checker.check(path, note)
        flags += flags_of(checks)
        banners += code_banners(checks)
    return Page(
        id=note_id,
        path=wiki.absolute(path),
        title=note.title(name_in_id(note_id)),
        meta=note.meta,
        body=note.text[start:stop],
        version=blob_hash(data),
        frontmatter=note.text[:start] if section is None and lines is None else "",
        banners=banners,
        flags=flags,
        problem=note.problem,
        first_line=note.line_at(start),
        last_line=last,
        total_lines=total,
        remaining_lines=total - last + mid_line,
        next_lines=_range_from(note, stop, end) if stop < end else None,
        as_of=op,
        retractions=tuple(retractions),
    )


def retractions_for(
    wiki: Wiki, path: str, note: Note, op: str | None, catalog: Catalog | None = None
) -> list[Retraction]:
    """A source's retraction, or those of the sources under a note, now or just after an op."""
    kind = wiki.layout.kind_of(path)
    if kind == "source":
        return list(filter(None, [retraction_of(wiki.layout.id_of(path), note)]))
    if catalog:
        return wiki.index.retractions(catalog).of(path)
    if not (note.has(TRAIL) or mentions_in(note, is_fact=kind == "fact")):
        return []
    if not (wiki.retracted_sources.existed_at(op) if op else wiki.retracted_sources.exist()):
        return []
    with reading(wiki, op) as then:
        return then.index.use(lambda catalog: then.index.retractions(catalog).of(path))


def _present(wiki: Wiki, note_id: str) -> tuple[str, bytes, None]:
    path = wiki.locate(note_id)
    data = wiki.folder.read(path)
    if data is None:
        raise ids.page_not_found(note_id, [])
    return path, data, None


def _past(wiki: Wiki, note_id: str, when: str) -> tuple[str, bytes, str]:
    history = wiki.store.history
    op = history.as_of(when).op
    path = wiki.read_path(note_id, op)
    data = history.content(history.version(op, path)) or b""
    limits.check_page_size(len(data), path)
    return path, data, op


def _span_of(note: Note, lines: str) -> tuple[int, int]:
    """The offsets of `12`, `10-40`, `10-` or `-40`. `10.500-` starts at line 10's column 500."""
    match = _RANGE.fullmatch(lines.strip())
    starts = [*note.line_starts, len(note.text)]
    total = len(starts) - 1
    first = int(match[1] or 1) if match and match[0] else 0
    last = first if not match or not match[3] else int(match[4] or max(total, first))
    if not match or not 1 <= first <= last:
        raise InvalidInput(f"{lines!r} is not a range of lines.", "Write it as 10-40, or 10-.")
    if first > max(total, 1):
        raise InvalidInput(f"The page has only {total} lines.", f"Ask for lines in 1-{total}.")
    end = starts[min(last, total)]
    return min(starts[first - 1] + max(int(match[2] or 1), 1) - 1, end), end


def _fitting_end(text: str, start: int, end: int, max_bytes: int | None) -> int:
    if max_bytes is None:
        return end
    fitting = text[start : min(end, start + max_bytes)].encode()[:max_bytes].decode(errors="ignore")
    if start + len(fitting) == end:
        return end
    whole_lines = fitting.rfind("\n") + 1
    return start + (whole_lines if whole_lines > len(fitting) // 2 else len(fitting))


def _range_from(note: Note, start: int, end: int) -> str:
    line = note.line_at(start)
    column = start - note.line_starts[line - 1] + 1
    return f"{line}{f'.{column}' if column > 1 else ''}-{note.line_at(end - 1)}"
