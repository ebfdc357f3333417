"""A base as one HTML file that works offline. It holds the app's own reader and graph."""

import base64
import hashlib
import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.errors import LorewellError, storage_errors
from lorewell.index.catalog import Catalog
from lorewell.index.irregular import BASE_FORM
from lorewell.index.languages import ENGLISH, function_words, votes
from lorewell.serialize import to_json
from lorewell.web import display
from lorewell.web.media import media_type
from lorewell.web.publication import Publication, PublicChecker, opened, publication_of
from lorewell.web.rendering import Addresses
from lorewell.wiki import page_read
from lorewell.wiki.past import reading
from lorewell.wiki.wiki import Wiki

_STATIC = Path(__file__).parent / "static"
_STYLES = ("shell.css", "reader.css", "graph.css")
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./([\w.-]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|const|class) (\w+))", re.MULTILINE)
_SHOWN = (
    *("id", "kind", "title", "topic", "tags", "meta", "properties"),
    *("html", "flags", "banners", "backlinks"),
)
_IMAGE_BYTES = 2 * 1024 * 1024
_ALL_IMAGES_BYTES = 50 * 1024 * 1024
_SAMPLE_CHARS = 1500


@dataclass(frozen=True)
class Exported:
    """A site, and what is in it. After a dry run, it is what would have been written."""

    path: str
    pages: int
    images: int
    bytes: int
    notes: list[str]
    published: dict[str, str] = field(default_factory=dict)  # each id with its title, and images
    left_out: dict[str, str] = field(default_factory=dict)  # each with the reason
    renamed: dict[str, str] = field(default_factory=dict)  # from an id to that in the site
    written: bool = True


def export_html(base: Base, out: str | Path | None = None, *, dry_run: bool = False) -> Exported:
    """Write the site to a file ending in .html, or to a folder; by default ./NAME-site."""
    file = Path(out or f"{base.name}-site").absolute()
    if file.suffix.lower() not in (".html", ".htm"):
        file /= "index.html"
    with reading(wiki_of(base)) as private:
        publication, images = publication_of(private), _Images(private)
        addresses = Addresses(lambda note_id: f"#/page/{quote(note_id)}", images.address)
        with opened(publication, private) as wiki:
            notes, failed = wiki.index.use(
                lambda catalog: _notes(wiki, catalog, addresses, publication)
            )
            data = {
                "name": base.name,
                "notes": notes,
                "files": images.data,
                "graph": display.graph(wiki),
                "language": _language(publication.files.values()),
            }
    document = _document(base.name, data).encode()
    if not dry_run:
        with storage_errors():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(document)
    published = {note["id"]: note["title"] for note in notes} | dict.fromkeys(images.paths, "")
    failures = [f"{name} is left out: {why}" for name, why in failed.items()]
    return Exported(
        str(file),
        sum(note["kind"] != "source" for note in notes),
        len(images.data),
        len(document),
        failures + images.notices + publication.notices,
        published,
        dict(sorted((publication.left_out | failed | images.left_out).items())),
        publication.renamed,
        written=not dry_run,
    )


def _notes(
    wiki: Wiki, catalog: Catalog, addresses: Addresses, publication: Publication
) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """Render every note, and say which failed. A source has its title and confirmed quotations."""
    notes, left_out = [], wiki.index.skipped(catalog)
    entries, checker = catalog.entries(), PublicChecker(wiki.folder, publication)
    for done, entry in enumerate(entries, 1):
        wiki.store.progress("Rendering pages", done, len(entries))
        try:
            if entry.kind == "source":
                around = display.surroundings(wiki, catalog, entry.path, entry.title)
                around["quotations"] = publication.quotations[entry.path]
                source = page_read.read(wiki, entry.id, None, None, None, None, catalog=catalog)
                around |= {"flags": source.flags, "banners": source.banners}
                notes.append({"id": entry.id, "kind": "source", "html": "", **around})
            else:
                view = display.page_in(wiki, catalog, entry.id, addresses, checker=checker)
                notes.append({key: view[key] for key in _SHOWN})
        except LorewellError as error:
            left_out[entry.id] = error.message
    return notes, left_out


def _language(texts: Iterable[str]) -> dict[str, Any]:
    """What the site's search can't work out from the pages: function words and irregular forms."""
    likeliest = (votes(text[:_SAMPLE_CHARS].split()).most_common(1) for text in texts)
    languages = {None, ENGLISH, *(found[0][0] for found in likeliest if found and found[0][1] > 2)}
    idle = sorted({word for language in languages for word in function_words(language)})
    return {"functionWords": idle, "baseForms": BASE_FORM}


class _Images:
    """Embeds each image once, however many pages show it."""

    def __init__(self, wiki: Wiki):
        self._wiki = wiki
        self._addresses: dict[str, str | None] = {}
        self._room = _ALL_IMAGES_BYTES
        self.data: dict[str, str] = {}
        self.paths: list[str] = []
        self.left_out: dict[str, str] = {}
        self.notices: list[str] = []

    def address(self, path: str) -> str | None:
        """Where the site has an image, or None if it is left out."""
        if path not in self._addresses:
            self._addresses[path] = self._embed(path)
        return self._addresses[path]

    def _embed(self, path: str) -> str | None:
        kind = media_type(path)
        if not kind or path.startswith(self._wiki.layout.sources):
            self.left_out[path] = (
                "it is a source's original" if kind else "it can't be shown or played"
            )
            return None
        try:
            self._wiki.folder.check_included(path)
            with (self._wiki.store.root / path).open("rb") as file:
                data = file.read(_IMAGE_BYTES + 1)
        except (LorewellError, OSError):
            self._give_up(path, "it can't be read")
            return None
        if len(data) > min(_IMAGE_BYTES, self._room):
            self._give_up(path, "images may take 2 MB each and 50 MB in all")
            return None
        self._room -= len(data)
        self.paths.append(path)
        address = f"image/{len(self.data)}"
        self.data[address] = f"data:{kind};base64,{base64.b64encode(data).decode()}"
        return address

    def _give_up(self, path: str, why: str) -> None:
        self.left_out[path] = why
        self.notices.append(f"{path} is left out: {why}.")


def _document(name: str, data: dict[str, Any]) -> str:
    style = "".join(map(_static, _STYLES))
    script = "const modules = {};\n" + bundle("site.js", set())
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; media-src data:; base-uri 'none'; form-action 'none'"
    )
    # With no `<` in it, nothing that a page says can end the element.
    island = to_json(data).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html.escape(name)}</title>
<link rel="icon" href="data:image/svg+xml,{quote(_static("icon.svg"))}">
<style>{style}</style>
<script type="application/json" id="data">{island}</script>
<script type="module">{script}</script>
<body><noscript>This site needs JavaScript.</noscript></body>
</html>
"""


def bundle(name: str, done: set[str]) -> str:
    """A module after those that it imports, each in a scope of its own."""
    if name in done:
        return ""
    done.add(name)
    source = _static(name)
    before = "".join(bundle(needed, done) for _, needed in _IMPORT.findall(source))
    exported = ", ".join(found for _, found in _EXPORT.findall(source))
    body = _EXPORT.sub(r"\1", _IMPORT.sub(r'const \1 = modules["\2"];', source))
    return f'{before}modules["{name}"] = (() => {{\n{body}return {{ {exported} }};\n}})();\n'


def _static(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
