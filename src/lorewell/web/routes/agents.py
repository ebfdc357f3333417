"""Each agent's own files."""

import json
from typing import Any

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request
from starlette.datastructures import UploadFile
from starlette.responses import Response

from lorewell.errors import InvalidInput
from lorewell.notes import splice
from lorewell.notes.encoding import has_surrogates
from lorewell.notes.note import Note
from lorewell.store.files import blob_hash
from lorewell.web.replies import expected_version, reply
from lorewell.web.routes.common import AsOf, Condition, Who
from lorewell.workspace.agent_files import text_of

router = APIRouter(prefix="/api/agents", tags=["Agents' files"])
_TEXT = {"type": "string"}


def _takes(**kinds: dict[str, Any]) -> dict[str, Any]:
    types = {"json": "application/json", "form": "multipart/form-data"}
    content = {types[k]: {"schema": {"type": "object", "properties": v}} for k, v in kinds.items()}
    return {"requestBody": {"content": content}}


@router.get("")
def agents(who: Who) -> Response:
    """The agents that have files."""
    return reply({"items": who.agents()})


@router.get("/{agent}/kb")
def files(who: Who, agent: str, as_of: AsOf = None) -> Response:
    """An agent's files, by name."""
    return reply({"files": who.files_of(agent).files(as_of=as_of)})


@router.get("/{agent}/prompt")
def prompt(who: Who, agent: str) -> Response:
    """The listing for the agent's system prompt."""
    return reply({"prompt": who.files_of(agent).prompt()})


@router.post(
    "/{agent}/kb",
    openapi_extra=_takes(
        json={"filename": _TEXT, "content": _TEXT}, form={"file": _TEXT | {"format": "binary"}}
    ),
)
async def create(
    request: Request,
    who: Who,
    agent: str,
    if_match: Condition = None,
    if_none_match: Condition = None,
) -> Response:
    """Upload a file, or create one from JSON. It replaces, unless `If-None-Match: *`."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        async with request.form() as form:
            upload = form.get("file")
            if not isinstance(upload, UploadFile) or not upload.filename:
                raise InvalidInput("No file provided", "Send it as the field `file`.")
            name, data = upload.filename, await upload.read()
    else:
        fields, data = await _json_content(request)
        name = fields.get("filename") or ""
        if not name or not isinstance(name, str):
            raise InvalidInput("filename is required", "Give it.")
    expect = expected_version(if_match, if_none_match)
    await run_sync(lambda: who.files_of(agent).put(name, data, expect=expect))
    return reply({"success": True, "filename": name}, version=blob_hash(data))


@router.get("/{agent}/kb/{filename:path}")
def read(who: Who, agent: str, filename: str, as_of: AsOf = None) -> Response:
    """A file's text."""
    data = who.files_of(agent).get(filename, as_of=as_of)
    return reply({"filename": filename, "content": text_of(data)}, version=blob_hash(data))


@router.put("/{agent}/kb/{filename:path}", openapi_extra=_takes(json={"content": _TEXT}))
async def update(
    request: Request,
    who: Who,
    agent: str,
    filename: str,
    if_match: Condition = None,
    keep_form: bool = False,
) -> Response:
    """Replace a file that exists. With `keep_form`, its encoding, BOM and line ends stay."""
    _, given = await _json_content(request)

    def replace() -> str:
        files = who.files_of(agent)
        old, data = files.get(filename), given
        if keep_form:
            note = splice.rewrite(Note.from_bytes(old), given.decode())
            data = note.form.encode_or_widen(note.text)
        files.put(filename, data, expect=expected_version(if_match))
        return blob_hash(data)

    return reply({"success": True, "filename": filename}, version=await run_sync(replace))


@router.delete("/{agent}/kb/{filename:path}")
def delete(who: Who, agent: str, filename: str, if_match: Condition = None) -> Response:
    """Delete a file. History keeps it."""
    who.files_of(agent).put(filename, None, expect=expected_version(if_match))
    return reply({"success": True})


async def _json_content(request: Request) -> tuple[dict[str, Any], bytes]:
    try:
        fields = json.loads(await request.body(), strict=False)
    except (ValueError, RecursionError):
        fields = None
    content = fields.get("content", "") if isinstance(fields, dict) else None
    if not isinstance(fields, dict) or not isinstance(content, str) or has_surrogates(content):
        raise InvalidInput("The body must be a JSON object, with text as its content", "Fix it.")
    return fields, content.encode()
