"""What `doctor` says about one thing."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    """A problem stops something from working. A warning may be just what the user wants."""

    area: Literal["settings", "bases", "models", "provider", "daemon", "hosts"]
    subject: str
    level: Literal["ok", "warning", "problem"]
    message: str
    fix: str | None = None
