"""Reading, finding and changing pages and sources."""

from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Form, Query, UploadFile
from pydantic import BaseModel, Field
from starlette.responses import FileResponse, Response

from lorewell import limits
from lorewell.base.opened import wiki_of
from lorewell.errors import InvalidInput, NotFound
from lorewell.index.filters import FILTERS
from lorewell.mcp.option_fields import with_options
from lorewell.notes.names import is_safe
from lorewell.notes.note import Note
from lorewell.serialize import fields_of
from lorewell.web import display
from lorewell.web.media import media_type
from lorewell.web.rendering import Addresses, render
from lorewell.web.replies import Paging, expected_version, reply
from lorewell.web.routes.common import AsOf, Body, Change, Condition, Opened, Performed, Storing
from lorewell.wiki.past import reading
from lorewell.wiki.whereabouts import moved_to

router = APIRouter(prefix="/api/bases/{base}", tags=["Pages"], route_class=Performed)


class Written(Storing):
    content: str
    title: str | None = None


class Appended(Storing):
    content: str


class Edited(Storing):
    new: str
    old: str | None = None
    section: str | None = None
    all: bool = False


class Moved(Change):
    old: str
    new: str


class OfNote(Change):
    id: str


class UnsavedPage(Body):
    content: str
    id: str = "untitled"


class Ingesting(Storing):
    target: str | None = None
    text: str | None = None
    title: str | None = None
    date: str | None = None
    author: str | None = None
    alias: str | None = None
    force: bool = False


class Typed(Storing):
    type: str
    title: str
    content: str = ""


@with_options(FILTERS.values(), by_flag=True)
class Searching(BaseModel):
    q: str
    mode: Literal["auto", "keyword", "semantic", "hybrid", "pattern"] = "auto"
    limit: int = Field(10, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=999)
    passages: int = Field(0, description="How many passages to give of each hit, in full.")
    as_of: str | None = Field(None, description="An op or a date.")


@router.get("/pages")
def list_pages(opened: Opened, paging: Paging, as_of: AsOf = None) -> Response:
    """Every page, fact and source."""
    return paging.of(opened.pages(as_of=as_of))


@router.post("/pages")
def create_page(opened: Opened, body: Written) -> Response:
    """A new page, named after its title."""
    return _changed(opened.write(None, **body.given()))


@router.get("/pages/{id:path}")
def read(
    opened: Opened,
    id: str,
    section: str | None = None,
    lines: str | None = None,
    as_of: AsOf = None,
    if_none_match: Condition = None,
) -> Response:
    """A page's text. Its ETag is its version."""
    page = opened.read(id, section=section, lines=lines, as_of=as_of)
    if expected_version(if_none_match) == page.version:
        return Response(status_code=304, headers={"ETag": f'"{page.version}"'})
    return reply(page, version=page.version)


@router.put("/pages/{id:path}")
def write(
    opened: Opened,
    id: str,
    body: Written,
    if_match: Condition = None,
    if_none_match: Condition = None,
) -> Response:
    """Create or replace a page. A stale If-Match gets 412, with the current version."""
    expect = expected_version(if_match, if_none_match)
    return _changed(opened.write(id, expect=expect, **body.given()))


@router.post("/pages/{id:path}")
def append(opened: Opened, id: str, body: Appended) -> Response:
    """Add lines to the end of a page."""
    return _changed(opened.append(id, **body.given()))


@router.patch("/pages/{id:path}")
def edit(opened: Opened, id: str, body: Edited, if_match: Condition = None) -> Response:
    """Replace a string or a section."""
    return _changed(opened.edit(id, expect=expected_version(if_match), **body.given()))


@router.delete("/pages/{id:path}")
def delete(
    opened: Opened, id: str, reason: str | None = None, if_match: Condition = None
) -> Response:
    """Delete a page or a source, or retract a fact."""
    return reply(opened.delete(id, expect=expected_version(if_match), reason=reason))


@router.post("/move")
def move(opened: Opened, body: Moved, if_match: Condition = None) -> Response:
    """Rename a page or a folder, and rewrite the links to it."""
    return _changed(opened.move(expect=expected_version(if_match), **body.given()))


@router.get("/moved/{id:path}")
def moved(opened: Opened, id: str, version: str | None = None) -> Response:
    """Where the page that had this id, at `version`, has gone. `to` is null unless it moved."""
    with reading(wiki_of(opened)) as wiki:
        return reply({"to": moved_to(wiki, id, version)})


@router.post("/typed")
def typed(
    opened: Opened, body: Typed, if_match: Condition = None, if_none_match: Condition = None
) -> Response:
    """An insight, an observation, an answer, an event, or a page from its type's template."""
    expect = expected_version(if_match, if_none_match)
    return _changed(opened.write_typed(expect=expect, **body.given()))


@router.get("/view/{id:path}")
def view(
    opened: Opened, base: str, id: str, as_of: AsOf = None, captured: bool = False, quote: str = ""
) -> Response:
    """A page as sanitised HTML, with its text, flags and backlinks.

    With `captured`, a source comes as blocks of plain text, with the verdict on `quote`.
    """
    with reading(wiki_of(opened), as_of) as wiki:
        shown = display.page_view(wiki, id, _addresses(base), quote if captured else None)
    return reply(shown, version=shown["version"])


@router.post("/preview")
def preview(opened: Opened, base: str, body: UnsavedPage) -> Response:
    """Unsaved text as sanitised HTML."""
    limits.check_page_size(len(body.content), "The text")
    with reading(wiki_of(opened)) as wiki:
        note = Note(body.content).cleaned()
        return reply({"html": render(wiki, wiki.layout.path_of(body.id), note, _addresses(base))})


@router.post("/combine")
def combine(opened: Opened, body: display.Combining) -> Response:
    """Merge an edit of an older version with the page as it is now. Nothing is saved."""
    with reading(wiki_of(opened)) as wiki:
        return reply(display.combine(wiki, body))


@router.get("/search")
def search(opened: Opened, asked: Annotated[Searching, Query()]) -> Response:
    """Ranked hits, or with `pattern` the lines that match a regex."""
    filters = {name: getattr(asked, option.flag or name) for name, option in FILTERS.items()}
    start, end = asked.offset, asked.offset + asked.limit
    depth = min(end + 1, limits.HITS)
    found: Any
    if asked.mode == "pattern":
        found = opened.grep(asked.q, depth, as_of=asked.as_of, **filters)
    else:
        found = opened.search(
            asked.q, asked.mode, depth, as_of=asked.as_of, passages=asked.passages, **filters
        )
    following = end if len(found) > end else None
    return reply({"hits": found[start:end], "notes": found.notes, "next_offset": following})


@router.get("/links/{id:path}")
def links(opened: Opened, id: str, as_of: AsOf = None) -> Response:
    """A page's links, out and back."""
    return reply(opened.links(id, as_of=as_of))


@router.get("/related/{id:path}")
def related(opened: Opened, id: str, limit: int = 10, as_of: AsOf = None) -> Response:
    """The pages most like this one."""
    return reply({"hits": opened.related(id, limit, as_of=as_of)})


@router.get("/graph")
def graph(opened: Opened, as_of: AsOf = None) -> Response:
    """`nodes`, and `edges` as pairs of their positions."""
    with reading(wiki_of(opened), as_of) as wiki:
        return reply(display.graph(wiki))


@router.get("/index")
def index(opened: Opened, as_of: AsOf = None) -> Response:
    """The base's index, as markdown."""
    return reply({"text": opened.show(as_of=as_of)})


@router.get("/registry")
def registry(opened: Opened, as_of: AsOf = None) -> Response:
    """`pages` and `backlinks`, each by id."""
    return reply(opened.registry(as_of=as_of))


@router.get("/labels")
def labels(opened: Opened) -> Response:
    """The tags, categories and types in use, for filters."""
    with reading(wiki_of(opened)) as wiki:
        return reply(display.labels(wiki))


@router.get("/sources")
def sources(opened: Opened, paging: Paging, pending: bool = False, as_of: AsOf = None) -> Response:
    """The captured material."""
    return paging.of(opened.sources(pending=pending, as_of=as_of))


@router.post("/sources")
def ingest(opened: Opened, body: Ingesting) -> Response:
    """Capture a URL, some text, or a file in a folder that the owner allows."""
    return reply(opened.ingest(**body.given()))


@router.post("/retract")
def retract(opened: Opened, body: OfNote, if_match: Condition = None) -> Response:
    """Retract a source, which is kept, or a fact. It needs a `reason`."""
    given: dict[str, Any] = {"reason": ""} | body.given()
    return _changed(opened.retract(expect=expected_version(if_match), **given))


@router.post("/reinstate")
def reinstate(opened: Opened, body: OfNote, if_match: Condition = None) -> Response:
    """Lift the retraction of a source."""
    return _changed(opened.reinstate(expect=expected_version(if_match), **body.given()))


@router.post("/upload")
def upload(
    opened: Opened,
    file: UploadFile,
    text: Annotated[str | None, Form(description="That of an image or a scan.")] = None,
    title: Annotated[str | None, Form()] = None,
    date: Annotated[str | None, Form(description="A day, a month or a year.")] = None,
    author: Annotated[str | None, Form()] = None,
    force: Annotated[bool, Form()] = False,
    by_name: Annotated[
        bool, Form(description="A source from any file of this name is its older version.")
    ] = False,
    allow_secrets: Annotated[bool, Form()] = False,
) -> Response:
    """Capture an uploaded file as a source."""
    options: dict[str, Any] = {"text": text, "force": force, "allow_secrets": allow_secrets}
    options |= {"title": title, "date": date, "author": author, "by_name": by_name}
    file.file.seek(0)  # this may be a second attempt
    return reply(opened.ingest_bytes(file.filename or "upload", file.file.read(), **options))


@router.get("/files/{path:path}")
def attachment(opened: Opened, path: str) -> Response:
    """An image, an attachment or an original. A browser never runs it."""
    if not is_safe(path) or not path.isprintable():
        raise InvalidInput("That is no path in the base.", "Give one from the base's root.")
    with reading(wiki_of(opened)) as wiki:
        wiki.folder.check_included(path)
        if not (file := wiki.store.root / path).is_file():
            raise NotFound(f"There is no file {path[:200]!r}.", "Check the link.")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}",
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
    }
    return FileResponse(
        file, headers=headers, media_type=media_type(path) or "application/octet-stream"
    )


def _addresses(base: str) -> Addresses:
    name = quote(base, safe="")
    return Addresses(
        page=lambda note_id: f"#/b/{name}/page/{quote(note_id)}",
        file=lambda path: f"/api/bases/{name}/files/{quote(path)}",
    )


def _changed(change: Any) -> Response:
    return reply(fields_of(change), 201 if change.created else 200, version=change.version)
