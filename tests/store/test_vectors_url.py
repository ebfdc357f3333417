"""The setting `vectors.url`: it needs trust, and its password is never shown."""

from pathlib import Path

import pytest
from mcp_client import connect
from postgres import PASSWORD
from serving import client, served
from support import posix_only, refused, run, run_json

import lorewell
from lorewell.store.database_urls import DatabaseUrl

URL = f"postgresql://me:{PASSWORD}@127.0.0.1:5/db"


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("postgresql://me@db.example/v", "postgresql://me@db.example/v"),
        (
            "postgres://me:hush@[::1]:5,b/v?sslmode=require",
            "postgres://me:***@[::1]:5,b/v?sslmode=require",
        ),
        ("postgresql://a/v?password=hush&host=b", "postgresql://a/v?password=***&host=b"),
        ("postgresql://a/v?password=hu&sh=hush", "postgresql://a/v?password=***&***"),
        ("postgresql://a/v?sslpassword=hush", "postgresql://a/v?***"),
        ("password = 'hu\\' sh' host=a port=5", "password=*** host=a port=5"),
        ("dbname=postgresql://me:hush@a", "dbname=***"),
        ("postgresql://me:hu@sh@a/v", "***"),
        ("postgresql://me:12/hush@a/v", "***"),
        ("postgresql://me:hush", "***"),
        ("postgresql://a?password=hu:s@h", "***"),
        ("postgresql://a/v?password=hu&sh", "***"),
        ("host=a password=hu sh", "***"),
        ("host=a password='hush", "***"),
    ],
)
def test_only_harmless_parts_are_shown(given, shown):
    url = DatabaseUrl(given)
    assert url.revealed == given
    assert url == shown


def test_no_command_prints_the_password():
    commands = [
        ("config", "set", "vectors.url", URL),
        ("config", "get", "vectors.url", "--json"),
        ("config", "list"),
        ("config", "set", "vectors.url", f"mysql://me:{PASSWORD}@a", "--json"),
        ("config", "set", "vectors.url", "host=a", f"password={PASSWORD}"),
        ("config", "get", f"vectors.url={URL}"),
        ("doctor", "--json"),
    ]
    said = [done.stdout + done.stderr for done in (run(*command) for command in commands)]
    assert all(said) and PASSWORD not in "".join(said)
    assert all("me:***@127.0.0.1" in text for text in (*said[:3], said[-1]))


def test_a_cloned_projects_database_needs_trust(workspace):
    Path(".lorewell").mkdir()
    file = Path(".lorewell/settings.toml")
    file.write_text(f'[vectors]\nurl = "{URL}"\n')
    assert workspace.settings().vectors_url is None
    said = [run_json("config", "list"), run_json("doctor"), run_json("config", "trust")]
    assert all("me:***@127.0.0.1" in str(each) and PASSWORD not in str(each) for each in said)
    assert workspace.settings().vectors_url.revealed == URL
    assert "hold the database's password" in str(run_json("doctor"))
    file.write_text(f'[vectors]\nurl = "{URL.replace(PASSWORD, "other")}"\n')
    assert workspace.settings().vectors_url is None
    file.write_text(f'[vectors]\nurl = ["{URL}"]\n')
    assert "can't be '***'" in workspace.settings().notes[0]


@posix_only
def test_a_password_is_written_only_where_it_is_private(workspace):
    with refused("refused"):
        workspace.configure("vectors.url", URL, project=True)
    workspace.configure("vectors.url", URL)
    assert workspace.settings().file("user").stat().st_mode & 0o077 == 0
    workspace.configure("vectors.url", "postgresql://me@127.0.0.1/db", project=True)
    assert workspace.settings().vectors_url == "postgresql://me@127.0.0.1/db"


def test_libpq_finds_the_password_elsewhere_and_doctor_connects(postgres, monkeypatch):
    def findings():
        every = run_json("doctor", "--check")["findings"]
        return [each["message"] for each in every if each["area"] == "vectors"]

    url = postgres.url.replace(f":{PASSWORD}", "")
    monkeypatch.setenv("LOREWELL_VECTORS_URL", url)
    assert findings() == ["The vector database refused the login."]
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert findings() == [f"{url} answers"]


@pytest.mark.anyio
async def test_servers_tell_of_a_failure_without_the_password(machines, monkeypatch, capfd):
    with lorewell.new("notes") as notes:
        notes.write("p", "walrus")
        notes.embed()
    monkeypatch.setenv("LOREWELL_VECTORS_URL", f"{machines.database.url}?{PASSWORD}=1")
    said = ""
    with served("notes") as url, client(url) as rest:
        while "malformed" not in said:
            said += rest.get("/api/bases/notes/search?q=walrus").raise_for_status().text
    async with connect("notes") as agent:
        while said.count("malformed") < 2:
            said += str(await agent("search", base="notes", query="walrus"))
    assert PASSWORD not in said + "".join(capfd.readouterr())
