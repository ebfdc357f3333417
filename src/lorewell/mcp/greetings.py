"""The answers to a client's first requests, from `greetings.json` and without the SDK.

`scripts/mcp_greetings.py` writes that file from the real tools, and a test compares every answer
with the real server's.
"""

import json
import os
from collections.abc import Sequence
from typing import Any

import lorewell

FILE = os.path.join(os.path.dirname(__file__), "greetings.json")
LOCAL = "{local}"  # stands for the part of the instructions that depends on the machine
_VERSION = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
_SERVER = "io.modelcontextprotocol/serverInfo"

Json = dict[str, Any]


def about_bases(names: Sequence[str]) -> str:
    """The sentence by which a dialect's instructions name the bases."""
    return f" The bases are: {', '.join(names[:50])}." if names else " There is no base yet."


class Greetings:
    """Those of one connection, whose first request decides the generation of the protocol."""

    def __init__(self, kit: str, profile: str, *, read_only: bool, local: str = ""):
        """Raises KeyError for an unknown kit or profile."""
        with open(FILE, encoding="utf-8") as file:
            recorded = json.load(file)
        chosen = recorded["kits"][kit]["read-only" if read_only else "full"]
        self._handshakes: list[str] = recorded["handshake_versions"]
        self._moderns: list[str] = recorded["modern_versions"]
        self._server = {"name": "lorewell", "version": lorewell.__version__}
        self._lists: dict[str, Json] = chosen["lists"]
        self._introduction = {
            "capabilities": chosen["capabilities"],
            "instructions": chosen["instructions"][profile].replace(LOCAL, local),
        }
        self._is_modern: bool | None = None
        self.first: Json | None = None  # the request that opened, if it was answered here

    def answer(self, request: Json) -> Json | None:
        """A request's result. None leaves it to the real server, as for anything unusual."""
        method, params = request["method"], request.get("params") or {}
        is_first = self._is_modern is None
        if is_first:
            self._is_modern = method != "initialize"
        elif self.first is None:
            return None
        if not isinstance(params, dict) or not isinstance(params.get("_meta", {}), dict):
            return None
        if self._is_modern:
            result = self._modern(method, params)
        else:
            result = self._handshake(params) if is_first else self._after_handshake(method, params)
        if is_first and result is not None:
            agreed = {key: result[key] for key in ("protocolVersion",) if key in result}
            self.first = request | {"params": params | agreed}
        return result

    def _handshake(self, params: Json) -> Json | None:
        version, client = params.get("protocolVersion"), params.get("clientInfo")
        if not isinstance(client, dict) or not isinstance(params.get("capabilities"), dict):
            return None
        texts = (version, client.get("name"), client.get("version"))
        if not all(isinstance(text, str) for text in texts):
            return None
        agreed = version if version in self._handshakes else self._handshakes[-1]
        return self._introduction | {"protocolVersion": agreed, "serverInfo": self._server}

    def _after_handshake(self, method: str, params: Json) -> Json | None:
        if params.keys() - {"_meta"} or _VERSION in params.get("_meta", {}):
            return None
        return {} if method == "ping" else self._lists.get(method)

    def _modern(self, method: str, params: Json) -> Json | None:
        envelope = params.get("_meta", {})
        if params.keys() - {"_meta"} or envelope.get(_VERSION) not in self._moderns:
            return None
        if not isinstance(envelope.get(_CAPABILITIES), dict):
            return None
        if method == "server/discover":
            result = self._introduction | {"supportedVersions": self._moderns}
        elif method in self._lists:
            result = self._lists[method]
        else:
            return None
        uncached = {"cacheScope": "private", "ttlMs": 0}
        return result | uncached | {"resultType": "complete", "_meta": {_SERVER: self._server}}
