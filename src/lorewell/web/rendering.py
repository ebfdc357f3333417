"""A note as sanitised HTML. The app and the exported site show the same."""

import html
import re
import textwrap
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyromark

from lorewell.errors import LorewellError
from lorewell.index.resolver import Resolver
from lorewell.notes import splice
from lorewell.notes.anchored import anchored_part
from lorewell.notes.comments import without_comments
from lorewell.notes.dialects import tabbed_lists
from lorewell.notes.links import Edit
from lorewell.notes.note import Note
from lorewell.sources.quotations import Checker
from lorewell.web import maths, media, obsidian_syntax, sanitising
from lorewell.web.chips import marks_kept_apart, with_chips
from lorewell.web.code_colours import with_code_colours
from lorewell.web.linking import Addresses as Addresses
from lorewell.web.linking import Linker, Target
from lorewell.wiki.wiki import Wiki

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
_HEADER = re.compile(r"\s*# [^\n]*\n(?:(?:Description: [^\n]*\n)?---\n)?")
_BREAK_TAGS = (b"<br>", b"<br/>", b"<br />")
_MARKS = "\n*_`[<>|~=^&$#"
_MOST_MARKS = 200_000
_EMBED_DEPTH = 4
_MOST_EMBEDS = 100
_EMBEDDED_CHARS = 2_000_000


def render(
    wiki: Wiki,
    path: str,
    note: Note,
    addresses: Addresses,
    resolver: Resolver | None = None,
    checker: Checker | None = None,
) -> str:
    """Render a cleaned note, without its title, which is left to the page around it.

    A link to a heading ends in `?h=`, a broken one in `?missing=1`, and a citation in `?quote=`.
    """
    if _marks_in(note) > _MOST_MARKS:  # each takes a kilobyte to render
        return f"<pre>{html.escape(without_comments(note).body)}</pre>"
    resolver = resolver or wiki.index.use(wiki.index.resolver)
    return _Page(wiki, path, note, addresses, resolver, checker or Checker(wiki.folder)).html()


class _Page:
    """One page with all that it embeds, which share its limits and its TeX macros.

    Formulas and embedded notes are sanitised apart, so that no page can spoil or forge them.
    Until then an empty element holds the place of each.
    """

    def __init__(
        self,
        wiki: Wiki,
        path: str,
        note: Note,
        addresses: Addresses,
        resolver: Resolver,
        checker: Checker,
    ):
        self._wiki, self._addresses, self._resolver = wiki, addresses, resolver
        self._path, self._note, self._checker = path, note, checker
        self._keeps_line_breaks = not obsidian_syntax.has_strict_line_breaks(
            wiki.shown_root or wiki.store.root
        )
        self._formulas: list[maths.Formula] = []
        # A page's own sections come from the text in hand, which may be an unsaved draft.
        self._read: dict[str, Note | None] = {path: note}
        self._open = [(path, "")]
        self._embeds_left, self._chars_left = _MOST_EMBEDS, _EMBEDDED_CHARS
        self._marks_left = _MOST_MARKS

    def html(self) -> str:
        title = shown_title(self._note.title(""))
        made = self._body(self._path, _prepared(self._note), title)
        return _filled(with_code_colours(made), "maths", maths.typeset(self._formulas))

    def _body(self, path: str, note: Note, title: str | None) -> str:
        """A prepared note's HTML, without a first heading that only gives its `title`."""
        note = obsidian_syntax.with_inline_footnotes_defined(note)
        embedded: list[Target] = []

        def embed(target: Target) -> str:
            embedded.append(target)
            return _placeholder("embed", len(embedded) - 1)

        linker = Linker(self._wiki.layout, path, self._addresses, self._resolver)
        edits = [
            *linker.edits(note, embed),
            *marks_kept_apart(note),
            *self._formulas_in(note),
            *obsidian_syntax.marks(note, _title_end(note.text, note.body_start, title)),
        ]
        edits = splice.without_overlaps(sorted(edits))
        body = splice.replace_spans(note, edits).text[note.body_start :]
        markdown = _for_the_parser(body[_title_end(body, 0, title) :], self._keeps_line_breaks)
        made = pyromark.html(markdown, options=_OPTIONS)
        if sanitising.is_too_deep(made):
            return f"<pre>{html.escape(note.body)}</pre>"
        cleaned = sanitising.clean(media.with_image_sizes(made))
        cleaned = with_chips(cleaned, self._wiki, note, self._checker, self._addresses.page)
        return _filled(cleaned, "embed", list(map(self._embed, embedded)))

    def _formulas_in(self, note: Note) -> Iterator[Edit]:
        for start, end, formula in maths.find_formulas(note):
            if not obsidian_syntax.is_in_attribute(note.text, start):
                self._formulas.append(formula)
                yield start, end, _placeholder("maths", len(self._formulas) - 1)

    def _embed(self, target: Target) -> str:
        """An embedded note under a link to it, or the link with the reason why it isn't shown."""
        place = (target.path, target.anchor)
        name = self._wiki.layout.id_of(target.path).rpartition("/")[2]
        frame = partial(_frame, target)
        self._embeds_left -= 1
        if place in self._open:
            return frame(name, problem="Not shown again inside itself.")
        if len(self._open) > _EMBED_DEPTH:
            return frame(name, problem=f"Not shown: embeds go {_EMBED_DEPTH} deep.")
        if self._embeds_left < 0 or self._chars_left < 0:
            return frame(name, problem="Not shown: this page embeds too much.")
        whole = self._load(target.path)
        if whole is None:
            return frame(name, problem="Not shown: it can't be read.")
        self._chars_left -= len(whole.text)  # a part costs as much, since all must be parsed
        if self._chars_left < 0 or _marks_in(whole) > self._marks_left:
            return frame(name, problem="Not shown: this page embeds too much.")
        title = shown_title(whole.title(name))
        part = anchored_part(_prepared(whole), target.anchor) if target.anchor else _prepared(whole)
        if part is None:
            missing = "block" if target.anchor.startswith("^") else "heading"
            return frame(title, problem=f"It has no {missing} “{target.anchor}”.")
        self._marks_left -= _marks_in(part)
        self._open.append(place)
        body = self._body(target.path, part, None if target.anchor else title)
        self._open.pop()
        return frame(title, body)

    def _load(self, path: str) -> Note | None:
        if path not in self._read:
            try:
                data = self._wiki.folder.read(path)
                note = None if data is None else Note.from_bytes(data).cleaned()
                if note:
                    note.has("title")  # raises now for frontmatter that is over the limits
            except (LorewellError, OSError):
                note = None
            self._read[path] = note
        return self._read[path]


def _frame(target: Target, title: str, body: str = "", problem: str = "") -> str:
    link = f'<a href="{html.escape(target.address)}">{html.escape(title)}</a>'
    remark = problem and f' <span dir="ltr">{html.escape(problem)}</span>'
    return f'<div class="embed"><div class="embed-title">{link}{remark}</div>{body}</div>'


def _placeholder(kind: str, number: int) -> str:
    return f'<span data-{kind}="{number}"></span>'


def _filled(cleaned: str, kind: str, pieces: list[str]) -> str:
    """Put each piece in its place, once. Text can't match, nor can an attribute's value."""
    left = {str(number): piece for number, piece in enumerate(pieces)}
    return re.sub(rf'<span data-{kind}="(\d+)"></span>', lambda at: left.pop(at[1], ""), cleaned)


def _marks_in(note: Note) -> int:
    return sum(map(note.text.count, _MARKS))


def _prepared(note: Note) -> Note:
    return without_comments(_with_lists_dedented(note))


def _title_end(text: str, start: int, title: str | None) -> int:
    """Where a body's header ends, or `start` if it doesn't open with this title."""
    header = _HEADER.match(text, start)
    is_title = header and title == header[0].split("# ", 1)[1].partition("\n")[0].strip()
    return header.end() if header and is_title else start


def _with_lists_dedented(note: Note) -> Note:
    """Indent by spaces the lists that tabs would make code of."""
    edits = []
    for start, end in tabbed_lists(note.text, note.body_start):
        lines = re.sub(r"(?m)^\t+", lambda tabs: "  " * (len(tabs[0]) - 1), note.text[start:end])
        edits.append((start, end, textwrap.dedent(lines)))
    return splice.replace_spans(note, edits) if edits else note


def shown_title(title: str) -> str:
    """A title without any comment that its heading holds or opens."""
    return re.sub(r"\s(?:%%|<!--).*", "", without_comments(Note(title)).text).strip() or "Untitled"


def _for_the_parser(markdown: str, keeps_line_breaks: bool) -> str:
    """Make text of active HTML, and a hard break of each line end within a paragraph."""
    data, pieces, position = markdown.encode(), [], 0
    events: Any = pyromark.events_with_range(markdown, options=_OPTIONS)
    for event, span in events:
        start, end = span["start"], span["end"]
        if start < position:
            continue
        follows_break = data.endswith(_BREAK_TAGS, 0, start)
        if event == "SoftBreak" and keeps_line_breaks and not follows_break:
            pieces += [data[position:start].decode(), "  "]
            position = start
        elif "InlineHtml" in event or event == {"Start": "HtmlBlock"}:
            pieces += [data[position:start].decode()]
            pieces += [sanitising.with_active_tags_as_text(data[start:end].decode())]
            position = end
    return "".join([*pieces, data[position:].decode()])
