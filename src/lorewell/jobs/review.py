"""`review`: facts are pruned, distilled into syntheses, bridged, and reflected on."""

import math
from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from lorewell.facts.clusters import find_clusters
from lorewell.facts.judges import comparer_for
from lorewell.facts.retraction import withdraw
from lorewell.facts.subsumption import fold_into
from lorewell.jobs import derived_facts
from lorewell.jobs.derived_facts import derive, is_evidence, pick, show_facts
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import Line
from lorewell.jobs.question_size import cut, numbered
from lorewell.jobs.runs import Task
from lorewell.notes.note import shortened

_AT_ONCE = 12
_FURTHER_LEVELS = 3
_HYPOTHESES = "hypotheses"


class Decision(Answer):
    fact: int
    action: Literal["retract", "update", "merge"]
    confidence: float | None = Field(None, ge=0, le=1, description="For update.")
    into: int | None = Field(None, description="For merge: the fact to keep.")
    reason: str = Field(min_length=1)


class Pruned(Answer):
    decisions: list[Decision]


class Proposal(Answer):
    text: Line = Field(min_length=1, max_length=1000)
    facts: list[int] = Field(min_length=2, description="Those that it rests on.")
    confidence: float = Field(ge=0, le=1)


class Proposals(Answer):
    proposals: list[Proposal] = Field(max_length=3)


class Reflection(Answer):
    reinforce: list[int] = Field(description="The known lessons that these outcomes bear out.")
    lesson: Line | None = Field(max_length=1000)


class Review(Job):
    name = "review"
    powers = frozenset({"create fact", "edit fact", "delete fact", "edit page"})
    answers = {"prune": Pruned, "distill": Proposals, "bridge": Proposals, "reflect": Reflection}

    def tasks(self) -> Iterator[Task]:
        desk = self.desk_of(self.base)
        rows = derived_facts.rows_in_scope(self, kind="epistemic")
        entries = desk.catalog.entries_by_row(rows).values()
        seeds, known = {e.path for e in self.unseen(self.base, entries)}, {e.path for e in entries}
        clusters = find_clusters(desk.wiki, "meaning", self["topic"]).clusters if seeds else []
        for cluster in clusters:
            paths = [path for path in map(desk.layout.path_of, cluster.facts) if path in known]
            for group in _in_groups(paths):
                if marks := dict.fromkeys(seeds.intersection(group), ""):
                    yield Task("prune", self.base, {"paths": group}, marks)
                    seeds -= marks.keys()
        yield Task("alone", self.base, {}, dict.fromkeys(seeds, ""))
        yield Task("level", self.base, {"level": 1})
        yield from derived_facts.bridge_tasks(self)
        yield Task("reflect", self.base)

    def ask_alone(self, desk: Desk, task: Task) -> None:
        """Only mark the facts that have no neighbours as seen. They give nothing to ask."""

    def ask_prune(self, desk: Desk, task: Task) -> Asking | None:
        """Show a group of like facts, if at least two are left."""
        paths = task.data["paths"] = list(filter(desk.exists, task.data["paths"]))
        about = f"the facts around {desk.id_of(paths[0])}" if paths else ""
        return Asking(about, show_facts(desk, paths, self.room)) if len(paths) > 1 else None

    def take_prune(self, desk: Desk, task: Task, answer: Pruned) -> list[Task]:
        """Retract, merge or reweigh facts as decided, and queue the rest for distilling."""
        staging, paths = desk.staging, task.data["paths"]
        for decision in answer.decisions:
            (path,) = pick(paths, [decision.fact])
            name, why = desk.id_of(path), shortened(decision.reason, 200)
            if not desk.exists(path):
                raise Rejected(f"Fact {decision.fact} is already gone by another decision.")
            if decision.action == "merge":
                self._merge(desk, path, pick(paths, [decision.into or 0])[0])
            elif decision.action == "retract":
                if staging.fact(path).is_verified:
                    raise Rejected(
                        f"Fact {decision.fact} is verified, so only a person retracts it."
                    )
                withdraw(staging, path, "retracted")
                desk.actions.append(f"Retract {name}: {why}")
            elif decision.confidence is None:
                raise Rejected("An update needs the new `confidence`.")
            else:
                staging.set(path, confidence=decision.confidence)
                staging.touch(path)
                desk.actions.append(
                    f"Set the confidence of {name} to {decision.confidence:g}: {why}"
                )
        if not any(map(desk.exists, paths)):
            raise Rejected("That would retract every fact. Keep those that still hold.")
        return [Task("distill", task.base, {"paths": paths, "level": 0})]

    def _merge(self, desk: Desk, path: str, keeper: str) -> None:
        if keeper == path or not desk.exists(keeper):
            raise Rejected("A fact can only be merged into another that stays.")
        ours, theirs = desk.staging.fact(path), desk.staging.fact(keeper)
        verdict = desk.matcher.verdict(ours.text, theirs.text)
        if verdict.relation == "contradicts" or desk.id_of(keeper) in ours.disputed + ours.distinct:
            raise Rejected(
                f"{ours.text[:200]!r} can't be merged with {theirs.text[:200]!r}: they differ."
            )
        if theirs.type == "hypothesis" != ours.type:
            raise Rejected("An observation can't be merged into a hypothesis.")
        fold_into(desk.staging, path, keeper)
        desk.actions.append(f"Merge {desk.id_of(path)} into {desk.id_of(keeper)}")

    def ask_distill(self, desk: Desk, task: Task) -> Asking | None:
        """Show those of a group's facts that can support a synthesis."""
        task.data["paths"] = [path for path in task.data["paths"] if is_evidence(desk, path)]
        return self.ask_prune(desk, task)

    def take_distill(self, desk: Desk, task: Task, answer: Proposals) -> None:
        """Store the syntheses, and remember them for the next level."""
        made = [self._synthesis(desk, task, proposal, "distilled") for proposal in answer.proposals]
        self.run.scratch.setdefault(f"level {task.data['level'] + 1}", []).extend(made)

    def ask_level(self, desk: Desk, task: Task) -> list[Task]:
        """Queue the last level's syntheses for distilling in turn, the most alike together."""
        level = task.data["level"]
        paths = list(filter(desk.exists, self.run.scratch.get(f"level {level}", [])))
        if len(paths) < 2 or level > _FURTHER_LEVELS:
            return []
        texts = {path: desk.staging.fact(path).text for path in paths}
        comparer = comparer_for(desk.wiki, *texts.values())
        chain = [paths.pop(0)]
        while paths:
            last = texts[chain[-1]]
            chain.append(max(paths, key=lambda path: comparer.closeness(last, texts[path])))
            paths.remove(chain[-1])
        groups = [
            Task("distill", task.base, {"paths": g, "level": level}) for g in _in_groups(chain)
        ]
        return [*groups, Task("level", task.base, {"level": level + 1})]

    def ask_bridge(self, desk: Desk, task: Task) -> Asking | None:
        """Show the facts of different clusters that share a tag."""
        asking, tag = self.ask_distill(desk, task), task.data["tag"]
        return Asking(tag, {"shared": tag, **asking.material}) if asking else None

    def take_bridge(self, desk: Desk, task: Task, answer: Proposals) -> None:
        """Store the discoveries. Each must rest on all of the bridge's facts."""
        for proposal in answer.proposals:
            cites_all = len(set(proposal.facts)) == len(task.data["paths"])
            if not cites_all or proposal.confidence < derived_facts.LEAST_DISCOVERED:
                raise Rejected("A discovery must rest on every fact, with a confidence from 0.5.")
            self._synthesis(desk, task, proposal, "discovered")

    def _synthesis(self, desk: Desk, task: Task, proposal: Proposal, origin: str) -> str:
        members = pick(task.data["paths"], proposal.facts)
        if len(members) < 2:
            raise Rejected("A synthesis rests on at least two different facts.")
        # A conclusion is no surer than the surest thing that it rests on.
        confidence = min(proposal.confidence, max(desk.staging.fact(p).confidence for p in members))
        return derive(
            desk, proposal.text, members, type="synthesis", origin=origin, confidence=confidence
        )

    def ask_reflect(self, desk: Desk, task: Task) -> Asking | None:
        """Show what has become of the hypotheses since the last review, with the known lessons."""
        staging, before = desk.staging, self.seen(task.base).get(_HYPOTHESES, {})
        entries = staging.labelled("type", "hypothesis") + staging.labelled("key", "confirmed")
        paths = [entry.path for entry in entries if entry.kind == "fact"]
        now = {
            path: [fact.type, fact.confidence, fact.text]
            for path in sorted({*paths, *before})
            if desk.exists(path) and (fact := staging.fact(path))
        }
        outcomes = {}
        for path in sorted({*before, *now}):
            old_type, old_confidence, old_text = before.get(path, ["hypothesis", None, ""])
            if old_type != "hypothesis":
                continue
            new_type, confidence, text = now.get(path, [None, None, ""])
            if path not in now:
                outcomes[path] = f"Retracted: {old_text}"
            elif new_type != "hypothesis":
                outcomes[path] = f"Confirmed: {text}"
            elif old_confidence not in (None, confidence):
                outcomes[path] = f"Confidence went from {old_confidence} to {confidence}: {text}"
        task.marks[_HYPOTHESES] = now
        if not outcomes:
            return None
        methods = staging.labelled("type", "methodology")
        lessons = sorted(e.path for e in methods if e.kind == "fact" and desk.exists(e.path))[:10]
        task.data |= {"lessons": lessons, "paths": list(outcomes)[:_AT_ONCE]}
        each = self.room // 2 // _AT_ONCE
        material = {
            "outcomes": "\n".join(f"- {cut(outcomes[path], each)}" for path in task.data["paths"]),
            "known lessons": numbered([cut(staging.fact(p).text, each) for p in lessons])
            or "(none)",
        }
        return Asking("the hypotheses' outcomes", material)

    def take_reflect(self, desk: Desk, task: Task, answer: Reflection) -> None:
        """Reinforce the lessons that were borne out, and store any new one."""
        staging = desk.staging
        for path in pick(task.data["lessons"], answer.reinforce):
            fact = staging.fact(path)
            raised = round(fact.confidence + (1 - fact.confidence) / 4, 3)
            staging.set(path, confidence=raised, sources=fact.sources + 1)
            desk.actions.append(f"Reinforce {desk.id_of(path)}")
        if answer.lesson:
            refs = list(map(desk.id_of, task.data["paths"]))
            fields = {"type": "methodology", "topic": "meta", "refs": refs, "confidence": 0.6}
            derive(desk, answer.lesson, task.data["paths"], **fields)


def _in_groups(paths: list[str]) -> list[list[str]]:
    """Split facts into groups of even size, so that none is left with a single fact."""
    count = math.ceil(len(paths) / _AT_ONCE)
    return [paths[n * len(paths) // count : (n + 1) * len(paths) // count] for n in range(count)]
