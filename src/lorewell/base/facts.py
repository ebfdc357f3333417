"""The methods of `Base` for facts. They only delegate, and import when called."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from lorewell.base.opened import Opened, OpOptions
from lorewell.errors import InvalidInput
from lorewell.wiki.change_types import Change, Request
from lorewell.wiki.past import reading

if TYPE_CHECKING:
    from lorewell.facts.clusters import Clusters
    from lorewell.facts.explanation import Explanation
    from lorewell.facts.fact_query import Facts
    from lorewell.facts.fact_update import Updated
    from lorewell.facts.inbox import Inbox
    from lorewell.facts.learner import Learned
    from lorewell.facts.ontology import TopicTree
    from lorewell.facts.resolution import Resolved
    from lorewell.facts.subsumption import Subsumed

_OP_OPTIONS = ("expect", "run", "reason", "allow_secrets")


class RetractOptions(TypedDict, total=False):
    """`NoteOptions` without the reason, which a retraction needs."""

    expect: str | None
    run: str | None
    allow_secrets: bool


class FactMethods(Opened):
    """A fact's fields are those of `facts.drafts.FIELDS`. They may come with a change's options."""

    @overload
    def learn(self, text: str, topic: str | None = None, **fields: Any) -> Learned: ...

    @overload
    def learn(
        self, text: Sequence[str | Mapping[str, Any]], topic: str | None = None, **fields: Any
    ) -> list[Learned]: ...

    def learn(
        self, text: str | Sequence[str | Mapping[str, Any]], topic: str | None = None, **fields: Any
    ) -> Learned | list[Learned]:
        """Learn a fact, or a list of texts or mappings as one op; `fields` are then defaults."""
        from lorewell.facts.learner import learn

        request, shared = _take_request(fields), fields | {"topic": topic}
        is_batch = isinstance(text, list | tuple)
        items: Sequence[Any] = text if is_batch else [text]
        batch = [
            shared | {k: v for k, v in item.items() if v is not None}
            if isinstance(item, Mapping)
            else shared | {"text": item}
            for item in items
        ]
        with self._store.call():
            results = learn(self._wiki, batch, request)
        return results if is_batch else results[0]

    def update(self, id: str, *, confirm: bool = False, **fields: Any) -> Updated:
        """Change a fact's fields. Lists are replaced, and an empty value clears a field.

        With `confirm`, or new text, the code that it cites is accepted as it is now.
        """
        from lorewell.facts.fact_update import update

        request = _take_request(fields)
        with self._store.call():
            return update(self._wiki, id, fields, request, confirm=confirm)

    def retract(self, id: str, reason: str, **op: Unpack[RetractOptions]) -> Change:
        """Withdraw a fact or a source, and flag what rests on it.

        A fact is removed, and history keeps it. A source stays, marked as retracted.
        """
        from lorewell.facts.retraction import retract
        from lorewell.wiki.source_retraction import retract_source, source_meant

        if not (reason or "").strip():
            raise InvalidInput("A retraction needs a reason.", "Say why it no longer holds.")
        with self._store.call():
            withdraw = retract_source if source_meant(self._wiki, id) else retract
            return withdraw(self._wiki, id, Request(reason=reason, **op))

    def reinstate(self, id: str, reason: str | None = None, **op: Unpack[RetractOptions]) -> Change:
        """Lift the retraction of a source."""
        from lorewell.wiki.source_retraction import reinstate_source

        with self._store.call():
            return reinstate_source(self._wiki, id, Request(reason=reason, **op))

    def facts(self, text: str | None = None, *, as_of: str | None = None, **filters: Any) -> Facts:
        """Query the facts. The filters are those of `facts.fact_query.FactQuery`."""
        from lorewell.facts.fact_query import FactQuery, find_facts

        if unknown := filters.keys() - FactQuery.__dataclass_fields__.keys():
            known = ", ".join(FactQuery.__dataclass_fields__)
            raise InvalidInput(f"There is no filter {min(unknown)!r}.", f"Use {known}.")
        with reading(self._wiki, as_of) as wiki:
            return find_facts(wiki, FactQuery(text, **filters))

    def ontology(self, *, as_of: str | None = None) -> TopicTree:
        """The topics that are declared or in use."""
        from lorewell.facts.ontology import topic_tree

        with reading(self._wiki, as_of) as wiki:
            return topic_tree(wiki)

    def set_ontology(
        self, preset: str | None = None, *, strict: bool | None = None, **op: Unpack[OpOptions]
    ) -> TopicTree:
        """Start the topic tree from a preset, or say whether new topics are refused."""
        from lorewell.facts.ontology import set_ontology

        with self._store.call():
            return set_ontology(self._wiki, preset, strict, Request(**op))

    def conflicts(
        self, *, scan: bool = False, seconds: float | None = None, as_of: str | None = None
    ) -> Inbox:
        """The open disagreements. `scan` also compares the sentences of new and changed pages."""
        from lorewell.facts.inbox import read_inbox

        with reading(self._wiki, as_of) as wiki:
            return read_inbox(wiki, scan=scan, seconds=seconds)

    def subsume(self, **op: Unpack[OpOptions]) -> Subsumed:
        """Merge, or mark as disputed, the facts that were written in an editor."""
        from lorewell.facts.subsumption import subsume

        with self._store.call():
            return subsume(self._wiki, Request(**op))

    def resolve(
        self,
        conflict: str,
        *,
        keep: str | int | None = None,
        text: str | None = None,
        **op: Unpack[OpOptions],
    ) -> Resolved:
        """Settle a conflict: `keep` 1, 2, a side's id, "both" or "merge"; or give new `text`."""
        from lorewell.facts.resolution import resolve

        with self._store.call():
            choice = None if keep is None else str(keep)
            return resolve(self._wiki, conflict, choice, text, Request(**op))

    def explain(self, id: str, *, as_of: str | None = None) -> Explanation:
        """A fact's evidence as it was when cited, and its revisions."""
        from lorewell.facts.explanation import explain

        with self._store.call():
            return explain(self._wiki, id, as_of)

    def clusters(
        self, by: str = "meaning", *, topic: str | None = None, as_of: str | None = None
    ) -> Clusters:
        """Groups of facts, by meaning or by classification, and the bridges between them."""
        from lorewell.facts.clusters import find_clusters

        with reading(self._wiki, as_of) as wiki:
            return find_clusters(wiki, by, topic)


def _take_request(fields: dict[str, Any]) -> Request:
    return Request(**{name: fields.pop(name) for name in _OP_OPTIONS if name in fields})
