"""Where a folder keeps its pages, facts, sources and views, and which conventions apply."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from lorewell.notes.encoding import decode
from lorewell.notes.note import Note
from lorewell.notes.suffixes import MARKDOWN, is_canvas, is_markdown, is_mdx, without_suffix

Kind = Literal["page", "fact", "source"]

FORMAT_VERSION = "1.0"
MANIFEST = "manifest.json"
EXTRA_WORDS = "extra_words_th.txt"
SIGNERS = ".allowed_signers"
POLICY = ".promotion.toml"
AGENTS_MARKER = ".lorewell-agents"
VIEW_MARKER = b"<!-- lorewell:generated"


@dataclass(frozen=True)
class Layout:
    """A folder's places and conventions. Paths are relative, and folders end with a slash."""

    name: str
    pages: str
    facts: str
    sources: str
    schema: str | None = None
    index_view: str | None = None
    log_view: str | None = None
    support_files: tuple[str, ...] = (EXTRA_WORDS, SIGNERS, POLICY)
    reserved_ids: tuple[str, ...] = ()
    shapes_pages: bool = False  # the canonical header, dates, warnings and banners
    honours_gitignore: bool = False
    keeps_every_file: bool = False
    text_suffixes: tuple[str, ...] = ()  # such files are pages too, with the suffix in their id
    places: tuple[tuple[str, str], ...] = ()  # where `ours`, `stubs` and so on differ from the rule
    ledger_log: str | None = None  # another tool's log, which gets a line for each op
    is_flat: bool = False  # its own tool sees no folders among the pages
    numbers_sources: bool = False
    inherits_history: bool = False  # from the repository that it is the root of
    problem: str | None = None
    newer_format: str | None = None

    @property
    def ours(self) -> str:
        """The folder that holds the sources and facts, and other files of Lorewell's."""
        return dict(self.places).get("ours", self.sources.removesuffix("sources/"))

    @property
    def stubs(self) -> str:
        """The folder for the pages that ingest makes about sources."""
        return dict(self.places).get("stubs", self.pages or self.ours)

    @property
    def templates(self) -> str:
        return f"{self.ours}templates/"

    @property
    def events(self) -> str:
        return dict(self.places).get("events", f"{self.ours}events.jsonl")

    @property
    def ontology(self) -> str:
        return dict(self.places).get("ontology", f"{self.ours}ontology.yaml")

    @property
    def conflicts(self) -> str:
        return f"{self.ours}conflicts/"

    @property
    def views(self) -> tuple[str, ...]:
        """The files that Lorewell generates: the index and the log."""
        return tuple(view for view in (self.index_view, self.log_view) if view)

    def is_view(self, path: str, data: bytes) -> bool:
        """Whether a file is a generated view, and not somebody's own of that name."""
        return path in self.views and VIEW_MARKER.decode() in decode(data)[0]

    def kind_of(self, path: str) -> Kind | None:
        """What sort of note a file is, or None for any other file."""
        if not is_markdown(path):
            return "page" if self._is_text(path) else None
        if path.startswith(self.templates):
            return None
        if is_mdx(path) and path.startswith((self.facts, self.sources)):
            return None
        if path.startswith(self.facts):
            return "fact"
        if path.startswith(self.sources):
            # Deeper files are a source's original and attachments.
            return None if "/" in path[len(self.sources) :] else "source"
        return "page" if path.startswith(self.pages) else None

    def is_versioned(self, path: str) -> bool:
        """Whether history keeps a file. Writes ask it of each, so common cases come first."""
        ours = (self.facts, self.sources, self.pages) if self.pages else (self.facts, self.sources)
        return (
            self.keeps_every_file
            or path.startswith(ours)
            or self.kind_of(path) is not None
            or is_canvas(path)
            or path.startswith((self.templates, self.conflicts))
            or path in (*self.support_files, *self.views, self.events, self.ontology)
        )

    def id_of(self, path: str) -> str:
        stem = path if _keeps_suffix(path) else without_suffix(path)
        short = stem.removeprefix(self.pages)
        # A page put in pages/facts/ by hand must not pass for a fact.
        return stem if short.startswith((self.facts, self.sources, self.pages or "/")) else short

    def name_of(self, path: str) -> str:
        """What users call a file: a note by its id, and any other by its path."""
        return self.id_of(path) if self.kind_of(path) else path

    def path_of(self, note_id: str) -> str:
        if self._is_text(note_id):
            return note_id
        is_path = note_id.startswith((self.facts, self.sources, self.pages))
        name = note_id if _keeps_suffix(note_id) else note_id + MARKDOWN
        return name if is_path else self.pages + name

    def source_path(self, alias: str) -> str:
        return f"{self.sources}{alias}.md"

    def originals_folder(self, source: str) -> str:
        """The folder for the files that a source's text was taken from."""
        return f"{source.removesuffix('.md')}/"

    def packet_folder(self, source: str) -> str:
        """The folder whose files come and go with a source."""
        return self.originals_folder(source)

    def names_of_source(self, source: str) -> list[str]:
        """How links may name a source, where its path doesn't end so."""
        name = f"sources/{alias_of(source)}"
        return [] if source.endswith(f"{name}.md") else [name]

    def page_names(self, path: str) -> list[str]:
        """What the folder's own tool calls a page, the usual name first. Most tools add none."""
        return []

    @property
    def naming(self) -> str:
        """The settings that `page_names` depends on. An index made with others is rebuilt."""
        return ""

    def is_ledger(self, path: str) -> bool:
        """Whether it is a ledger: a list of the notes or changes that another tool keeps."""
        return False

    def conform(self, note: Note, kind: Kind) -> Note:
        """A note that is about to be written, as the folder's own tool needs it."""
        return note

    def _is_text(self, path: str) -> bool:
        return "/" not in path and path.lower().endswith(self.text_suffixes)


def _keeps_suffix(name: str) -> bool:
    """Whether an id has its file's suffix. `a.mdx` does, so that an `a.md` never changes its id."""
    return is_mdx(name) or is_mdx(without_suffix(name))


def native_layout(problem: str | None = None, newer_format: str | None = None) -> Layout:
    """The layout of a base that Lorewell made."""
    return Layout(
        "native",
        pages="pages/",
        facts="facts/",
        sources="sources/",
        schema="SCHEMA.md",
        index_view="index.md",
        log_view="log.md",
        support_files=(
            *(MANIFEST, "SCHEMA.md", "ontology.yaml", EXTRA_WORDS, ".gitignore", SIGNERS, POLICY),
            *(added_lines_file("index.md"), added_lines_file("log.md")),
        ),
        reserved_ids=("index", "log", "schema"),
        shapes_pages=True,
        problem=problem,
        newer_format=newer_format,
    )


def plain_layout(subfolder: str) -> Layout:
    """The layout of any folder of markdown. Facts and sources go under `subfolder`."""
    ours = subfolder.strip("/")
    return Layout(
        "plain",
        pages="",
        facts=f"{ours}/facts/",
        sources=f"{ours}/sources/",
        honours_gitignore=True,
    )


def agent_layout(subfolder: str) -> Layout:
    """The layout of one agent's own files, of any type, flat in `agents/<id>/kb/`."""
    return replace(
        plain_layout(subfolder),
        name="agent",
        honours_gitignore=False,
        keeps_every_file=True,
        text_suffixes=(".txt", ".csv", ".json", ".yaml", ".yml", ".rst", ".log"),
    )


def added_lines_file(view: str) -> str:
    """The versioned file that keeps the lines which people add to a view."""
    return view.removesuffix(".md") + ".notes.md"


def alias_of(source: str) -> str:
    """The name that a source is cited by. A packet has its folder's."""
    *_, folder, name = f"/{source}".split("/")
    is_packet = name == "extracted.md" and re.match("SRC-|TRJ-", folder)
    return folder if is_packet else name.rpartition(".")[0] or name
