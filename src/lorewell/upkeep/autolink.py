"""Linking the first mention of each page's name, title or alias."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import accumulate, filterfalse
from typing import Any

from icu4py.breakers import WordBreaker

from lorewell.index.catalog import Catalog
from lorewell.index.folding import IDEOGRAPHS, UNSPACED_LETTERS
from lorewell.index.languages import ENGLISH, function_words
from lorewell.index.records import Entry
from lorewell.index.resolver import link_key
from lorewell.notes import splice
from lorewell.notes.blocks import Blocks, Edit, remarked
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.outline import Outline, blank_out
from lorewell.notes.retargeting import bar_at
from lorewell.notes.suffixes import name_in_id
from lorewell.plurals import plural
from lorewell.store.logseq import Logseq
from lorewell.store.transaction import Transaction
from lorewell.wiki.change_types import Request
from lorewell.wiki.wiki import Wiki

_UNSPACED = re.compile(f"[{UNSPACED_LETTERS}{IDEOGRAPHS}]+")
_NO_LETTERS = (
    f"\u00a0-\u00bf\u060c\u061f\u0964\u2000-\u303f\uff00-\uffef{UNSPACED_LETTERS}{IDEOGRAPHS}"
)
# `re` skips quickly to a pattern's first character only if that is spelled out, as in these two.
_NOT_A_LETTER = re.compile(f"([{_NO_LETTERS}][{_NO_LETTERS}]*)")
_TO_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_BRACKETS = r"\[(?:[^\[\]]|\[[^\[\]]{0,500}+\]){0,1000}+\]"
_INLINE_TAGS = "a|code|kbd|pre|script|style|svg"
_OFF_LIMITS = re.compile(
    r"\n(?: {0,3}\[\^[^\]\n]+\]:.*(?:\n[ \t]*\S.*)*"  # a footnote, with its further lines
    r"| {0,3}(?:\[[^\]\n]+\]:|#{1,6} |Description: |> ⚠).*|> *#{1,6} .*"
    # An HTML block, in which markdown isn't read.
    rf"|(?!<(?:{_INLINE_TAGS})\b) {{0,3}}</?[A-Za-z].*(?:\n.*\S.*)*)"
    rf"|{_BRACKETS}(?:\((?:[^()]|\([^()]*\)){{0,2000}}+\)|{_BRACKETS})?"
    rf"|<({_INLINE_TAGS})\b(?s:.*?)(?:</\1>|\Z)"
    r"|<[A-Za-z/!][^<>]{0,2000}+>|\$\$[^$]*\$\$|\$[^$\n]+\$|%%(?:[^%]|%(?!%))*+%%"
    r"|\{\{[^{}]*+\}\}|\(\([^()\n]*+\)\)|&\w++;"  # a macro, a block's reference, an entity
)
# Part of a URL, a path, an address, a tag or a longer word.
_JOINED_BEFORE = re.compile(r"(?:[\w#^@/\\&=?+.:-]|(?:://|www\.)\S*)\Z")
_JOINED_AFTER = re.compile(r"[\w@/\\+#(\[]|[.:-]\w|://|::")
_MARKUP_SIGN = re.compile(r"[*_<>\\]")
_UNLINKABLE = re.compile(r"[\[\]|#^`]")


@dataclass(frozen=True)
class Insertion:
    page: str
    line: int
    text: str
    target: str


@dataclass(frozen=True)
class Autolinked:
    scanned: int
    insertions: list[Insertion]
    applied: bool
    op: str | None = None


def autolink(wiki: Wiki, min_len: int, request: Request, *, apply: bool) -> Autolinked:
    """Find the mentions that could be links, and with `apply` link them all in one op."""
    with wiki.change() if apply else nullcontext() as transaction:
        scanned, insertions = wiki.index.use(lambda c: _Linker(wiki, c, min_len).run(transaction))
        intent = request.intent("autolink", plural(len(insertions), "link"))
        op = transaction.commit(intent) if transaction else None
    return Autolinked(scanned, insertions, apply, op)


class _Linker:
    def __init__(self, wiki: Wiki, catalog: Catalog, min_len: int):
        self._wiki = wiki
        self._catalog = catalog
        self._resolver = wiki.index.resolver(catalog)
        self._pages = [entry for entry in catalog.entries() if entry.kind == "page"]
        self._aliases = aliases = catalog.aliases()
        owners = defaultdict(set)
        for page in self._pages:
            stem = name_in_id(page.id)
            for name in (stem, re.sub("[-_]", " ", stem), page.title, *aliases.get(page.path, ())):
                owners[name.lower().strip()].add(page)
        # A name that two pages share is nobody's.
        self._targets = {
            name: next(iter(pages))
            for name, pages in owners.items()
            if len(pages) == 1 and _length(name) >= min_len and not _UNLINKABLE.search(name)
            if name not in function_words(ENGLISH) and any(map(str.isalpha, name))
        }
        # Each name is filed under its rarest word, so a page is searched only for likely ones.
        self._keys = {name: _keys_of(name) for name in self._targets}
        spread = Counter(key for keys in self._keys.values() for key in keys)
        self._by_key = defaultdict(list)
        for name, keys in self._keys.items():
            if keys:
                self._by_key[min(keys, key=spread.__getitem__)].append(name)

    def run(self, transaction: Transaction | None) -> tuple[int, list[Insertion]]:
        """The number of pages and the links to add, which a transaction also gets staged."""
        insertions: list[Insertion] = []
        for done, page in enumerate(self._pages, 1):
            self._wiki.store.progress("Linking", done, len(self._pages))
            text = self._catalog.text(page.row)
            names = self._names_in(text.lower(), page)
            linked = self._linked_from(page, names) if names else set()
            # A name that is linked already only matters by keeping shorter ones out of its place.
            while names and self._targets[names[-1]].path in linked:
                names.pop()
            if not names:
                continue
            if transaction:
                note = transaction.read_note(page.path)
                outline = note.outline
            else:
                note, headings = Note(text), self._catalog.content(page.row).headings
                outline = Outline(headings, self._catalog.literal_spans(page.row))
            found = {s: (e, to) for s, e, to in self._mentions(note, outline, names, linked)}
            if not found:
                continue
            blocks = Blocks(note)
            edits = [(s, e, self._link(blocks, page, s, e, to)) for s, (e, to) in found.items()]
            edits = _harmless(blocks, sorted(edits))
            with suppress(UnicodeEncodeError):  # a link never converts a file
                if transaction and edits:
                    edited = splice.replace_spans(note, edits)
                    transaction.write(page.path, note.form.encode(edited.text))
                insertions += [
                    Insertion(page.id, note.line_at(s), note.shown[s:e], found[s][1].id)
                    for s, e, _ in edits
                ]
        return len(self._pages), insertions

    def _names_in(self, lowered: str, page: Entry) -> list[str]:
        keys = _keys_of(lowered)
        names = (name for key in self._by_key.keys() & keys for name in self._by_key[key])
        likely = (name for name in names if self._keys[name] <= keys)
        present = (name for name in likely if self._targets[name] != page and name in lowered)
        return sorted(present, key=lambda name: (-len(name), name))

    def _linked_from(self, page: Entry, names: list[str]) -> set[str]:
        """The paths that a page links to, at least among these names' pages."""
        paths = {self._targets[name].path for name in names}
        keys = {link_key(name) for path in paths for name in (path, *self._aliases.get(path, ()))}
        links = self._catalog.links_to(page.row, keys)
        return {path for link in links for path in self._resolver.resolve(page.path, *link).paths}

    def _mentions(
        self, note: Note, outline: Outline, names: list[str], linked: set[str]
    ) -> Iterator[tuple[int, int, Entry]]:
        prose = _linkable(note, outline)
        lowered = prose.replace("İ", "\0").lower()  # the one letter that grows when lowered
        taken: list[tuple[int, int]] = []
        for name in names:
            target = self._targets[name]
            is_wanted = target.path not in linked and not _UNLINKABLE.search(target.id)
            start = lowered.find(name, note.body_start)
            while start >= 0:
                end = start + len(name)
                # Every mention of a longer name is spoken for, even one that isn't linked.
                if _stands_alone(prose, start, end) and not any(
                    s < end and start < e for s, e in taken
                ):
                    taken.append((start, end))
                    if is_wanted:
                        linked.add(target.path)
                        is_wanted = False
                        yield start, end, target
                    if name == names[-1]:
                        break
                start = lowered.find(name, end)

    def _link(self, blocks: Blocks, page: Entry, start: int, end: int, target: Entry) -> str:
        note, layout = blocks.note, self._wiki.layout
        if isinstance(layout, Logseq):
            names = [*self._aliases.get(target.path, ()), *layout.page_names(target.path)]
            return _spelled_for_logseq(note.text[start:end], names)
        stem = name_in_id(target.id)
        for name in (note.shown[start:end], stem, target.id, f"/{target.id}"):
            found = self._resolver.resolve(page.path, "wiki", name)
            if found.paths == (target.path,) and found.route != "alias":
                break
        return _spelled(blocks, start, end, name)


def link_phrase(
    note: Note, phrase: str, target: str, logseq_names: Sequence[str] = ()
) -> Note | None:
    """Link the first mention of a phrase, or give None if it has none that can be linked."""
    prose, blocks = _linkable(note, note.outline), Blocks(note)
    for match in re.finditer(re.escape(phrase), prose):
        start, end = match.span()
        fits = start >= note.body_start and not _UNLINKABLE.search(phrase + target)
        if fits and _stands_alone(prose, start, end):
            if logseq_names:
                link = _spelled_for_logseq(note.text[start:end], logseq_names)
            else:
                link = _spelled(blocks, start, end, target)
            edits = _harmless(blocks, [(start, end, link)])
            return splice.replace_spans(note, edits) if edits else None
    return None


def _harmless(blocks: Blocks, links: list[Edit]) -> list[Edit]:
    """The links that leave their blocks as they are. In `是**泵**的`, one would undo the bold."""
    note = blocks.note
    places = ((link, blocks.at(link[0])) for link in links)
    in_prose = [
        (link, block)
        for link, block in places
        if block and (block.kind == "Paragraph" or block.is_row) and link[1] <= block.end
    ]
    links = [link for link, _ in in_prose]
    if not any(
        _MARKUP_SIGN.search(note.text, max(0, start - 1), end + 1) for start, end, _ in links
    ):
        return links
    after = Blocks(splice.replace_spans(note, links))
    spoiled = {block.start for block in remarked(blocks, after, links)}
    return [link for link, block in in_prose if block.start not in spoiled]


def _linkable(note: Note, outline: Outline) -> str:
    prose = blank_out(note.shown, [*outline.literal, *((h.start, h.end) for h in outline.headings)])
    return _OFF_LIMITS.sub(lambda match: "\0" * len(match[0]), "\n" + prose)[1:]


def _spelled(blocks: Blocks, start: int, end: int, name: str) -> str:
    text = blocks.note.text[start:end]
    # With no label, the inner brackets would be a link by a definition of that name.
    if name == text and not re.search(re.escape(f"[{text}]:"), blocks.note.text, re.IGNORECASE):
        return f"[[{text}]]"
    return f"[[{name}{bar_at(blocks, start)}{text}]]"


def _spelled_for_logseq(text: str, names: Sequence[str]) -> str:
    """A link to the page with these names, for a tool that has no `[[page|label]]`."""
    return f"[[{text}]]" if fold(text) in map(fold, names) else f"[{text}]([[{names[0]}]])"


def _length(name: str) -> int:
    """A name's length, with each Han character as two, since it says as much or more."""
    return len(name) + len(re.findall(f"[{IDEOGRAPHS}]", name))


def _keys_of(lowered: str) -> set[bytes | str]:
    """The words of spaced scripts, and the single characters of unspaced ones and of marks."""
    keys: set[Any] = set(lowered.encode().translate(_TO_SPACES).split())
    if mixed := [] if lowered.isascii() else [*filterfalse(bytes.isascii, keys)]:
        parts = _NOT_A_LETTER.split(b" ".join(mixed).decode())
        if len(parts) > 1:
            keys.difference_update(mixed)
            keys.update("".join(parts[1::2]), " ".join(parts[::2]).encode().split())
    return keys


def _stands_alone(prose: str, start: int, end: int) -> bool:
    left = max(0, start - 200)
    # An unspaced script around a word doesn't join it; ICU says where its own words end.
    before, after = (_UNSPACED.sub(" ", text) for text in (prose[left:start], prose[end : end + 3]))
    is_joined = _JOINED_BEFORE.search(before.rpartition(" ")[2]) or _JOINED_AFTER.match(after)
    if is_joined or before.endswith("!"):
        return False
    if not _UNSPACED.search(prose, start, end):
        return True
    left = max(0, start - 30)
    words = WordBreaker(prose[left : end + 30], "")  # its own offsets count an emoji as two
    return {start, end} <= set(accumulate(map(len, words), initial=left))
