"""thClaws's `Kms*` tools."""

from typing import Literal

from pydantic import Field

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.errors import InvalidInput, NotFound
from lorewell.mcp.dialects.common import read_page
from lorewell.mcp.read_tools import Search
from lorewell.mcp.replies import Reply, brief, paged, shorten
from lorewell.mcp.session import Session
from lorewell.mcp.tool import Tool
from lorewell.mcp.write_tools import changed

READING = (
    "Knowledge is kept as markdown pages in named bases. `KmsRead` with the page `index` lists a "
    "base's pages. Before you answer on a subject that they may cover, use `KmsSearch`."
)
WRITING = (
    " Save lasting findings with `KmsAppend` or `KmsWrite`, after reading the page `SCHEMA` for "
    "the base's conventions. `KmsCreate` makes a base."
)
_MOST_HITS = 50
_MOST_LINES = 200


class _OnBase(Tool):
    kms: str = Field(description="The base's name.")

    def open(self, session: Session) -> Base:
        try:
            return session.open(self.kms)
        except NotFound as error:
            hint = error.hint.replace("`create_base`", "`KmsCreate`")
            raise NotFound(error.message, hint, code=error.code) from error


class KmsRead(_OnBase):
    """Read a page with its frontmatter. The page `index` lists the others, and `SCHEMA` has the
    base's conventions. A long page comes in parts."""

    name = "KmsRead"
    reads_only = True

    page: str = Field(description="Such as auth-flow; `.md` is optional.")
    lines: str | None = Field(None, description="To read on: the last `next_lines`.")

    def call(self, session: Session) -> Reply:
        base = self.open(session)
        try:
            return read_page(session, self.kms, self.page, self.lines)
        except NotFound:
            name, wiki = self.page.lower().removesuffix(".md"), wiki_of(base)
            if name == "index":
                return self._part_of(base.show())
            if name == "schema":
                return self._part_of(wiki.folder.read_text(wiki.layout.schema))
            raise

    def _part_of(self, text: str) -> Reply:
        first = (self.lines or "1").partition("-")[0].strip()
        if not first.isdecimal() or len(first) > 9:
            raise InvalidInput("That is not a range of lines.", "Give one such as 120-.")
        start = max(int(first) - 1, 0)
        lines = [shorten(line, 4000) for line in text.split("\n")[start : start + 1000]]
        kept = paged({}, "lines", lines, start)["lines"]
        reply = {"id": self.page, "content": "\n".join(kept)}
        if start + len(kept) <= text.count("\n"):
            reply["next_lines"] = f"{start + len(kept) + 1}-"
        return reply


class _Search(Search):
    wider_search = ", or kms *"


class KmsSearch(_OnBase):
    """Search a base, or all with kms='*'. `query` ranks pages by words and meaning, in any
    language. `pattern` is a regex, and gives each matching line as page:line:text."""

    name = "KmsSearch"
    reads_only = True

    pattern: str | None = None
    query: str | None = None
    tags: list[str] | str = Field([], description="Only pages with any of these tags.")
    category: str | None = None
    limit: int | None = Field(None, ge=1, description="Default: 10 pages, and at most 50.")
    offset: int = Field(0, ge=0)

    def call(self, session: Session) -> Reply:
        if bool(self.pattern) == bool(self.query):
            raise InvalidInput("Give either `pattern` or `query`.", "`query` suits a question.")
        if self.kms != "*":
            self.open(session)
        arguments = self.model_dump(include={"tags", "category", "offset"}) | {"base": self.kms}
        if self.pattern:
            limit = self.limit or _MOST_LINES
            arguments |= {"query": self.pattern, "mode": "pattern", "limit": limit}
        else:
            arguments |= {"query": self.query, "limit": min(self.limit or 10, _MOST_HITS)}
        reply = _Search.parse(arguments).call(session)
        return reply | {"hits": list(map(self._line if self.pattern else _ranked, reply["hits"]))}

    def _line(self, hit: Reply) -> str:
        where = f"{hit['base']}:" if self.kms == "*" else ""
        return f"{where}{hit['id']}:{hit['line']}:{hit.get('text', '')}"


def _ranked(hit: Reply) -> Reply:
    names = {"base": "kms", "id": "page", "snippet": "preview"}
    kept = (*names, "score", "title", "topic", "flags")
    return {names.get(key, key): hit[key] for key in kept if key in hit}


class KmsWrite(_OnBase):
    """Create a page or replace it whole. Open the content with YAML frontmatter: title, topic (one
    line), sources (a list; [] for an opinion), and optionally category and tags."""

    name = "KmsWrite"
    destructive = True

    page: str
    content: str

    def call(self, session: Session) -> Reply:
        return changed(self.open(session).write(self.page, self.content, run=session.run), session)


class KmsAppend(_OnBase):
    """Add lines to the end of a page, creating it if need be."""

    name = "KmsAppend"

    page: str
    content: str

    def call(self, session: Session) -> Reply:
        return changed(self.open(session).append(self.page, self.content, run=session.run), session)


class KmsDelete(_OnBase):
    """Delete a page. A person can bring it back."""

    name = "KmsDelete"
    destructive = True

    page: str

    def call(self, session: Session) -> Reply:
        return changed(self.open(session).delete(self.page, run=session.run), session)


class KmsCreate(Tool):
    """Make a base, unless you already have one of this name."""

    name = "KmsCreate"

    base: str = Field(alias="name", description="Such as team-notes.")
    scope: Literal["user", "project"] | None = Field(
        None, description="Default: project when in one, or else user."
    )

    def call(self, session: Session) -> Reply:
        return brief(session.create(self.base, self.scope, "", "personal"))


TOOLS: list[type[Tool]] = [KmsRead, KmsSearch, KmsWrite, KmsAppend, KmsDelete, KmsCreate]
