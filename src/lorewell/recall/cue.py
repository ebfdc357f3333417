"""What recall starts from: a prompt with its conversation, a file, or a command's output."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal

from lorewell.index import stop_words
from lorewell.index.analysis import Analyzer
from lorewell.index.folding import fold_text
from lorewell.index.languages import ENGLISH, function_words
from lorewell.notes.encoding import clean

_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_QUOTES = re.compile('["“”„]')
_QUOTED = re.compile('["“„]([^"“”„]+)["“”]')
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# A long text says what it wants at its start or its end, and each word costs the model time.
_PROMPT_CHARS = 600
_TURN_CHARS = 300
_ENOUGH_BACKGROUND_CHARS = 120
_ERROR_LINES = 3
_ERROR_LINE_CHARS = 200
_WORDS_OF_A_HEADLINE = 2
_ERROR_CODE = re.compile(r"\b(?:[A-Z]{1,5}-?\d{3,5}|E[A-Z]{4,}|ERR_\w+)\b")
_REPORTS_AN_ERROR = re.compile(
    r"(?:^|[\s:])(?:[\w.]*(?:Error|Exception)|error|ERROR|fatal|FATAL|panic)(?: ?\[?\w*\d\]?)?:"
    r"|^(?:E {3}|FAILED |ERROR |npm (?:ERR!|error))"
    r"|: (?:command not found|[Pp]ermission denied|No such file)"
)
_STACK_LINE = re.compile(r"Exit code \d+$|Traceback |File \"|at \S+.*:\d|[\W\d_]*$")
_PERSONAL_PRONOUNS = frozenset(fold_text(stop_words.PERSONAL_PRONOUNS).split())
_POINTS_BACK = _PERSONAL_PRONOUNS | frozenset(fold_text(stop_words.POINTING_BACK).split())
_GO_AHEAD = frozenset({"do", "ahead", "proceed"})
_THANKS = frozenset(fold_text(stop_words.THANKS).split())
# A prompt made of these asks for no knowledge, however many pages happen to have them.
IDLE_WORDS = (
    frozenset(fold_text(stop_words.SMALL_TALK).split())
    | _THANKS
    | _POINTS_BACK
    | function_words(ENGLISH)
    | function_words(None)
)
_FEW_WORDS = 2
_SOME_WORDS = 6
_FILES_NAMED = 2


@dataclass(frozen=True)
class Cue:
    """What to recall for. `text` is the prompt, the error, or what is being written to the file.

    `earlier` has the last turns, the oldest first. `files` has paths within the project: those
    being read or edited or, with a prompt, those that the last turns touched.
    """

    text: str
    kind: Literal["prompt", "error", "file"] = "prompt"
    earlier: tuple[str, ...] = ()
    files: tuple[str, ...] = ()

    @cached_property
    def gist(self) -> str:
        """The text without what was pasted into it, and with no quotation to match exactly."""
        return _gist(self.text, _PROMPT_CHARS)

    @cached_property
    def prose(self) -> str:
        """All of the text but its code, for finding names and paths."""
        return _gist(self.text, len(self.text))

    @property
    def phrases(self) -> list[str]:
        """What the text has in double quotes, folded."""
        return [" ".join(fold_text(each).split()) for each in _QUOTED.findall(self.text)]

    @cached_property
    def turns(self) -> list[str]:
        """The gist of each earlier turn."""
        return [_gist(turn, _TURN_CHARS) for turn in self.earlier]

    @property
    def background(self) -> str:
        """What the conversation has just been about, the latest first."""
        turns: list[str] = []
        for turn in reversed(self.turns):
            if len(turns) < 2 or len(" ".join(turns)) < _ENOUGH_BACKGROUND_CHARS:
                turns.append(turn)
        files = [] if self.kind == "file" else self.files[-_FILES_NAMED:]
        return " ".join([*turns, *(PurePosixPath(file).name for file in files)])

    @cached_property
    def words(self) -> list[str]:
        return [word for token in Analyzer().tokens(self.gist) for word in token.words]

    @property
    def subject(self) -> set[str]:
        """The words that say what it is about."""
        return set(self.words) - IDLE_WORDS

    @property
    def is_small_talk(self) -> bool:
        """Whether it only thanks, greets or agrees. Agreeing to a proposal starts work on that."""
        if _is_question(self.text):
            return False
        if self.earlier and not _GO_AHEAD.isdisjoint(self.words):
            return False
        is_answer = bool(self.earlier) and _is_question(self.earlier[-1])
        if _THANKS.isdisjoint(self.words):
            return not (self.subject or is_answer)
        return len(self.subject) <= (0 if is_answer else 1)

    @property
    def means_a_person(self) -> bool:
        """Whether it has a personal pronoun."""
        return not _PERSONAL_PRONOUNS.isdisjoint(self.words)

    @property
    def points_back(self) -> bool:
        """Whether it has a pronoun, and too little else to be understood by itself."""
        return not _POINTS_BACK.isdisjoint(self.words) and len(self.subject) <= _SOME_WORDS

    @property
    def is_terse(self) -> bool:
        """Whether it has too few words to be understood without the turns before it."""
        return len(self.subject) <= _FEW_WORDS


def error_in(output: str, *, has_failed: bool) -> str:
    """The lines of a command's output that say what went wrong. Without any, it is empty."""
    cut = (line.strip()[:_ERROR_LINE_CHARS] for line in _COLOURS.sub("", clean(output)).split("\n"))
    lines = list(dict.fromkeys(line for line in cut if not _STACK_LINE.match(line)))
    reports = [at for at, line in enumerate(lines) if _REPORTS_AN_ERROR.search(line)]
    # The first is usually the cause, and the last the summary.
    kept = {*reports[:1], *reports[1 - _ERROR_LINES :]}
    if has_failed and not reports:
        kept = {0, *range(len(lines))[-_ERROR_LINES:]}
    elif reports and len(lines[reports[0]].split()) <= _WORDS_OF_A_HEADLINE:
        kept |= {reports[0] + 1, reports[0] + 2}  # the message follows the error's class or code
    return "\n".join(line for at, line in enumerate(lines) if at in kept)


def error_codes_in(text: str) -> list[str]:
    """The error codes in a text, such as P2024, TS2307, ENOSPC and ERR_PNPM_OUTDATED_LOCKFILE."""
    return [code for code in dict.fromkeys(_ERROR_CODE.findall(text)) if code != "ERROR"]


def _gist(text: str, chars: int) -> str:
    text = clean(text)
    prose = _QUOTES.sub(" ", _FENCED.sub("\n", text).strip() or text).strip()
    return prose if len(prose) <= chars else f"{prose[: chars // 2]}\n{prose[-chars // 2 :]}"


def _is_question(text: str) -> bool:
    return any(mark in text[-_TURN_CHARS:] for mark in "?？؟")
