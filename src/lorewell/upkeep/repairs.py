"""Wrapping up: making the repairs that have exactly one right answer."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.index.resolver import Route
from lorewell.notes import frontmatter, splice
from lorewell.notes.blocks import Blocks
from lorewell.notes.links import PLACEHOLDER, Link, find_links
from lorewell.notes.names import fold, slug
from lorewell.notes.note import Note
from lorewell.notes.retargeting import retargeted
from lorewell.notes.suffixes import name_in_id, without_suffix
from lorewell.plurals import plural
from lorewell.store.runs import new_run
from lorewell.store.transaction import Transaction
from lorewell.upkeep.lint import Finding, lint
from lorewell.wiki.change_types import Request
from lorewell.wiki.views import index_line
from lorewell.wiki.wiki import Wiki

_PLAIN_TEXT_VALUE = re.compile(r"""[^:\n]+: +(?:[^\[{"'\s]|\[[^\[\],]*\] +\w)[^#\n]*""")
_QUOTED_VALUE = re.compile(r'[^:\n]+: +".*"')
# A sign at the start, or one of these, is part of the name or of another tool's syntax.
_MEANINGFUL_SIGN = re.compile(r"\A[^\w]|[\[\]{}<>$%@*=^~\\]|\(\(")
_NUMBER = re.compile(r"\d+(?:[\W_]+\d+)*")


@dataclass(frozen=True)
class WrapUp:
    """What was `fixed`, and the `findings` that remain for somebody's judgement."""

    findings: list[Finding]
    fixed: list[Finding]
    run: str | None = None
    op: str | None = None


def wrap_up(wiki: Wiki, request: Request, *, fix: bool) -> WrapUp:
    """Lint a base, and with `fix` make the clear repairs in one op."""
    found = lint(wiki)
    if not fix or not found:
        return WrapUp(found, [])
    request = replace(request, run=request.run or new_run("wrap-up"))
    with wiki.change() as transaction:
        fixed = wiki.index.use(lambda catalog: _Repairs(wiki, catalog, transaction).make(found))
        op = transaction.commit(request.intent("fix", plural(len(fixed), "finding")))
    remaining = lint(wiki)
    # Writing refreshes a generated index, which settles what was said about it.
    left = {(f.kind, f.page, f.target) for f in [*remaining, *fixed]}
    fixed += [f for f in found if "index" in f.kind and (f.kind, f.page, f.target) not in left]
    return WrapUp(remaining, fixed, request.run if op else None, op)


class _Repairs:
    def __init__(self, wiki: Wiki, catalog: Catalog, transaction: Transaction):
        self._wiki = wiki
        self._transaction = transaction
        self._resolver = wiki.index.resolver(catalog)
        self._entries = {entry.id: entry for entry in catalog.entries()}
        self._by_slug: dict[str, set[tuple[str, str]]] = defaultdict(set)
        aliases = catalog.aliases()
        for entry in self._entries.values():
            if entry.kind == "page":
                names = (name_in_id(entry.id), entry.title, *aliases.get(entry.path, ()))
                for name in names:
                    self._by_slug[slug(name)].add((name, entry.path))

    def make(self, findings: list[Finding]) -> list[Finding]:
        """Stage the repairs, and return the findings that they settle."""
        self._transaction.reset()
        repairs = {
            "broken_link": self._relink,
            "invalid_frontmatter": self._quote,
            "missing_field": self._add_title,
            "missing_from_index": self._list,
        }
        fixed = []
        for finding in findings:
            entry = self._entries.get(finding.page)
            if finding.kind not in repairs or entry is None or entry.kind == "source":
                continue
            path = self._wiki.layout.index_view if "index" in finding.kind else entry.path
            data = self._transaction.read(path or "")
            note = Note.from_bytes(data or b"")
            if data and (repair := repairs[finding.kind](note, finding)) and repair[0] != note:
                with suppress(UnicodeEncodeError):  # a repair never converts a file
                    self._transaction.write(path or "", note.form.encode(repair[0].text))
                    fixed.append(replace(finding, detail=repair[1]))
        return fixed

    def _relink(self, note: Note, finding: Finding) -> tuple[Note, str] | None:
        """Repair a link that differs from one page's name only in spelling or folder."""
        source = self._entries[finding.page]
        path = self._only_page_meant(source, finding.target)
        if path is None:
            return None
        blocks, edits = Blocks(note), []
        for link in find_links(note):
            if link.target == finding.target and _names_a_file(link):
                if link.is_echo:
                    return None  # its definition says where it leads, and Foam writes that
                if target := self._spelling(source.path, link, path):
                    edits += retargeted(blocks, link, target)
        detail = f"It now leads to {self._wiki.layout.id_of(path)}."
        return splice.replace_spans(note, edits), detail

    def _only_page_meant(self, source: Entry, target: str) -> str | None:
        written = without_suffix(target).rpartition("/")[2]
        named = self._by_slug.get(slug(written), set()) if slug(written) != "untitled" else set()
        paths = {path for _, path in named}
        if len(paths) != 1 or "sources/" in target or source.path in paths:
            return None
        if not any(_is_respelling(written, name) for name, _ in named):
            return None
        (path,) = paths
        # A link that names another folder may well mean another page.
        folders = [slug(part) for part in target.split("/")[:-1] if part not in (".", "..")]
        leaves = posixpath.normpath(posixpath.join(source.path, "..", target)).startswith("..")
        return None if leaves or not set(folders) <= set(map(slug, path.split("/")[:-1])) else path

    def _spelling(self, source: str, link: Link, path: str) -> str | None:
        route: Route = "name" if link.style == "wiki" else "relative"
        for target in self._resolver.spellings(source, path, link.target, route):
            if self._resolver.resolve(source, link.style, target).paths == (path,):
                return target
        return None

    def _quote(self, note: Note, finding: Finding) -> tuple[Note, str] | None:
        entries = frontmatter.entries(note.yaml_text)
        # A broken list, quotation or template could have been meant in several ways.
        broken = [e for e in entries if e.key and frontmatter.parse(e.text)[1]]
        clear = [_PLAIN_TEXT_VALUE]
        if self._wiki.layout.name == "thclaws":  # it quotes a value, and escapes no backslash
            clear.append(_QUOTED_VALUE)
        are_clear = all(any(c.fullmatch(e.text.strip()) for c in clear) for e in broken)
        if not note.block or not are_clear or any(PLACEHOLDER.search(e.text) for e in broken):
            return None
        quoted = frontmatter.quote_broken_values(note.yaml_text, note.form.newline)
        repaired = note.spliced(note.block.start, note.block.end, quoted)
        for entry in broken:  # a list that thClaws has quoted over and over
            if entry.key and re.search(r': +"\[.*\]"$', entry.text.strip()):
                repaired = splice.set_meta(repaired, entry.key, note.get_list(entry.key.lower()))
        return None if repaired.problem else (repaired, "Its values are now quoted.")

    def _add_title(self, note: Note, finding: Finding) -> tuple[Note, str] | None:
        if finding.target.lower() != "title" or not (title := note.title("")):
            return None
        return splice.set_meta(note, "title", title), "It is the page's heading."

    def _list(self, index: Note, finding: Finding) -> tuple[Note, str] | None:
        return splice.append(index, index_line(self._entries[finding.page])), "It is now listed."


def _names_a_file(link: Link) -> bool:
    """Whether a link is to a page's file. Any other may be an address in a site that is built."""
    return link.style == "wiki" or without_suffix(link.target) != link.target


def _is_respelling(written: str, name: str) -> bool:
    """Whether two names with one slug are one name. `1.2` is not `1-2`, nor is `.env` `env`."""
    if fold(written) == fold(name):
        return True
    has_signs = _MEANINGFUL_SIGN.search(written) or _MEANINGFUL_SIGN.search(name)
    return not has_signs and _NUMBER.findall(written) == _NUMBER.findall(name)
