"""Providers reached over HTTP, through pydantic-ai.

Only its direct requests are used: its `Agent` prints a banner and looks for new releases.
"""

import asyncio
import json
import random
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import sleep
from typing import Any

import httpx2
from pydantic_ai import exceptions as failures
from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from lorewell.models.connections import Connection
from lorewell.models.dialogue import Call, Message, ToolSpec
from lorewell.models.provider import (
    Completion,
    ProviderError,
    Rejected,
    schema_in_words,
    timeout_seconds,
    too_slow,
    unfenced,
)
from lorewell.notes.encoding import clean
from lorewell.token_counts import estimate_tokens

_ATTEMPTS = 6
_CONNECTION_ATTEMPTS = 2  # a server that isn't running should be reported at once
_LONGEST_WAIT = 120
_PASSING = (
    failures.ModelRateLimitError,
    failures.ModelUnavailableError,
    failures.ModelServerError,
    failures.ModelEmptyResponseError,
)


class Service:
    """A provider over HTTP. Each request has its own client and loop, so any thread may ask."""

    def __init__(self, name: str, kind: str, model: str):
        self._name = name
        self._connection = Connection(name, kind, model)
        self._seconds = timeout_seconds()
        self._refused_schemas: set[str] = set()

    def ask(self, prompt: str, schema: dict[str, Any]) -> Completion:
        """Ask for structured output or, if the server refuses that, for JSON in words."""
        words = schema_in_words(schema)
        if words not in self._refused_schemas and self._connection.can_enforce(schema):
            # Other servers hold the output to a schema without showing it, or ignore it.
            shown = None if self._connection.shows_schema else words
            shape = OutputObjectDefinition(schema, name="answer")
            with suppress(Rejected):
                return self._ask(prompt, shown, output_mode="native", output_object=shape)
        reply = self._ask(prompt, words)
        self._refused_schemas.add(words)
        return reply

    def converse(
        self, system: str, messages: Sequence[Message], tools: Sequence[ToolSpec]
    ) -> Message:
        """The assistant's next message, through the service's own tool calls."""
        offered = [
            ToolDefinition(
                name=t.name,
                description=t.description,
                parameters_json_schema=t.schema,
                strict=False,
            )
            for t in tools
        ]
        history: list[wire.ModelMessage] = [wire.ModelRequest([wire.SystemPromptPart(system)])]
        for message in messages:
            if message.role == "assistant":
                history.append(
                    message.original or wire.ModelResponse([wire.TextPart(message.text)])
                )
                continue
            # The results of one message's calls must travel together.
            earlier = history.pop().parts if isinstance(history[-1], wire.ModelRequest) else []
            history.append(wire.ModelRequest([*earlier, _part(message)]))
        response = self._request(history, ModelRequestParameters(function_tools=offered))
        calls = [
            Call(c.tool_call_id, c.tool_name, c.args if isinstance(c.args, str) else _dump(c.args))
            for c in response.tool_calls
        ]
        return Message("assistant", response.text or "", calls, response)

    def _ask(self, prompt: str, system: str | None, **parameters: Any) -> Completion:
        parts: list[wire.ModelRequestPart] = [wire.SystemPromptPart(system)] if system else []
        request = wire.ModelRequest([*parts, wire.UserPromptPart(clean(prompt))])
        response = self._request([request], ModelRequestParameters(**parameters))
        text, usage = response.text or "", response.usage
        # Caps on tokens must hold for a server that reports none.
        return Completion(
            unfenced(text),
            usage.input_tokens or estimate_tokens(clean(prompt) + (system or "")),
            usage.output_tokens or estimate_tokens(clean(text)),
        )

    def _request(
        self, messages: list[wire.ModelMessage], parameters: ModelRequestParameters
    ) -> wire.ModelResponse:
        attempt = 0
        while True:
            attempt += 1
            try:
                return _run(self._send(messages, parameters))
            except (TimeoutError, httpx2.TimeoutException, failures.ModelTimeoutError) as error:
                raise too_slow(self._name, self._seconds) from error
            except Exception as error:  # the SDKs fail in many ways on a reply that isn't theirs
                wait = _wait_after(error, attempt)
                if wait is None:
                    raise self._explain(error) from error
            sleep(wait)

    async def _send(
        self, messages: list[wire.ModelMessage], parameters: ModelRequestParameters
    ) -> wire.ModelResponse:
        async with self._connection.model(self._seconds) as model, asyncio.timeout(self._seconds):
            return await model_request(
                model, messages, model_request_parameters=parameters, instrument=False
            )

    def _explain(self, error: Exception) -> ProviderError:
        status = getattr(error, "status_code", None)
        cause = _detail(getattr(error, "body", None) or getattr(error, "message", None) or error)
        if key := self._connection.key:
            cause = cause.replace(key, "[key]")  # some servers repeat the key that they refuse
        what = f"answered {status}" if status else "failed"
        message = f"{self._name} {what}: {cause[:400].rstrip('.')}."
        url = self._connection.url
        match error:
            case failures.ModelAuthenticationError():
                hint = f"Check the key in ${self._connection.key_variable}."
            case failures.ModelNotFoundError():
                hint = f"Check the model's name, and that {url} serves it."
            case failures.ModelQuotaExceededError():
                hint = "Add credit to the account, or choose another provider."
            case failures.ModelContextWindowExceededError():
                hint = "Give the server a larger context window, or choose another model."
            case failures.ModelAPIError() if isinstance(error, _PASSING):
                asked = error.retry_after
                hint = f"Try again in {asked:.0f} seconds." if asked else "Try again later."
            case failures.ModelConnectionError() | httpx2.TransportError():
                hint = f"Check that {url} is running and can be reached."
            case failures.ModelRequestRejectedError() | failures.UserError():
                return Rejected(message, "Check the model's name, or choose another model.")
            case _:
                hint = f"Check that {url} is the address of the API."
        return ProviderError(message, hint)


def _wait_after(error: Exception, attempt: int) -> float | None:
    """The seconds to wait before another try, or None if that would not help."""
    if isinstance(error, failures.ModelConnectionError | httpx2.TransportError):
        return 0.5 if attempt < _CONNECTION_ATTEMPTS else None
    if not isinstance(error, _PASSING) or attempt >= _ATTEMPTS:
        return None
    if error.retry_after is not None:
        return error.retry_after if error.retry_after <= _LONGEST_WAIT else None
    return 2.0**attempt * random.uniform(0.75, 1)


def _run(request: Coroutine[Any, Any, wire.ModelResponse]) -> wire.ModelResponse:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # a notebook, for one, has a loop running already
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, request).result()
    return asyncio.run(request)


def _part(message: Message) -> wire.ModelRequestPart:
    if message.role == "user":
        return wire.UserPromptPart(clean(message.text))
    call = message.calls[0]
    return wire.ToolReturnPart(call.tool, clean(message.text), call.id)


def _dump(arguments: Any) -> str:
    return json.dumps(arguments or {}, ensure_ascii=False)


def _detail(body: Any) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(str(body).split()) or type(body).__name__
