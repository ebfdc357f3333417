"""What the server keeps from its callers: its paths, its memory and its connections."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from serving import client, served
from support import git, posix_only, put, refused, run_json

from lorewell import limits
from lorewell.notes.json_size import ValueCount

pytestmark = pytest.mark.slow
MCP = {"Accept": "application/json, text/event-stream"}
JSON = {"Content-Type": "application/json"}
TOKENS = {"reader": [], "peer": ["--write"], "owner": ["--write", "--person", "o@example.com"]}


def call(web, tool, **arguments):
    request = {"method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    return web.post("/mcp", json={"jsonrpc": "2.0", "id": 1, **request}, headers=MCP)


@pytest.mark.parametrize("kind", TOKENS)
def test_a_token_is_never_shown_the_servers_paths(base, workspace, tmp_path, kind):
    workspace.use("notes")
    base.write("pump", "The pump runs daily. See [[fan]].")
    base.learn([{"title": "The fan hums", "text": "The fan hums at night."}])
    Path("agents/bot/kb").mkdir(parents=True)
    Path("agents/bot/kb/a.md").write_text("The pump.")
    secret = run_json("token", "add", kind, *TOKENS[kind])["token"]
    with served("--require-token") as url, client(url, secret) as web:
        routes = web.get("/openapi.json").json()["paths"]
        replies = [
            web.get(route.format_map(_Names(base=name)), params={"q": "pump", "query": "pump"})
            for route, methods in routes.items()
            for name in ("notes", "agent:bot")
            if "get" in methods
        ]
        replies += [
            web.put("/api/bases/notes/pages/fan", json={"content": "It hums."}),
            web.post("/api/bases/notes/sources", json={"target": "missing.txt"}),
            web.post("/api/bases/notes/sources", json={"text": "A manual.", "title": "Manual"}),
            web.post("/api/bases/notes/sync", json={}),
            web.post("/api/bases", json={"name": "more"}),
            web.delete("/api/bases/notes"),
            call(web, "search", query="pump"),
            call(web, "recall", query="When does the pump run?"),
            call(web, "read", base="notes", id="pump"),
            call(web, "write", base="notes", id="valve", content="It leaks."),
            call(web, "ingest", base="notes", target="missing.txt"),
            call(web, "context"),
        ]
        hit = web.get("/api/bases/notes/search?q=runs").json()["hits"][0]
        head = git(base.path, "rev-parse", "HEAD")
        Path(base.path, ".git/objects", head[:2], head[2:]).unlink()
        Path(base.path, ".git/HEAD").write_text("junk")
        replies += [web.get("/api/bases/notes/history"), call(web, "undo", base="notes", op="HEAD")]
    assert [f"{r.url}: {r.text}" for r in replies if str(tmp_path) in r.text] == []
    assert hit["path"] == "notes/pages/pump.md"


class _Names(dict):
    def __missing__(self, key):
        return {"agent": "bot", "id": "pump", "filename": "a.md"}.get(key, "HEAD")


def test_paths_stay_in_a_pages_text_and_for_the_owner_at_this_machine(base):
    text = f"{base.path}/pages is backed up to /usr/local/backup."
    put(base, "p", text)
    secret = run_json("token", "add", "reader")["token"]
    with served() as url, client(url, secret) as remote, client(url) as local:
        assert remote.get("/api/bases/notes/pages/p").json()["body"] == text
        assert text in call(remote, "read", base="notes", id="p").text
        assert local.get("/api/bases").json()["items"][0]["path"] == base.path


def test_json_that_would_swell_is_refused_unparsed(base):
    many = limits.REQUEST_VALUES + 1
    bodies = [json.dumps([each] * many).encode() for each in ([], {}, 1, 'a\\"')]
    bodies.append(json.dumps(["∀", *[[]] * many], ensure_ascii=False).encode("utf-16"))
    bodies.append(json.dumps(["•", *[[]] * many], ensure_ascii=False).encode("utf-16-le"))
    with served() as url, client(url) as web:
        for path in ("/api/bases/notes/preview", "/api/bases/notes/upload", "/mcp"):
            for body in bodies:
                refusal = web.post(path, content=body, headers=JSON | MCP)
                assert refusal.json()["error"]["code"] == "body_too_complex"
        form = {"Content-Type": "multipart/form-data"}
        assert web.put("/api/agents/a/kb/b.md", content=bodies[0], headers=form).status_code == 413
        page = {"content": '"[], {}\\' * many}
        assert web.put("/api/bases/notes/pages/p", json=page).status_code == 201
        inner = call(web, "learn", base="notes", facts=json.dumps([{}] * many))
        assert "body_too_complex" in inner.text


def test_a_draft_has_the_limit_of_a_page(base):
    put(base, "p", "Text.")
    draft = {"id": "p", "content": "a" * (limits.PAGE_BYTES + 1)}
    with served() as url, client(url) as web:
        for action, more in (("preview", {}), ("combine", {"original": ""})):
            refusal = web.post(f"/api/bases/notes/{action}", json=draft | more)
            assert refusal.json()["error"]["code"] == "page_too_large"
        lines = {"id": "p", "original": "", "content": "a\n" * (limits.COMBINED_LINES + 1)}
        assert web.post("/api/bases/notes/combine", json=lines).status_code == 413


def test_html_of_too_many_tags_is_refused(base):
    with refused("page_too_large"):
        base.ingest_bytes("a.html", b"<html><p>Text." + b"<br>" * limits.HTML_TAGS)


def test_a_page_with_too_much_markup_is_shown_as_text(base):
    with served() as url, client(url) as web:
        draft = {"content": "%% private %%<b>" + "*a* " * 100_001}
        shown = web.post("/api/bases/notes/preview", json=draft).json()["html"]
    assert shown.startswith("<pre>&lt;b&gt;*a* *a*")


@given(st.lists(st.text('\\",[{a')), st.integers(1, 5))
def test_values_are_counted_however_the_bytes_arrive(texts, step):
    data, values = json.dumps(texts).encode(), ValueCount()
    counts = [values.add(data[at : at + step]) for at in range(0, len(data), step)]
    assert counts[-1] == max(len(texts), 1)


@contextmanager
def impatient_server():
    """Yields the process, and a function that connects to it and sends some bytes."""
    program = (
        "from lorewell import limits; limits.STALL_SECONDS = 0.6\n"
        "from lorewell.__main__ import main; main()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program, "serve", "--port", "0", "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"LOREWELL_EMBEDDER": "none"},
    ) as server:
        try:
            port = urlsplit(json.loads(server.stdout.readline())["url"]).port

            def send(data):
                connection = socket.socket()
                connection.settimeout(60)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
                connection.connect(("127.0.0.1", port))
                connection.sendall(data)
                return connection

            yield server, send
        finally:
            server.kill()
        assert b"Traceback" not in server.stderr.read()


def head(method, path, *lines):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *lines, "", ""]).encode()


def read_to_the_end(connection):
    data = b""
    with connection, suppress(ConnectionError):
        while more := connection.recv(1 << 16):
            data += more
    return data


def test_a_client_that_stalls_is_dropped(base):
    form = "Content-Type: multipart/form-data; boundary=b"
    with impatient_server() as (_, send):
        stalled = [
            send(b""),
            send(b"GET /api/me HTTP/1.1\r\nHo"),
            send(head("POST", "/mcp", "Content-Length: 9") + b"{"),
            send(head("PUT", "/api/bases/notes/pages/p", "Transfer-Encoding: chunked")),
            send(head("POST", "/api/bases/notes/upload", form, "Content-Length: 99") + b"--b"),
            send(head("POST", "/api/agents/a/kb", form, "Content-Length: 99") + b"--b"),
        ]
        assert [read_to_the_end(connection) for connection in stalled] == [b""] * len(stalled)
        later = send(head("GET", "/api/me"))
        assert b"200 OK" in later.recv(1 << 16)
        later.sendall(b"GET /api")
        read_to_the_end(later)


@posix_only
def test_a_client_that_does_not_read_is_dropped_and_lets_the_server_stop(base):
    Path(base.path, "large.bin").write_bytes(bytes(30_000_000))
    with impatient_server() as (server, send):
        connection = send(head("GET", "/api/bases/notes/files/large.bin"))
        assert b"200 OK" in connection.recv(100)
        server.terminate()
        server.wait(60)  # it waits for every reply that is under way
        assert len(read_to_the_end(connection)) < 30_000_000


@posix_only
def test_ctrl_c_twice_ends_a_busy_server_quietly(base):
    with impatient_server() as (server, send):
        waiting = send(head("POST", "/mcp", "Content-Length: 9", "Expect: 100-continue"))
        assert b"100 Continue" in waiting.recv(100)
        while server.poll() is None:
            server.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                server.wait(0.05)
        waiting.close()
