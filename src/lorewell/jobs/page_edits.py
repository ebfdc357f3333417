"""The edits that jobs make to pages. Code writes the structure, and a model only the words."""

import re
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from lorewell.errors import InvalidInput
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.model_text import check_same_structure, line, quoted
from lorewell.notes import seams, splice, yaml_values
from lorewell.notes.blocks import Blocks, first_disturbed
from lorewell.notes.boilerplate import CLOSING_SECTIONS
from lorewell.notes.claims import normalised
from lorewell.notes.definitions import definitions
from lorewell.notes.encoding import LINE_END, split_lines
from lorewell.notes.links import prose_of
from lorewell.notes.marks import STUB_LINE
from lorewell.notes.names import fold, slug
from lorewell.notes.note import Note
from lorewell.notes.outline import blank_out
from lorewell.store import ids
from lorewell.store.layout import alias_of
from lorewell.wiki import shape
from lorewell.wiki.namesakes import namesakes

OPENING = "\n"
"""Stands for the text above a page's first section."""
_SPACED = "[0-9A-Za-z]"
_ECHO = re.compile(r"(?<![^\r\n])(?:\[\^[^\]\s]+\]:|Description: )[^\r\n]*")


def link(desk: Desk, path: str) -> str:
    """A wikilink to a note. A source is linked by its alias."""
    is_source = desk.layout.kind_of(path) == "source"
    return f"[[sources/{alias_of(path)}]]" if is_source else f"[[{desk.id_of(path)}]]"


def create_page(
    desk: Desk, folder: str, title: str, meta: Mapping[str, Any], body: str, name: str = ""
) -> str:
    """Stage a new page and return its path. A name that is taken gets a number."""
    layout, stem = desk.layout, name or slug(title)
    if not title.strip():
        raise Rejected("A new page needs a title.")
    folder = "" if layout.is_flat else folder
    staged = set(map(fold, desk.transaction.contents))
    for number in count(1):
        note_id = folder + (stem if number == 1 else f"{stem}-{number}")
        path = layout.path_of(note_id)
        is_taken = fold(path) in staged or ids.twin_of(desk.wiki.folder, path)
        if not is_taken and fold(note_id) not in layout.reserved_ids:
            break
    values = {"title": line(title), "sources": []} | {k: v for k, v in meta.items() if v}
    given = Note(yaml_values.block(values) + (f"{body.strip()}\n" if body.strip() else ""))
    page = shape.compose(layout, given, None, stem, None)
    desk.transaction.write(path, page.text.encode(errors="replace"))
    desk.actions.append(f"Create {note_id}")
    return path


def pages_called(desk: Desk, title: str) -> list[str]:
    """The pages with this name, title or alias, those that the run has planned among them."""
    linked = filter(None, map(desk.resolve, (slug(title), title)))
    stored = (entry.path for entry in namesakes(desk.catalog, title))
    made = (path for path in desk.made("page") if fold(desk.title(path)) == fold(line(title)))
    paths = dict.fromkeys([*linked, *stored, *made])
    return [path for path in paths if desk.layout.kind_of(path) == "page" and desk.exists(path)]


def refuse_twin(desk: Desk, title: str) -> None:
    """Raise `Rejected` if a page has this name, which the search for material may have missed."""
    if path := next(iter(pages_called(desk, title)), None):
        raise Rejected(
            f"The page {desk.id_of(path)} exists. Append to it, or choose another title."
        )


def save(desk: Desk, path: str, note: Note) -> None:
    """Stage an edited page, with today as its date of update."""
    note = shape.kept_fit(desk.layout, path, desk.saved(path), shape.touch(desk.layout, note))
    desk.transaction.write(path, note.form.encode_or_widen(note.text))


def add_text(desk: Desk, path: str, text: str, heading: str | None = None) -> None:
    """Add to a section, which is made if need be, or to the end. Footnotes stay last."""
    save(desk, path, with_text(desk.saved(path), text, heading))


def with_text(note: Note, text: str, heading: str | None) -> Note:
    """The note as `add_text` leaves it."""
    note = seams.closed(note)
    end = _last_definitions(note)
    headings = [each for each in note.outline.headings if each.level > 1]
    if own := next((each for each in headings if each.text == heading), None):
        following = [each.start for each in note.outline.headings if each.start > own.start]
        end = min([end, *following])
    elif heading == OPENING:
        end = min([end, *(each.start for each in headings)])
    else:
        text = f"## {heading}\n\n{text}" if heading else text
        # Only the sections that end the page: an article may well open with its own History.
        for each in reversed([each for each in headings if each.level == 2]):
            if each.text not in CLOSING_SECTIONS:
                break
            end = min(end, each.start)
    at = len(note.text[:end].rstrip())
    if at:
        at += len(next(iter(split_lines(note.text[at:])), ""))  # the rest of its line
    above = Blocks(note).before(at)
    is_next_item = above and above.outermost == "Item" and text.startswith("- ")
    lead = "\n" if at and not is_next_item else ""
    is_parted = at == len(note.text) or not split_lines(note.text[at:])[0].strip()
    lines = lead + seams.closed_text(f"{text.strip()}\n") + ("" if is_parted else "\n")
    return _placed(note, at, at, lines)


def _placed(note: Note, start: int, end: int, lines: str) -> Note:
    try:
        return seams.place(note, start, end, lines)
    except InvalidInput as error:
        raise Rejected(
            "That would change how the text around it reads. Give plain text."
        ) from error


def _last_definitions(note: Note) -> int:
    """Where the footnotes and link definitions that end a note begin, or else its end."""
    end = len(note.text)
    for each in reversed(definitions(note)):
        if note.text[each.end : end].strip():
            break
        if note.line_starts[note.line_at(each.start) - 1] == each.start:
            end = each.start
    return end


def cite(desk: Desk, path: str, source: str, quote: str) -> str:
    """Add a checked footnote, and return its marker."""
    desk.check_quotation(source, quote)
    marker = add_footnote(desk, path, f'{link(desk, source)} "{quoted(quote)}"')
    add_to_list(desk, path, "sources", [f"sources/{alias_of(source)}"])
    return marker


def add_footnote(desk: Desk, path: str, definition: str) -> str:
    """Add a footnote, unless the page has it, and return its marker."""
    note = seams.closed(desk.saved(path))
    if known := re.search(rf"\[\^([^\]\s]+)\]: {re.escape(definition)}", note.text):
        return f"[^{known[1]}]"
    label = next(n for n in count(1) if f"[^{n}]" not in note.text)
    gap = "" if _last_definitions(note) < len(note.text) else "\n"
    save(desk, path, splice.append(note, f"{gap}[^{label}]: {definition}"))
    return f"[^{label}]"


def add_claim(desk: Desk, path: str, source: str, text: str, quote: str, heading: str) -> None:
    """Add a claim with its footnote to a section's list, unless the page makes it already."""
    if normalised(text) not in normalised(desk.note(path).body):
        add_text(desk, path, f"- {text}{cite(desk, path, source, quote)}", heading)


def add_to_list(desk: Desk, path: str, key: str, items: Sequence[str]) -> None:
    """Add the items that a list in a page's frontmatter lacks."""
    note = desk.saved(path)
    known = note.get(key) if isinstance(note.get(key), list) else note.get_list(key)
    # An owner's note with no frontmatter is given none.
    if (new := [item for item in items if item not in known]) and note.block:
        save(desk, path, splice.set_meta(note, key, known + new))


def without_stale_marker(note: Note, source: str) -> Note:
    """Remove a note's stale markers for one source."""
    marker = re.compile(
        rf"(?:(?<=[\r\n]){LINE_END})?(?<![^\r\n])(> )[^\r\n]{{0,3}}STALE: "
        rf"source `?{re.escape(alias_of(source))}`? was [^\r\n]*(?:{LINE_END})?"
    )
    for match in reversed(list(marker.finditer(note.text))):
        # The blank line in front of it stays if it now parts two other blocks.
        note = seams.fitted(note, *match.span(), "", ("", "\n")) or note.spliced(
            match.start(1), match.end(), ""
        )
    return note


def fill_stub(note: Note, text: str) -> Note:
    """Put a text in place of the line that marks a stub."""
    return splice.edit_text(note, STUB_LINE, text, everywhere=True)[0]


def span_of(
    desk: Desk, path: str, words: str, outside: Sequence[tuple[int, int]] = ()
) -> tuple[int, int]:
    """Where these words stand in a page's body, however their lines are broken."""
    note = desk.saved(path)
    pattern = r"\s+".join(map(re.escape, words.split())) or "(?!)"
    # "5 minutes" is not in "15 minutes". Scripts without spaces have no such edges.
    if re.match(_SPACED, words):
        pattern = f"(?<!{_SPACED}){pattern}"
    if re.match(_SPACED, words[-1:]):
        pattern += f"(?!{_SPACED})"
    spans = [match.span() for match in re.compile(pattern).finditer(note.shown, note.body_start)]
    spans = [span for span in spans if not any(a <= span[0] < b for a, b in outside)]
    # A claim comes before its echo in a code sample, a footnote or the page's header.
    prose = blank_out(prose_of(note), [match.span() for match in _ECHO.finditer(note.text)])
    spans = [span for span in spans if prose[slice(*span)].strip("\0")] or spans
    if len(spans) != 1:
        how = "occurs several times in" if spans else "is not in"
        raise Rejected(
            f"{words[:200]!r} {how} {desk.id_of(path)}. Copy one whole sentence, markup and all."
        )
    return spans[0]


def replace_span(desk: Desk, path: str, span: tuple[int, int], text: str) -> None:
    """Replace some of a page's words. Raises `Rejected` if that would change its structure."""
    note = desk.saved(path)
    edit = (*span, note.form.adapt(text))
    changed = note.spliced(*edit)
    check_same_structure(note, changed)
    block = first_disturbed(Blocks(note), Blocks(changed), [edit])
    if block or seams.open_ending(changed) != seams.open_ending(note):
        raise Rejected("That would change how the text around it reads. Change only its words.")
    save(desk, path, changed)
