"""Correcting a stored source's title, date or author."""

import re

from lorewell.notes import splice
from lorewell.notes.marks import STUB_LINE
from lorewell.notes.note import Note
from lorewell.notes.provenance import capture_day, has_capture_day_as_date, source_date
from lorewell.notes.secrets import redact
from lorewell.sources.byline import UNKNOWN, Byline
from lorewell.store.layout import alias_of
from lorewell.store.transaction import Transaction
from lorewell.wiki.namesakes import title_for_summary
from lorewell.wiki.source_edits import set_source_keys
from lorewell.wiki.wiki import Wiki


def byline_keys(byline: Byline) -> dict[str, str]:
    """The keys that a byline has values for. What it calls unknown is empty."""
    values = {key: redact(value) for key, value in vars(byline).items() if value}
    return {k: "" if k != "title" and v.lower() == UNKNOWN else v for k, v in values.items()}


def stage_byline(wiki: Wiki, transaction: Transaction, path: str, byline: Byline) -> str | None:
    """Stage a source's new byline. Returns its path, or None if it says all that already."""
    source = Note.from_bytes(transaction.read(path) or b"").cleaned()
    now = {key: source.get_text(key) for key in ("title", "author")} | {"date": source_date(source)}
    values = {key: value for key, value in byline_keys(byline).items() if value != now[key]}
    if not values:
        return None
    if has_capture_day_as_date(source):
        values = {"captured": capture_day(source), "date": now["date"]} | values
    if "title" in values:
        _retitle_stub(wiki, transaction, path, now["title"], values["title"])
    return set_source_keys(wiki, transaction, path, values)


def _retitle_stub(wiki: Wiki, transaction: Transaction, source: str, old: str, new: str) -> None:
    """Have a stub follow its source's title, unless somebody has written it up or named it."""
    path = f"{wiki.layout.stubs}{alias_of(source)}.md"
    stub = Note.from_bytes(transaction.read(path) or b"")
    title = stub.get_text("title")
    if STUB_LINE not in stub.text or title not in (old, f"{old} (source)"):
        return
    new = wiki.index.use(lambda catalog: title_for_summary(catalog, new))
    if heading := re.search(rf"(?m)^# ({re.escape(title)})\r?$", stub.text):
        stub = stub.spliced(*heading.span(1), new)
    stub = splice.set_meta(stub, "title", new)
    transaction.write(path, stub.form.encode_or_widen(stub.text))
