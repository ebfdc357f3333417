"""Where each service is, which key it gets, and its pydantic-ai model."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from importlib import import_module
from ssl import SSLContext
from typing import Any

import httpx2
from pydantic_ai.models import Model

from lorewell.models.provider import ProviderError

KEY_VARIABLE = "LOREWELL_PROVIDER_API_KEY"
_KEYS = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "ollama": ("OLLAMA_API_KEY",),
    "url": (KEY_VARIABLE,),
}
_URLS = {
    "anthropic": ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    "openai": ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
    "ollama": ("OLLAMA_BASE_URL", "http://localhost:11434/v1"),
}
_MODULES = {"anthropic": "anthropic", "gemini": "google"}
_PLAIN_HEADERS = (
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
)
_ANTHROPIC_OUTPUT_TOKENS = 16_000  # its API wants a limit
_CONNECT_SECONDS = 15


class Connection:
    def __init__(self, name: str, kind: str, model: str):
        # Now rather than at the first request, so that a missing SDK is reported as such.
        import_module(f"pydantic_ai.models.{_MODULES.get(kind, 'openai')}")
        self._kind, self._model = kind, model
        self._is_vendor = kind not in ("ollama", "url")
        variables = _KEYS[kind]
        self.key_variable = next(filter(os.environ.get, variables), variables[0])
        self.key = os.environ.get(self.key_variable, "").strip()
        if self._is_vendor and not self.key:
            raise ProviderError(f"{name} needs a key.", f"Put it in ${self.key_variable}.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise ProviderError(
                f"${self.key_variable} holds characters that no key has.", "Copy the key again."
            )
        if kind == "url":
            self.url = name.partition("#")[0].rstrip("/").removesuffix("/chat/completions")
        else:
            self.url = os.environ.get(_URLS[kind][0]) or _URLS[kind][1]
        if kind == "ollama":
            self.url = self.url.rstrip("/").removesuffix("/v1") + "/v1"

    @property
    def shows_schema(self) -> bool:
        """Whether the service itself tells the model the schema of a structured output."""
        return self._is_vendor

    def can_enforce(self, schema: dict[str, Any]) -> bool:
        """Whether output can be held to a schema. Anthropic holds one with free keys to `{}`."""
        return self._kind != "anthropic" or not _has_free_keys(schema)

    @asynccontextmanager
    async def model(self, seconds: float) -> AsyncIterator[Model]:
        """The pydantic-ai model, on an HTTP client that lasts as long as the context."""
        # A redirect would take the pages to a host that the user never named.
        async with httpx2.AsyncClient(
            timeout=httpx2.Timeout(seconds, connect=_CONNECT_SECONDS),
            follow_redirects=False,
            verify=_certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
            event_hooks={"request": [] if self._is_vendor else [self._keep_plain_headers]},
        ) as client:
            build = {"anthropic": self._anthropic, "gemini": self._gemini}
            yield build.get(self._kind, self._openai)(client)

    async def _keep_plain_headers(self, request: httpx2.Request) -> None:
        """Drop the user's OpenAI account, which its SDK would send to any server."""
        for header in [header for header in request.headers if header not in _PLAIN_HEADERS]:
            del request.headers[header]
        if self.key:
            request.headers["authorization"] = f"Bearer {self.key}"

    def _anthropic(self, client: httpx2.AsyncClient) -> Model:
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        sdk = AsyncAnthropic(api_key=self.key, base_url=self.url, http_client=client, max_retries=0)
        return AnthropicModel(
            self._model,
            provider=AnthropicProvider(anthropic_client=sdk),
            settings={"max_tokens": _ANTHROPIC_OUTPUT_TOKENS},
        )

    def _gemini(self, client: httpx2.AsyncClient) -> Model:
        from google.genai.types import HttpRetryOptions
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        once = HttpRetryOptions(attempts=1)
        provider = GoogleProvider(
            api_key=self.key, base_url=self.url, http_client=client, retry_options=once
        )
        return GoogleModel(self._model, provider=provider)

    def _openai(self, client: httpx2.AsyncClient) -> Model:
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import (
            OpenAIChatModel,
            OpenAIResponsesModel,
            OpenAIResponsesModelSettings,
        )
        from pydantic_ai.providers.openai import OpenAIProvider
        from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

        # Given no key, the SDK would take $OPENAI_API_KEY.
        key = self.key or "unused"
        sdk = AsyncOpenAI(api_key=key, base_url=self.url, http_client=client, max_retries=0)
        if self._is_vendor:
            # Its newer models take tools only through this API, which by default keeps a copy.
            return OpenAIResponsesModel(
                self._model,
                provider=OpenAIProvider(openai_client=sdk),
                settings=OpenAIResponsesModelSettings(openai_store=False),
            )
        # Whether a schema is taken depends on the server, not on the model's name, so just try.
        provider = OpenAICompatibleProvider(
            self._kind, openai_client=sdk, profile={"supports_json_schema_output": True}
        )
        return OpenAIChatModel(self._model, provider=provider)


@lru_cache(maxsize=1)
def _certificates(*chosen_by: str | None) -> SSLContext:
    """The trusted certificates, cached: loading them may take longer than a model's answer."""
    return httpx2.create_ssl_context()


def _has_free_keys(part: Any) -> bool:
    if not isinstance(part, dict):
        return isinstance(part, list) and any(map(_has_free_keys, part))
    takes_more = part.get("additionalProperties", "properties" not in part)
    is_free = part.get("type") == "object" and bool(takes_more)
    return is_free or any(map(_has_free_keys, part.values()))
