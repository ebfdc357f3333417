"""A note as sanitised HTML. The app and the exported site show the same."""

import html
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import nh3
import pyromark

from lorewell.index.resolver import Resolver
from lorewell.notes import splice
from lorewell.notes.dialects import tabbed_lists
from lorewell.notes.links import Link, brackets_of, find_links, is_destination, prose_of
from lorewell.notes.note import Note
from lorewell.web.chips import marks_kept_apart, with_chips
from lorewell.wiki.wiki import Wiki

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
_TAGS = nh3.ALLOWED_TAGS - {"area", "map", "nav", "header", "footer"} | {"input"}
_ATTRIBUTES = {
    "a": {"href", "title"},
    "img": {"src", "alt", "title", "width", "height"},
    "code": {"class"},
    "div": {"class", "id"},
    "sup": {"class"},
    "input": {"checked"},
    "ol": {"start"},
    "td": {"colspan", "rowspan", "style"},
    "th": {"colspan", "rowspan", "style"},
}
_HEADER = re.compile(r"\s*# [^\n]*\n(?:(?:Description: [^\n]*\n)?---\n)?")
_QUERY_AND_ANCHOR = re.compile(r"[?#][^\s)>\"']*")
_IMAGE = re.compile(r"(?i)\.(?:png|jpe?g|gif|webp|avif|svg|bmp)$")
_TAG = re.compile(r"<!--.*?-->|</?([A-Za-z][\w-]*)(?:[^<>\"']|\"[^\"]*\"|'[^']*')*>|<", re.DOTALL)
_ACTIVE = re.compile(r"(?i)[\s/\"']on\w+\s*=|javascript\s*:")
_COMMENT = re.compile(r"%%.*?%%", re.DOTALL)
_OBSIDIAN = re.compile(r"==(?=\S)([^=\n]+)(?<=\S)==|(?<![^ \n])\^[\w-]+$", re.MULTILINE)
_NESTING = re.compile(r"(?i)<(/?)(?!(?:p|li|t[dhr]|d[dt]|[bh]r|wbr|col|img|input)\b)[a-z]")
_DEEPEST = 500
_MARKS = "\n*_`[<>|~=^&"
_MOST_MARKS = 200_000
_ALIGNED = re.compile(r'<(t[dh]) style="text-align:\s*(\w+);?"')


@dataclass(frozen=True)
class Addresses:
    """Where a note and a file are shown. A file that can't be has None."""

    page: Callable[[str], str]
    file: Callable[[str], str | None]


def render(
    wiki: Wiki, path: str, note: Note, addresses: Addresses, resolver: Resolver | None = None
) -> str:
    """Render a cleaned note, without its title, which is left to the page around it.

    A link to a heading ends in `?h=`, a broken one in `?missing=1`, and a citation in `?quote=`.
    """
    if sum(map(note.text.count, _MARKS)) > _MOST_MARKS:  # each takes a kilobyte to render
        return f"<pre>{html.escape(_COMMENT.sub('', note.body))}</pre>"
    title, note = shown_title(note.title("")), _without_comments(_with_lists_dedented(note))
    linker = _Linker(wiki, path, note, addresses, resolver or wiki.index.use(wiki.index.resolver))
    edits, reached = [], note.body_start
    for start, end, text in sorted(
        [*linker.links(), *marks_kept_apart(note), *_obsidian_marks(note)]
    ):
        if start >= reached:
            edits.append((start, end, text))
            reached = end
    body = splice.replace_spans(note, edits).text[note.body_start :]
    header = _HEADER.match(body)
    is_title = header and title == header[0].split("# ", 1)[1].partition("\n")[0].strip()
    made = pyromark.html(
        _with_active_html_as_text(body[header.end() :] if header and is_title else body),
        options=_OPTIONS,
    )
    if _depth(made) > _DEEPEST:  # the sanitiser's time grows with the square of the depth
        return f"<pre>{html.escape(body)}</pre>"
    cleaned = nh3.clean(
        made,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=_filter,
        set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
        filter_style_properties={"text-align"},
        url_schemes={"http", "https", "mailto", "data"},
    )
    cleaned = with_chips(cleaned, wiki, note, addresses.page)
    # The content security policy forbids inline styles.
    return re.sub(r'(<t[dh]) style=""', r"\1", _ALIGNED.sub(r'<\1 align="\2"', cleaned))


class _Linker:
    def __init__(self, wiki: Wiki, path: str, note: Note, addresses: Addresses, resolver: Resolver):
        self._layout, self._path, self._note = wiki.layout, path, note
        self._addresses, self._resolver = addresses, resolver

    def links(self) -> Iterator[tuple[int, int, str]]:
        """Each link's span, and the markdown or HTML to put there."""
        text = self._note.text
        for link in (
            link for link in find_links(self._note) if link.start >= self._note.body_start
        ):
            address, is_image = self._address(link)
            if link.style == "markdown":
                rest = _QUERY_AND_ANCHOR.match(text, link.end)
                yield link.start, rest.end() if rest else link.end, address
                continue
            brackets = brackets_of(self._note, link)
            if not brackets:
                continue
            if is_destination(self._note, brackets):
                yield *brackets, address
                continue
            start, end = brackets[0], brackets[1] - 2
            is_embed, label = (
                text[start - 1 : start] == "!",
                text[start + 2 : end].partition("|")[2],
            )
            if is_embed and is_image:
                width = re.search(r"(?:^|\|)(\d+)(?:x\d+)?$", label)
                size = f' width="{width[1]}"' if width else ""
                alt = html.escape(link.target.rpartition("/")[2])
                yield start - 1, end + 2, f'\u2060<img src="{address}" alt="{alt}"{size}>'
            else:
                label = label or " › ".join(filter(None, [link.target, link.anchor.lstrip("^")]))
                yield start - 1 if is_embed else start, end + 2, f"[{_escaped(label)}]({address})"

    def _address(self, link: Link) -> tuple[str, bool]:
        paths = self._resolver.resolve(self._path, link.style, link.target).paths
        if paths and self._layout.kind_of(paths[0]):
            anchor = f"?h={quote(link.anchor, safe='')}" if link.anchor else ""
            return self._addresses.page(self._layout.id_of(paths[0])) + anchor, False
        if address := paths and self._addresses.file(paths[0]):
            return str(address), bool(_IMAGE.search(paths[0]))
        return f"{self._addresses.page(link.target.removesuffix('.md'))}?missing=1", False


def _depth(made: str) -> int:
    """About how deeply elements nest, without those that close by themselves."""
    depth = deepest = 0
    for closes in _NESTING.findall(made):
        depth = max(depth - 1, 0) if closes else depth + 1
        deepest = max(deepest, depth)
    return deepest


def _with_lists_dedented(note: Note) -> Note:
    """Indent by spaces the lists that tabs would make code of."""
    edits = []
    for start, end in tabbed_lists(note.text, note.body_start):
        lines = re.sub(r"(?m)^\t+", lambda tabs: "  " * (len(tabs[0]) - 1), note.text[start:end])
        edits.append((start, end, textwrap.dedent(lines)))
    return splice.replace_spans(note, edits) if edits else note


def _without_comments(note: Note) -> Note:
    """Remove `%%` comments. They go first, so that no label or citation carries one along."""
    comments = list(_COMMENT.finditer(prose_of(note), note.body_start))
    if not comments:
        return note
    edits = [(*comment.span(), "") for comment in comments]
    # A rule that follows an opening comment must not become frontmatter.
    edits[0] = (*comments[0].span(), "\n" if comments[0].start() == 0 else "")
    return splice.replace_spans(note, edits)


def shown_title(title: str) -> str:
    """A title without any comment that its heading holds or opens."""
    return re.sub(r"\s*%%.*?%%|\s%%.*", "", title).strip() or "Untitled"


def _obsidian_marks(note: Note) -> Iterator[tuple[int, int, str]]:
    """Block ids are hidden, and highlights marked."""
    for match in _OBSIDIAN.finditer(prose_of(note), note.body_start):
        if match[1]:
            yield match.start(), match.start(1), "<mark>"
            yield match.end(1), match.end(), "</mark>"
        else:
            yield *match.span(), ""


def _with_active_html_as_text(markdown: str) -> str:
    """Escape scripts and the like, which the sanitiser would drop without a trace."""
    if "<" not in markdown:
        return markdown

    def inert(tag: re.Match[str]) -> str:
        is_plain = (tag[1] or "").lower() in _TAGS - {"input"} and not _ACTIVE.search(tag[0])
        return tag[0] if is_plain or tag[0].startswith("<!--") else html.escape(tag[0], quote=False)

    data, pieces, position = markdown.encode(), [], 0
    events: Any = pyromark.events_with_range(markdown, options=_OPTIONS)
    for event, span in events:
        is_html = "InlineHtml" in event or (
            isinstance(event, dict) and event.get("Start") == "HtmlBlock"
        )
        if is_html and span["start"] >= position:
            pieces += [data[position : span["start"]].decode()]
            pieces += [_TAG.sub(inert, data[span["start"] : span["end"]].decode())]
            position = span["end"]
    return "".join([*pieces, data[position:].decode()])


def _filter(tag: str, name: str, value: str) -> str | None:
    if name == "class":
        return value if re.fullmatch(r"footnote-[a-z-]+|language-[\w+#-]+", value) else None
    if name == "id":
        return f"fn-{value}"  # so that it can't stand in for one of the app's own
    is_data = value.strip().lower().startswith("data:")
    return None if is_data and not (name == "src" and value.startswith("data:image/")) else value


def _escaped(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", lambda match: f"&#{ord(match[0])};", text)
