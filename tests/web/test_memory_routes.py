"""Who is shown what agents were given and what became of cited code, and what that record keeps."""

import os
from pathlib import Path

import pytest
from hook_calls import hook
from mcp_client import connect
from serving import OWNER, client, served, token
from support import refused

from lorewell.hooks.given import latest_moments, record_search
from lorewell.hooks.record import Moment, latest_conversation

FACTS = "/api/bases/notes/facts"
OTHERS = {"reader": (), "agent": ("--write",), "scoped": (*OWNER, "--base", "notes")}


def search(web, **arguments):
    call = {"method": "tools/call", "params": {"name": "search", "arguments": arguments}}
    headers = {"Accept": "application/json, text/event-stream"}
    return web.post("/mcp", json={"jsonrpc": "2.0", "id": 1, **call}, headers=headers).text


def test_only_the_owner_sees_prompts_and_code(project, base):
    Path("config.py").write_text("RETRIES = 3\n")
    fact = base.learn("Uploads are retried.", refs=["config.py::RETRIES"]).id
    Path("config.py").write_text("RETRIES = 5\n")
    with served() as url:
        for name, options in OTHERS.items():
            with client(url, token(name, *options)) as web:
                assert "Uploads" in search(web, base="notes", query="uploads")
                assert web.get("/api/given").status_code == 403
                assert web.get(FACTS, params={"flags": "changed"}).json()["total"] == 0
                assert "= 5" not in web.get(f"/api/bases/notes/explain/{fact}").text
                assert web.patch(f"{FACTS}/{fact}", json={"confirm": True}).status_code == 403
        with client(url, token("owner", *OWNER)) as web:
            assert web.get(FACTS).json()["facts"][0]["code"][0]["now"] == "RETRIES = 5"
            past = web.get(FACTS, params={"as_of": base.history()[0].op})
            assert past.json()["facts"][0]["code"] == []
            given = web.get("/api/given").json()["items"]
            assert "= 5" not in search(web, base="notes", mode="facts")
    assert [moment["agent"] for moment in given] == [*reversed(OTHERS)]


def test_a_server_of_some_bases_shows_nothing_of_the_others(project, base, workspace):
    workspace.new("diary")
    workspace.open("diary").write("lovelace", "# Ada Lovelace\n\nShe wrote a program.\n")
    base.write("babbage", "# Charles Babbage\n\nHe built an engine.\n")
    for name in ("notes", "diary"):
        workspace.use(name)
    for prompt in ("Who was Ada Lovelace?", "Who was Charles Babbage?"):
        hook("UserPromptSubmit", prompt=prompt, session_id=prompt)
    with served("notes") as url, client(url) as web:
        said = web.get("/api/given", params={"with_empty": True}).text.lower()
    assert "babbage" in said
    assert "lovelace" not in said


@pytest.mark.anyio
async def test_searches_over_mcp_are_recorded_until_erased(project, base, workspace):
    base.write("gate", "# Gate\n\nThe gate code is 4471-9902.\n")
    async with connect("notes") as agent:
        await agent("search", base="notes", query="4471-9902")
        await agent("search", base="notes", query="the Gate code", mode="recall")
    recalled, searched = latest_moments(workspace)
    assert (searched.cue, searched.given[0]["why"]) == ("4471-9902", "it is hit 1")
    assert (recalled.event, recalled.given[0]["id"]) == ("recall", "gate")
    with refused("no_conversation"):
        latest_conversation(workspace)
    base.erase(text="4471-9902", apply=True)
    assert list(latest_moments(workspace)) == []


def test_the_record_of_searches_is_bounded(workspace, move_clock):
    folder = workspace.homes.cache / "sessions"
    given = [{"base": "notes", "id": "x" * 20_000, "score": 0, "why": ""}]
    for number in range(100):
        record_search(workspace, Moment("search", str(number), "", given=given))
    assert sum(file.stat().st_size for file in folder.iterdir()) < 1_100_000
    cues = [int(moment.cue) for moment in latest_moments(workspace)]
    assert cues == list(range(99, 99 - len(cues), -1))
    assert len(cues) >= 25

    move_clock(days=15)
    assert list(latest_moments(workspace)) == []
    for file in folder.iterdir():
        os.utime(file, (0, 0))
    record_search(workspace, Moment("search", "later", ""))
    assert len(list(folder.iterdir())) == 1


def test_facts_are_found_by_flag_or_id_with_their_version(either):
    fact = either.learn("The pump hums.").id
    either.learn([f"The tank holds {litres} litres." for litres in (200, 300)])
    assert either.facts(flags=["disputed", "stale"]).total == 2
    [found] = either.facts(id=fact).facts
    assert found.version == either.read(fact).version
    assert either.facts(id="facts/nowhere").total == 0
    with refused("invalid_input"):
        either.facts(flags="odd")
