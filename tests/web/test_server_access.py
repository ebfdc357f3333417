"""Who may reach the server, and agents as its peers over MCP."""

import os
import socket
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp_client import Agent, connect
from serving import OWNER, PAGES, client, served, token
from support import WARM, git, run, text_of

import lorewell
from lorewell.web.guard import is_loopback


@asynccontextmanager
async def remote(url, secret=None, mode="auto"):
    headers = {"Authorization": f"Bearer {secret}"} if secret else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, verify=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as connected,
    ):
        yield Agent(connected)


def test_no_web_page_reaches_it(base):
    with served() as url, client(url) as web:
        assert web.get(PAGES, headers={"Origin": url}).status_code == 200
        for headers in (
            {"Host": "rebound.example"},
            {"Host": "127.0.0.1.example"},
            {"Origin": "https://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site"},
            {"X-Forwarded-For": "192.0.2.1"},
        ):
            assert web.get(PAGES, headers=headers).status_code == 403
            assert web.post("/mcp", headers=headers, json={}).status_code == 403


def test_a_body_over_the_limit_is_refused_before_it_is_sent(base):
    with served() as url, client(url) as web:
        with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as line:
            head = f"PUT {PAGES}/x HTTP/1.1\r\nHost: localhost\r\nContent-Length: {10**9}\r\n\r\n"
            line.sendall(head.encode())
            assert line.recv(100).startswith(b"HTTP/1.1 413")
        unannounced = web.post("/api/login", content=iter([b" " * 70_000]))
        assert unannounced.status_code == 413


def test_another_address_is_not_opened_without_a_token(base):
    assert all(map(is_loopback, ["localhost", "127.0.0.1", "::1"]))
    assert not any(map(is_loopback, ["0.0.0.0", "::", "", "localhost.example"]))
    refused = subprocess.run(
        [*WARM, "serve", "--require-token", "--port", "0"], capture_output=True
    )
    assert refused.returncode == 1 and b"token add" in refused.stderr


def test_tokens_are_hashed_scoped_and_revocable(base):
    lorewell.new("private").close()
    reader, bot = token("reader", "--base", "notes"), token("bot", "--write", "--agent", "bot")
    stored = Path(os.environ["LOREWELL_HOME"], "data/server/tokens.json").read_text()
    assert reader not in stored + run("token", "list").stdout
    with served("--require-token") as url, client(url) as nobody, client(url, reader) as web:
        assert nobody.get(PAGES).status_code == nobody.post("/mcp").status_code == 401
        assert nobody.get("/api/agents/bot/kb").json() == {"error": "Authentication required"}
        assert [place["name"] for place in web.get("/api/bases").json()["items"]] == ["notes"]
        assert web.get("/api/bases/private/pages").status_code == 404
        for path in (f"{PAGES}/x", f"{PAGES}/preview", "/api/bases/notes/undo", "/api/jobs"):
            assert web.post(path, json={"content": "x"}).status_code == 403
        for path in ("/api/agents/bot/kb", "/api/bases/agent:bot/pages", "/api/daemon"):
            assert web.get(path).status_code == 403
        with client(url, bot) as agent:
            assert agent.post("/api/agents/bot/kb", json={"filename": "a.md"}).status_code == 200
            assert agent.post("/api/agents/x/kb", json={"filename": "a.md"}).status_code == 403
            assert agent.get(PAGES).status_code == 404
        run("token", "revoke", "reader")
        assert web.get(PAGES).status_code == 401


def test_commits_name_the_person_who_logged_in(base, workspace, tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    base.sync(str(tmp_path / "remote.git"))
    secret = token("Editor", "--write", "--person", "editor@example.com")
    with served("--require-token") as url, client(url) as web:
        assert web.post("/api/login", json={"token": "wrong"}).status_code == 401
        cookie = web.post("/api/login", json={"token": secret}).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie
        web.put(f"{PAGES}/pump", json={"content": "Daily."}).raise_for_status()
        web.post("/api/logout")
        assert web.get(PAGES).status_code == 401
    assert git(base.path, "log", "-1", "--format=%an %ae").startswith("Editor editor+write@")
    assert [problem.kind for problem in base.audit().problems] == ["wrong_author"]
    run("trust", "notes", "add", workspace.whoami().key, "--server")
    assert not base.audit().problems


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_reader_sees_a_web_edit_at_its_next_call(base, mode):
    base.write("pump", "Daily.")
    secret = token("reader")
    with served() as url, client(url) as web:
        async with remote(f"{url}/mcp/notes", secret, mode) as agent:
            assert "write" not in [tool.name for tool in (await agent.client.list_tools()).tools]
            web.put(f"{PAGES}/pump", json={"content": "Weekly."}).raise_for_status()
            assert "Weekly" in (await agent("read", base="notes", id="pump"))["content"]
            refused = await agent("write", base="notes", id="x", content="x")
            assert refused["error"]["code"] == "read_only"


@pytest.mark.anyio
@pytest.mark.parametrize("kind", ["native", "plain", "in a repository"])
async def test_writing_agents_are_peers(kind, workspace, tmp_path, request):
    if kind == "plain":
        (tmp_path / "notes").mkdir()
        workspace.register(tmp_path / "notes")
    else:
        if kind == "in a repository":
            request.getfixturevalue("project")
        workspace.new("notes", project=kind != "native")
    base = workspace.open("notes")
    base.write("pump", "Daily.")
    secrets = token("one", "--write"), token("two", "--write"), token("owner", *OWNER)
    with served("--require-token") as url, client(url, secrets[2]) as web:
        async with remote(f"{url}/mcp", secrets[0]) as one, remote(f"{url}/mcp", secrets[1]) as two:
            assert "op" in await one("write", base="notes", id="tank", content="Holds rainwater.")
            assert (await one("search", base="notes", query="rainwater"))["hits"]
            assert not (await two("search", base="notes", query="rainwater"))["hits"]
            assert web.get(f"{PAGES}/tank").status_code == 404

            web.post(f"{PAGES}/pump", json={"content": "Oil it monthly."}).raise_for_status()
            assert "monthly" in (await one("read", base="notes", id="pump"))["content"]

            peers = web.get("/api/bases/notes/peers").json()["peers"]
            assert len({peer["key"] for peer in peers if not peer["is_me"]}) == 2
            (branch,) = [peer["branch"] for peer in peers if peer["ahead"] and not peer["is_me"]]
            with client(url, secrets[0]) as itself:
                own = itself.post("/api/bases/notes/promotions", json={"branch": branch})
                assert own.status_code == 403
            web.post("/api/bases/notes/promotions", json={"branch": branch}).raise_for_status()
            assert (await two("search", base="notes", query="rainwater"))["hits"]
    assert "rainwater" in text_of(base, "tank")
    assert not base.audit().problems


@pytest.mark.anyio
async def test_profiles_on_both_transports(base):
    with served() as url:
        async with remote(f"{url}/mcp?profile=code") as far, connect("--profile", "code") as near:
            assert far.client.instructions == near.client.instructions
            assert "invariants" in far.client.instructions
            assert "error" in await far("job", job="dream")
        assert httpx.post(f"{url}/mcp?profile=none", json={}).status_code == 400


def test_a_scope_is_a_folder_and_not_its_name(tmp_path):
    folders = [tmp_path / owner / "notes" for owner in ("first", "second")]
    for folder in folders:
        folder.mkdir(parents=True)
    with served(*folders) as url, client(url, token("reader", "--base", folders[1])) as web:
        assert [place["name"] for place in web.get("/api/bases").json()["items"]] == ["notes-2"]
        assert web.get(PAGES).status_code == web.post("/mcp/notes", json={}).status_code == 404


def test_only_the_owner_sees_a_dream(base):
    with served("notes") as url, client(url) as web:
        dream = web.post("/api/jobs", json={"job": "dream"}).json()["run"]
        assert web.get(f"/api/jobs/{dream}").status_code == 200
    with served() as url, client(url, token("other")) as reader:
        assert reader.get(f"/api/jobs/{dream}").status_code == 404
        assert reader.get("/api/jobs").json()["items"] == []


def test_a_server_of_given_bases_keeps_to_them(base):
    with lorewell.new("private") as private:
        for each in (base, private):
            each.write("pump", "Daily.", run="both")
    with served("notes") as url, client(url) as web:
        assert web.post("/api/bases/notes/undo", json={"op": "both"}).status_code == 403
        web.patch("/api/bases/notes", json={"attached": True}).raise_for_status()
        assert [place["attached"] for place in web.get("/api/bases").json()["items"]] == [True]
        web.delete("/api/bases/notes", params={"force": True}).raise_for_status()
        assert web.get("/api/bases").json()["items"] == []
        assert web.get("/api/trash").json()["total"] == 1
        web.post("/api/trash/notes/restore").raise_for_status()
        assert web.get(f"{PAGES}/pump").status_code == 200


@pytest.mark.anyio
async def test_a_dream_is_out_of_reach_over_mcp(base, workspace):
    dream = workspace.jobs.start("dream").run
    with served() as url:
        async with remote(f"{url}/mcp", token("editor", *OWNER, "--base", "notes")) as agent:
            assert "error" in await agent("job", run=dream)
