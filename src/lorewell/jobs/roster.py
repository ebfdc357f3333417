"""The table of jobs, which every surface reads. A job's module loads only when it runs."""

from dataclasses import dataclass
from typing import Any

from lorewell.errors import InvalidInput
from lorewell.options import Option


@dataclass(frozen=True)
class JobEntry:
    """One row of the table. The job `wrap-up` is the class `WrapUp` in `jobs/wrap_up.py`."""

    summary: str
    options: tuple[Option, ...] = ()  # MCP's `text` goes to the first
    only_answers: bool = False  # it makes no plan, and its caller waits for the answer
    follows_ingest: bool = False  # so it has no command, and can't be scheduled
    # A job with a base of its own for its reports works on all the attached ones.
    report_base: str | None = None
    reads_conversations: bool = False  # this machine's, so a server keeps it for its owner
    aliases: tuple[str, ...] = ()  # in the shell

    @property
    def defaults(self) -> dict[str, Any]:
        """Its options by name, with the values that they have when left out."""
        return {option.name: option.default for option in self.options}


def _text(metavar: str, *, is_required: bool = True) -> Option:
    about = "The text to work on."
    return Option(
        "text", about, str, "", metavar=metavar, is_argument=True, is_required=is_required
    )


_SOURCE = Option("source", "Only this source.", is_argument=True)
_FOCUS = Option("focus", "What to look at.", metavar="FOCUS", is_argument=True)
_ON_SOURCES = (
    _SOURCE,
    Option("focus", "Only the passages that use these words.", metavar="WORDS"),
    Option("sections", "Only this section of the source.", list, (), flag="section"),
    Option("pages", "Only these pages of the source.", metavar="3-5,9"),
    Option("estimate", "Only say what it would cost.", bool, False),
)
_ON_FACTS = (
    Option("topic", "Only facts at this topic or below.", metavar="A/B"),
    Option("domains", "Only facts in any of these domains.", list, (), flag="domain"),
    Option("entities", "Only facts about all of these.", list, (), flag="entity"),
    Option(
        "effort",
        "Above normal, also look across bridges: 12, or 48.",
        default="normal",
        choices=("normal", "medium", "high"),
    ),
)

JOBS = {
    "ask": JobEntry(
        "Answer a question from a base, with checked citations.",
        (_text("QUESTION"), Option("file", "Save the answer as a page.", bool, False)),
        only_answers=True,
    ),
    "challenge": JobEntry(
        "Argue against a plan from what a base records.",
        (_text("IDEA"),),
        only_answers=True,
        aliases=("redteam",),
    ),
    "digest": JobEntry("Write up pending sources, or one, as pages and facts.", _ON_SOURCES),
    "summarize": JobEntry(
        "Write up a captured conversation as one page.", (_SOURCE,), follows_ingest=True
    ),
    "dump": JobEntry(
        "Route loose text to the pages where it belongs.",
        (_text("TEXT", is_required=False),),
        aliases=("capture",),
    ),
    "wrap-up": JobEntry("Fix what the mechanical repairs leave, and refresh stale pages."),
    "autolink": JobEntry("Link pages that speak of each other in different words."),
    "gaps": JobEntry(
        "Draft pages for unexplained terms, or one, from the sources.",
        (Option("term", "Only this term.", is_argument=True),),
    ),
    "reconcile": JobEntry("Find and settle contradictions between pages.", (_FOCUS,)),
    "reassess": JobEntry("Work through what rests on retracted sources, or on one.", (_SOURCE,)),
    "dream": JobEntry(
        "Learn from conversations, and tidy the attached bases.",
        (_FOCUS, Option("all", "Every conversation here, not just the latest ten.", bool, False)),
        report_base="dreams",
        reads_conversations=True,
    ),
    "distill": JobEntry("Turn trajectories into cases and skills."),
    "review": JobEntry("Prune facts, distil syntheses, and reflect on hypotheses.", _ON_FACTS),
    "hypothesize": JobEntry("Propose falsifiable hypotheses from syntheses.", _ON_FACTS),
}


def entry_of(job: str) -> JobEntry:
    """A job's row. Raises InvalidInput for an unknown name."""
    if job not in JOBS:
        raise InvalidInput(f"There is no job {job[:60]!r}.", f"The jobs are {', '.join(JOBS)}.")
    return JOBS[job]
