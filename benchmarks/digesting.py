"""The trips and tokens that it takes to digest a long document in full, over MCP.

python benchmarks/digesting.py FILE [ROOM...]

FILE may be gzipped, as Debian's are. Each ROOM is a `material_bytes`, and 0 stands for the default.
A script answers: it quotes one line for each KB that it is shown, and passes over nothing.
"""

import argparse
import gzip
import json
import os
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from mcp_types import TextContent

import lorewell
from lorewell.notes.note import Note
from lorewell.token_counts import estimate_tokens

_SOURCE = re.compile(r"<(\w{6}) source [^\n]*>\n(.*?)\n</\1>", re.DOTALL)
_PLAIN_LINE = re.compile(r"^[A-Z][A-Za-z ,]{40,}", re.MULTILINE)
_CLAIMS_TO_A_SUBJECT = 4


@dataclass
class Tally:
    trips: int = 0
    read: int = 0
    written: int = 0
    largest: int = 0
    sent_back: int = 0
    shown: list[str] = field(default_factory=list)


def answer_to(text: str, number: int) -> dict[str, Any]:
    lines = [line.rpartition(" ")[0] for line in _PLAIN_LINE.findall(text)]
    wanted = len(text) // 1000 or 1
    claims = [{"text": f"{line}.", "quote": line} for line in lines[:: len(lines) // wanted or 1]]
    subjects = [
        {
            "title": " ".join(claims[at]["quote"].split()[:4]),
            "type": "concept",
            "description": "A subject of the document.",
            "claims": claims[at : at + _CLAIMS_TO_A_SUBJECT],
        }
        for at in range(0, min(wanted, len(claims)), _CLAIMS_TO_A_SUBJECT)
    ]
    return {"summary": f"This is part {number}.", "points": [], "subjects": subjects}


async def digest(room: int) -> Tally:
    tally, arguments = Tally(), ["-m", "lorewell", "mcp", "notes"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(server) as client:

        async def call(**given: Any) -> Any:
            content = (await client.call_tool("job", given)).content[0]
            assert isinstance(content, TextContent)
            tally.trips += 1
            tally.read += estimate_tokens(content.text)
            tally.written += estimate_tokens(json.dumps(given))
            tally.largest = max(tally.largest, len(content.text.encode()))
            return json.loads(content.text)

        size = {"material_bytes": room} if room else {}
        reply = await call(base="notes", job="digest", apply=True, **size)
        while not reply["done"]:
            prompt = reply["question"]["prompt"]
            while "more" in reply:
                reply = await call(run=reply["run"], offset=len(prompt))
                prompt += reply["question"]["prompt"]
            text = _SOURCE.findall(prompt)[0][1]
            if "rejected" in reply:
                tally.sent_back += 1
                text = ""
            tally.shown.append(text)
            reply = await call(run=reply["run"], answer=answer_to(text, len(tally.shown)))
    return tally


def measure(name: str, data: bytes, room: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LOREWELL_HOME"] = scratch
        (file := Path(scratch, name)).write_bytes(data)
        with lorewell.new("notes") as base:
            body = Note.from_bytes(Path(base.ingest(str(file)).path).read_bytes()).body
            tally = anyio.run(digest, room)
            missed = Counter(body.split()) - Counter(" ".join(tally.shown).split())
            assert not missed, f"{missed.total()} words were never shown"
            assert not base.sources(pending=True)
            counts = (len(body.encode()), tally.trips, tally.sent_back, tally.largest)
            row = (*counts, tally.read, tally.written, base.facts().total)
    return f"| {room or 'default'} | {' | '.join(f'{count:,}' for count in row)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("rooms", type=int, nargs="*", default=[0, 32_000, 60_000])
    options = parser.parse_args()
    data, name = options.file.read_bytes(), options.file.name.removesuffix(".gz")
    data = gzip.decompress(data) if options.file.suffix == ".gz" else data
    os.environ["HF_HUB_OFFLINE"] = "1"  # no model is fetched, so every machine gets the same
    print("| Room | Text | Trips | Sent back | Largest reply | Tokens read | Written | Facts |")
    print("|---|---|---|---|---|---|---|---|")
    for room in options.rooms:
        print(measure(name, data, room), flush=True)


if __name__ == "__main__":
    main()
