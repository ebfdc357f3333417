"""Getting readable text out of a file."""

import io
import re
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath

from lorewell import limits
from lorewell.errors import LimitExceeded
from lorewell.notes.encoding import clean, decode
from lorewell.notes.note import Note
from lorewell.notes.provenance import declared_author, declared_date
from lorewell.sources import transcripts
from lorewell.sources.byline import Byline, from_opening, from_properties
from lorewell.sources.formats.delimited import as_table
from lorewell.sources.formats.json_text import read_json
from lorewell.sources.formats.office import read_office
from lorewell.sources.formats.pdf import read_pdf
from lorewell.sources.formats.web_page import read_html
from lorewell.sources.material import Extracted, Material, NoText, Raw

MARKDOWN = (".md", ".markdown", ".mdx")
TEXT = (*MARKDOWN, ".txt", ".text", ".rst", ".log", ".json", ".jsonl", ".csv", ".tsv")
HTML = (".html", ".htm", ".xhtml")
OFFICE = (".docx", ".pptx", ".xlsx")
IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".heic")
DOCUMENTS = (*TEXT, *HTML, *OFFICE, ".pdf")
KNOWN = (*DOCUMENTS, *IMAGES)
_ARCHIVES = (".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".7z", ".rar")
# A first heading: a line of words over a line of one repeated mark.
_RST_TITLE = re.compile(r"^ *((?=.*[^\W_])\S.{0,200})\n([=~#*^-])\2{2,} *$", re.MULTILINE)
_BY_MEDIA_TYPE = {
    "text/html": ".html", "application/xhtml+xml": ".html", "application/json": ".json",
    "text/csv": ".csv", "text/markdown": ".md", "image/png": ".png", "image/jpeg": ".jpg",
}  # fmt: skip
# Menus and the like are left out on purpose, so a small loss is not worth a notice.
_NOTICED_SHARE, _NOTICED_LETTERS = 0.6, 200
_OPENING_LINES = 8
_SUPPLY_TEXT = "Transcribe or describe it, and pass that as `text` (--text)."


def extract(raw: Raw, supplied_text: str | None = None) -> Material:
    """Get the title and text of a file, or take the caller's text for it. Raises `NoText`."""
    # The end of "Apache-2.0" is a part of its name, and tells no kind.
    ends_in_a_number = raw.name.rpartition(".")[2].isdecimal()
    file = PurePosixPath(f"{raw.name}.txt" if ends_in_a_number else raw.name)
    suffix = _BY_MEDIA_TYPE.get(raw.media_type, file.suffix.lower())
    if b"%PDF-" in raw.data[:8]:
        suffix = ".pdf"
    is_named = file.name == PurePosixPath(raw.name).name and file.suffix.lower() in KNOWN
    name = raw.name if is_named or not suffix else file.stem + suffix
    if supplied_text:
        found, extractor = Extracted(supplied_text), "caller"
    elif suffix in (".json", ".jsonl") and (talk := transcripts.parse(io.BytesIO(raw.data))):
        return transcripts.as_material(talk, raw.origin)
    else:
        found, extractor = _text_of(raw, suffix)
    text = clean(found.text).replace("\0", "").strip("\n")
    if not re.sub(r"<!-- page \d+ -->", "", text).strip():
        why = "is a scan, or has no text layer" if suffix == ".pdf" else "has no text"
        raise NoText(f"{raw.origin} {why}. Nothing was stored.", _SUPPLY_TEXT)
    byline = found.byline
    if extractor in ("text", "office", "caller") and suffix not in (".log", ".xlsx"):
        byline = _own_byline(text).filled_from(byline)
    title = byline.title or " ".join(found.title.split()) or file.stem
    notices = (*found.notices, *_much_left_out(text, found.whole))
    return Material(
        raw.origin,
        name,
        title,
        text,
        extractor,
        raw.data,
        notices=notices,
        date=byline.date,
        author=byline.author,
    )


def _own_byline(text: str) -> Byline:
    """The date and the author in a text's frontmatter, or else in its first lines."""
    with suppress(LimitExceeded):
        note = Note(text)
        opening = filter(str.strip, text[note.body_start :][:4000].split("\n"))
        printed = from_opening(islice(opening, _OPENING_LINES))
        author = from_properties(authors=[declared_author(note)]).author
        return Byline("", declared_date(note), author).filled_from(printed)
    return Byline()


def _much_left_out(text: str, whole: str) -> list[str]:
    """A notice if the text has much less than the file. Letters count, since not all have words."""
    kept, held = (sum(map(str.isalnum, each)) for each in (text, whole))
    if held - kept < _NOTICED_LETTERS or kept >= _NOTICED_SHARE * held:
        return []
    return [
        f"Only about {kept / held:.0%} of the file's text was kept. Read the source, and if "
        "something that you need is missing, ingest it again with `text` (--text) and --force."
    ]


def _text_of(raw: Raw, suffix: str) -> tuple[Extracted, str]:
    """What a file says, and the name of the reader."""
    if suffix == ".pdf":
        return read_pdf(raw), "pdf"
    if suffix in OFFICE:
        return read_office(raw, suffix), "office"
    text = _decoded(raw)
    if suffix in _ARCHIVES and "\0" in text[:8192]:
        raise NoText(
            f"{raw.origin} is an archive. Nothing was stored.",
            "Unpack it, and ingest what it holds.",
        )
    stray_nuls = 8 if suffix in HTML else 0  # Javadoc writes one for the constant '\0'
    if suffix in IMAGES or text.count("\0", 0, 8192) > stray_nuls:
        raise NoText(
            f"{raw.origin} is an image or a binary file. Nothing was stored.", _SUPPLY_TEXT
        )
    if suffix in HTML:
        return read_html(text), "html"
    # Before the layout, which takes many times the text's own memory.
    limits.check_page_size(len(text), f"The text of {raw.origin}")
    if suffix in (".csv", ".tsv"):
        return Extracted(as_table(text)), "delimited"
    if suffix in (".json", ".jsonl"):
        return read_json(text), "json"
    title = ""
    if suffix == ".rst" and (heading := _RST_TITLE.search(text[:4000])):
        title = re.sub(r":\w+:(?=`)| <[^>]*>`_*|[`*]", "", heading[1])
    elif suffix in (".txt", ".text") and (heading := _RST_TITLE.match(text[:4000].lstrip())):
        title = heading[1]
    elif suffix in MARKDOWN:
        with suppress(LimitExceeded):
            title = Note(text).title("")
    return Extracted(text, title), "text"


def _decoded(raw: Raw) -> str:
    declared = re.search(rb"<meta[^>]+charset=[\"']?([\w-]+)", raw.data[:2048], re.IGNORECASE)
    text, form = decode(raw.data)
    charset = raw.charset or (declared[1].decode() if declared else None)
    if charset and not form.encoding.startswith("utf"):
        with suppress(LookupError, UnicodeError):
            text = raw.data.decode("cp1252" if charset.lower() == "iso-8859-1" else charset)
    return clean(text)
