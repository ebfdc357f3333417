"""An OpenAI-compatible embeddings endpoint, named as URL#MODEL."""

import http.client
import json
import os
import urllib.request
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import sleep, time
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

import numpy as np

from lorewell.errors import InvalidInput
from lorewell.models.model import ModelError, Vectors

KEY_VARIABLE = "LOREWELL_EMBEDDING_API_KEY"
_BATCH = 32
# A search falls back on keywords rather than wait.
HURRIED_SECONDS = 3.0
_PATIENT_SECONDS = 120
_ATTEMPTS = 6
_LONGEST_WAIT = 120
_ERROR_BYTES, _ERROR_CHARS = 20_000, 400


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Refuses redirects, which would take the key and pages to a host that nobody named."""

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


class EndpointEmbedder:
    def __init__(self, name: str, *, hurried: bool = False):
        self._seconds = HURRIED_SECONDS if hurried else _PATIENT_SECONDS
        self._attempts = 1 if hurried else _ATTEMPTS
        url, _, self._model = name.partition("#")
        if not self._model:
            raise InvalidInput(
                f"The endpoint {url} needs a model's name.", f"Write it as {url}#MODEL."
            )
        self._url = url.rstrip("/").removesuffix("/embeddings") + "/embeddings"

    def embed(self, texts: list[str]) -> Vectors:
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return np.concatenate([self._request(batch) for batch in batches])

    def _request(self, texts: list[str]) -> Vectors:
        body = json.dumps({"model": self._model, "input": texts, "encoding_format": "float"})
        try:
            items = sorted(self._post(body)["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], dtype=np.float32)
        except (OSError, http.client.HTTPException) as error:
            raise self._failure(str(getattr(error, "reason", error))) from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise self._failure("its answer holds no embeddings") from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise self._failure("its answer doesn't hold one vector for each text")
        return vectors

    def _post(self, body: str) -> Any:
        """The JSON of the answer. A rate limit is waited out, unless the caller is in a hurry."""
        request = urllib.request.Request(self._url, body.encode(), self._headers())
        opener, attempt = urllib.request.build_opener(_NoRedirects), 0
        while True:
            attempt += 1
            try:
                with opener.open(request, timeout=self._seconds) as reply:
                    answer = json.load(reply)
            except HTTPError as error:
                with error:
                    said = error.read(_ERROR_BYTES).decode(errors="replace")
                wait = _wait_asked(error, attempt)
                # OpenAI reports spent credit as a rate limit, though no wait ends it.
                may_pass = error.code == 429 and "insufficient_quota" not in said
                if not may_pass or attempt >= self._attempts or wait > _LONGEST_WAIT:
                    status = f"it answered {error.code} {error.reason}"
                    raise self._failure(status, said) from error
                sleep(wait)
                continue
            if isinstance(answer, dict) and "data" not in answer:
                raise self._failure("its answer holds no embeddings", json.dumps(answer))
            return answer

    def _key(self) -> str:
        key = os.environ.get(KEY_VARIABLE)
        if not key and urlsplit(self._url)[:2] == ("https", "api.openai.com"):
            key = os.environ.get("OPENAI_API_KEY")
        return (key or "").strip()

    def _headers(self) -> dict[str, str]:
        authorization = {"Authorization": f"Bearer {key}"} if (key := self._key()) else {}
        return {"Content-Type": "application/json", **authorization}

    def _failure(self, why: str, said: str = "") -> ModelError:
        detail = _message_in(said)
        if key := self._key():
            detail = detail.replace(key, "[key]")  # some servers repeat the key that they refuse
        if detail:
            why += f": {detail[:_ERROR_CHARS].rstrip('.')}"
        return ModelError(
            f"The endpoint {self._url} failed: {why}.",
            f"Check that it is running and serves {self._model!r}; a key goes in ${KEY_VARIABLE}.",
        )


def _wait_asked(error: HTTPError, attempt: int) -> float:
    """The seconds in `Retry-After`, which may be a date, or else a wait that doubles."""
    told = error.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(told))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(told).timestamp() - time())
    return 2.0**attempt


def _message_in(body: str) -> str:
    """An error's own words, on one line."""
    said: Any = body
    with suppress(ValueError, RecursionError):
        said = json.loads(body)
    while isinstance(said, dict) and (
        inner := said.get("error") or said.get("message") or said.get("detail")
    ):
        said = inner
    return " ".join("".join(c if c.isprintable() else " " for c in str(said or "")).split())
