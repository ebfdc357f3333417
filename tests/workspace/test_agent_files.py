"""Each agent's own files, over HTTP, in Python and over MCP."""

import subprocess
import sys
from pathlib import Path

import pytest
from mcp_client import connect
from serving import client, served

from lorewell import AgentFiles

KB = "/api/agents/shop_bot/kb"


@pytest.fixture
def web():
    with served() as url, client(url) as opened:
        yield opened


def test_the_documented_requests(web):
    assert web.get(KB).json() == {"files": []}
    saved = b"\xef\xbb\xbf# Caf\xc3\xa9\r\n\r\nNo final newline"
    done = web.post(KB, files={"file": ("rooms.md", saved)})
    assert (done.status_code, done.json()) == (200, {"success": True, "filename": "rooms.md"})
    assert Path("agents/shop_bot/kb/rooms.md").read_bytes() == saved
    web.post(KB, json={"filename": "faq.md", "content": "# FAQ\n\n14:00"}).raise_for_status()
    web.put(f"{KB}/faq.md", json={"content": "# FAQ\n\n15:00"}).raise_for_status()
    assert web.get(f"{KB}/faq.md").json() == {"filename": "faq.md", "content": "# FAQ\n\n15:00"}
    files = web.get(KB).json()["files"]
    assert [(f["filename"], f["size"]) for f in files] == [("faq.md", 12), ("rooms.md", len(saved))]
    assert isinstance(files[0]["modified"], float)
    assert web.delete(f"{KB}/faq.md").json() == {"success": True}
    assert sorted(path.name for path in Path("agents/shop_bot/kb").iterdir()) == ["rooms.md"]


def test_the_documented_errors(web):
    for answer, status, error in (
        (web.get(f"{KB}/none.md"), 404, "File not found"),
        (web.put(f"{KB}/none.md", json={"content": "x"}), 404, "File not found"),
        (web.delete(f"{KB}/none.md"), 404, "File not found"),
        (web.post(KB, files={"other": ("a.md", b"x")}), 400, "No file provided"),
        (web.post(KB, json={"content": "x"}), 400, "filename is required"),
        (web.post(KB, json={"filename": "../a.md"}), 400, "Invalid filename"),
        (web.post(KB, json={"filename": "a\\b.md"}), 400, "Invalid filename"),
        (web.get(f"{KB}/a/b.md"), 400, "Invalid filename"),
    ):
        assert (answer.status_code, answer.json()) == (status, {"error": error})
    assert not Path("agents").exists()


@pytest.mark.parametrize("folder", ["agents", "bots"])
def test_files_of_any_type_have_search_history_and_undo(folder):
    files = AgentFiles("shop_bot", folder)
    files.put("prices.txt", b"A double room costs 90.\r\n")
    files.put("index.md", b"Breakfast is at eight.")
    files.put("logo.png", b"\x89PNG\0one")
    op = files.put("logo.png", b"\x89PNG\0two")
    assert [hit.id for hit in files.base.search("room")] == ["prices.txt"]
    assert [hit.id for hit in files.base.search("breakfast")] == ["index"]
    assert "costs 90" in files.base.read("prices.txt").body
    files.base.undo(op)
    assert files.get("logo.png") == b"\x89PNG\0one"
    files.base.undo(files.put("prices.txt", None))
    assert files.get("prices.txt") == b"A double room costs 90.\r\n"


@pytest.mark.parametrize("text", ["line\n" * 250, "ก" * 5000, "ไทย " * 30 + "\n" + "x" * 9000])
def test_reading_on_gives_the_whole_file(text):
    files = AgentFiles("bot")
    files.put("long.md", text.encode())
    parts = [files.read("long.md")]
    while "next_offset" in parts[-1]:
        parts.append(files.read("long.md", parts[-1]["next_offset"]))
    assert len(parts) > 1 and "".join(part["content"] for part in parts) == text
    assert parts[0]["remaining_lines"] == (150 if text.startswith("line") else 1)


def test_the_tool_stays_in_its_folder():
    AgentFiles("other").put("private.md", b"Theirs.")
    files = AgentFiles("bot")
    files.put("faq.md", b"x" * 2345)
    (files.root / "link.md").symlink_to("../../other/kb/private.md")
    for name in ("../../other/kb/private.md", "link.md", str(files.root / "faq.md"), ""):
        assert set(files.read(name)) == {"error"}
    assert files.prompt().splitlines()[2:] == ["- faq.md (2.3 KB)"]


@pytest.mark.anyio
async def test_the_mcp_mode_sees_an_edit_at_its_next_call(web):
    web.post(KB, json={"filename": "faq.md", "content": "14:00"})
    async with connect("--agent", "shop_bot") as agent:
        assert [tool.name for tool in (await agent.client.list_tools()).tools] == ["read"]
        assert "- faq.md (0.0 KB)" in agent.client.instructions
        web.put(f"{KB}/faq.md", json={"content": "15:00"})
        assert (await agent("read", filename="faq.md"))["content"] == "15:00"
        assert "faq.md" in (await agent("read", filename="nope.md"))["error"]["hint"]


def test_the_example_agent_answers_from_a_file():
    example = Path(__file__).parents[2] / "examples" / "file_agent.py"
    said = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True)
    assert "read(watering.md)" in said.stdout and "07:00" in said.stdout


def test_conditions_keep_a_file_from_being_overwritten(web):
    version = web.post(KB, json={"filename": "faq.md", "content": "14:00"}).headers["etag"]
    new = web.post(KB, json={"filename": "faq.md"}, headers={"If-None-Match": "*"})
    web.put(f"{KB}/faq.md", json={"content": "15:00"}, headers={"If-Match": version})
    stale = web.delete(f"{KB}/faq.md", headers={"If-Match": version})
    assert new.status_code == stale.status_code == 412
    assert web.get(f"{KB}/faq.md").json()["content"] == "15:00"


def test_files_that_were_already_there_gain_search_and_undo():
    Path("bots/shop_bot/kb").mkdir(parents=True)
    Path("bots/shop_bot/kb/prices.txt").write_text("A room costs 90.")
    files = AgentFiles("shop_bot", "bots")
    assert files.get("prices.txt")
    files.base.undo(files.put("prices.txt", b"Closed."))
    assert [hit.id for hit in files.base.search("room")] == ["prices.txt"]


def test_the_tool_takes_whatever_a_model_sends():
    files = AgentFiles("bot")
    files.put("faq.md", b"At 14:00")
    assert files.read("faq.md", "3")["content"] == "14:00"
    assert files.read("faq.md", None)["content"] == "At 14:00"
    for arguments in (("faq.md", "next"), ("faq.md", [1]), (None,), (7,)):
        assert set(files.read(*arguments)) == {"error"}
