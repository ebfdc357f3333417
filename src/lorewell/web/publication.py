"""What a base makes public, as a base of its own.

The site is made from that copy alone. So nothing that is derived from a note, be it a title, a
backlink or an embedded section, can hold what was stripped here.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.notes import splice, yaml_values
from lorewell.notes.comments import find_comments, public_meta, public_text, without_comments
from lorewell.notes.links import find_links
from lorewell.notes.marks import STUB_LINE, Citation, cited_name, find_citations
from lorewell.notes.names import fold, slug
from lorewell.notes.note import Note
from lorewell.notes.provenance import RETRACTED, RETRACTION_REASON, TOLD_WHOLE, source_date
from lorewell.notes.reliance import listed_grounds
from lorewell.notes.turns import find_turns
from lorewell.sources.quotations import Check, Checker, place_of_citation
from lorewell.store.folder import Folder
from lorewell.store.homes import Homes
from lorewell.store.layout import alias_of
from lorewell.store.store import Store
from lorewell.web.mentions import Hidden, Mentions
from lorewell.wiki.wiki import Wiki

_YES = ("", "true", "yes", "y", "on", "1")
# A block that a blank line, a missing `---` or another syntax keeps from being frontmatter.
_LOOSE_HEAD = re.compile(r"\s*+(?:---|\+\+\+)\s*\n(?:(?!---|\+\+\+).+\n?|\n){0,200}|(?:.*::.*\n?)*")
_REFUSAL = re.compile(
    r"""(?im)^[ \t-]*+["']?(?:publish["']? *+(?:::?|=)|public::) *+["']?(?:false|no|off|0)\b"""
)
_UNCONFIRMED = " **Not found in the source:**"


@dataclass
class Publication:
    """`files` are the public notes by path, and the rest tells their owner what was done."""

    files: dict[str, str] = field(default_factory=dict)
    attachments: list[str] = field(default_factory=list)  # that links may lead to
    quotations: dict[str, list[str]] = field(default_factory=dict)  # confirmed, by source's path
    left_out: dict[str, str] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


class PublicChecker(Checker):
    """Confirms only what the whole source did. Its excerpts, side by side, would confirm more."""

    def __init__(self, folder: Folder, publication: Publication):
        super().__init__(folder)
        self._confirmed = publication.quotations

    def check(self, citation: Citation, *, with_nearest: bool = True) -> Check:
        check, source = super().check(citation, with_nearest=False), self.source(citation.alias)
        if source and citation.quote and citation.quote not in self._confirmed[source.path]:
            return replace(check, supported=False)
        return check


def publication_of(wiki: Wiki) -> Publication:
    """Choose the notes to publish, and strip them of what is private."""
    return wiki.index.use(lambda catalog: _Selection(wiki, catalog).run())


@contextmanager
def opened(publication: Publication, wiki: Wiki) -> Iterator[Wiki]:
    """The publication as a base in a temporary folder, where attachments are empty files."""
    with TemporaryDirectory(prefix="lorewell-site-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch, "base")
        root.mkdir()
        for path, text in (dict.fromkeys(publication.attachments, "") | publication.files).items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(text.encode(errors="replace"))
        homes = Homes(Path(scratch, "config"), Path(scratch, "data"), Path(scratch, "cache"))
        store = Store(root, wiki.layout, homes, progress=wiki.store.progress)
        with closing(Wiki(wiki.name, store, shown_root=wiki.store.root)) as public:
            yield public


def why_withheld(note: Note) -> str | None:
    """Why a note is not to be published. Any value of `publish` but a clear yes says so."""
    if (value := note.get_text("publish")).lower() not in _YES:
        return f"it has `publish: {value}`"
    for text in (note.yaml_text, _loose_head(note), _loose_head(without_comments(note))):
        if _REFUSAL.search(text):
            return "it has `publish: false`"
    return None


def _loose_head(note: Note) -> str:
    head = _LOOSE_HEAD.match(note.body.replace("<!-- -->", ""))
    return head[0] if head else ""


class _Selection:
    def __init__(self, wiki: Wiki, catalog: Catalog):
        self._wiki, self._catalog, self._layout = wiki, catalog, wiki.layout
        self._resolver = wiki.index.resolver(catalog)
        self._entries = {entry.path: entry for entry in catalog.entries()}
        self._result = Publication()
        self._notes: dict[str, Note] = {}  # those to publish; of a source, its frontmatter
        self._hidden: dict[str, Hidden] = {}
        self._openings: dict[str, str] = {}  # each conversation's first message
        self._quoted: defaultdict[str, set[str]] = defaultdict(set)
        self._given_names: set[str] = set()
        self._checker = Checker(wiki.folder)

    def run(self) -> Publication:
        for done, entry in enumerate(self._entries.values(), 1):
            self._wiki.store.progress("Choosing pages", done, len(self._entries))
            self._read(entry)
        citing = self._citing()
        for path in [path for path, entry in self._entries.items() if entry.kind == "source"]:
            self._settle_source(path, citing[path])
        for path in [path for path in self._notes if path not in self._hidden]:
            self._rename_if_named_after_comment(path)
        mentions = Mentions(self._layout, self._resolver, self._hidden)
        # Sources come last, since they get the quotations that the others make.
        for path in sorted(self._notes, key=self._is_source):
            text = (
                self._source(path, mentions)
                if self._is_source(path)
                else self._page(path, mentions)
            )
            self._result.files[self._public_path(path)] = text
        for path, why in self._wiki.index.skipped(self._catalog).items():
            self._result.left_out[self._layout.name_of(path)] = why
        stamps = self._catalog.stamps()
        self._result.attachments = [path for path in stamps if not self._layout.kind_of(path)]
        return self._result

    def _read(self, entry: Entry) -> None:
        note = Note(self._catalog.text(entry.row))
        if why := why_withheld(note):
            self._withhold(entry.path, why)
            return
        head = yaml_values.block(public_meta(note)) if note.block else ""
        if entry.kind == "source":
            self._notes[entry.path] = Note(head)
            if entry.type in TOLD_WHOLE:
                first = next(
                    (t for t in find_turns(note.text, note.body_start) if t.is_users), None
                )
                self._openings[entry.path] = note.text[first.end :][:1000] if first else ""
            return
        comments = find_comments(note.text, note.body_start, wary=True)
        if comments and not comments[-1].is_closed:
            self._result.notices.append(
                f"{entry.id} is cut off at line {note.line_at(comments[-1].start)}, "
                "since a comment from there on is never closed."
            )
        self._notes[entry.path] = Note(head + without_comments(note, wary=True).body)

    def _withhold(self, path: str, why: str) -> None:
        self._notes.pop(path, None)
        self._hidden[path] = Hidden(self._names(path))
        self._result.left_out[self._entries[path].id] = why

    def _names(self, path: str) -> frozenset[str]:
        entry = self._entries[path]
        aliases = Note(self._catalog.text(entry.row)).aliases
        names = (path, entry.id, alias_of(path), entry.title, public_text(entry.title), *aliases)
        return frozenset(map(fold, names))

    def _is_source(self, path: str) -> bool:
        return self._entries[path].kind == "source"

    def _public_path(self, path: str) -> str:
        return (self._hidden[path].new_path if path in self._hidden else None) or path

    def _citing(self) -> defaultdict[str, list[str]]:
        """For each source, the notes whose public text links to it or lists it."""
        named: defaultdict[str, list[str]] = defaultdict(list)
        for entry in (entry for entry in self._entries.values() if entry.kind == "source"):
            for name in (alias_of(entry.path), *self._catalog.labels_of(entry.row, "origin")):
                named[fold(name)].append(entry.path)
        citing: defaultdict[str, list[str]] = defaultdict(list)
        for path, note in self._notes.items():
            if not named or self._is_source(path):
                continue
            listed = listed_grounds(note, is_fact=self._entries[path].kind == "fact")
            listed += [citation.alias for citation in find_citations(note)]
            meant = {each for name in listed for each in named.get(fold(cited_name(name)), ())}
            for link in find_links(note):
                meant.update(self._resolver.resolve(path, link.style, link.target).paths)
            for target in meant:
                citing[target].append(path)
        return citing

    def _settle_source(self, source: str, citing: list[str]) -> None:
        """Withhold a source that nothing public cites, and the names that a private one lends."""
        # Where sources are numbered, citations lead to their stubs, which therefore stay.
        if source in self._hidden or (
            source in self._openings and not self._layout.numbers_sources
        ):
            for path in citing:
                note = self._notes.get(path)
                if note and STUB_LINE in note.text and self._is_named_after(path, source):
                    self._withhold(path, "it is the stub of a conversation or a withheld source")
        citing = [path for path in citing if path in self._notes]
        if source in self._hidden:
            return
        if not citing:
            self._withhold(source, "no published page cites it")
        elif source in self._openings:
            self._rename_conversation(source, citing)

    def _is_named_after(self, path: str, source: str) -> bool:
        return alias_of(path) == alias_of(source) or self._has_title_of(path, source)

    def _has_title_of(self, path: str, source: str) -> bool:
        title = self._entries[path].title.removesuffix(" (source)")
        opening = " ".join(self._openings.get(source, "").split())[:80].strip()
        return self._entries[path].kind == "page" and title in (
            self._entries[source].title,
            opening,
        )

    def _rename_conversation(self, source: str, citing: list[str]) -> None:
        """A conversation's alias and title are its first message, and so are those of its page."""
        day = source_date(self._notes[source])
        title = f"Conversation of {day}" if day else "Conversation"
        name = self._free_name("conversation")
        for path in (source, *citing):
            if path == source or self._has_title_of(path, source):
                self._notes[path] = _retitled(self._notes[path], title)
            elif not self._is_named_after(path, source):
                continue
            has_alias = alias_of(path) == alias_of(source) and not self._layout.numbers_sources
            self._rename(path, name if has_alias else None, self._names(source))

    def _rename_if_named_after_comment(self, path: str) -> None:
        """A fact's file is named after its first words, and others after their titles."""
        entry = self._entries[path]
        words = Note(self._catalog.text(entry.row)).body if entry.kind == "fact" else entry.title
        name, public = re.sub(r"-\d+$", "", alias_of(path)), public_text(words)
        if public != words and slug(words).startswith(name) and not slug(public).startswith(name):
            self._rename(path, self._free_name(slug(public[:40])), self._names(path))

    def _free_name(self, stem: str) -> str:
        taken = self._given_names
        names = (f"{stem}-{number}" for number in count(1))
        return next(name for name in names if name not in taken and not self._catalog.named(name))

    def _rename(self, path: str, name: str | None, private_names: frozenset[str]) -> None:
        new_path = path
        if name:
            new_path = posixpath.join(posixpath.dirname(path), f"{name}.md")
            self._result.renamed[self._entries[path].id] = self._layout.id_of(new_path)
            self._given_names.add(name)
        self._hidden[path] = Hidden(private_names | {fold(self._entries[path].id)}, new_path)

    def _page(self, path: str, mentions: Mentions) -> str:
        note = self._with_quotations_checked(path)
        meta = mentions.in_value(path, "", note.meta)
        for key, stamp in meta.items():
            if key.lower() == "verified_by" and isinstance(stamp, dict):
                stamp.pop("evidence", None)  # words from a conversation, which nobody chose to show
        head = yaml_values.block(meta) if note.block else ""
        return head + mentions.in_text(path, note.body)

    def _with_quotations_checked(self, path: str) -> Note:
        """Keep the quotations that hold for their sources, and mark the footnotes of the rest."""
        note, failed = self._notes[path], set()
        for citation in find_citations(note):
            check = self._checker.check(citation, with_nearest=False)
            if citation.quote and not check.supported:
                failed.add(note.text.index("]:", note.line_starts[citation.line - 1]) + 2)
            elif citation.quote:
                self._quoted[self._wiki.locate_source(check.source)].add(citation.quote)
        if failed:
            self._result.notices.append(
                f"{self._entries[path].id} quotes words that are not in its source, and says so."
            )
        return splice.replace_spans(note, [(at, at, _UNCONFIRMED) for at in sorted(failed)])

    def _source(self, path: str, mentions: Mentions) -> str:
        """A source's title and standing. Its text is only what published notes quote from it."""
        note, quoted = self._notes[path], sorted(self._quoted[path])
        title = note.declared_title or public_text(self._entries[path].title)
        keys = (RETRACTED, RETRACTION_REASON, "origin")
        meta = {key: note.get_text(key) for key in keys if note.get_text(key)}
        self._result.quotations[self._public_path(path)] = quoted
        body = Note(self._catalog.text(self._entries[path].row)).body if quoted else ""
        places = {quote: place for quote in quoted if (place := place_of_citation(body, quote))}
        # In the source's order, or two true quotations would confirm a false one with an ellipsis.
        passages = (
            f"<!-- page {place.page} -->\n\n{quote}" if place.page else quote
            for quote, place in sorted(places.items(), key=lambda item: item[1].spans)
        )
        head = yaml_values.block(mentions.in_value(path, "", meta) | {"title": title})
        return head + "\n\n…\n\n".join(passages)


def _retitled(note: Note, title: str) -> Note:
    """The note with another title, in its frontmatter and in the heading that repeats it."""
    old = note.title("")
    edits = [(h.start, h.end, f"# {title}\n") for h in note.outline.headings if h.text == old]
    return splice.set_meta(splice.replace_spans(note, edits), "title", title)
