"""knomit's `knomit_*` tools. A fact's `file` is `kb/TOPIC/NAME.md`, wherever the base keeps it."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from lorewell import limits
from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.errors import InvalidInput
from lorewell.facts.fact import Fact
from lorewell.index.filters import listed
from lorewell.mcp.dialects.common import NO_EFFECT, find_main, main_base
from lorewell.mcp.dialects.knomit_jobs import Hypothesize, Review
from lorewell.mcp.fact_tools import fields_meant
from lorewell.mcp.replies import Reply, paged, shorten, size_of, with_notices
from lorewell.mcp.session import Session
from lorewell.mcp.tool import Tool, parse_as
from lorewell.notes.statement import TYPES, topic_key

READING = (
    "Knowledge is kept as facts, each one claim with its confidence and evidence. Before you "
    "answer on a subject that they may cover, use `knomit_query`; `knomit_explain` shows why a "
    "fact is believed. The tools work on the first base."
)
WRITING = " Save lasting claims with `knomit_learn`, and correct or withdraw those that are wrong."
_SNIPPET_CHARS = 400
_BODY_BYTES = 4500
_FRONTMATTER_BYTES = 1500
_MOST_RESULTS = 500
_PREFIX = re.compile(r"^(?:kb://[^/]*/|knomit:/|/)?(?:kb|facts)(?:/|$)")
_FIELDS = "kind, type, domain, confidence, sources, entities and refs"
_SETTABLE = (
    *("title", "body", "kind", "type", "origin", "domain", "confidence", "sources", "entities"),
    *("refs", "valid_from", "valid_to", "verified_by"),
)

Names = list[str] | str


def _file(base: Base, fact_id: str) -> str:
    layout = wiki_of(base).layout
    path = layout.path_of(fact_id)
    return "kb/" + path.removeprefix(layout.facts) if path.startswith(layout.facts) else fact_id


def _id(base: Base, file: str) -> str:
    layout = wiki_of(base).layout
    name = file.removeprefix("[[").removesuffix("]]")
    path = name if name.startswith(layout.facts) else layout.facts + _PREFIX.sub("", name)
    return layout.id_of(path)


def _our_fields(base: Base, given: dict[str, Any], *, is_update: bool = False) -> dict[str, Any]:
    """Rename a fact's fields to ours. A change's options, such as `allow_secrets`, are refused."""
    if unknown := given.keys() - set(_SETTABLE):
        raise InvalidInput(
            f"{min(unknown)[:60]!r} can't be set here.", f"The fields are {', '.join(_SETTABLE)}."
        )
    renamed = {"text" if key == "body" else key: value for key, value in given.items()}
    fields = fields_meant(renamed, is_update=is_update)
    if isinstance(refs := fields.get("refs"), list):
        fields["refs"] = [
            f"[[{_id(base, ref)}]]" if isinstance(ref, str) and ref.startswith("kb/") else ref
            for ref in refs
        ]
    return fields


def _describe(base: Base, fact: Fact, *, whole: bool) -> Reply:
    body = shorten(fact.text if whole else fact.text[:_SNIPPET_CHARS], _BODY_BYTES)
    lists = {"domain": fact.domains, "entities": fact.entities, "refs": fact.refs}
    frontmatter = {"confidence": fact.confidence, "sources": fact.sources, "origin": fact.origin}
    for name, values in lists.items():
        kept = shorten(list(values))
        while kept and size_of(frontmatter) + size_of(kept) > _FRONTMATTER_BYTES:
            kept.pop()
        frontmatter[name] = kept
        if len(kept) < len(values):
            frontmatter[f"{name}_count"] = len(values)
    item = {"file": _file(base, fact.id), "title": shorten(fact.title, 300)}
    item |= {"kind": fact.kind, "type": fact.type, "score": fact.score, "body": body}
    item |= {"body_truncated": body != fact.text, "frontmatter": frontmatter}
    return item | ({"flags": fact.flags} if fact.flags else {})


def _written(base: Base, result: Any) -> Reply:
    rivals = [
        {"file": _file(base, rival.id), "body": shorten(rival.text, 300), "reason": rival.reason}
        for rival in getattr(result, "conflicts", [])[:3]
    ]
    return {"file": _file(base, result.id)} | ({"conflicts": rivals} if rivals else {})


class _Paged(Tool):
    cursor: str | None = Field(None, description="From the last reply, with the same arguments.")

    @property
    def offset(self) -> int:
        """The position that the cursor stands for."""
        if not re.fullmatch(r"[0-9]{0,9}", self.cursor or ""):
            raise InvalidInput("That is not a cursor.", "Pass the last reply's, or none.")
        return int(self.cursor or 0)

    def page_of(self, about: Reply, items: list[Reply], *, more: bool = False) -> Reply:
        """A reply with as many items as fit, and the cursor for the rest."""
        reply = paged(about, "facts", items, self.offset, more=more)
        has_more = reply.pop("more", None) is not None
        cursor = str(self.offset + len(reply["facts"])) if has_more else None
        return reply | {"cursor": cursor, "has_more": has_more}


class QueryFacts(_Paged):
    """Find facts by their text, their fields or both. With no text, the newest come first."""

    name = "knomit_query"
    reads_only = True

    text: str | None = None
    entities: Names = Field([], description="A fact must have all of them.")
    domain: Names = Field([], description="Any of them, or a domain nested in one.")
    domain_exact: bool = Field(False, description="Leave out the nested domains.")
    applies_to: Names = Field([], description="What holds at a topic or domain, or above it.")
    path: str | None = Field(None, description="A folder, such as kb/auth.")
    type: Names = Field([], description=", ".join(TYPES))
    origin: Names = Field([], description="authored, distilled, discovered")
    min_confidence: float | None = None
    min_similarity: float | None = Field(None, description=NO_EFFECT)
    sort: Literal["relevance", "recent"] = "relevance"
    limit: int | None = Field(None, ge=1, description="Facts in one reply.")
    max_results: int = Field(_MOST_RESULTS, ge=1, description="Facts in all replies together.")
    include_body: bool = Field(False, description="Whole texts, rather than their openings.")

    def call(self, session: Session) -> Reply:
        base, most = main_base(session), min(self.max_results, _MOST_RESULTS)
        size = min(self.limit or 3, 5) if self.include_body else min(self.limit or 20, 100)
        end = min(self.offset + size, most)
        facts, notices = self._find(base, end + 1)
        items = [_describe(base, f, whole=self.include_body) for f in facts[self.offset : end]]
        return self.page_of(with_notices({}, notices), items, more=end < min(len(facts), most))

    def _find(self, base: Base, wanted: int) -> tuple[list[Fact], list[str]]:
        filters = self.model_dump(include={"entities", "type", "origin", "min_confidence"})
        topic = _PREFIX.sub("", self.path or "")
        is_file = topic.endswith(".md")
        filters |= {"domains": self.domain, "topic": topic.rpartition("/")[0] if is_file else topic}
        is_resorted = bool(self.text) and self.sort == "recent"
        limit = limits.HITS if self.domain_exact or is_resorted or is_file else wanted
        places: list[str | None] = [*listed(self.applies_to)[:20]]
        found = [base.facts(self.text, applies=p, limit=limit, **filters) for p in places or [None]]
        facts = list({fact.id: fact for each in found for fact in each.facts}.values())
        if is_file:
            facts = [fact for fact in facts if fact.id == _id(base, self.path or "")]
        if self.domain_exact and (exact := set(map(topic_key, listed(self.domain)))):
            facts = [fact for fact in facts if exact.intersection(map(topic_key, fact.domains))]
        if is_resorted:
            newest = base.facts(limit=limits.HITS, **filters).facts
            ranks = {fact.id: rank for rank, fact in enumerate(newest)}
            facts.sort(key=lambda fact: ranks.get(fact.id, len(ranks)))
        return facts, found[0].notes


class Explain(_Paged):
    """Show a fact with its last revisions, then the evidence behind it as it was when cited."""

    name = "knomit_explain"
    reads_only = True

    file: str
    commit: str | None = Field(None, description="A commit or a date, to see it as it was.")

    def call(self, session: Session) -> Reply:
        base = main_base(session)
        found = base.explain(_id(base, self.file), as_of=self.commit or None)
        revisions = [
            {"commit": each.op, "time": each.time, "operation": each.operation}
            | {"moment_name": shorten(each.reason, 120), "body": shorten(each.text, 200)}
            for each in found.revisions[:3]
        ]
        root = _describe(base, found.fact, whole=True)
        items = [root | {"deleted": found.retracted, "revisions": revisions}]
        for each in found.evidence:
            item = {"file": _file(base, each.id) if each.id else shorten(each.ref)}
            item |= {"cited_by": _file(base, each.cited_by), "depth": each.depth, "commit": each.op}
            item |= {"body": shorten(each.text, _SNIPPET_CHARS), "status": each.status}
            flags = {"superseded": each.status == "changed", "deleted": each.status == "retracted"}
            items.append(item | flags)
        return self.page_of({}, items[self.offset :])


@dataclass
class _Place:
    topic: str = ""
    category: str = ""


class Learn(Tool):
    """Save facts, as one change. A repeat is merged into the fact that it repeats. A contradiction
    is kept and reported under `conflicts`: retract whichever side is wrong."""

    name = "knomit_learn"

    moment_name: str = Field(description="What prompted this, for the history.")
    facts: list[dict[str, Any]] = Field(
        min_length=1,
        description="Each has a title, a body (one claim), a topic and a category, and may have "
        f"origin, {_FIELDS}.",
    )

    def call(self, session: Session) -> Reply:
        base, batch = main_base(session), []
        for given in self.facts:
            fields = parse_as(_Place, given, "facts")
            topic = "/".join(filter(None, (fields.pop("topic"), fields.pop("category"))))
            batch.append(_our_fields(base, fields) | {"topic": topic or None})
        results = base.learn(batch, run=session.run, reason=self.moment_name)
        commits = [_written(base, r) | {"hash": r.op, "outcome": r.outcome} for r in results]
        outcomes = [result.outcome for result in results]
        summary = ", ".join(f"{outcomes.count(each)} {each}" for each in dict.fromkeys(outcomes))
        about = {"written_to": base.name, "summary": summary, "run": session.run}
        reply = paged(with_notices(about, results[0].notes), "commits", commits, 0)
        return reply | ({"more": "All were saved; the rest don't fit."} if "more" in reply else {})


class _FactChange(Tool):
    destructive = True

    file: str
    moment_name: str = Field(description="Why, for the history.")

    def reply(self, base: Base, result: Any, done: str) -> Reply:
        summary = done if result.op else "unchanged"
        reply = {"commit": result.op, "written_to": base.name, "summary": summary}
        stale = [_file(base, each) for each in getattr(result, "stale", [])]
        return _written(base, result) | reply | ({"stale": shorten(stale)} if stale else {})


class Update(_FactChange):
    """Change some of a fact's fields. A list replaces the whole of the old one."""

    name = "knomit_update"

    updates: dict[str, Any] = Field(description=f"Any of title, body, {_FIELDS}.")

    def call(self, session: Session) -> Reply:
        base = main_base(session)
        fields = _our_fields(base, self.updates, is_update=True)
        fields |= {"run": session.run, "reason": self.moment_name}
        return self.reply(base, base.update(_id(base, self.file), **fields), "updated")


class Retract(_FactChange):
    """Withdraw a fact. History keeps it, and what rests on it is marked stale."""

    name = "knomit_retract"

    def call(self, session: Session) -> Reply:
        base = main_base(session)
        change = base.retract(_id(base, self.file), self.moment_name, run=session.run)
        return self.reply(base, change, "retracted")


class Repos(Tool):
    """Name the base that these tools work on."""

    name = "knomit_repos"
    reads_only = True

    def call(self, session: Session) -> Reply:
        if (place := find_main(session)) is None:
            return {"binding": None, "mounts": []}
        role = "read" if session.read_only else "write"
        return {
            "binding": place.name,
            "mounts": [{"name": place.name, "id": place.path, "role": role}],
        }


TOOLS: list[type[Tool]] = [Learn, QueryFacts, Explain, Update, Retract, Review, Hypothesize, Repos]
