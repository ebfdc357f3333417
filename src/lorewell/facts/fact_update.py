"""Changing a fact's text, fields or topic."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from lorewell.errors import InvalidInput, Refused
from lorewell.facts.drafts import checked_fields, frontmatter_of, refuse_problems
from lorewell.facts.fact import locate_fact
from lorewell.facts.fact_anchors import anchor_refs, anchors_to_carry, reanchor
from lorewell.facts.learner import Learned, Rival, keep_apart, outcome_for
from lorewell.facts.matcher import Matcher
from lorewell.facts.ontology import folder_of, parse_topic, read_ontology
from lorewell.facts.optimistic_write import commit_plan
from lorewell.facts.staged_facts import Staging
from lorewell.index.fact_labels import topic_of
from lorewell.index.filters import listed
from lorewell.notes.claims import normalised
from lorewell.notes.reliance import ground_name
from lorewell.notes.statement import RELATIONS
from lorewell.store import ids
from lorewell.store.files import blob_hash
from lorewell.wiki.change_types import Request
from lorewell.wiki.page_move import stage_move
from lorewell.wiki.page_write import check_version
from lorewell.wiki.retracted_sources import retracted_among, warnings_of
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class Updated:
    id: str
    path: str
    version: str
    op: str | None
    conflicts: list[Rival] = field(default_factory=list)
    review: list[Rival] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def update(
    wiki: Wiki, fact_id: str, fields: Mapping[str, Any], request: Request, *, confirm: bool = False
) -> Updated:
    """Change a fact's fields in one op. Lists are replaced whole; an empty value clears a field.

    `confirm` says that the fact holds for the code as it is now, which new text implies.
    """
    given = checked_fields(fields, allow_secrets=request.allow_secrets)
    if confirm and wiki.readable_project is None:
        raise Refused(
            "No project's files can be read from here, so there is no code to confirm against.",
            "Confirm the fact from inside the project that it is about.",
        )
    empties_the_text = "text" in given and not normalised(given["text"])
    if not (given or confirm) or "supersedes" in given or empties_the_text:
        raise InvalidInput(
            "An update needs a field to change, and can't empty the text or supersede.",
            "Name the fields. `retract` withdraws a fact, and `learn` supersedes one.",
        )

    def plan(staging: Staging, matcher: Matcher) -> tuple[Learned, str]:
        path = locate_fact(wiki, fact_id)
        check_version(staging.id_of(path), staging.transaction.read(path), request.expect)
        result = revise(staging, matcher, path, given, confirm=confirm)
        return result, blob_hash(staging.transaction.read(wiki.layout.path_of(result.id)) or b"")

    (result, version), op, notices = commit_plan(
        wiki, plan, lambda planned: request.intent("update", planned[0].id)
    )
    refs = given.get("refs") or []
    notices += warnings_of(retracted_among(wiki.folder, map(ground_name, listed(refs))))
    return Updated(result.id, result.path, version, op, result.conflicts, result.review, notices)


def revise(
    staging: Staging,
    matcher: Matcher,
    path: str,
    given: Mapping[str, Any],
    *,
    confirm: bool = False,
) -> Learned:
    """Stage new fields for a fact, and compare it again if its claim, dates or topic changed."""
    wiki, before = staging.wiki, staging.fact(path)
    anchors = anchors_to_carry(staging, path) if confirm or "text" in given else []
    old_topic = topic_of(wiki.layout, path)
    topic = parse_topic(given["topic"]) if "topic" in given else old_topic
    if "text" in given:
        staging.reword(path, given["text"])
    if given.get("title"):
        staging.retitle_heading(path, given["title"])
    _set_fields(staging, path, frontmatter_of(given))
    after = staging.fact(path)
    is_new_claim = normalised(after.text) != normalised(before.text)
    if is_new_claim:  # the wordings and the verification were the old claim's
        staging.set(path, wordings=None, verified_by=given.get("verified_by"))
    if confirm or is_new_claim:
        reanchor(staging, path, anchors, given.get("refs", ()))
    elif "refs" in given:
        anchor_refs(staging, path, [ref for ref in after.refs if ref not in before.refs])
    matches = []
    has_new_dates = (after.valid_from, after.valid_to) != (before.valid_from, before.valid_to)
    if is_new_claim or has_new_dates or topic != old_topic:
        staging.unrelate(path, RELATIONS if is_new_claim else ("disputed", "review"))
        matches = matcher.matches(staging, staging.fact(path), topic, own=path)
        keep_apart(staging, path, matches)
    staging.touch(path)
    if topic != old_topic:
        read_ontology(wiki).check(topic)
        name = folder_of(wiki, topic) + path.rpartition("/")[2]
        new = ids.new_page_path(wiki.folder, name, kind="fact")
        stage_move(wiki, staging.catalog, staging.transaction, {path: new})
        path = new
    if (is_new_claim or topic != old_topic) and matcher.is_final(after.text):
        staging.stamp(path)
    return outcome_for(staging, path, "created", matches)


def _set_fields(staging: Staging, path: str, values: dict[str, Any]) -> None:
    before = staging.fact(path)
    if "refs" in values:
        values["refs"] = staging.resolve_refs(values["refs"])
    if "type" in values:  # what followed from the old type follows from the new
        values.setdefault("kind", None)
        if before.origin != "authored" and values["type"] not in ("synthesis", before.type):
            values.setdefault("origin", "authored")
    staging.set(path, **values)
    after = staging.fact(path)
    refuse_problems([problem for problem in after.problems if problem not in before.problems])
    # Stored as they were understood: numbers as numbers, and dates in one form.
    typed = ("kind", "type", "origin", "confidence", "sources", "valid_from", "valid_to")
    staging.set(path, **{key: getattr(after, key) for key in typed if values.get(key, "") != ""})
