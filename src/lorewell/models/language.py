"""Opening the language model that answers jobs, by its name."""

from lorewell.errors import install_command
from lorewell.models.model import NO_MODEL, is_endpoint
from lorewell.models.provider import Provider, ProviderError

SERVICES = ("anthropic", "openai", "gemini", "ollama")
NAMES = (
    "anthropic:MODEL, openai:MODEL, gemini:MODEL, ollama:MODEL, URL#MODEL, claude[:MODEL], "
    "codex[:MODEL] or command:PROGRAM ARGS"
)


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
