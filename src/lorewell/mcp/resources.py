"""Pages as MCP resources, at lorewell://BASE/ID."""

from urllib.parse import quote, unquote

import mcp_types as types

from lorewell.errors import InvalidInput
from lorewell.mcp.session import Session

_SCHEME = "lorewell://"
_MARKDOWN = "text/markdown"
_AT_ONCE = 200

TEMPLATE = types.ResourceTemplate(
    name="page",
    uri_template=_SCHEME + "{base}/{+id}",
    description="A page of a knowledge base. With no id, the base's index.",
    mime_type=_MARKDOWN,
)


def list_resources(session: Session, cursor: str | None) -> types.ListResourcesResult:
    """A page of resources. The cursor is the address of the last one listed."""
    names = [place.name for place in session.reachable() if place.root.is_dir()]
    first, after = _parse(cursor) if cursor else (None, "")
    resources: list[types.Resource] = []
    for name in names[names.index(first) if first in names else 0 :]:
        wanted = _AT_ONCE - len(resources)
        resources += [
            types.Resource(
                uri=f"{_SCHEME}{quote(name, safe='')}/{quote(page.id)}",
                name=f"{name}/{page.id}",
                title=page.title[:200],
                description=page.summary,
                mime_type=_MARKDOWN,
            )
            for page in session.open(name).pages(after if name == first else "", wanted)
        ]
        if len(resources) == _AT_ONCE:
            return types.ListResourcesResult(resources=resources, next_cursor=resources[-1].uri)
    return types.ListResourcesResult(resources=resources)


def read_resource(session: Session, uri: str) -> types.ReadResourceResult:
    """A page's whole text, or with no id the base's index."""
    name, note_id = _parse(uri)
    base = session.open(name)
    if note_id:
        page = base.read(note_id)
        text = "".join(f"{banner}\n" for banner in page.banners) + page.frontmatter + page.body
    else:
        text = base.show()
    contents = types.TextResourceContents(uri=uri, text=text, mime_type=_MARKDOWN)
    return types.ReadResourceResult(contents=[contents])


def _parse(uri: str) -> tuple[str, str]:
    if not uri.startswith(_SCHEME):
        raise InvalidInput(f"{uri[:100]!r} is not a page's address.", f"Use {_SCHEME}BASE/ID.")
    name, _, note_id = uri.removeprefix(_SCHEME).partition("/")
    return unquote(name), unquote(note_id)
