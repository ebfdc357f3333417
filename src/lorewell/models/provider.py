"""What all providers of a language model share: their interface, errors and time limit."""

import json
import os
import re
from dataclasses import dataclass
from typing import Any, Protocol

from lorewell.errors import InvalidInput, LorewellError

NO_CAPTURE = "LOREWELL_NO_CAPTURE"
"""Set for a command that answers a job, so that its own hooks do nothing."""
TIMEOUT_VARIABLE = "LOREWELL_PROVIDER_TIMEOUT"
_DEFAULT_SECONDS = 600.0
_FENCED = re.compile(r"\s*```(?:json)?[ \t]*\r?\n(.*)```\s*", re.DOTALL | re.IGNORECASE)


class ProviderError(LorewellError):
    """The provider can't be reached or refuses, even after retries."""

    code = "provider_error"


class Rejected(ProviderError):
    """The provider refuses the request as it stands, and may take a plainer one."""


@dataclass(frozen=True)
class Completion:
    """A model's answer. `text` should be JSON that fits the schema, but may be anything."""

    text: str
    input_tokens: int
    output_tokens: int


class Provider(Protocol):
    def ask(self, prompt: str, schema: dict[str, Any]) -> Completion: ...


def timeout_seconds() -> float:
    """How long one call may take."""
    given = os.environ.get(TIMEOUT_VARIABLE)
    if not given:
        return _DEFAULT_SECONDS
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", given) or not float(given):
        raise InvalidInput(f"${TIMEOUT_VARIABLE} can't be {given!r}.", "Give a number of seconds.")
    return float(given)


def too_slow(name: str, seconds: float) -> ProviderError:
    """The error for a call that ran out of time."""
    return ProviderError(
        f"{name} gave no answer in {seconds:g} seconds.",
        f"Try again, or allow more seconds in ${TIMEOUT_VARIABLE}.",
    )


def schema_in_words(schema: dict[str, Any]) -> str:
    """The instruction to answer in JSON, for a model that can't be held to a schema."""
    shape = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    return f"Answer with one JSON object and nothing else. It must fit this JSON Schema:\n{shape}"


def unfenced(text: str) -> str:
    """An answer without the code block that models tend to put around JSON."""
    match = _FENCED.fullmatch(text)
    return match[1].strip() if match else text
