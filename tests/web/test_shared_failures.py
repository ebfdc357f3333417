"""Shared servers that are set up wrongly, given a forged list of tokens, or killed."""

import hashlib
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest
import several_servers
from balancer import balanced, free_port
from fleet import Fleet, held_push, hook, wait_until, workspace_in
from git_server import serve_git
from server_load import WRITES, lost_and_doubled
from serving import client, served
from support import WARM, depth, git, posix_only, refused, run, run_json

from lorewell.base.opened import wiki_of
from lorewell.peers.peer import as_peer
from lorewell.peers.remote import TOKENS_BRANCH, Remote, RemoteError
from lorewell.peers.rounds import Rounds
from lorewell.store.ops import Intent
from lorewell.web.site import Caller, Site
from lorewell.web.tokens import SharedTokens

pytestmark = [pytest.mark.slow, posix_only]
PAGES = "/api/bases/notes/pages"


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path, command=WARM) as made:
        yield made


@pytest.fixture
def site(fleet, monkeypatch):
    """A shared server's state, with no HTTP in between."""
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")
    monkeypatch.setenv("LOREWELL_HOME", str((server := fleet.add("one")).home))
    with closing(shared_site(server)) as made:
        yield made


def shared_site(server):
    place = workspace_in(server.home).locate("notes")
    return Site([place], "agents", needs_token=True, shared=True)


def test_listing_peers_and_signers_does_not_wait_for_a_lost_remote(fleet, site, monkeypatch):
    with fleet.remote_down():
        assert not site.shared.catch_up()
        with monkeypatch.context() as patch:
            patch.setattr(Remote, "fetch", lambda remote: pytest.fail("This may never end."))
            for listed in (site.shared.base.peers(), site.shared.base.signers()):
                assert "as of the last sync" in listed.notes[0]
    assert site.shared.catch_up()
    assert site.shared.base.peers().notes == []


def test_a_lone_server_has_the_health_route_too(base):
    with served("notes") as url, client(url) as web:
        assert web.get("/health").json() == {"status": "ok"}
        assert web.head("/health").status_code == 200
        Path(base.path).rename("gone")
        assert web.get("/health").status_code == 503


def test_it_refuses_to_start_with_the_command_that_mends_it(fleet, monkeypatch):
    server = fleet.add("one", trusted=False)
    monkeypatch.setenv("LOREWELL_HOME", str(server.home))
    key = " ".join(server.key.split()[:2])
    assert f"add '{key}' --server" in run("serve", "notes", "--shared").stderr
    assert run_json("token", "add", "x", "--shared", "notes", status=1)["error"]["hint"]
    assert "exactly one base" in run("serve", "--shared").stderr
    run_json("new", "alone")
    assert "no remote" in run("serve", "alone", "--shared").stderr
    fleet.own.trust(key, server=True)
    assert run_json("token", "list", "--shared", "notes")["tokens"][0]["name"] == "owner"
    run_json("token", "revoke", "owner", "--shared", "notes")
    assert "--shared BASE" in run("serve", "notes", "--shared").stderr


def test_a_first_start_with_no_remote_does_not_blame_the_key(fleet, monkeypatch):
    monkeypatch.setenv("LOREWELL_HOME", str((server := fleet.add("one")).home))
    with fleet.remote_down(), refused("remote_unreachable"):
        shared_site(server)


def test_somebody_who_may_only_push_makes_no_token(fleet, site, tmp_path):
    listed = json.loads(git(fleet.remote, "show", f"{TOKENS_BRANCH}:tokens.json"))
    (record,) = listed["tokens"].values()
    listed["tokens"][hashlib.sha256(b"lw_mine").hexdigest()] = record
    listed["serial"] += 1
    with workspace_in(tmp_path / "stranger") as workspace:
        base = workspace.open(workspace.clone(fleet.remote, "notes").path)
        with refused("not_trusted"):
            SharedTokens(base).add("mine")
        with as_peer(wiki_of(base)) as peer:
            blobs = {"tokens.json": peer.repository.write_blob(json.dumps(listed).encode())}
            tip, intent = peer.branches("")[TOKENS_BRANCH], Intent("token", "add")
            op = peer.repository.write_commit(tip, blobs, intent, peer.identity, None)
            assert peer.push(op, TOKENS_BRANCH)
    assert site.shared.catch_up()
    assert site.tokens.find("lw_mine") is None
    assert site.tokens.find(fleet.secret)

    # Nor does the creator's own list for another base count here.
    other = fleet.workspace.open(fleet.workspace.new("other").path)
    git(tmp_path, "init", "--bare", "other.git")
    other.sync(tmp_path / "other.git")
    other.promote_all(apply=True)
    secret = SharedTokens(other).add("elsewhere")[1]
    git(tmp_path / "other.git", "push", "--force", fleet.remote, TOKENS_BRANCH)
    assert site.shared.catch_up()
    assert site.tokens.find(secret) is None


def test_a_server_whose_key_is_revoked_stops_writing(fleet, site):
    fleet.own.revoke(site.workspace.whoami().key)
    with refused("not_trusted"):
        Caller(site, None).perform(lambda: site.shared.base.write("late", "No."))
    assert git(fleet.remote, "log", "--all", "--", "pages/late.md") == ""


def test_a_call_is_not_repeated_once_one_of_its_ops_stands(fleet, site):
    base = site.shared.base

    def two_ops():
        base.append("diary", "Once.")
        with wiki_of(base).store.call(), wiki_of(base).store.locked():
            fleet.own.write("rival", "In between.")
            fleet.publish()
            base.append("diary", "Outrun.")

    with refused("op_unfinished"):
        Caller(site, None).perform(two_ops)
    assert fleet.on_main("diary").count("Once.") == 1
    assert "Outrun" not in fleet.on_main("diary")


def test_a_remote_over_http_serves_too(fleet, monkeypatch):
    monkeypatch.setenv("LOREWELL_HOME", str((server := fleet.add("one")).home))
    with serve_git(fleet.folder, b"server:word") as address:
        git(server.clone, "config", "remote.origin.url", f"http://server:word@{address}/remote.git")
        with closing(shared_site(server)) as site, ThreadPoolExecutor() as pool:
            base = site.shared.base

            def append():
                return Caller(site, None).perform(lambda: base.append("diary", "Served."))

            with held_push(server.clone, pool, append) as slow:
                fleet.own.append("diary", "From a laptop.")
                fleet.publish()
            assert slow.result().op == git(fleet.remote, "rev-parse", "main")
            assert site.tokens.find(fleet.secret)
    assert fleet.on_main("diary").split()[-2:] == ["laptop.", "Served."]


def test_with_wrong_credentials_a_change_is_not_said_to_be_kept(fleet, monkeypatch):
    monkeypatch.setenv("LOREWELL_HOME", str((server := fleet.add("one")).home))
    shared_site(server).close()  # it learns that it is trusted
    with serve_git(fleet.folder, b"server:word") as address:
        git(server.clone, "config", "remote.origin.url", f"http://server:old@{address}/remote.git")
        with closing(shared_site(server)) as site, pytest.raises(RemoteError) as caught:
            site.shared.base.write("lost", "No.")
    assert caught.value.code == "remote_refused"
    assert caught.value.message.endswith("Nothing was changed.")
    assert "safe here" not in caught.value.hint


def test_a_push_that_hangs_is_given_up(fleet, site):
    site.workspace.replica.follower.remote.seconds = 0.1
    git_dir = Path(site.shared.base.path, ".git")
    hanging = 'while [ -e "$0" ]; do sleep 0.02; done; exit 1'
    with hook(git_dir, "pre-push", hanging), refused("outcome_unknown"):
        site.shared.base.write("stuck", "No.")
    assert [page.id for page in site.shared.base.pages()] == []


def test_a_remote_that_never_answers_holds_no_request_for_long(fleet, site, monkeypatch):
    monkeypatch.setattr("lorewell.peers.follower._PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr("lorewell.peers.follower._PATIENCE_WHEN_BEHIND", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"git://127.0.0.1:{silent.getsockname()[1]}/remote.git"
        site.workspace.replica.follower.remote.url = url
        assert not site.shared.catch_up()
        with refused("remote_unreachable"):
            site.shared.base.write("stuck", "No.")
        assert site.shared.base.pages() == []


def test_a_purge_is_followed_once_it_is_accepted_in_the_clone(fleet, site):
    base = site.shared.base
    op = base.write("purged", "Gone.").op
    git(fleet.remote, "update-ref", "refs/heads/main", f"{op}^")
    assert not site.shared.catch_up()
    run_json("sync", "notes", "--accept-rewrite")
    assert site.shared.catch_up()
    assert base.write("later", "Yes.").op == git(fleet.remote, "rev-parse", "main")
    assert git(fleet.remote, "log", "--all", "-SGone.") == ""


def test_those_who_ask_during_a_round_share_the_next():
    began, go_on, rounds = threading.Semaphore(0), threading.Event(), []

    def task():
        rounds.append(None)
        began.release()
        go_on.wait()

    shared = Rounds(task)
    for asker in range(5):
        with pytest.raises(TimeoutError):
            shared.wait(0)
        assert asker or began.acquire()
    go_on.set()
    assert began.acquire()
    shared.wait(None)
    assert len(rounds) == 3


def test_a_dead_servers_ticket_holds_nobody_up_for_good(fleet, site, monkeypatch):
    monkeypatch.setattr("lorewell.peers.turns._ABANDONED_SECONDS", 0)
    queue = hashlib.sha256(b"refs/heads/main").hexdigest()[:8]
    git(fleet.remote, "update-ref", f"refs/lorewell/turns/{queue}-000000000000-dead", TOKENS_BRANCH)
    assert site.shared.catch_up()
    assert site.shared.base.write("after", "It goes on.").op
    assert git(fleet.remote, "for-each-ref", "refs/lorewell") == ""


@pytest.mark.parametrize("lands", [False, True])
def test_a_server_killed_in_a_push_comes_back_as_the_remote_has_it(fleet, lands):
    server = fleet.add("one")
    fleet.start(server)
    web, before = fleet.client(server.url), git(fleet.remote, "rev-parse", "main")

    def write():
        return web.put(f"{PAGES}/cut", json={"content": "Short."})

    with ThreadPoolExecutor() as pool, held_push(server.clone, pool, write) as slow:
        server.kill()
        assert isinstance(slow.exception(), httpx.TransportError)
        if not lands:
            (server.clone / ".git" / "held-for-good").touch()
    if lands:
        wait_until(lambda: git(fleet.remote, "rev-parse", "main") != before)
    fleet.start(server)
    web.put(f"{PAGES}/next", json={"content": "Whole."}).raise_for_status()
    assert web.get(f"{PAGES}/cut").is_success == lands
    assert git(server.clone, "rev-parse", "HEAD") == git(fleet.remote, "rev-parse", "main")
    assert git(server.clone, "status", "--porcelain", "pages") == ""


@pytest.mark.parametrize("method", ["PUT", "DELETE", "POST"])
def test_nginx_never_sends_a_change_twice(tmp_path, method):
    heard = []

    def hang_up(listener):
        with listener.accept()[0] as connection:
            heard.append(connection.recv(65536))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        threading.Thread(target=hang_up, args=[listener], daemon=True).start()
        # The first server is down, and the second dies with the request in hand.
        with balanced(tmp_path / "down", free_port(), port) as url, client(url) as web:
            assert web.request(method, f"{PAGES}/a", content="{}").status_code == 502
        threading.Thread(target=hang_up, args=[listener], daemon=True).start()
        with balanced(tmp_path / "dying", port, port) as url, client(url) as web:
            answer = web.request(method, f"{PAGES}/a", content="{}")
    assert answer.json()["error"]["code"] == "outcome_unknown"
    assert [request.split()[0].decode() for request in heard] == [method, method]


def test_servers_embed_once_and_outlive_their_database(fleet, postgres):
    fleet.own.write("garage", "The car is red.")
    fleet.publish()
    service = fleet.share_vectors(postgres.url)
    servers = fleet.add("one"), fleet.add("two")
    fleet.start(*servers)
    one, two = (fleet.client(server.url) for server in servers)
    search = "/api/bases/notes/search?q=automobile&mode=semantic"
    assert [web.get(search).json()["hits"][0]["id"] for web in (one, two)] == ["garage"] * 2
    assert sum("is red" in text for text in service.texts) == 1
    postgres.server.stop()
    one.put(f"{PAGES}/drive", json={"content": "A vehicle."}).raise_for_status()
    assert "drive" in two.get("/api/bases/notes/search?q=vehicle&mode=keyword").text
    wait_until(lambda: "drive" in [hit["id"] for hit in two.get(search).json()["hits"]])


def test_an_idle_server_removes_an_erased_text_s_vectors(fleet, postgres):
    def stored():
        return postgres.execute("SELECT count(*) FROM lorewell_vectors")[0][0]

    fleet.own.write("door", "The code is Zanzibar-4471 today.")
    fleet.publish()
    fleet.share_vectors(postgres.url)
    fleet.start(fleet.add("one"))
    assert stored() == 1
    assert fleet.own.erase(text="Zanzibar-4471", apply=True).pushed  # it has no `vectors.url`
    wait_until(lambda: stored() == 0, 30)


def test_killing_one_under_load_loses_nothing(tmp_path, postgres):
    def some_writes(done):
        def acknowledged():
            return sum(sent.kind in WRITES and sent.status < 400 for sent in list(done))

        wanted = acknowledged() + depth(6, 40)
        wait_until(lambda: acknowledged() >= wanted)

    with Fleet(tmp_path, "load", WARM) as fleet:
        fleet.share_vectors(postgres.url)
        servers = several_servers.prepare(fleet, 2, 20)
        done, stored = several_servers.under_load(
            fleet, servers, depth(6, 32), 20, some_writes, kills=True
        )
    assert lost_and_doubled(done, stored) == (0, 0)
    assert several_servers.unexcused(done) == []
