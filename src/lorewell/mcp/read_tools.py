"""The tools that change nothing."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any, ClassVar, Literal

from pydantic import Field

from lorewell import limits
from lorewell.base import Base
from lorewell.daemon.briefing import briefing
from lorewell.daemon.places import Places
from lorewell.errors import InvalidInput
from lorewell.hooks.record import Moment, described
from lorewell.index.filters import FILTERS
from lorewell.mcp import fact_tools
from lorewell.mcp.job_tools import visible_jobs
from lorewell.mcp.option_fields import with_options
from lorewell.mcp.replies import (
    REPLY_BYTES,
    Reply,
    brief,
    largest_fitting,
    paged,
    shorten,
    size_of,
    with_notices,
)
from lorewell.mcp.session import Session
from lorewell.mcp.tool import Tool, parse_as
from lorewell.recall import pipeline
from lorewell.recall.block import Recalled
from lorewell.recall.context import SMALLEST_BUDGET
from lorewell.serialize import fields_of
from lorewell.token_counts import BYTES_PER_TOKEN
from lorewell.wiki.undo_scope import UndoScope

_ROOM_FOR_NOTICES = 1000
_MOST_RECALLED = 10
_OPS_AT_ONCE = 30
_PAGES_AT_ONCE = 200
_PATCH_LINE_CHARS = 1000
_LISTINGS: dict[str, Callable[..., list[Any]]] = {
    "lint": Base.lint,
    "sources": Base.sources,
    "pending": partial(Base.sources, pending=True),
    "topics": lambda base, as_of: base.ontology(as_of=as_of).topics,
    "backlinks": lambda base, as_of: [
        {"id": page, "count": len(inbound), "from": shorten(inbound)}
        for page, inbound in base.registry(as_of=as_of)["backlinks"].items()
    ],
}


class Context(Tool):
    """List the knowledge bases you can use, each with its index and its rules for writing.
    Call this first."""

    name = "context"
    reads_only = True

    base: str | None = Field(None, description="Only this base, in more detail.")

    def call(self, session: Session) -> Reply:
        places = [place for place in session.reachable() if place.root.is_dir()]
        if self.base:
            places = [session.locate(self.base)]
        notices = []
        if not session.is_confined:
            notices = briefing(session.workspace, Places.of(session.workspace))

        def make(budget: int) -> Reply:
            block = session.workspace.context(places, budget=budget)
            return with_notices({"bases": block.bases[:100], "text": block.text}, notices)

        budget = min(session.workspace.settings()["context.budget"], REPLY_BYTES // BYTES_PER_TOKEN)
        return largest_fitting(make, budget, SMALLEST_BUDGET)


@with_options(FILTERS.values(), lists=list[str] | str)
class Search(Tool):
    """Find pages by words and meaning, in any language. Search before you answer from memory and
    before you write; then `read` the best hits. Words in "quotes" must occur together."""

    name = "search"
    wider_search: ClassVar[str] = ", or base *"
    reads_only = True

    base: str = Field(description="A base's name, or * for all.")
    query: str = ""
    mode: Literal["auto", "keyword", "semantic", "hybrid", "pattern", "recall", "facts"] = Field(
        "auto",
        description="pattern: the query is a regex, and hits are lines. "
        "recall: describe your task, and get only what bears on it, with previews. "
        "facts: facts with their fields; the query may be empty.",
    )
    limit: int = Field(10, ge=1)
    as_of: str | None = Field(None, description="An op or a date, to search the base as it was.")
    where: dict[str, Any] | None = Field(
        None,
        description="For facts: topic, applies (a topic: what holds there, policies first), kind, "
        "origin, domains, entities, ref, verified, disputed, min_confidence, valid_on.",
    )
    explain: bool = False
    passages: int = Field(0, description="How many of each hit, in full.")
    offset: int = Field(0, ge=0)

    def call(self, session: Session) -> Reply:
        if self.mode == "recall":
            return self._recall(session)
        if self.mode == "facts" or self.where:
            return self._facts(session)
        wanted = min(self.offset + self.limit, limits.HITS)
        options = self.model_dump(include={*FILTERS, "as_of"}, exclude_none=True)

        def find(base: Any) -> Any:
            if self.mode == "pattern":
                return base.grep(self.query, wanted, **options)
            shown = {"explain": self.explain, "passages": self.passages}
            return base.search(self.query, self.mode, wanted, **shown, **options)

        if self.base == "*":
            found = session.workspace.across(find, session.searchable())
            # Take the bases' hits in turns, since their scores don't compare.
            turns: defaultdict[str, count[int]] = defaultdict(count)
            found.sort(key=lambda hit: next(turns[hit.base]))
        else:
            found = find(session.open(self.base))
        wider = self.wider_search if self.base != "*" else ""
        notices = found.notes if found else [*found.notes, f"No hits. Try other words{wider}."]
        hits = [_brief_hit(hit) for hit in found[self.offset : wanted]]
        reply = paged(with_notices({}, notices), "hits", hits, self.offset)
        self._record(session, found[self.offset : self.offset + len(reply["hits"])])
        return reply

    def _record(self, session: Session, hits: list[Any]) -> None:
        given: dict[tuple[str, str], dict[str, object]] = {}
        for rank, hit in enumerate(hits, self.offset + 1):
            note = {"base": hit.base, "id": hit.id, "score": 0, "why": f"it is hit {rank}"}
            given.setdefault((hit.base, hit.id), note)
        session.record(Moment("search", self.query, "", given=list(given.values())))

    @property
    def _types(self) -> dict[str, Any]:
        return self.model_dump(include={"type"}, exclude_none=True)

    def _facts(self, session: Session) -> Reply:
        from lorewell.facts.fact_query import FactQuery

        taken = {"base", "query", "mode", "limit", "type", "as_of", "where", "offset"}
        if unused := self.model_fields_set - taken:
            raise InvalidInput(f"Facts have no {', '.join(sorted(unused))}.", "Use `where`.")
        given = self._types | {"limit": min(self.limit, 100)} | (self.where or {})
        filters = parse_as(FactQuery, given, "where", may_be_empty=["applies"])  # the root topic
        del filters["text"], filters["offset"]
        base = session.open(self.base)
        return fact_tools.facts_view(base, self.query, self.offset, as_of=self.as_of, **filters)

    def _recall(self, session: Session) -> Reply:
        if unused := self.model_fields_set - {"base", "query", "mode", "limit", "type", "as_of"}:
            raise InvalidInput(f"Recall takes no {', '.join(sorted(unused))}.", "Use mode auto.")
        places = session.searchable() if self.base == "*" else [session.locate(self.base)]
        limit = min(self.limit, _MOST_RECALLED)
        given: list[Recalled] = []

        def make(budget: int) -> Reply:
            found = session.workspace.recall(
                self.query, places, limit=limit, budget=budget, as_of=self.as_of, **self._types
            )
            given[:] = found.hits
            hits = [{"base": hit.base, "id": hit.id, "score": hit.score} for hit in found.hits]
            return {"hits": hits, "text": found.text or "Nothing relevant."}

        budget = session.workspace.settings()["recall.budget"]
        reply = largest_fitting(make, budget, pipeline.SMALLEST_BUDGET)
        session.record(Moment("recall", self.query, "", given=described(given)))
        return reply


def _brief_hit(hit: Any) -> Reply:
    """A hit with as many of its passages as one reply holds. They take the snippet's place."""
    if not getattr(hit, "passages", ()):
        return brief(hit)
    reply = brief(hit, "snippet", "passages")
    passages = [{k: v for k, v in vars(each).items() if v} for each in hit.passages]
    while len(passages) > 1 and size_of([reply, passages]) > REPLY_BYTES - _ROOM_FOR_NOTICES:
        passages.pop()
    if left_out := len(hit.passages) - len(passages):
        reply["passages_left_out"] = left_out
    return reply | {"passages": passages}


class Read(Tool):
    """Read a page with its frontmatter, or a section or some lines of it. A long page comes in
    parts, and the reply says how to read on."""

    name = "read"
    reads_only = True

    base: str
    id: str
    section: str | None = Field(None, description="A heading, or 'Parent > Heading'.")
    lines: str | None = Field(None, description="Such as 10-40, or 10- for the rest.")
    as_of: str | None = Field(None, description="An op or a date, to read the page as it was.")

    def call(self, session: Session) -> Reply:
        base = session.open(self.base)
        lines = self.lines or (None if self.section else "1-")

        def make(size: int) -> Reply:
            page = base.read(
                self.id, section=self.section or None, lines=lines, as_of=self.as_of, max_bytes=size
            )
            reply = {"id": page.id, "path": page.path, "title": shorten(page.title)}
            reply |= {"version": page.version, "content": page.body}
            reply["lines"] = f"{page.first_line}-{page.last_line} of {page.total_lines}"
            reply = with_notices(reply, [*page.banners, *filter(None, [page.problem])])
            if page.next_lines:
                reply["next_lines"] = page.next_lines
                reply["more"] = (
                    f"{page.remaining_lines} lines remain. Read on with lines='{page.next_lines}'. "
                    "Don't `write` this part back as the whole page; use `edit`."
                )
            return reply

        return largest_fitting(make, REPLY_BYTES - 600, 100)


def _undo_scope(scope: UndoScope) -> Reply:
    reply: Reply = {"version": scope.version}
    if others := scope.bases[1:]:
        reply["undo_also_changes"] = {part.base: shorten(part.changed) for part in others}
    if scope.out_of_reach:
        reply["bases_out_of_reach"] = scope.out_of_reach
    return reply


class Inspect(Tool):
    """Look at a base's structure and past. links: a page's links out and back. related: the pages
    most like it. history: the ops of the base or of a page. diff: what an op or run changed.
    lint: what is wrong. sources: captured material. pending: sources not yet all written up.
    explain: a fact's evidence. conflicts: open disagreements. scan: those, after comparing pages'
    sentences. clusters, classes: facts grouped by meaning or by tags."""

    name = "inspect"
    reads_only = True

    base: str
    view: Literal[
        "links",
        "related",
        "history",
        "diff",
        "pages",
        "status",
        "lint",
        "sources",
        "pending",
        "backlinks",
        "blame",
        "jobs",
        "explain",
        "conflicts",
        "scan",
        "topics",
        "clusters",
        "classes",
    ]
    id: str | None = Field(None, description="The page.")
    op: str | None = Field(None, description="For diff: an op or run. Default: the last op.")
    as_of: str | None = None
    offset: int = Field(0, ge=0)

    def call(self, session: Session) -> Reply:
        base, offset, as_of = session.open(self.base), self.offset, self.as_of
        if as_of and self.view in ("history", "diff", "status"):
            raise InvalidInput(f"The {self.view} view takes no as_of.", "Leave it out.")
        if self.view == "jobs":
            jobs = [j for j in visible_jobs(session, 100) if base.name in j.bases][offset:]
            return paged({}, "jobs", [{"run": j.run, "status": j.status} for j in jobs], offset)
        if self.view in ("conflicts", "scan"):
            return fact_tools.conflicts_view(base, offset, as_of, scan=self.view == "scan")
        if by := {"clusters": "meaning", "classes": "classification"}.get(self.view):
            return fact_tools.clusters_view(base, by, offset, as_of)
        if self.view == "history":
            ops = base.history(self.id, limit=_OPS_AT_ONCE + 1, offset=offset)
            items = [brief(op) for op in ops[:_OPS_AT_ONCE]]
            return paged({}, "ops", items, offset, more=len(ops) > _OPS_AT_ONCE)
        if self.view == "diff":
            diff = base.diff(self.op, id=self.id, within=session.undoable())
            lines = [line[:_PATCH_LINE_CHARS] for line in diff.patch.removesuffix("\n").split("\n")]
            reply = {"ops": shorten(diff.ops)} | (_undo_scope(diff.undo) if diff.undo else {})
            reply = paged(reply, "patch", lines[offset:], offset)
            return reply | {"patch": "\n".join(reply["patch"])}
        if self.view == "pages":
            pages = base.pages(limit=offset + _PAGES_AT_ONCE + 1, as_of=as_of)[offset:]
            items = [brief(page, "path", "kind") for page in pages[:_PAGES_AT_ONCE]]
            return paged({}, "pages", items, offset, more=len(pages) > _PAGES_AT_ONCE)
        if listing := _LISTINGS.get(self.view):
            every = listing(base, as_of=as_of)
            items = [
                each if isinstance(each, dict) else brief(each)
                for each in every[offset : offset + _PAGES_AT_ONCE]
            ]
            return paged(
                {"total": len(every)}, "items", items, offset, more=len(every) > offset + len(items)
            )
        if self.view == "status":
            status = base.status()
            problems = [shorten([*item]) for item in (status.skipped | status.problems).items()]
            reply = brief(status, "skipped", "problems", "last_op")
            return paged(reply, "problems", problems[offset:], offset)
        if not self.id:
            raise InvalidInput(f"The {self.view} view needs a page.", "Give its `id`.")
        if self.view == "blame":
            blamed = base.blame(self.id, as_of=as_of)[offset : offset + _PAGES_AT_ONCE + 1]
            return paged({}, "lines", list(map(brief, blamed)), offset)
        if self.view == "explain":
            return fact_tools.explain_view(base, self.id, offset, as_of)
        if self.view == "related":
            hits = base.related(self.id, min(offset + 10, limits.HITS), as_of=as_of)[offset:]
            return paged({}, "hits", [brief(hit) for hit in hits], offset)
        links = base.links(self.id, as_of=as_of)
        items = [{"direction": "out"} | brief(link) for link in links.out]
        items += [{"direction": "back"} | fields_of(link) for link in links.back]
        counts = {"id": links.id, "out": len(links.out), "back": len(links.back)}
        return paged(counts, "links", items[offset:], offset)
