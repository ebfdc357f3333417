"""What became of the code that a ref cites, and how that is put to a reader."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Status = Literal["current", "moved", "changed", "gone"]
BEST_FIRST: tuple[Status, ...] = ("current", "moved", "changed", "gone")
DOUBTS = ("changed", "gone")
WHAT_TO_DO = "confirm the fact, correct it or retract it"


@dataclass(frozen=True)
class CodeCheck:
    """The verdict on a ref. `at` is where moved code is, and `now` is changed code, if short."""

    ref: str
    status: Status
    at: str | None = None
    now: str | None = None

    def describe(self) -> str:
        """One line, such as "changed: app.py::LIMIT, now `LIMIT = 5`"."""
        if self.status == "moved":
            return f"{self.ref} is now at {self.at}"
        at = f", at {self.at}" if self.at else ""
        code = " ".join((self.now or "").replace("`", "'").split())
        now = f", now `{code}`" if code else ""
        return f"{self.status}: {self.ref}{at}{now}"


def flags_of(checks: Sequence[CodeCheck]) -> tuple[str, ...]:
    """Which of "changed" and "gone" some check says."""
    return tuple(flag for flag in DOUBTS if any(check.status == flag for check in checks))


def marks_of(checks: Sequence[CodeCheck], most: int = 3) -> list[str]:
    """A line on each ref whose code is no longer as and where it was, the gravest first."""
    news = [check for check in checks if check.status != "current"]
    news.sort(key=lambda check: BEST_FIRST.index(check.status), reverse=True)
    marks = [check.describe() for check in news[:most]]
    if len(news) > most:
        marks.append(f"and {len(news) - most} more of its refs")
    return marks
