"""Getting readable text out of a file."""

import csv
import html
import importlib
import io
import json
import re
import threading
import warnings
from contextlib import closing, suppress
from pathlib import PurePosixPath
from typing import Any

from lorewell import limits
from lorewell.errors import LimitExceeded, install_command
from lorewell.notes.encoding import clean, decode
from lorewell.notes.note import Note
from lorewell.sources import transcripts
from lorewell.sources.material import Material, NoText, Raw

TEXT = (".md", ".markdown", ".txt", ".text", ".rst", ".log", ".json", ".jsonl", ".csv", ".tsv")
HTML = (".html", ".htm", ".xhtml")
OFFICE = (".docx", ".pptx", ".xlsx")
IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".heic")
DOCUMENTS = (*TEXT, *HTML, *OFFICE, ".pdf")
KNOWN = (*DOCUMENTS, *IMAGES)
_ARCHIVES = (".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".7z", ".rar")
# A first heading: a line of words over a line of one repeated mark.
_RST_TITLE = re.compile(r"^ *((?=.*[^\W_])\S.{0,200})\n([=~#*^-])\2{2,} *$", re.MULTILINE)
# Where a line of plain text would be taken for a heading, its underline, a fence or a comment.
_BLOCK_MARKUP = re.compile(r"^ {0,3}(?=#{1,6}(?!\S)|(?:-+|=+)[ \r]*$|```|~~~|<!--)", re.MULTILINE)
_BY_MEDIA_TYPE = {
    "text/html": ".html", "application/xhtml+xml": ".html", "application/json": ".json",
    "text/csv": ".csv", "text/markdown": ".md", "image/png": ".png", "image/jpeg": ".jpg",
}  # fmt: skip
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[^\s"{}\[\],:]+|\S')
# Text that fits in a page is kept as it is, if laying it out would leave no room for frontmatter.
_LARGEST_LAYOUT = limits.PAGE_BYTES - 64 * 1024
_SUPPLY_TEXT = "Transcribe or describe it, and pass that as `text` (--text)."
_pdfium = threading.Lock()  # PDFium is not thread-safe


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
        title, text, extractor = "", supplied_text, "caller"
    elif suffix in (".json", ".jsonl") and (talk := transcripts.parse(io.BytesIO(raw.data))):
        return transcripts.as_material(talk, raw.origin)
    else:
        title, text, extractor = _text_of(raw, suffix)
    text = clean(text).replace("\0", "").strip("\n")
    if not re.sub(r"<!-- page \d+ -->", "", text).strip():
        why = "is a scan, or has no text layer" if suffix == ".pdf" else "has no text"
        raise NoText(f"{raw.origin} {why}. Nothing was stored.", _SUPPLY_TEXT)
    title = " ".join(title.split()) or file.stem
    return Material(raw.origin, name, title, text, extractor, raw.data)


def _text_of(raw: Raw, suffix: str) -> tuple[str, str, str]:
    """The title if the file has one, the text, and what extracted it."""
    if suffix == ".pdf":
        return (*_pdf(raw), "pypdfium2")
    if suffix in OFFICE:
        return "", _office(raw, suffix), "markitdown"
    text = _decoded(raw)
    if suffix in _ARCHIVES and "\0" in text[:8192]:
        raise NoText(
            f"{raw.origin} is an archive. Nothing was stored.",
            "Unpack it, and ingest what it holds.",
        )
    if suffix in IMAGES or "\0" in text[:8192]:
        raise NoText(
            f"{raw.origin} is an image or a binary file. Nothing was stored.", _SUPPLY_TEXT
        )
    if suffix in HTML:
        return (*_html(text), "trafilatura")
    # Before the layout, which takes many times the text's own memory.
    limits.check_page_size(len(text), f"The text of {raw.origin}")
    if suffix in (".csv", ".tsv"):
        return "", _table(text), "csv"
    if suffix == ".json" and "\n" not in text.strip():
        with suppress(ValueError, RecursionError):
            text = _laid_out(text)
    title = ""
    if suffix == ".rst" and (heading := _RST_TITLE.search(text[:4000])):
        title = re.sub(r":\w+:(?=`)| <[^>]*>`_*|[`*]", "", heading[1])
    elif suffix in (".md", ".markdown"):
        with suppress(LimitExceeded):
            title = Note(text).title("")
    return title, text, "text"


def _decoded(raw: Raw) -> str:
    declared = re.search(rb"<meta[^>]+charset=[\"']?([\w-]+)", raw.data[:2048], re.IGNORECASE)
    text, form = decode(raw.data)
    charset = raw.charset or (declared[1].decode() if declared else None)
    if charset and not form.encoding.startswith("utf"):
        with suppress(LookupError, UnicodeError):
            text = raw.data.decode("cp1252" if charset.lower() == "iso-8859-1" else charset)
    return clean(text)


def _laid_out(text: str) -> str:
    """Indent JSON. Only white space is added, so numbers and repeated keys stay as written."""
    json.loads(text)
    lines, line, depth, size = [], "", 0, len(text.encode())
    for token in (match[0] for match in _JSON_TOKEN.finditer(text)):
        if token in ("{", "[", ",", "}", "]"):
            size += 2 * depth + 1
        elif token == ":":
            token, size = ": ", size + 1
        if size > _LARGEST_LAYOUT:
            return text
        if "\\u" in token:
            token = json.dumps(json.loads(token), ensure_ascii=False)
        if token in ("}", "]"):
            lines.append("  " * depth + line)
            line, depth = "", depth - 1
        line += token
        if token in ("{", "[", ","):
            lines.append("  " * depth + line)
            line, depth = "", (depth if token == "," else depth + 1)
    return "\n".join(each for each in [*lines, line] if each.strip())


def _pdf(raw: Raw) -> tuple[str, str]:
    import pypdfium2

    try:
        with _pdfium, closing(pypdfium2.PdfDocument(raw.data)) as document:
            pages = [page.get_textpage().get_text_bounded() for page in document]
            title = document.get_metadata_value("Title")
    except pypdfium2.PdfiumError as error:
        raise NoText(
            f"{raw.origin} can't be opened as a PDF ({error}). Nothing was stored.",
            "If it has a password, save a copy without one.",
            code="unreadable",
        ) from error
    # PDFium marks a hyphen that it found at the end of a line.
    pages = [re.sub("[\x02\ufffe]", "-\n", page).strip() for page in pages]
    pages = [_BLOCK_MARKUP.sub(r"\g<0>\\", page) for page in pages]
    return title, "\n\n".join(f"<!-- page {n} -->\n\n{page}" for n, page in enumerate(pages, 1))


def _html(text: str) -> tuple[str, str]:
    if text.count("<") > limits.HTML_TAGS:  # each becomes a node in several copies of a tree
        raise LimitExceeded(
            f"The HTML has over {limits.HTML_TAGS:,} tags.",
            "Save the part that you need, and ingest that.",
            code="page_too_large",
        )
    with warnings.catch_warnings(action="ignore"):  # about optional proxies, which we don't use
        import trafilatura

    text = re.sub(r"^\s*<\?xml.*?\?>", "", text)
    main = trafilatura.extract(
        text,
        output_format="markdown",
        include_comments=False,
        include_tables=True,
        favor_recall=True,
    )
    title = re.search(r"<(title|h1)\b[^>]*>([^<]+)", text, re.IGNORECASE)
    return html.unescape(title[2]) if title else "", main or ""


def _table(text: str) -> str:
    hint = re.match(r"sep=(.)\n", text)
    text = text[hint.end() :] if hint else text

    def rows(delimiter: str, source: str) -> list[list[str]]:
        reader = csv.reader(io.StringIO(source), delimiter=delimiter)
        return [row for row in reader if any(map(str.strip, row))]

    def regularity(delimiter: str) -> tuple[int, int]:
        widths = [len(row) for row in rows(delimiter, text[:20_000]) if len(row) > 1]
        return max(((widths.count(width), width) for width in set(widths)), default=(0, 0))

    try:
        table = rows(hint[1] if hint else max(",;\t|", key=regularity), text)
    except csv.Error:
        return text
    if text.count('"') % 2:  # an unclosed quote would swallow the rest of the file
        return text
    width = max(map(len, table), default=0)
    if len(text.encode()) + text.count("|") + (3 * width + 2) * (len(table) + 2) > _LARGEST_LAYOUT:
        return text
    header = next((n for n, row in enumerate(table) if sum(map(bool, row)) > 1), 0)
    titles = [" ".join(row).strip() + "\n" for row in table[:header]]
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in table[header:]]
    lines = [f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in cells]
    return "\n".join([*titles, *lines[:1], "|---" * width + "|", *lines[1:]]) if lines else ""


def _office(raw: Raw, suffix: str) -> str:
    try:
        markitdown: Any = importlib.import_module("markitdown")
    except ImportError as error:
        raise NoText(
            f"Reading {suffix} files needs the `office` extra.",
            f"Run `{install_command('office')}`.",
            code="needs_office_extra",
        ) from error
    converter = getattr(markitdown.converters, f"{suffix[1:].capitalize()}Converter")()
    try:
        result = converter.convert(io.BytesIO(raw.data), markitdown.StreamInfo(extension=suffix))
        return str(result.markdown)
    except Exception as error:  # each format's library raises its own
        raise NoText(
            f"{raw.origin} can't be opened ({str(error)[:200]}). Nothing was stored.",
            "Open it in its own program and save it again, or export it as a PDF.",
            code="unreadable",
        ) from error
