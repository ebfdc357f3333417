"""Who said a thing and when, and what that lets a job do to the facts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lorewell.facts.documents import quoted_documents
from lorewell.facts.drafts import make_draft
from lorewell.facts.learner import learn_one
from lorewell.facts.matcher import overlap
from lorewell.index.fact_labels import topic_of
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.model_text import line, quoted
from lorewell.jobs.note_dates import day_of, is_before
from lorewell.notes.dates import parse_date
from lorewell.notes.note import Note, shortened
from lorewell.notes.provenance import TOLD_WHOLE, source_date
from lorewell.notes.standing_rules import is_from_the_user, is_rule_fact
from lorewell.notes.statement import read_statement
from lorewell.sources.quotations import has_quotation
from lorewell.sources.transcripts import Step, shown_text

USER, TOOL, UNVERIFIED = "user", "tool_result", "unverified"
_FIRST_HAND = (USER, TOOL, "command")
_SPEAKERS = {USER: "the user", TOOL: "a tool", "command": "a command", "session": "an agent"}
_LEAST_SUPPORT = 0.08
_QUOTE_CHARS = 1000
# Code blocks, quoted lines, and the tags in which hosts put a command's output.
_PASTED = re.compile(
    r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|^[ \t]*>[^\n]*|^[ \t]*<([a-z][\w-]*)>.*?(?:</\2>|\Z)",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Evidence:
    """What a claim rests on. `method` is as in `verified_by`; `at` is a time, a date or ""."""

    method: str
    at: str
    quote: str = ""

    @property
    def day(self) -> str:
        return self.at[:10]

    def describe(self) -> str:
        """When and from whom, as a model is shown it."""
        source = f"from {_SPEAKERS[self.method]}" if self.method in _SPEAKERS else UNVERIFIED
        return f"{self.at[:16].replace('T', ' ') or 'undated'}, {source}"


def evidence_in(steps: Sequence[Step], claim: str, quote: str, default_time: str) -> Evidence:
    """Find a claim's quotation in a conversation, in the user's own words if it is there.

    A quotation that shares next to nothing with the claim, such as "yes", verifies nothing.
    """
    found = [
        Evidence(_method_of(step, quote), step.at or default_time, line(quote)[:_QUOTE_CHARS])
        for step in steps
        if step.role != "call" and has_quotation(shown_text(step), quote)
    ]
    if not found:
        raise Rejected(
            f"{quote[:200]!r} is not in the conversation. "
            "Copy it exactly, from one message or one result."
        )
    best = max(found, key=lambda each: (each.method == USER, each.method == TOOL, each.at))
    return best if overlap(claim, quote) >= _LEAST_SUPPORT else replace(best, method=UNVERIFIED)


def evidence_of(desk: Desk, path: str) -> Evidence:
    """What a stored fact rests on. It dates from its documents, verification or last edit."""
    stamp = desk.staging.fact(path).verified_by or {}
    at = stamp.get("verified_at", "").replace(" ", "T")
    day = parse_date(at)
    if documents := documents_behind(desk, path):
        at = max(source_date(desk.note(document)) for document in documents)
    elif day is None:
        at = day_of(desk.note(path))
    elif not at.startswith(day.isoformat()):
        at = day.isoformat()
    return Evidence(stamp.get("method", UNVERIFIED), at[:19], stamp.get("evidence", ""))


def quoting(quote: str) -> dict[str, str]:
    """The `verified_by` of a fact that quotes a document. That it says so verifies nothing."""
    return {"method": UNVERIFIED, "evidence": quoted(quote)[:_QUOTE_CHARS]}


def documents_behind(desk: Desk, path: str) -> list[str]:
    """The sources that a fact quotes, if it has no other evidence and none is a conversation."""

    def document_called(name: str) -> str | None:
        found = desk.resolve(name)
        if not found or desk.layout.kind_of(found) != "source":
            return None
        return None if desk.note(found).get_text("type") in TOLD_WHOLE else found

    return quoted_documents(desk.staging.fact(path), document_called)


def why_it_stands(desk: Desk, path: str, against: Evidence) -> str | None:
    """Why this evidence may not supersede a fact, or None if it may."""
    own, name = evidence_of(desk, path), desk.id_of(path)
    if is_before(against.at, own.at):
        return f"{name} is newer ({own.describe()})"
    if is_rule(desk, path) and against.method != USER:
        return f"{name} is a standing rule, which only the user's own words replace"
    if own.method != UNVERIFIED and against.method not in _FIRST_HAND:
        return f"{name} is verified, and only the user or a tool can outdate it"
    return None


def is_rule(desk: Desk, path: str) -> bool:
    """Whether a stored fact is a standing rule."""
    return is_rule_fact(desk.staging.fact(path), topic_of(desk.layout, path))


def learn_claim(
    desk: Desk,
    text: str,
    evidence: Evidence,
    ref: str,
    *,
    as_rule: bool = False,
    replaces: str | None = None,
    topic: str | None = None,
) -> str:
    """Pass a claim from a conversation through `learn`, and return its fact's path.

    Only the user's own words make a standing rule. Others' that would read as one are refused.
    """
    is_users = evidence.method == USER
    stamp = {"method": evidence.method, "evidence": evidence.quote, "verified_at": evidence.at}
    fields: dict[str, object] = {"text": text, "topic": topic, "refs": [ref], "verified_by": stamp}
    if replaces:
        fields["supersedes"] = [desk.id_of(replaces)]
    if is_users and (as_rule or (replaces and is_rule(desk, replaces))):
        fields["type"] = "policy"
    draft = make_draft(fields, allow_secrets=False)
    if not is_users and is_rule_fact(draft.fact, topic or ""):
        raise Rejected(
            f"{text[:200]!r} would be a standing rule, but its quotation is not the user's own "
            "statement of it. Say what is so instead, or leave it out."
        )
    before = dict(desk.transaction.contents)
    learned = learn_one(desk.staging, desk.matcher, draft, [])
    path = desk.layout.path_of(learned.id)
    _keep_better_stamp(desk, path, before.get(path) or desk.transaction.originals[path])
    if learned.superseded:
        desk.actions.append(f"Replace {learned.superseded[0]} with {learned.id}")
    else:
        desk.actions.append(f"Learn {learned.id} ({learned.outcome}): {shortened(text)}")
    return path


def _keep_better_stamp(desk: Desk, path: str, old: bytes | None) -> None:
    """Restore a fact's old `verified_by` if it was the user's word, or else the later one."""
    was, now = read_statement(Note.from_bytes(old or b"")), desk.staging.fact(path)
    if not (was.is_verified and was.verified_by and now.verified_by):
        return
    if is_from_the_user(was) != is_from_the_user(now):
        is_better = is_from_the_user(was)
    else:
        new_time, old_time = (s.get("verified_at", "") for s in (now.verified_by, was.verified_by))
        is_better = is_before(new_time, old_time)
    if is_better:
        desk.staging.set(path, verified_by=was.verified_by)


def _method_of(step: Step, quote: str) -> str:
    if step.role == "user" and has_quotation(_PASTED.sub("\n\0\n", step.text), quote):
        return USER
    return TOOL if step.role == "result" else UNVERIFIED
