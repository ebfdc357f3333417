"""The server as a process, driven by the official client."""

import json
import subprocess
from pathlib import Path

import anyio
import pytest
from mcp.shared.exceptions import MCPError
from mcp_client import connect
from support import LOREWELL, put, run, snapshot, text_of

import lorewell

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_main_job_in_both_protocol_generations(vault, mode):
    put(vault, "การรดน้ำ", "รดน้ำต้นไม้ทุกเช้า\n")
    put(vault, "hub", "[[การรดน้ำ]]\n")
    before = snapshot(vault.path)
    async with connect(vault.path, mode=mode) as agent:
        assert (agent.client.protocol_version >= "2026-07-28") == (mode == "auto")
        (hit,) = (await agent("search", base="vault", query="ต้นไม้"))["hits"]
        page = await agent("read", base="vault", id=hit["id"])
        stale = await agent("write", base="vault", id=hit["id"], content="x", expect="0" * 40)
        assert stale["error"]["current_version"] == page["version"]
        await agent("write", base="vault", id="new", content="one")
        await agent("edit", base="vault", id="new", old="one", new="two")
        moved = await agent("move", base="vault", old=hit["id"], new="water")
        assert text_of(vault, "hub") == "[[water]]\n"
        assert (await agent("inspect", base="vault", view="links", id="water"))["back"] == 1
        assert "+[[water]]" in (await agent("inspect", base="vault", view="diff"))["patch"]
        assert (await agent("inspect", base="vault", view="status"))["pages"] == 3
        await agent("delete", base="vault", id="hub")
        await agent("undo", base="vault", op=moved["run"])
    assert snapshot(vault.path) == before


async def test_an_agent_starts_from_nothing():
    async with connect() as agent:
        assert await agent.error("write", base="memo", id="p", content="x") == "base_not_found"
        assert (await agent("create_base", base="memo"))["created"]
        assert not (await agent("create_base", base="memo"))["created"]
        await agent("write", base="memo", id="p", content="walrus")
    async with connect() as later:
        assert "- p — walrus" in (await later("context"))["text"]


async def test_parallel_calls_are_all_applied(base):
    async with connect("notes") as agent, anyio.create_task_group() as group:
        for n in range(12):
            group.start_soon(
                lambda n=n: agent("append", base="notes", id="diary", content=f"line {n}")
            )
            group.start_soon(lambda n=n: agent("write", base="notes", id=f"p{n}", content="x"))
    assert (text_of(base, "diary").count("line "), len(base.pages())) == (12, 13)


async def test_an_agent_reaches_only_its_bases(base, vault, tmp_path):
    base.write("secret", "walrus", run="shared")
    vault.write("p", "text", run="shared")
    async with connect(vault.path) as agent:
        for name in ("notes", base.path, "..", str(tmp_path)):
            assert await agent.error("read", base=name, id="secret") == "base_not_found"
        assert await agent.error("read", base="vault", id="../x") == "outside_base"
        assert await agent.error("create_base", base="notes") == "refused"
        assert await agent.error("create_base", base=str(tmp_path / "x")) == "invalid_name"
        assert await agent.error("undo", base="vault", op="shared") == "refused"
        assert not (await agent("search", base="*", query="walrus"))["hits"]
        with pytest.raises(MCPError):
            await agent.client.read_resource("lorewell://notes/secret")


async def test_use_off_and_outside_edits_reach_a_running_server(base, workspace):
    async with connect() as agent:
        assert await agent.error("search", base="notes", query="walrus") == "base_not_found"
        workspace.use("notes")
        assert not (await agent("search", base="notes", query="walrus"))["hits"]
        put(base, "by-hand", "walrus")
        assert (await agent("search", base="notes", query="walrus"))["hits"]
        workspace.off("notes")
        assert await agent.error("read", base="notes", id="by-hand") == "base_not_found"


async def test_the_tool_list_is_small_and_annotated(base):
    async with connect("notes") as agent:
        tools = (await agent.client.list_tools()).tools
        assert len(agent.client.instructions) < 2000
        assert await agent.error("search", base="notes", q="x") == "invalid_arguments"
    assert len(tools) <= 14
    assert sum(len(tool.model_dump_json(exclude_none=True)) for tool in tools) < 14_000
    readers = {tool.name for tool in tools if tool.annotations.read_only_hint}
    harmless = {tool.name for tool in tools if not tool.annotations.destructive_hint}
    assert (readers, harmless - readers) == (
        {"context", "search", "read", "inspect"},
        {"append", "create_base"},
    )
    async with connect("notes", "--read-only") as agent:
        assert {tool.name for tool in (await agent.client.list_tools()).tools} == readers
        assert await agent.error("write", base="notes", id="p", content="x") == "read_only"


async def test_long_results_come_in_parts(vault):
    text = '"\\\n' * 4000 + "水" * 9000 + "\nend\n"
    put(vault, "long", text)
    for number in range(230):
        put(vault, f"หน้า {number}", "[[long]] walrus " + "น้ำ " * 100)
    async with connect(vault.path) as agent:
        parts = [await agent("read", base="vault", id="long")]
        while lines := parts[-1].get("next_lines"):
            assert "remain" in parts[-1]["more"]
            parts.append(await agent("read", base="vault", id="long", lines=lines))
        assert "".join(part["content"] for part in parts) == text
        for tool, key, arguments, total in [
            ("search", "hits", {"query": "walrus", "limit": 230}, 230),
            ("inspect", "links", {"view": "links", "id": "long"}, 230),
            ("inspect", "pages", {"view": "pages"}, 231),
        ]:
            seen, reply = [], {"more": True}
            while "more" in reply:
                reply = await agent(tool, base="vault", offset=len(seen), **arguments)
                seen += [item["id"] for item in reply[key]]
            assert len(set(seen)) == len(seen) == total
        assert "Folded" in (await agent("context"))["text"]
        assert (await agent("move", base="vault", old="long", new="x"))["relinked_count"] == 230
        first = await agent.client.list_resources()
        rest = await agent.client.list_resources(cursor=first.next_cursor)
        assert len({resource.uri for resource in first.resources + rest.resources}) == 231
        page = await agent.client.read_resource(rest.resources[-1].uri)
        assert page.contents[0].text.startswith("[[x]] walrus")
    assert lorewell.open(vault.path).history()[0].run.startswith("mcp-")


async def test_recall_related_and_filters_with_no_model_to_be_had(vault):
    put(vault, "a/pump", "The impeller needs a filter.")
    put(vault, "b/spares", "We keep an impeller and a filter.")
    async with connect(vault.path) as agent:
        recalled = await agent("search", base="*", query="impeller filter", mode="recall")
        assert "The impeller needs a filter." in recalled["text"]
        related = await agent("inspect", base="vault", view="related", id="a/pump")
        assert [hit["id"] for hit in related["hits"]] == ["b/spares"]
        while True:
            found = await agent("search", base="vault", query="impeller", folder="a", explain=True)
            assert [hit["signals"]["matched"] for hit in found["hits"]] == [["impeller"]]
            if "can't be downloaded" in found["notes"][0]:
                break
            await anyio.sleep(0.05)
        assert len(found["notes"]) == 1


async def test_capture_evidence_and_upkeep(base, tmp_path):
    (tmp_path / "private.txt").write_text("mine")
    async with connect("notes") as agent:
        outside = str(tmp_path / "private.txt")
        assert (
            await agent.error("ingest", base="notes", target=outside) == "outside_allowed_folders"
        )
        assert await agent.error("ingest", base="notes", target="~") == "outside_allowed_folders"
        assert (await agent("ingest", base="notes", target="."))["ingested"] == 0
        await agent("ingest", base="notes", text="Tokens last 15 minutes.", alias="spec")
        assert (await agent("inspect", base="notes", view="pending"))["total"] == 1
        claim = 'Short.[^1]\n\n[^1]: [[sources/spec]] "last 30 minutes"'
        made = await agent("write", base="notes", type="concept", title="Tokens", content=claim)
        assert "last 15 minutes" in made["warnings"][0]
        await agent("edit", base="notes", id=made["id"], old="30", new="15")
        assert (await agent("job", base="notes", job="verify"))["verified"] == [made["id"]]
        replaced = await agent("ingest", base="notes", text="Gone.", alias="spec", force=True)
        assert len(replaced["unsupported"]) == 1
        findings = (await agent("inspect", base="notes", view="lint"))["items"]
        assert {"stale", "unsupported_claim"} <= {finding["kind"] for finding in findings}
        for job in ("wrap-up", "autolink", "migrate"):
            assert "error" not in await agent("job", base="notes", job=job, apply=True)
        for kind in ("insight", "observation", "answer", "event"):
            assert (await agent("write", base="notes", type=kind, title="T", content="x"))["op"]
        assert (await agent("inspect", base="notes", view="backlinks"))["items"]


async def test_an_agent_learns_disputes_and_settles_facts(base):
    async with connect("notes") as agent:
        first = await agent(
            "learn", base="notes", text="Tokens expire after 15 minutes.", topic="a"
        )
        batch = ["Cats purr.", {"text": "Tokens expire after 30 minutes.", "refs": ["#1"]}]
        second, _ = (await agent("learn", base="notes", facts=batch, topic="a/b"))["facts"]
        (rival,) = second["conflicts"]
        assert (rival["id"], second["n"]) == (first["id"], 2)
        assert (await agent("inspect", base="notes", view="conflicts"))["total"] == 1
        await agent("learn", **rival["settle"]["learn"])
        await agent("learn", base="notes", id=second["id"], type="policy")
        where = {"applies": "a/b/c"}
        found = await agent("search", base="notes", query="", mode="facts", where=where)
        assert [fact["type"] for fact in found["facts"]] == ["policy", "observation"]
        await agent("delete", base="notes", id=found["facts"][1]["id"], reason="unsure")
        explained = await agent("inspect", base="notes", view="explain", id=second["id"])
        assert explained["evidence"][0]["status"] == "retracted"
        for view in ("topics", "scan", "clusters", "classes"):
            assert "error" not in await agent("inspect", base="notes", view=view)
        assert await agent.error("learn", base="notes", text="x", type="no") == "invalid_fact"
        for wrong in ({"colour": "red"}, {"min_confidence": "high"}):
            assert await agent.error("search", base="notes", query="", where=wrong)


def test_a_client_may_send_everything_before_it_reads_anything(vault):
    """Both pipes fill up, and messages straddle reads."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "hasty", "version": "1"}
    write = {"name": "write", "arguments": {"base": "vault", "id": "a", "content": "น้ำ " * 90_000}}
    calls = [("initialize", hello), *[("tools/list", {})] * 30, ("tools/call", write)]
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": n, "method": m, "params": p}, ensure_ascii=False)
        for n, (m, p) in enumerate(calls)
    ]
    command = [*LOREWELL, "mcp", vault.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write("\r\n".join([*lines, ""]).encode())
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in calls]
    assert sorted(reply["id"] for reply in replies if "result" in reply) == [*range(len(calls))]
    assert (server.returncode, text_of(vault, "a").split()) == (0, ["น้ำ"] * 90_000)


async def test_a_conversations_damage_is_told_beside_its_job(base):
    Path("talk.jsonl").write_text('{"role": "user", "content": "Hello."}\n{"role": "assis')
    async with connect("notes") as agent:
        reply = await agent("ingest", base="notes", target="talk.jsonl")
    assert "damaged" in reply["notes"][0] and reply["question"]
    Path("talk.jsonl").write_text('{"role": "user", "content": "Goodbye."}\n{"role": "assis')
    assert "damaged" in run("ingest", "notes", "talk.jsonl", "--force").stderr
