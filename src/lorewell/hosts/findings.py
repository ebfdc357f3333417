"""What `doctor` says about one thing."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    """One finding. A problem stops something from working; a warning may be intended."""

    area: Literal["settings", "bases", "models", "vectors", "provider", "daemon", "hosts"]
    subject: str
    level: Literal["ok", "warning", "problem"]
    message: str
    fix: str | None = None
