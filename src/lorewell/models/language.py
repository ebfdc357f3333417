"""The language model that answers jobs, if one is configured."""

import json
import os
import re
from dataclasses import dataclass
from typing import Any, Protocol

from lorewell.errors import InvalidInput, LorewellError, install_command
from lorewell.models.model import NO_MODEL, is_endpoint

NO_CAPTURE = "LOREWELL_NO_CAPTURE"
"""Set for a command that answers a job, so that its own hooks do nothing."""
SERVICES = ("anthropic", "openai", "gemini", "ollama")
NAMES = (
    "anthropic:MODEL, openai:MODEL, gemini:MODEL, ollama:MODEL, URL#MODEL, claude[:MODEL], "
    "codex[:MODEL] or command:PROGRAM ARGS"
)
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
    """`text` should be JSON that fits the schema, but may be anything."""

    text: str
    input_tokens: int
    output_tokens: int


class Provider(Protocol):
    def ask(self, prompt: str, schema: dict[str, Any]) -> Completion: ...


def open_provider(name: str) -> Provider:
    """Check a name and what it needs, such as a key or a program, without calling the model."""
    kind, detail = parse_name(name)
    if kind in ("claude", "codex", "command"):
        from lorewell.models.programs import open_program

        return open_program(kind, detail)
    try:
        from lorewell.models.services import Service

        return Service(name, kind, detail)
    except ImportError as error:
        raise ProviderError(
            f"The provider {name} needs the `llm` extra.",
            f"Run `{install_command('llm')}`, or use `claude` or `codex`.",
            code="needs_llm_extra",
        ) from error


def parse_name(name: str) -> tuple[str, str]:
    """The kind of provider, which is `url` for a server, and its model or command line."""
    if is_endpoint(name):
        if model := name.partition("#")[2]:
            return "url", model
        raise ProviderError(
            f"The server {name} needs a model's name.", f"Write it as {name.rstrip('#')}#MODEL."
        )
    kind, _, detail = name.partition(":")
    if kind in ("claude", "codex") or (kind in (*SERVICES, "command") and detail.strip()):
        return kind, detail.strip()
    if name == NO_MODEL:
        raise ProviderError(
            "No provider is set.",
            f"Choose one with `lorewell models provider NAME`, where NAME is {NAMES}.",
            code="no_provider",
        )
    raise ProviderError(f"There is no provider {name!r}.", f"Use {NAMES}.")


def timeout_seconds() -> float:
    """How long one call may take."""
    given = os.environ.get(TIMEOUT_VARIABLE)
    if not given:
        return _DEFAULT_SECONDS
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", given) or not float(given):
        raise InvalidInput(f"${TIMEOUT_VARIABLE} can't be {given!r}.", "Give a number of seconds.")
    return float(given)


def too_slow(name: str, seconds: float) -> ProviderError:
    return ProviderError(
        f"{name} gave no answer in {seconds:g} seconds.",
        f"Try again, or allow more seconds in ${TIMEOUT_VARIABLE}.",
    )


def schema_in_words(schema: dict[str, Any]) -> str:
    shape = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    return f"Answer with one JSON object and nothing else. It must fit this JSON Schema:\n{shape}"


def unfenced(text: str) -> str:
    """Models that are only asked for JSON tend to put it in a code block."""
    match = _FENCED.fullmatch(text)
    return match[1].strip() if match else text
