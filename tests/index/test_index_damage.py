"""An index that is cut short, deleted or out of room while it is in use."""

import os
import shutil
import signal
from contextlib import contextmanager

import pytest
from embedding_server import EmbeddingServer
from serving import client, served
from support import ids, posix_only, put, refused, run, run_json

import lorewell
from lorewell.base.opened import wiki_of
from lorewell.index import index as index_module
from lorewell.store.homes import Homes

pytestmark = posix_only


def index_files(pattern):
    found = [f for f in (Homes.find().cache / "indexes").glob(f"*/**/{pattern}") if f.is_file()]
    assert found, pattern
    return found


@pytest.fixture
def search(base, workspace, monkeypatch):
    """Searches by words and by meaning, in a server that has every part of its index open."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for number in range(30):
        put(base, f"p{number}", f"Valve{number} of the automobile. " * 50)
    with EmbeddingServer() as service:
        monkeypatch.setenv("LOREWELL_EMBEDDER", f"{service.url}#toy")
        run_json("reindex", "notes", "--embed")
        with served() as url, client(url) as http:

            def first_hit(query):
                response = http.get("/api/bases/notes/search", params={"q": query})
                assert response.status_code == 200, response.text
                return response.json()["hits"][0]["id"]

            assert first_hit("valve1") == "p1"
            yield first_hit
        service.shutdown()


@pytest.mark.parametrize(
    "pattern", ["*", "*.idx", "*.term", "*.store", "catalog.db", "catalog.db-shm", "vectors*-shm"]
)
def test_a_server_outlives_files_that_are_cut_short(base, search, pattern):
    for file in index_files(pattern):
        os.truncate(file, 0)
    assert search("valve2") == "p2"
    put(base, "new", "walrus")
    assert search("walrus") == "new"


@pytest.mark.parametrize("then", ["deleted", "rebuilt", "restored"])
def test_a_server_outlives_its_index_being_replaced(base, search, then, tmp_path):
    folder = Homes.find().cache / "indexes"
    shutil.copytree(folder, tmp_path / "backup")
    put(base, "p3", "walrus")
    run_json("reindex", "notes", "--embed")
    assert search("walrus") == "p3"
    for file in index_files("*"):
        os.truncate(file, 0)
    shutil.rmtree(folder)
    if then == "rebuilt":
        run_json("search", "notes", "walrus")
    elif then == "restored":
        shutil.copytree(tmp_path / "backup", folder)
    assert (search("walrus"), search("valve4")) == ("p3", "p4")


def test_a_call_outlives_its_index_being_deleted_halfway(base):
    put(base, "p", "walrus")
    index, attempts = wiki_of(base).index, []

    def count(catalog):
        if not attempts:
            shutil.rmtree(index.place)
        attempts.append(catalog)
        return index.keywords(catalog).size

    assert index.use(count) == 1


@contextmanager
def no_room():
    """Every write to a file fails, here and in the processes started meanwhile."""
    import resource

    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("index", ["current", "outdated", "missing"])
def test_reading_goes_on_when_the_disk_is_full(base, workspace, index):
    workspace.use("notes")
    put(base, "fan", "The fan hums.")
    put(base, "pump", "The pump runs daily." if index == "current" else "It is a walrus.")
    if index != "missing":
        run_json("search", "notes", "fan")
    if index != "current":
        put(base, "pump", "The pump runs daily.")
    with no_room():
        found = run("search", "notes", "pump runs")
        others = [run("read", "notes", "pump"), run("recall", "When does the pump run?")]
        gone, unchanged = (run_json("search", "notes", word) for word in ("walrus", "fan"))
        rebuilding = run_json("reindex", "notes", status=1)
    assert all("runs daily" in done.stdout for done in (found, *others))
    assert "disk is full" in found.stderr
    assert (gone["hits"], [hit["id"] for hit in unchanged["hits"]]) == ([], ["fan"])
    assert rebuilding["error"]["code"] == "disk_full"


def test_a_full_disk_leaves_the_index_as_it_was(base):
    put(base, "p", "walrus")
    run_json("search", "notes", "walrus")
    with no_room():
        run_json("search", "notes", "walrus")
    assert "was built" not in run("search", "notes", "walrus").stderr


def test_the_index_returns_to_the_disk_once_there_is_room(base, monkeypatch):
    put(base, "p", "walrus")
    with lorewell.open("notes") as opened:
        with no_room():
            first = opened.search("walrus")
            with refused("disk_full"):
                opened.reindex()
        put(base, "q", "narwhal")
        second = opened.search("narwhal")
        monkeypatch.setattr(index_module, "_IN_MEMORY_SECONDS", 0)
        third = opened.search("narwhal")
    assert [ids(hits) for hits in (first, second, third)] == [["p"], ["q"], ["q"]]
    assert ["disk is full" in str(hits.notes) for hits in (second, third)] == [True, False]
