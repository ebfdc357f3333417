"""The facts that a source yields. Each has the source as a ref, and its quotation as evidence."""

from collections.abc import Sequence

from lorewell.facts.drafts import make_draft
from lorewell.facts.learner import learn_one
from lorewell.facts.retraction import withdraw
from lorewell.jobs.desk import Desk
from lorewell.jobs.evidence import quoting
from lorewell.jobs.model_text import quoted
from lorewell.jobs.note_dates import day_of
from lorewell.jobs.page_edits import without_stale_marker
from lorewell.jobs.rules import check_grounded
from lorewell.notes.provenance import TOLD_WHOLE
from lorewell.notes.standing_rules import is_rule_fact
from lorewell.notes.statement import ref_target


class SourceFacts:
    def __init__(self, desk: Desk, source: str):
        self._desk, self._source, self._name = desk, source, desk.id_of(source)
        note = desk.note(source)
        self._text = note.text
        # A document's date may be corrected, so `evidence_of` looks that up.
        self._day = day_of(note) if note.get_text("type") in TOLD_WHOLE else ""

    def learn(self, text: str, quote: str, entities: Sequence[str] = ()) -> str | None:
        """Pass a claim through `learn`, and return its fact's path.

        One that reads as a standing rule is not learned, since a document gives no orders.
        """
        desk = self._desk
        fields = {"text": quoted(text), "refs": [self._name], "entities": list(entities)}
        check_grounded(quoted(text), self._text)  # a link's target is plain text in a fact
        draft = make_draft(fields, allow_secrets=False)
        if is_rule_fact(draft.fact, ""):
            return None
        path = desk.layout.path_of(learn_one(desk.staging, desk.matcher, draft, []).id)
        if self._is_only_ours(path):
            when = {"verified_at": self._day} if self._day else {}
            desk.staging.set(path, verified_by=quoting(quote) | when)
        return path

    def quotation_of(self, path: str) -> str:
        """The words of the source that a fact was made from, if it has kept them."""
        stamp = self._desk.staging.fact(path).verified_by or {}
        return stamp.get("evidence", "") if self._is_only_ours(path) else ""

    def take_back(self, path: str) -> None:
        """Remove a fact that the source no longer supports, or the ref if it has other evidence."""
        staging = self._desk.staging
        if self._is_only_ours(path):
            withdraw(staging, path, f"outdated by a new version of `{self._name}`")
            return
        fact = staging.fact(path)
        refs = [ref for ref in fact.refs if ref_target(ref) != self._name]
        staging.set(path, refs=refs, sources=max(1, fact.sources - 1))
        staging.touch(path)
        note = without_stale_marker(self._desk.saved(path), self._source)
        self._desk.transaction.write(path, note.form.encode_or_widen(note.text))

    def _is_only_ours(self, path: str) -> bool:
        fact = self._desk.staging.fact(path)
        has_others = fact.is_verified or fact.sources > 1  # whoever said it first may have no ref
        return not has_others and list(map(ref_target, fact.refs)) == [self._name]
