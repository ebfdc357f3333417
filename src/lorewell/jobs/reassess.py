"""`reassess`: the notes that rest on a retracted source, claim by claim, the nearest first."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from lorewell.errors import InvalidInput, NotFound
from lorewell.index.retractions import Retractions
from lorewell.jobs import reassessment
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.evidence import documents_behind
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import MARKER, Line, check_figures, line, quoted
from lorewell.jobs.note_dates import dated
from lorewell.jobs.question_size import cut, excerpt, numbered, size_of
from lorewell.jobs.reassessment import Doubted
from lorewell.jobs.resting_claims import Claim
from lorewell.jobs.runs import Task

_MOST_CLAIMS = 20
_OTHER_SOURCES = 4
_VERBS = {"remove": "Remove", "reword": "Reword", "resource": "Re-source", "keep": "Keep"}


class Decision(Answer):
    claim: int
    action: Literal["remove", "reword", "resource", "keep"]
    text: Line | None = Field(None, description="For reword: the claim as it should read.")
    source: str | None = Field(None, description="The id of another source that supports it.")
    quote: str | None = Field(None, description="Exact words of that source.")


class Decisions(Answer):
    decisions: list[Decision] = Field(max_length=_MOST_CLAIMS)
    summary: Line | None = Field(None, description="Only if the page's summary no longer holds.")


class Reassess(Job):
    name = "reassess"
    powers = frozenset({"edit page", "edit fact", "delete fact"})
    answers = {"note": Decisions}

    def tasks(self) -> Iterator[Task]:
        desk = self.desk_of(self.base)
        retractions = desk.retractions()
        only = desk.wiki.locate_source(self["source"]) if self["source"] else None
        if only and only not in retractions.sources:
            raise InvalidInput(
                f"{self['source'][:200]} is not a retracted source.",
                "Retract it first; `sources` shows those that are.",
            )
        paths = [
            p for p in retractions.dependants() if not only or only in retractions.sources_under(p)
        ]
        # Pages that cite the source itself come first, since their decisions settle facts too.
        paths.sort(key=lambda path: not _rests_on_sources_only(desk, retractions, path))
        for path in paths:
            yield Task("note", self.base, {"path": path, "decided": []})

    def ask_echo(self, desk: Desk, task: Task) -> None:
        """Do to a fact what was decided for its claim on a page."""
        doubted = Doubted(desk, task.data["path"])
        if doubted.sources:
            decision = Decision.model_validate(task.data["decision"])
            _carry_out(doubted, doubted.claims(with_uncited=True), [decision], decision.text or "")
            reassessment.finish(desk, doubted.path)

    def ask_note(self, desk: Desk, task: Task) -> Asking | None:
        """Show a note's claims that are in doubt, with what other sources say of them."""
        doubted = Doubted(desk, task.data["path"])
        claims = self._next_claims(doubted, task) if doubted.sources else []
        if not claims:
            reassessment.finish(desk, doubted.path)
            return None
        name, texts = desk.id_of(doubted.path), [line(claim.text) for claim in claims]
        events = [f"{each.route}, {each.event}" for each in doubted.retractions.of(doubted.path)]
        material = {"what it rests on": cut("\n".join(events), self.room // 10)}
        kind = "fact" if doubted.is_fact else "page"
        about = "" if doubted.is_fact else f"{desk.title(doubted.path)}\nSummary: {doubted.summary}"
        material[f"{kind} {name}"] = "\n".join(
            filter(None, [cut(about, 400), numbered([_shown(doubted, c) for c in claims])])
        )
        others = _other_sources(desk, doubted.retractions, texts)
        pieces = {
            f"{desk.id_of(path)} as it is now": path
            for path in doubted.between[:2]
            if desk.exists(path)
        } | {
            f"other source {desk.id_of(path)}, {dated(desk.note(path)) or 'date unknown'}": path
            for path in others
        }
        room = max(self.room - sum(map(size_of, material.values())), self.room // 4)
        for label, path in pieces.items():
            material[label] = excerpt(desk.note(path), " ".join(texts), room // len(pieces) - 100)
        if not others:
            material["other sources"] = "(none speaks of this)"
        task.data["shown"] = "\n".join([*material, *material.values()])
        return Asking(name, material)

    def take_note(self, desk: Desk, task: Task, answer: Decisions) -> list[Task]:
        """Carry out the decisions, and go on to the note's further claims."""
        doubted = Doubted(desk, task.data["path"])
        claims, path = self._next_claims(doubted, task), doubted.path
        decisions = sorted(answer.decisions, key=lambda decision: decision.claim)
        if [decision.claim for decision in decisions] != list(range(1, len(claims) + 1)):
            raise Rejected(f"Give one decision for each of the claims 1 to {len(claims)}.")
        echoes = [
            Task("echo", task.base, {"path": fact, "decision": decision.model_dump()})
            for fact, decision in _echoes(doubted, claims, decisions)
        ]
        edits = _carry_out(doubted, claims, decisions, task.data["shown"])
        decided = [*task.data["decided"], *(_key(edit.text or "") for edit in edits)]
        if not desk.exists(path):
            return []
        if answer.summary and not doubted.is_fact:
            check_figures(answer.summary, task.data["shown"])
            reassessment.set_summary(desk, path, answer.summary)
        following = Task("note", task.base, task.data | {"decided": decided})
        # A claim that is kept with no citation of its own still comes from the listed sources.
        if any(e.text and not e.source and not e.claim.is_cited for e in edits):
            following.data["needs_its_list"] = True
        if self._next_claims(Doubted(desk, path), following):
            return [*echoes, following]
        if not (doubted.is_fact or following.data.get("needs_its_list")):
            reassessment.unlist(desk, path)
        reassessment.finish(desk, path)
        return echoes

    def _next_claims(self, doubted: Doubted, task: Task) -> list[Claim]:
        """As many of the undecided claims as fit in a question."""
        claims: list[Claim] = []
        room, decided = self.room * 2 // 5, task.data["decided"]
        for claim in doubted.claims(task.data.setdefault("with_uncited", doubted.rests_wholly)):
            # A reworded claim may have become several sentences.
            if any(_key(claim.text) in each for each in decided):
                continue
            room -= size_of(_shown(doubted, claim))
            if claims and (room < 0 or len(claims) == _MOST_CLAIMS):
                break
            claims.append(claim)
        return claims


def _rests_on_sources_only(desk: Desk, retractions: Retractions, path: str) -> bool:
    is_direct = retractions.grounds(path).keys() <= retractions.sources
    return desk.layout.kind_of(path) == "page" and is_direct and not any(retractions.ways(path))


def _echoes(
    doubted: Doubted, claims: list[Claim], decisions: list[Decision]
) -> Iterator[tuple[str, Decision]]:
    """The facts that a digest made of a page's claims, from no sources but those in doubt."""
    desk, sources = doubted.desk, set(doubted.sources)
    if doubted.is_fact:
        return
    decided = {
        quoted(_key(claim.text)): decision
        for claim, decision in zip(claims, decisions, strict=True)
    }
    for path in sorted(set().union(*map(doubted.retractions.naming, sources))):
        if desk.layout.kind_of(path) != "fact" or not desk.exists(path):
            continue
        decision = decided.get(line(desk.staging.fact(path).text))
        if decision and (documents := documents_behind(desk, path)) and sources >= {*documents}:
            yield path, decision


def _carry_out(
    doubted: Doubted, claims: list[Claim], decisions: list[Decision], shown: str
) -> list[reassessment.Edit]:
    desk, name = doubted.desk, doubted.desk.id_of(doubted.path)
    edits = [_edit_for(doubted, *pair, shown) for pair in zip(claims, decisions, strict=True)]
    reassessment.hand_down(doubted, [edit.claim for edit in edits if edit.changes_the_claim])
    for edit, decision in zip(edits, decisions, strict=True):
        is_retracted = doubted.is_fact and decision.action == "remove"
        verb = "Retract" if is_retracted else _VERBS[decision.action]
        desk.actions.append(f"{verb} in {name}: {cut(_key(edit.claim.text), 100)}")
    reassessment.apply(doubted, edits)
    return edits


def _key(text: str) -> str:
    return line(MARKER.sub("", text))


def _shown(doubted: Doubted, claim: Claim) -> str:
    """A claim with the footnotes that it has, the sound ones too."""
    markers = {m.strip().casefold() for m in [*claim.markers, *MARKER.findall(claim.text)]}
    footnotes = [f.text for f in doubted.footnotes if f"[{f.label}]" in markers]
    return "\n   ".join([cut(line(claim.text), 2000), *(cut(line(f), 400) for f in footnotes)])


def _other_sources(desk: Desk, retractions: Retractions, claims: list[str]) -> list[str]:
    """The sound sources that are nearest to the claims, each claim's best first."""
    depth = 2 + min(len(retractions.sources), 10)
    found = [
        [p for p in desk.find(_key(claim), depth, ["source"]) if p not in retractions.sources][:2]
        for claim in claims
    ]
    ranked = [paths[rank] for rank in (0, 1) for paths in found if rank < len(paths)]
    return list(dict.fromkeys(ranked))[:_OTHER_SOURCES]


def _source_called(desk: Desk, name: str) -> str:
    try:
        return desk.wiki.locate_source(name.strip("[] "))
    except NotFound as error:
        raise Rejected(
            f"There is no source {name[:100]!r}. Use an id from the material."
        ) from error


def _edit_for(doubted: Doubted, claim: Claim, decision: Decision, shown: str) -> reassessment.Edit:
    desk, number = doubted.desk, decision.claim
    if decision.action in ("remove", "keep"):
        return reassessment.Edit(claim, claim.text if decision.action == "keep" else None)
    text, source = claim.text, None
    if decision.action == "reword":
        if not decision.text:
            raise Rejected(f"To reword claim {number}, give its `text`.")
        check_figures(text := decision.text, shown)
    if decision.action == "resource" or decision.source:
        if not (decision.source and decision.quote):
            raise Rejected(f"To re-source claim {number}, give a `source` and a `quote` of it.")
        source = _source_called(desk, decision.source)
        if source in doubted.retractions.sources:
            raise Rejected(f"{desk.id_of(source)} is retracted, so it can't support a claim.")
        desk.check_quotation(source, decision.quote)
    return reassessment.Edit(claim, text, source, decision.quote or "")
