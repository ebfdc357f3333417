"""Reading a source's original again, with readers that are newer than its text."""

from dataclasses import replace
from pathlib import Path

from lorewell import limits
from lorewell.errors import LimitExceeded
from lorewell.notes.note import Note
from lorewell.notes.provenance import has_capture_day_as_date, source_author, source_date
from lorewell.sources.material import Material, Raw

# A reader gets a new name when it starts to read differently, and its old one goes here.
_EARLIER_READERS = ("markitdown", "trafilatura", "pypdfium2", "csv")


def has_newer_reader(source: Note, original: str) -> bool:
    """Whether the reader that made a source's text has been replaced since."""
    reader = source.get_text("extractor")
    is_json = original.lower().endswith((".json", ".jsonl"))
    return reader in _EARLIER_READERS or (reader == "text" and is_json)


def reread(source: Note, original: Path) -> Material:
    """Extract a source's text anew, and keep its origin and byline. Raises `NoText`."""
    from lorewell.sources.extraction import extract

    if original.stat().st_size > limits.FETCH_BYTES:
        raise LimitExceeded(f"{original} is over the limit of 100 MB.", "Ingest a part of it.")
    name = original.name.removeprefix(f"{source.get_text('sha256')[:12]}-")
    material = extract(Raw(source.get_text("origin"), name, original.read_bytes()))
    inside = source.get_text("original_in_base") or None
    if not has_capture_day_as_date(source):
        material = replace(material, date=source_date(source), author=source_author(source))
    return replace(material, title=source.title(material.title), inside=inside)
