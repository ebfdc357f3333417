"""One base as a job sees it: the files, with the changes that the run has planned so far."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from lorewell.errors import LorewellError
from lorewell.facts.matcher import Matcher, overlap
from lorewell.facts.staged_facts import Staging
from lorewell.index.catalog import Catalog
from lorewell.index.filters import Filters
from lorewell.index.records import Entry
from lorewell.index.retractions import Retractions
from lorewell.index.search import SearchRequest
from lorewell.jobs.question_size import cut, gist
from lorewell.notes.note import Note
from lorewell.notes.statement import read_statement
from lorewell.notes.suffixes import name_in_id
from lorewell.sources.quotations import has_quotation
from lorewell.store.transaction import Transaction
from lorewell.wiki.relinker import staged_resolver
from lorewell.wiki.wiki import Wiki

_LIKE_A_NEW_PAGE = 0.12


class Rejected(Exception):
    """An answer breaks a rule. The message goes back to whoever gave it."""


class Desk:
    def __init__(self, wiki: Wiki, planned: dict[str, tuple[bytes | None, bytes | None]]):
        self.wiki = wiki
        self.layout = wiki.layout
        self.transaction = Transaction.draft(wiki.folder)
        self.transaction.originals = {path: old for path, (old, _) in planned.items()}
        self.transaction.contents = {path: new for path, (_, new) in planned.items()}
        self.actions: list[str] = []
        self.notices: list[str] = []  # for the caller, if the answer is taken
        self._planned = planned

    @cached_property
    def catalog(self) -> Catalog:
        """The base's catalog, which knows nothing of the planned changes."""
        return self.wiki.index.use(lambda catalog: catalog, for_search=True)

    @cached_property
    def staging(self) -> Staging:
        """The facts, with the planned changes."""
        staging = Staging(self.wiki, self.catalog, self.transaction)
        staging.added = {p: read_statement(self.note(p)).text for p in self.made("fact")}
        return staging

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.wiki)

    def retractions(self) -> Retractions:
        """What rests on a retracted source, with the changes that are staged by now."""
        staged = self.transaction.contents
        return Retractions(
            self.layout, self.catalog, lambda p: self.note(p) if p in staged else None
        )

    def changes(self) -> dict[str, tuple[bytes | None, bytes | None]]:
        """What has been staged here, beyond what was already planned."""
        before = self.transaction.originals | {p: new for p, (_, new) in self._planned.items()}
        contents = self.transaction.contents.items()
        return {path: (before[path], new) for path, new in contents if new != before[path]}

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Drop what a block has staged, if it raises."""
        contents, added = dict(self.transaction.contents), dict(self.staging.added)
        try:
            yield
        except Exception:
            self.transaction.contents, self.staging.added = contents, added
            raise

    def made(self, kind: str) -> list[str]:
        """The notes of a kind that this run has created."""
        return [
            path
            for path, data in self.transaction.contents.items()
            if data and self.transaction.originals[path] is None
            if self.layout.kind_of(path) == kind
        ]

    def id_of(self, path: str) -> str:
        return self.layout.id_of(path)

    def exists(self, path: str) -> bool:
        """Whether a file is there, once the planned changes are made."""
        return self.transaction.read(path) is not None

    def saved(self, path: str) -> Note:
        """A note in its own encoding and line ends, for editing."""
        return Note.from_bytes(self.transaction.read(path) or b"")

    def note(self, path: str) -> Note:
        """A note as clean text, for reading."""
        return self.saved(path).cleaned()

    def title(self, path: str) -> str:
        """A note's title, or else its name."""
        return self.note(path).title(name_in_id(self.id_of(path)))

    def resolve(self, name: str, source: str = "") -> str | None:
        """The note that an id or a link's target means."""
        name = name.strip().removeprefix("[[").removesuffix("]]").partition("|")[0]
        resolver = staged_resolver(self.catalog, self.transaction)
        paths = resolver.resolve(source, "wiki", name).paths if name else ()
        return paths[0] if len(paths) == 1 and self.layout.kind_of(paths[0]) else None

    def require(self, name: str, kinds: Sequence[str] = ("page",)) -> str:
        """The note that a name means. Raises `Rejected` unless it is of one of these kinds."""
        path = self.resolve(name)
        if path is None or self.layout.kind_of(path) not in kinds:
            raise Rejected(f"There is no {kinds[0]} {name[:100]!r}. Use an id from the material.")
        return path

    def check_quotation(self, path: str, quote: str) -> None:
        """Raise `Rejected` unless a note has these words."""
        if not has_quotation(self.note(path).body, quote):
            raise Rejected(f"{quote[:200]!r} is not in {self.id_of(path)}. Copy its words exactly.")

    def entries(self, kind: str) -> list[Entry]:
        """The stored notes of one kind."""
        return [entry for entry in self.catalog.entries() if entry.kind == kind]

    def find(self, query: str, limit: int, kinds: Sequence[str] = ("page",)) -> list[str]:
        """The best matches, with any pages of this run that resemble the query first."""
        query = gist(query).replace('"', " ").strip()
        request = SearchRequest(query, limit=limit, filters=Filters(type=kinds))
        ranked = self.wiki.searcher.rank(self.catalog, request).candidates if query else []
        found = [c.entry.path for c in ranked if c.entry.kind in kinds]
        likeness = {
            path: overlap(query[:300], f"{self.title(path)} {self.note(path).summary}")
            for path in self.made("page")
            if "page" in kinds
        }
        new = sorted(likeness, key=lambda path: (-likeness[path], path))[: limit // 2 or 1]
        new = [path for path in new if likeness[path] >= _LIKE_A_NEW_PAGE]
        return [path for path in dict.fromkeys(new + found) if self.is_readable(path)][:limit]

    def listing(self, paths: Sequence[str], room: int) -> str:
        """One line for each note, with its id, title and summary."""
        each = room // (len(paths) or 1)
        lines = (f"- {self.id_of(p)}: {self.title(p)}. {self.note(p).summary}" for p in paths)
        return "\n".join(cut(line, each) for line in lines) or "(none)"

    def is_readable(self, path: str) -> bool:
        """Whether a note is there, and can be read as text."""
        try:
            return self.exists(path) and self.note(path).meta is not None
        except (OSError, LorewellError):
            return False
