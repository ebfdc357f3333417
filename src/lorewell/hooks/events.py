"""Answering each of a host's events."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from lorewell.base import Base
from lorewell.daemon.news import drop_news
from lorewell.daemon.places import Places
from lorewell.errors import LorewellError, storage_errors
from lorewell.hooks import cues
from lorewell.hooks.dialects import Event, Fields, Message, understand
from lorewell.hooks.guard import files_meant, why_protected
from lorewell.hooks.record import Moment, Record, described
from lorewell.recall.cue import Cue
from lorewell.serialize import to_json
from lorewell.sources.transcripts import INJECTED_TAG
from lorewell.store.homes import Homes
from lorewell.token_counts import BYTES_PER_TOKEN
from lorewell.workspace.locations import Location
from lorewell.workspace.recall import context_of, recall_from
from lorewell.workspace.workspace import Workspace

# Hosts put an output over 10,000 characters in a file instead.
_MOST_CHARS = 9800
_MOST_RECALLED_TOKENS = 2200
_NEWS_LINES, _NEWS_CHARS = 12, 200
_BRIEFING_CHARS = 4000
_MOST_NOTES = {"prompt": 4, "error": 2, "file": 0}  # besides those named, or on the file
_REMINDER = (
    "If this work has taught something lasting, such as a fix, a decision or a trap, save it now: "
    "`learn` for one claim, or `write` with type insight."
)

Result = TypeVar("Result")


@dataclass(frozen=True)
class Bases:
    """How this process reaches bases. `are_ready` is False while recall would have to wait."""

    open: Callable[[Location], Base]
    mode: str
    are_ready: bool = True


@dataclass
class Answer:
    """The output for the host, and the effects that wait until the host has it."""

    output: bytes
    effects: list[Callable[[], None]]

    def on_delivery(self) -> None:
        """Carry out the effects, such as recording what was shown."""
        for effect in self.effects:
            effect()


@contextmanager
def forgiven(homes: Homes) -> Iterator[None]:
    """Write an error to hook-error.txt instead of raising it. A hook must never fail its host."""
    try:
        yield
    except Exception as error:  # noqa: BLE001
        with suppress(OSError):
            homes.cache.mkdir(parents=True, exist_ok=True)
            (homes.cache / "hook-error.txt").write_text(f"{error!r}\n", "utf-8")


def respond(event: Event, workspace: Workspace, bases: Bases) -> Answer:
    """Answer a host's event. `workspace` is that of the event's folder."""
    message = understand(event)
    responder = _Responder(message, workspace, bases)
    handlers = {
        "SessionStart": responder.on_start,
        "SubagentStart": responder.on_start,
        "UserPromptSubmit": responder.on_prompt,
        "PreToolUse": responder.before_a_tool,
        "PostToolUse": responder.after_a_tool,
        "PostToolUseFailure": responder.after_a_tool,
        "SessionEnd": responder.on_end,
    }
    fields = handlers[message.name]() if message.name in handlers else None
    output = f"{to_json(message.reply(fields))}\n".encode() if fields else b""
    return Answer(output, responder.effects)


class _Responder:
    """The handlers for one event. Each returns the fields of the reply, or None for silence."""

    def __init__(self, message: Message, workspace: Workspace, bases: Bases):
        self.effects: list[Callable[[], None]] = []
        self._event = event = message.event
        self._takes_context = message.takes_context
        self._workspace = workspace
        self._bases = bases
        self._settings = workspace.settings()
        self._places = Places.of(workspace)
        unnamed = "sub-agent" if message.name == "SubagentStart" else ""
        self._agent = str(event.get("agent_id") or unnamed)
        self._record = Record(workspace, event.get("session_id"), self._agent)

    def on_start(self) -> Fields | None:
        """Give the context block and, except to a sub-agent, the briefing and the news."""
        brief = news = ""
        if not self._agent:  # the project's chores are no sub-agent's business
            self.effects.append(self._record.remove_old_ones)
            brief, news = self._briefing(), self._news()
        room = (_MOST_CHARS - len(brief) - len(news) - 4) // BYTES_PER_TOKEN
        budget = min(self._settings["context.budget"], room)

        def describe(places: list[Location]) -> tuple[str, list[str], list[dict[str, object]]]:
            attached = [self._bases.open(place) for place in places if place.attached]
            others = [self._bases.open(place) for place in places if not place.attached]
            context, items = context_of(self._settings, attached, budget, others)
            hits = [replace(item.hit, why="it is given at the start") for item in items]
            keys = [key for item in items for key in item.keys]
            return context.text if attached or items else "", keys, described(hits)

        block, keys, given = self._from_sound_bases(describe)
        source = str(self._event.get("source") or "")
        forgets = source not in ("resume", "fork")
        self._record_later(Moment("start", source, "", given=given, keys=keys, forgets=forgets))
        return _wrapped(block, brief, news)

    def on_prompt(self) -> Fields | None:
        """Give the notes that bear on the prompt, the news, and now and then a reminder."""
        cue = cues.prompt_cue(self._event, self._places.root, self._workspace.cwd, self._prompts)
        if not self._takes_context:  # it still tells which of a file's notes matter
            self._record_later(Moment("prompt", cue.text, ""))
            return None
        every = self._settings["hooks.remind_every"]
        is_due = self._in_reach and every and (len(self._prompts) + 1) % every == 0
        recalled = self._recall(cue) if cue.text else ""
        return _wrapped(recalled, self._news(), _REMINDER if is_due else "")

    def before_a_tool(self) -> Fields | None:
        """Refuse an edit to a protected file, or else give the notes on the tool's files."""
        files = cues.files_of(self._event)
        if cues.is_editing(self._event):
            may_search = cues.may_search_for_its_file(self._event)
            for name in files:
                for file in files_meant(self._workspace, name, may_search=may_search):
                    if why := why_protected(self._workspace, file):
                        return {"permissionDecision": "deny", "permissionDecisionReason": why}
        return _wrapped(self._on_files()) if files and self._takes_context else None

    def after_a_tool(self) -> Fields | None:
        """Give the notes on a command's error, or else those on the tool's files."""
        if not cues.files_of(self._event) and (cue := cues.error_cue(self._event)).text:
            return _wrapped(self._recall(cue))
        return _wrapped(self._on_files())

    def on_end(self) -> None:
        """Queue the conversation for auto-learn."""
        from lorewell.daemon import autolearn

        transcript = self._event.get("transcript_path")
        if self._settings["autolearn.enabled"] and transcript:
            session, is_lent = str(self._event["session_id"]), "transcript_is_lent" in self._event
            autolearn.enqueue(self._workspace, session, str(transcript), is_lent=is_lent)

    @cached_property
    def _in_reach(self) -> list[Location]:
        return self._workspace.in_reach() if self._bases.are_ready else []

    @cached_property
    def _in_view(self) -> list[Moment]:
        return self._record.in_view()

    @property
    def _prompts(self) -> list[str]:
        return [moment.cue for moment in self._in_view if moment.event == "prompt"]

    def _on_files(self) -> str:
        cue = cues.file_cue(self._event, self._places.root, self._workspace.cwd, self._prompts)
        return self._recall(cue) if cue.files else ""

    def _recall(self, cue: Cue) -> str:
        budget = min(self._settings["recall.budget"], _MOST_RECALLED_TOKENS)
        seen = {key for moment in self._in_view for key in moment.keys}
        how: dict[str, Any] = {"limit": _MOST_NOTES[cue.kind], "budget": budget, "seen": seen}
        how |= {"mode": self._bases.mode, "is_asked": False}
        outcome = self._from_sound_bases(
            lambda places: recall_from(self._settings, [*map(self._bases.open, places)], cue, **how)
        )
        hits, said = outcome.recall.hits, " ".join(cue.files) if cue.kind == "file" else cue.text
        if cue.kind != "file" or hits or outcome.missed:
            by = "keywords" if self._bases.mode == "keyword" else "meaning"
            given, missed, keys = described(hits), described(outcome.missed), outcome.keys
            self._record_later(Moment(cue.kind, said, by, given=given, missed=missed, keys=keys))
        return outcome.recall.text

    def _from_sound_bases(self, ask: Callable[[list[Location]], Result]) -> Result:
        """Ask the bases in reach. If that fails, ask again without those that can't be read."""
        with suppress(LorewellError), storage_errors():
            return ask(self._in_reach)
        sound = []
        for place in self._in_reach:
            with forgiven(self._workspace.homes):
                ask([place])
                sound.append(place)
        return ask(sound)

    def _briefing(self) -> str:
        from lorewell.daemon.briefing import briefing

        with forgiven(self._workspace.homes):
            return _listed(briefing(self._workspace, self._places), 300)[:_BRIEFING_CHARS]
        return ""

    def _news(self) -> str:
        news = self._places.read("news", [])
        if not news:
            return ""
        self.effects.append(lambda: drop_news(self._places, news))
        lines = news[-_NEWS_LINES:]
        if (earlier := len(news) - _NEWS_LINES) > 0:
            lines.insert(0, f"{earlier} earlier: see `lorewell daemon logs`.")
        return f"News from the project, to mention if it matters:\n{_listed(lines, _NEWS_CHARS)}"

    def _record_later(self, moment: Moment) -> None:
        self.effects.append(lambda: self._record.add(moment))


def _listed(lines: list[str], chars: int) -> str:
    return "\n".join(f"- {line[:chars]}" for line in lines)


def _wrapped(*parts: str) -> Fields | None:
    """Wrap text for the host. The tag lets a later capture of the conversation leave it out."""
    text = "\n\n".join(part.strip() for part in parts if part).replace(f"</{INJECTED_TAG}", "‹/")
    wrapped = f"<{INJECTED_TAG}>\n{text[:_MOST_CHARS]}\n</{INJECTED_TAG}>"
    return {"additionalContext": wrapped} if text else None
