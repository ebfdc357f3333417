"""`dream`: conversations are mined, the attached bases consolidated, and an audit written."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import Field

from lorewell import clock
from lorewell.jobs import duplicates, insights, page_edits
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.evidence import evidence_in
from lorewell.jobs.findings import Findings
from lorewell.jobs.job import Answer, Asking
from lorewell.jobs.model_text import Line, check_figures, line
from lorewell.jobs.note_dates import days_between
from lorewell.jobs.question_size import cut, parts_left
from lorewell.jobs.reconcile import Reconcile
from lorewell.jobs.rules import check_grounded
from lorewell.jobs.runs import Task
from lorewell.notes.links import find_links
from lorewell.notes.note import Note
from lorewell.plurals import plural
from lorewell.sources import current_transcript, transcripts

_RECENT = 10


class Insight(Answer):
    text: Line = Field(min_length=1, max_length=1000, description="It stands by itself.")
    quote: str = Field(min_length=1, description="Exact words of the conversation.")
    base: str


class Titled(Answer):
    title: Line = Field(min_length=1, max_length=100, description="For the conversation.")


class Mined(Titled):
    insights: list[Insight] = Field(max_length=8)


class Dream(Reconcile):
    """Mines conversations. The run's first base is `dreams`, and the others are the attached."""

    name = "dream"
    answers = {
        "title": Titled,
        "mine": Mined,
        "place": insights.Placed,
        "merge": duplicates.Merge,
        "pair": Findings,
    }

    def powers_in(self, base: str, task: Task) -> frozenset[str]:
        if base == self.base:
            return frozenset({"create page"} if task.kind == "audit" else ())
        if task.kind == "place":
            return insights.POWERS
        return self.powers | ({"delete page", "edit fact"} if task.kind == "merge" else set())

    def tasks(self) -> Iterator[Task]:
        seen, records = self.seen(self.base), self.run.scratch.setdefault("conversations", {})
        folders = filter(None, (self.run.worktree, self.run.cwd))
        files = [
            file for folder in folders for file in current_transcript.transcripts_of(Path(folder))
        ]
        files = files if self["all"] else files[:_RECENT]
        for file in sorted(files, key=lambda file: (_ended(file), file.stat().st_mtime)):
            talk, text = _read(file)
            if talk is None:
                continue
            name = talk.id or file.stem
            title, key = seen.get(f"title {name}", talk.title), f"conversation {name}#"
            done = [span for mark, span in seen.items() if mark.startswith(key)]
            parts = parts_left(text, self.room * 4 // 5, 0, done)
            if not self._attached:  # its insights must wait for a base to hold them
                parts = [] if title else parts[:1]
            records[name] = {"title": title, "is_new": bool(parts)}
            for span in parts:
                data = {"file": str(file), "name": name, "span": span}
                if self._attached:
                    yield Task("mine", self.base, data, {f"{key}{span[0]}": span})
                else:
                    yield Task("title", self.base, data)
        if not self._attached:
            self.run.notes.append(
                "No base is attached, so conversations are only titled. `lorewell use NAME` "
                "attaches one, and the next dream files their insights there."
            )
        for base in self._attached:
            desk = self.desk_of(base)
            for entry in self.unseen(base, self._in_focus(desk)):
                yield Task("twin", base, {"path": entry.path}, {entry.path: ""})
        yield from (Task("touched", base) for base in self._attached)

    def closing_task(self) -> Task | None:
        return Task("audit", self.base) if self.run.usage.calls or self.run.steps else None

    @property
    def _attached(self) -> dict[str, str]:
        return {base: name for base, name in self.run.bases.items() if base != self.base}

    def ask_title(self, desk: Desk, task: Task) -> Asking:
        """Show a conversation for a title alone, when no base is attached."""
        text = _read(Path(task.data["file"]))[1][slice(*task.data["span"])]
        return Asking(f"conversation {task.data['name']}", {"conversation": text})

    def take_title(self, desk: Desk, task: Task, answer: Titled) -> None:
        """Record a conversation's title, unless it has one."""
        record = self.run.scratch["conversations"][task.data["name"]]
        file = Path(task.data["file"])
        check_grounded(answer.title, f"{_days(file)}\n{_read(file)[1]}")
        record["title"] = record["title"] or answer.title
        task.marks[f"title {task.data['name']}"] = record["title"]

    def ask_mine(self, desk: Desk, task: Task) -> Asking | None:
        """Show one part of a conversation, with the bases that could hold its insights."""
        text = _read(Path(task.data["file"]))[1][slice(*task.data["span"])]
        topics = {
            name: self.desk_of(b).wiki.manifest().get("topic") for b, name in self._attached.items()
        }
        bases = "\n".join(f"- {name}: {topic or 'anything'}" for name, topic in topics.items())
        material = {"date": _days(Path(task.data["file"])), "conversation": text}
        material["bases"] = cut(bases, self.room // 8)
        if self["focus"]:
            material["focus"] = cut(self["focus"], 300)
        return Asking(f"conversation {task.data['name']}", material) if text.strip() else None

    def take_mine(self, desk: Desk, task: Task, answer: Mined) -> list[Task]:
        """Check each insight against the conversation, and queue it for filing, oldest first."""
        name, by_name = task.data["name"], {name: base for base, name in self._attached.items()}
        file, following = Path(task.data["file"]), []
        talk, text = _read(file)
        steps, known = _spoken(talk), f"{_days(file)}\n{text}"
        for insight in answer.insights:
            evidence = evidence_in(steps, insight.text, insight.quote, _ended(file))
            if insight.base not in by_name:
                raise Rejected(f"There is no base {insight.base[:60]!r}; use {', '.join(by_name)}.")
            # It is the next question's material, and so would vouch for itself.
            check_grounded(insight.text, known)
            check_figures(insight.text, known)
            for link in find_links(Note(insight.text)):
                self.desk_of(by_name[insight.base]).require(link.target, ("page", "fact"))
            data = {"text": insight.text, "from": f"session-{name}", "evidence": vars(evidence)}
            following.append(Task("place", by_name[insight.base], data))
        self.take_title(desk, task, answer)
        return sorted(following, key=lambda each: each.data["evidence"]["at"])

    def ask_place(self, desk: Desk, task: Task) -> Asking | None:
        return insights.ask_place(desk, task, self.room)

    def take_place(self, desk: Desk, task: Task, answer: insights.Placed) -> None:
        """File an insight, and remember the page that gained it."""
        if path := insights.take_place(desk, task, answer):
            self.run.scratch.setdefault("touched", {}).setdefault(task.base, []).append(path)

    def ask_twin(self, desk: Desk, task: Task) -> list[Task]:
        """Queue a merge if a page has a likely duplicate."""
        twin = duplicates.twin_of(desk, task.data["path"])
        if twin is None:
            return []
        paths = duplicates.in_order(desk, [task.data["path"], twin])
        return [Task("merge", task.base, {"paths": paths})]

    def ask_merge(self, desk: Desk, task: Task) -> Asking | None:
        """Show two like pages, unless this run has chosen to keep them apart."""
        keeper, other = task.data["paths"]
        is_due = [task.base, keeper, other] not in self.run.scratch.get("apart", [])
        return duplicates.ask_merge(desk, keeper, other, self.room) if is_due else None

    def take_merge(self, desk: Desk, task: Task, answer: duplicates.Merge) -> None:
        """Merge the two pages, or remember to keep them apart."""
        keeper, other = task.data["paths"]
        if answer.verdict == "merge":
            duplicates.merge_pages(desk, keeper, other, answer.repeats)
            self.run.scratch.setdefault("touched", {}).setdefault(task.base, []).append(keeper)
        else:
            self.run.scratch.setdefault("apart", []).append([task.base, keeper, other])

    def ask_touched(self, desk: Desk, task: Task) -> list[Task]:
        """Queue a check of the pages that gained text, against themselves and each other."""
        paths = dict.fromkeys(self.run.scratch.get("touched", {}).get(task.base, []))
        return self._search(desk, task.base).among(paths, self.room)

    def ask_audit(self, desk: Desk, task: Task) -> None:
        """Write the page that reports the run. It asks nothing."""
        run = self.run
        records: dict[str, dict[str, Any]] = run.scratch["conversations"]
        rows = [
            f"| {_plain(name)} | {_plain(record['title'] or '')} |"
            for name, record in records.items()
            if record["is_new"]
        ]
        why = "nothing new" if self._attached else "no base is attached"
        unchanged = [f"{name}: {why}" for name, record in records.items() if not record["is_new"]]
        table = "\n".join(["| Conversation | Title |", "|---|---|", *rows])
        parts = {
            "Conversations": table if rows else "",
            "Changes": "\n".join(f"- {_plain(action)}" for action in run.actions) or "None.",
            "Skipped": "\n".join(f"- {_plain(line)}" for line in run.skipped + unchanged),
        }
        body = f"To take it all back: `lorewell undo {run.bases[self.base]} {run.id}`\n\n"
        body += "\n\n".join(f"## {heading}\n\n{text}" for heading, text in parts.items() if text)
        topic = f"{plural(len(run.actions), 'change')} from {plural(len(rows), 'conversation')}"
        meta = {"category": "dream", "topic": topic}
        page = page_edits.create_page(desk, "", f"Dream {clock.today()}", meta, body)
        run.answer = f"{run.bases[self.base]}: {desk.id_of(page)}"


def _read(file: Path) -> tuple[transcripts.Conversation | None, str]:
    try:
        status = file.stat()
        return _said_in(file, status.st_size, status.st_mtime_ns)
    except OSError:
        return None, ""


@lru_cache(maxsize=2)
def _said_in(file: Path, *version: int) -> tuple[transcripts.Conversation | None, str]:
    with file.open("rb") as stream:
        talk = transcripts.parse(stream)
    return talk, transcripts.render(_spoken(talk))


def _spoken(talk: transcripts.Conversation | None) -> list[transcripts.Step]:
    """The messages without the tools' results, which would repeat what the bases hold."""
    return [step for step in talk.steps if step.role in ("user", "assistant")] if talk else []


def _ended(file: Path) -> str:
    """When a conversation ended: by its own times, or else by its file's."""
    talk = _read(file)[0]
    if talk is None:
        return ""
    changed = datetime.fromtimestamp(file.stat().st_mtime, UTC)
    return talk.ended or clock.timestamp(min(changed, clock.now()))


def _days(file: Path) -> str:
    talk = _read(file)[0]
    return days_between(talk.started if talk else "", _ended(file))


def _plain(text: str) -> str:
    """Text for a line of the audit, without links: they would lead nowhere from its base."""
    return line(text).replace("[", "(").replace("]", ")").replace("|", "/").replace("<", "‹")
