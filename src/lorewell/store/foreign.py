"""The layouts of other tools' folders, which are read and written in place."""

import re
from dataclasses import replace

from lorewell.notes.note import Note
from lorewell.store.layout import Kind, Layout, native_layout

PACKET_TEXT = "extracted.md"
BUNDLE_RECEIPT = ".lorewell-export.json"
THCLAWS_CATALOG = "sources/_catalog.json"
PI_REGISTRY, PI_BACKLINKS, PI_INDEX = "meta/registry.json", "meta/backlinks.json", "meta/index.md"
_TEXT = (".txt", ".json", ".csv", ".rst", ".log")
_PACKET = re.compile(r"raw/(?:sources|trajectories)/[^/]+/extracted\.md")
_INDEX_OR_LOG = re.compile(r"(?:^|/)(?:index|log)\.md$", re.IGNORECASE)


class Thclaws(Layout):
    def kind_of(self, path: str) -> Kind | None:
        folder, _, name = path.rpartition("/")
        if name.lower().endswith(_TEXT) and path != THCLAWS_CATALOG:
            return "page" if folder == "pages" else "source" if folder == "sources" else None
        return super().kind_of(path)

    def is_ledger(self, path: str) -> bool:
        return path in (*self.views, THCLAWS_CATALOG)

    def conform(self, note: Note, kind: Kind) -> Note:
        from lorewell.notes import portable_spelling

        return portable_spelling.with_one_line_values(note)


class Listed(Layout):
    """A layout in which index.md and log.md are ledgers, at any depth among the pages."""

    def kind_of(self, path: str) -> Kind | None:
        return None if self.is_ledger(path) else super().kind_of(path)

    def is_ledger(self, path: str) -> bool:
        is_ours = path.startswith(self.sources) or not path.startswith(self.pages)
        return not is_ours and bool(_INDEX_OR_LOG.search(path))

    def is_versioned(self, path: str) -> bool:
        return self.is_ledger(path) or super().is_versioned(path)


class Okf(Listed):
    def is_ledger(self, path: str) -> bool:
        return bool(_INDEX_OR_LOG.search(path))

    def conform(self, note: Note, kind: Kind) -> Note:
        from lorewell.notes import portable_spelling

        note = portable_spelling.with_strict_yaml(note, "document" if kind == "source" else "note")
        return portable_spelling.with_okf_records(note, self.sources) if kind == "page" else note


class Pi(Listed):
    """pi-llm-wiki's layout. A source is a packet: a folder of its text, manifest and original."""

    def kind_of(self, path: str) -> Kind | None:
        if path.startswith(self.sources):
            return "source" if _PACKET.fullmatch(path) else None
        return super().kind_of(path)

    def is_ledger(self, path: str) -> bool:
        return path == self.events or super().is_ledger(path)

    def source_path(self, alias: str) -> str:
        folder = "trajectories" if alias.startswith("TRJ-") else "sources"
        return f"raw/{folder}/{alias}/{PACKET_TEXT}"

    def originals_folder(self, source: str) -> str:
        return source.removesuffix(PACKET_TEXT) + "original/"

    def packet_folder(self, source: str) -> str:
        return source.removesuffix(PACKET_TEXT)

    def names_of_source(self, source: str) -> list[str]:
        packet = source.removeprefix("raw/").rpartition("/")[0]
        return [*dict.fromkeys([packet, f"sources/{packet.partition('/')[2]}"])]

    def conform(self, note: Note, kind: Kind) -> Note:
        from lorewell.notes import portable_spelling

        return portable_spelling.with_strict_yaml(note, "concept") if kind == "page" else note


class HomeMade(Listed):
    """A `wiki/` folder beside `raw/`, where people drop sources at any depth."""

    def kind_of(self, path: str) -> Kind | None:
        if path.startswith(self.sources):
            is_text = path.lower().endswith((".md", *_TEXT))
            is_original = path.startswith(f"{self.sources}originals/")
            return "source" if is_text and not is_original else None
        return super().kind_of(path)

    def is_ledger(self, path: str) -> bool:
        """Only the top index and log. Deeper files of those names are somebody's notes."""
        above = ("index.md", "log.md") if self.pages else ()
        return path in ("wiki/index.md", "wiki/log.md", *above)

    def originals_folder(self, source: str) -> str:
        return f"{self.sources}originals/{source.removeprefix(self.sources).removesuffix('.md')}/"


class Knomit(Layout):
    def path_of(self, note_id: str) -> str:
        return super().path_of(re.sub("^facts/", self.facts, note_id))

    def conform(self, note: Note, kind: Kind) -> Note:
        from lorewell.notes import portable_spelling

        return portable_spelling.as_knomit_fact(note) if kind == "fact" else note


def thclaws_layout(problem: str | None, newer_format: str | None) -> Layout:
    """thClaws's layout: the native folders, with flat pages and its own index and log."""
    shared = vars(native_layout(problem, newer_format))
    return replace(Thclaws(**shared), name="thclaws", is_flat=True, ledger_log="log.md")


def pi_layout(ours: str, config: str) -> Layout:
    """pi-llm-wiki's layout. `ours` is the folder for what only Lorewell keeps."""
    return Pi(
        "pi",
        pages="wiki/",
        facts=f"{ours}facts/",
        sources="raw/",
        schema="WIKI_SCHEMA.md",
        support_files=(*Layout.support_files, "WIKI_SCHEMA.md", config),
        reserved_ids=("index", "log"),
        places=(("ours", ours), ("stubs", "wiki/sources/"), ("events", "meta/events.jsonl")),
        numbers_sources=True,
    )


def knomit_layout(ours: str, ontology: str) -> Layout:
    """knomit's layout: facts under `kb/`, in a repository whose history is carried on."""
    return Knomit(
        "knomit",
        pages="",
        facts="kb/",
        sources=f"{ours}sources/",
        support_files=(*Layout.support_files, ontology),
        places=(("ontology", ontology),),
        honours_gitignore=True,
        inherits_history=True,
    )


def okf_layout(ours: str) -> Layout:
    """The layout of an Open Knowledge Format bundle."""
    return Okf(
        "okf",
        pages="",
        facts=f"{ours}facts/",
        sources=f"{ours}sources/",
        reserved_ids=("index", "log"),
        honours_gitignore=True,
    )


def home_made_layout(ours: str, schema: str | None, log: str, *, is_all_in_wiki: bool) -> Layout:
    """The `wiki/` and `raw/` layout. With notes elsewhere too, the whole folder has pages."""
    return HomeMade(
        "wiki",
        pages="wiki/" if is_all_in_wiki else "",
        facts=f"{ours}facts/",
        sources="raw/",
        schema=schema,
        support_files=(*Layout.support_files, *filter(None, [schema])),
        reserved_ids=("index", "log"),
        places=(("ours", ours), ("stubs", "wiki/")),
        ledger_log=log,
    )
