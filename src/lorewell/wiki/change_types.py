"""What any change to a base is asked with, and what it gives back."""

from dataclasses import dataclass, field

from lorewell.notes.secrets import redact
from lorewell.sources.quotations import Check
from lorewell.store.ops import REASON_CHARS_READ, Intent


@dataclass(frozen=True)
class Change:
    """A write's result. `op` is None if nothing changed, and `version` if the page is gone."""

    id: str
    path: str
    version: str | None
    op: str | None
    created: bool = False
    warnings: list[str] = field(default_factory=list)
    relinked: list[str] = field(default_factory=list)  # the pages whose links a move rewrote
    citations: list[Check] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)  # the pages that a deleted source leaves stale
    flagged: list[str] = field(default_factory=list)  # the notes that rest on a retracted source


@dataclass(frozen=True)
class Request:
    """What every change may say besides its content."""

    expect: str | None = None
    run: str | None = None
    reason: str | None = None
    allow_secrets: bool = False

    def intent(self, operation: str, subject: str) -> Intent:
        """The op's intent, with any secrets in its subject and reason redacted."""
        reason = redact(self.reason[:REASON_CHARS_READ]) if self.reason else None
        return Intent(operation, redact(subject), self.run, reason)
