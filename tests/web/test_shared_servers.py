"""Two servers of one base: what is acknowledged by one holds on both."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from balancer import balanced
from fleet import Fleet, held_push, hook, wait_until, workspace_in
from provider_server import provider_server
from support import WARM, git, lay_out, posix_only

from lorewell.peers.remote import TOKENS_BRANCH

pytestmark = [pytest.mark.slow, posix_only]
NOTES = "/api/bases/notes"
PAGES = f"{NOTES}/pages"
ROUTE = {"pieces": [1], "action": "append", "page": "pump", "text": "It hums."}
DUMP = {"job": "dump", "base": "notes", "text": "It hums."}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Two servers for all these tests, each of which leaves them in order."""
    folder = tmp_path_factory.mktemp("fleet")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("LOREWELL_", "GIT_"))]:
            patch.delenv(name)
        patch.setenv("HOME", str(folder))
        patch.setenv("LOREWELL_JUDGE", "none")
        patch.chdir(folder)
        made = Fleet(folder, command=WARM)
        made.own.write("pump", "It runs daily.")
        made.publish()
        made.servers = [made.add("one"), made.add("two")]
        made.start(*made.servers)
    with made:
        yield made


@pytest.fixture
def both(fleet):
    return [fleet.client(server.url) for server in fleet.servers]


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as made:
        yield made


def save(web, page, content, **headers):
    return web.put(f"{PAGES}/{page}", json={"content": content}, headers=headers)


def append(web, page, content):
    return web.post(f"{PAGES}/{page}", json={"content": content})


def body(web, page):
    return web.get(f"{PAGES}/{page}").raise_for_status().json()["body"]


def error_of(response):
    return response.status_code, response.json()["error"]["code"]


def tool(web, name, /, **arguments):
    params = {"name": name, "arguments": arguments}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    answer = web.post("/mcp", json=call, headers={"Accept": "application/json, text/event-stream"})
    return json.loads(answer.raise_for_status().json()["result"]["content"][0]["text"])


@contextmanager
def ceaseless_writes(pool, webs, page):
    """Yields the statuses of the appends that these clients keep sending meanwhile."""
    stop, sent = threading.Event(), []

    def write(web):
        while not stop.is_set():
            sent.append(append(web, page, "More.").status_code)

    writing = pool.map(write, webs)
    try:
        yield sent
    finally:
        stop.set()
    list(writing)


def as_agent(fleet, name):
    secret = fleet.tokens.add(name, write=True)[1]
    return [fleet.client(server.url, secret) for server in fleet.servers]


def test_a_write_is_on_main_and_then_shows_through_the_other(fleet, both):
    one, two = both
    op = save(one, "shed/tank", "It holds rainwater.").json()["op"]
    assert git(fleet.remote, "rev-parse", "main") == op
    assert two.get(f"{NOTES}/search?q=rainwater").json()["hits"][0]["id"] == "shed/tank"
    assert "shed/tank" in [page["id"] for page in two.get(PAGES).json()["items"]]
    assert two.get(f"{NOTES}/history").json()["items"][0]["op"] == op
    assert "rainwater" in two.get(f"{NOTES}/diff?op={op}").text
    two.post(f"{NOTES}/undo", json={"op": op}).raise_for_status()
    assert one.get(f"{PAGES}/shed/tank").status_code == 404
    assert one.get(f"{NOTES}/audit").json()["problems"] == []


CHANGES = {
    "fact": lambda web: web.post(f"{NOTES}/facts", json={"text": "Kale likes frost."}).json(),
    "upload": lambda web: web.post(f"{NOTES}/upload", files={"file": ("a.txt", b"Kale.")}).json(),
    "typed": lambda web: web.post(f"{NOTES}/typed", json={"type": "case", "title": "Kale"}).json(),
    "mcp": lambda web: tool(web, "write", base="notes", id="kale", content="Kale."),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_any_change_that_is_outrun_is_made_again_once(fleet, both, pool, kind):
    one, two = both
    with held_push(fleet.servers[0].clone, pool, lambda: CHANGES[kind](one)) as slow:
        first = append(two, "rival", kind).json()["op"]
    op = slow.result()["op"]
    assert git(fleet.remote, "rev-list", "-2", "main").split() == [op, first]
    assert "Kale" in two.get(f"{NOTES}/diff?op={op}").text
    assert git(fleet.remote, "for-each-ref", "refs/lorewell") == ""


def test_a_folders_file_that_is_outrun_is_stored_all_the_same(fleet, both, pool, tmp_path):
    one, two = both
    lay_out(tmp_path / "papers", {"leek.txt": "Leeks are slow.", "pea.txt": "Peas climb."})
    with workspace_in(fleet.servers[0].home) as workspace:
        workspace.configure("ingest.folders", [str(tmp_path / "papers")])

    def ingest():
        return one.post(f"{NOTES}/sources", json={"target": str(tmp_path / "papers")})

    with held_push(fleet.servers[0].clone, pool, ingest) as slow:
        append(two, "rival", "Among files.").raise_for_status()
    assert slow.result().json()["failed"] == {}
    assert "Leeks" in body(two, "sources/leek")
    assert "Peas" in body(two, "sources/pea")


@pytest.mark.parametrize("condition", ["If-Match", "If-None-Match"])
def test_of_two_writes_on_one_version_one_wins(fleet, both, pool, condition):
    (one, two), page = both, condition.lower()
    headers = {condition: save(one, page, "Old.").headers["ETag"] if page == "if-match" else "*"}
    clone = fleet.servers[0].clone
    with held_push(clone, pool, lambda: save(one, page, "The loser.", **headers)) as slow:
        assert "loser" not in one.get(f"{PAGES}/{page}").text  # nor does the read have to wait
        won = save(two, page, "The winner.", **headers).json()
    assert error_of(slow.result()) == (412, "stale_version")
    assert slow.result().json()["error"]["current_version"] == won["version"]
    assert all("winner" in body(web, page) for web in both)
    assert git(fleet.remote, "log", "--all", "-Sloser") == git(clone, "log", "-Sloser") == ""
    assert git(fleet.remote, "for-each-ref", "refs/lorewell") == ""


def test_appends_on_both_all_survive_once(fleet, both, pool):
    lines = [f"Line {number}." for number in range(16)]
    sent = pool.map(lambda n: append(both[n % 2], "diary", lines[n]).is_success, range(16))
    assert all(sent)
    for text in (fleet.on_main("diary"), *(body(web, "diary") for web in both)):
        assert sorted(line for line in text.splitlines() if "Line" in line) == sorted(lines)


def test_a_teammates_promotion_shows_at_once_and_outruns_a_write(fleet, both, pool):
    one, two = both
    save(one, "vents", "They open.").raise_for_status()
    fleet.own.sync()
    fleet.own.append("vents", "From a laptop.")
    with held_push(fleet.servers[0].clone, pool, lambda: append(one, "vents", "Served.")) as slow:
        fleet.publish()
        assert "laptop" in body(two, "vents")
    slow.result().raise_for_status()
    assert body(two, "vents").split()[-4:] == ["From", "a", "laptop.", "Served."]


def test_a_promotion_gets_in_among_ceaseless_writes(fleet, both, pool):
    fleet.own.write("patient", "From a laptop.")
    branch = fleet.own.sync().branch
    # Each of its pushes to main waits until a server has got in first, or has stood back.
    tickets = f'git --git-dir="{fleet.remote}" for-each-ref refs/lorewell | grep -q slow'
    main = f'$(git --git-dir="{fleet.remote}" rev-parse main)'
    script = f'was={main}; until [ {main} != "$was" ] || {tickets}; do sleep 0.02; done'
    with (
        ceaseless_writes(pool, both, "stream") as sent,
        hook(Path(fleet.own.path, ".git"), "pre-push", f"grep -q main || exit 0; {script}"),
    ):
        assert fleet.own.promote(branch, apply=True).applied
    assert "laptop" in body(both[0], "patient")
    assert fleet.on_main("stream").count("More.") == len(sent) == sum(s < 300 for s in sent)


def test_the_app_says_that_it_may_be_behind_and_offers_nothing_that_is_refused(fleet, page):
    url = fleet.servers[0].url
    page.context.add_cookies([{"name": "lorewell_token", "value": fleet.secret, "url": url}])
    with fleet.remote_down():
        page.goto(f"{url}/#/b/notes/page/pump")
        page.get_by_text("It runs daily.").first.wait_for()
        assert page.get_by_text("may be behind").count() == 1
    for view, sign in (("jobs", "Latest jobs"), ("agents", "No agent has files yet.")):
        page.goto(f"{url}/#/{view}")
        page.get_by_text(sign).wait_for()
        for name in ("New agent", "New base", "Start"):
            assert page.get_by_role("button", name=name, exact=True).count() == 0
        assert page.get_by_label("Attach notes").count() == 0
    page.goto("about:blank")


def test_with_the_remote_down_reads_go_on_and_writes_are_refused(fleet, both):
    one, two = both
    assert "Lorewell-Notice" not in one.get(f"{PAGES}/pump").headers
    with fleet.remote_down():
        assert error_of(save(one, "offline", "Never.")) == (503, "remote_unreachable")
        read = one.get(f"{PAGES}/pump")
        assert "daily" in read.text
        assert "may be behind" in read.headers["Lorewell-Notice"]
        assert "may be behind" in tool(one, "read", base="notes", id="pump")["notices"][0]
        assert one.get("/health").raise_for_status().json() == {"status": "behind"}
        assert one.get("/health?writes=true").status_code == 503
    save(one, "online", "Again.").raise_for_status()
    assert [web.get(f"{PAGES}/offline").status_code for web in both] == [404, 404]
    assert fleet.client(one.base_url, "wrong").get("/health").json() == {"status": "ok"}
    assert "Again" in body(two, "online")


def test_a_push_that_lands_with_no_answer_is_acknowledged_once(fleet, both):
    hang_up = '[ "$1" = committed ] && rm "$0" && kill -9 $PPID; true'
    with hook(fleet.remote, "reference-transaction", hang_up):
        op = append(both[0], "silence", "Once.").json()["op"]
        assert not (fleet.remote / "hooks" / "reference-transaction").exists()
    assert git(fleet.remote, "rev-parse", "main") == op
    assert body(both[1], "silence").count("Once.") == 1


def test_an_outcome_that_stays_unknown_names_the_op(fleet, both):
    away = fleet.folder / "lost.git"
    vanish = f'[ "$1" = committed ] && rm "$0" && mv "{fleet.remote}" "{away}" && kill -9 $PPID'
    with hook(fleet.remote, "reference-transaction", f"{vanish}; true"):
        answer = append(both[0], "doubt", "Perhaps.")
    away.rename(fleet.remote)
    assert error_of(answer) == (424, "outcome_unknown")
    for web in both:
        assert web.get(f"{NOTES}/history").json()["items"][0]["op"] == answer.json()["error"]["op"]
        assert body(web, "doubt").count("Perhaps.") == 1


def test_a_protected_main_refuses_a_write_and_says_what_to_do(fleet, both):
    with hook(fleet.remote, "pre-receive", "echo Pull requests only. >&2; exit 1"):
        answer = save(both[0], "protected", "No.")
    assert error_of(answer) == (424, "remote_refused")
    assert "let the servers push to main" in answer.json()["error"]["hint"]
    assert both[0].get(f"{PAGES}/protected").status_code == 404


def test_a_main_that_was_cut_back_is_not_pushed_again(fleet, both):
    op = save(both[0], "purged", "Gone.").json()["op"]
    git(fleet.remote, "update-ref", "refs/heads/main", f"{op}^")
    assert error_of(save(both[0], "later", "No.")) == (424, "remote_rewritten")
    assert git(fleet.remote, "log", "main", "-SGone.") == ""
    git(fleet.remote, "update-ref", "refs/heads/main", op)
    save(both[0], "later", "Yes.").raise_for_status()


def test_an_edit_in_one_clone_reaches_the_other(fleet, both):
    one, two = both
    (fleet.servers[0].clone / "pages" / "by-hand.md").write_text("Typed in.")
    save(two, "meanwhile", "Served.").raise_for_status()
    assert "Served" in body(one, "meanwhile")
    assert "Typed in" in body(two, "by-hand")


def test_a_token_works_on_both_until_it_is_revoked(fleet):
    secret = fleet.tokens.add("reader")[1]
    webs = [fleet.client(server.url, secret) for server in fleet.servers]
    assert [web.get(PAGES).status_code for web in webs] == [200, 200]
    assert secret not in git(fleet.remote, "log", "-p", "--all")
    with_it = git(fleet.remote, "rev-parse", TOKENS_BRANCH)
    fleet.tokens.revoke("reader")
    assert [web.get(PAGES).status_code for web in webs] == [401, 401]
    git(fleet.remote, "update-ref", f"refs/heads/{TOKENS_BRANCH}", with_it)
    assert [web.get(PAGES).status_code for web in webs] == [401, 401]
    fleet.tokens.add("another")
    assert [web.get(PAGES).status_code for web in webs] == [401, 401]


def test_an_agent_has_one_branch_on_both(fleet, both, pool):
    one, two = as_agent(fleet, "builder")
    tag = save(one, "plan", "First.").headers["ETag"]
    save(both[0], "news", "For all.").raise_for_status()
    assert "For all" in body(two, "news")
    save(two, "plan", "Second.", **{"If-Match": tag}).raise_for_status()
    assert save(one, "plan", "Stale.", **{"If-Match": tag}).status_code == 412
    (clone,) = fleet.servers[0].home.glob("data/server/peers/*/bases/*")
    with held_push(clone, pool, lambda: append(one, "plan", "Fourth.")) as slow:
        append(two, "plan", "Third.").raise_for_status()
    slow.result().raise_for_status()
    assert body(two, "plan").split()[-3:] == ["Second.", "Third.", "Fourth."]
    assert both[1].get(f"{PAGES}/plan").status_code == 404
    branch = one.post(f"{NOTES}/sync").json()["branch"]
    assert branch == two.get(f"{NOTES}/peers").json()["branch"]
    promoted = both[0].post(f"{NOTES}/promotions", json={"branch": branch, "force": True})
    assert promoted.json()["promotions"][0]["applied"]
    assert "Fourth" in body(both[1], "plan")

    append(two, "plan", "Unwanted.").raise_for_status()
    both[0].post(f"{NOTES}/rejections", json={"branch": branch, "reason": "No"}).raise_for_status()
    assert "rejected 1 op" in one.get(PAGES).headers["Lorewell-Notice"]
    assert "Lorewell-Notice" not in two.get(PAGES).headers
    assert "Unwanted" not in body(one, "plan") + body(two, "plan")

    append(one, "plan", "Discarded.").raise_for_status()
    git(fleet.remote, "update-ref", "-d", f"refs/heads/{branch}")
    assert body(one, "plan") == body(two, "plan") == body(both[0], "plan")


def test_what_would_stay_on_one_server_is_refused(both):
    web = both[0]
    for answer in (
        web.post("/api/bases", json={"name": "other"}),
        web.delete(f"{NOTES}?force=true"),
        web.patch(NOTES, json={"attached": True}),
        web.post("/api/trash/notes/restore"),
        web.post("/api/daemon/start"),
        web.post("/api/jobs", json={"job": "dream"}),
        web.put("/api/bases/agent:bot/pages/a", json={"content": "x"}),
    ):
        assert error_of(answer) == (403, "not_shared")
    assert web.post("/api/agents/bot/kb", json={"filename": "a.md"}).status_code == 403
    assert tool(web, "create_base", base="other")["error"]["code"] == "refused"


def test_nginx_finds_a_job_on_whichever_server_has_it(fleet, both, tmp_path):
    with balanced(tmp_path / "nginx", *(server.port for server in fleet.servers)) as url:
        web = fleet.client(url)
        for owner, other in (both, both[::-1]):
            run = owner.post("/api/jobs", json=DUMP | {"again": True}).json()["run"]
            assert "stays on the server" in other.get(f"/api/jobs/{run}").json()["error"]["message"]
            for _ in both:
                assert web.get(f"/api/jobs/{run}").json()["status"] == "waiting"
            for _ in both:
                assert tool(web, "job", run=run)["question"]
            for _ in both:
                assert web.post(f"/api/jobs/{run}/cancel").json()["status"] == "cancelled"
        assert error_of(web.get("/api/jobs/dump-0")) == (404, "job_not_found")
        assert tool(web, "job", run="dump-0")["error"]["code"] == "not_found"


def test_a_plan_that_is_outrun_is_reviewed_again(fleet, both, pool):
    one, two = both
    run = one.post("/api/jobs", json=DUMP | {"again": True}).json()["run"]
    plan = one.post(f"/api/jobs/{run}/answer", json={"answer": {"routes": [ROUTE]}}).json()

    def apply():
        return one.post(f"/api/jobs/{run}/apply", json={"expect": plan["version"]})

    with held_push(fleet.servers[0].clone, pool, apply) as slow:
        op = append(two, "pump", "It was moved.").json()["op"]
    assert slow.result().status_code in (409, 412)
    assert one.get(f"/api/jobs/{run}").json()["status"] == "planned"
    two.post(f"{NOTES}/undo", json={"op": op}).raise_for_status()
    with held_push(fleet.servers[0].clone, pool, apply) as slow:
        append(two, "rival", "Elsewhere.").raise_for_status()
    assert slow.result().json()["status"] == "done"
    assert body(two, "pump").count("It hums.") == 1
    two.post(f"{NOTES}/undo", json={"op": run}).raise_for_status()
    assert "hums" not in body(one, "pump")


def test_a_providers_job_is_done_only_once_main_has_it(fleet, both, pool):
    one, two = both
    route = ROUTE | {"page": "shelf", "text": "It creaks."}
    save(one, "shelf", "It creaks, or so they say.").raise_for_status()

    def run_job():
        job = DUMP | {"text": "It creaks.", "apply": True}
        address = f"/api/jobs/{one.post('/api/jobs', json=job).json()['run']}"
        wait_until(lambda: one.get(address).json()["status"] != "running")
        return one.get(address)

    with (
        provider_server(lambda prompt: {"routes": [route]}) as model,
        workspace_in(fleet.servers[0].home) as workspace,
    ):
        workspace.configure("provider", model.name)
        with held_push(fleet.servers[0].clone, pool, run_job) as slow:
            append(two, "rival", "First.").raise_for_status()
        job = slow.result().json()
        workspace.configure("provider", None)
    assert job["ops"] == {"notes": git(fleet.remote, "rev-parse", "main")}
    assert len(model.prompts) == 1


def test_an_erasure_reaches_both_and_their_agents(fleet, both, pool):
    agents, secret = as_agent(fleet, "scribe"), "Zanzibar-4471"
    save(both[0], "door", f"The code is {secret} today.").raise_for_status()
    append(agents[0], "door", "Noted.").raise_for_status()
    assert secret in body(agents[1], "door")
    fleet.own.sync()
    with ceaseless_writes(pool, [both[0], agents[1]], "stream") as sent:
        assert fleet.own.erase(text=secret, apply=True).pushed
    assert set(sent) <= {200, 201}
    for number, web in enumerate([*both, *agents]):
        assert secret not in body(web, "door")
        append(web, "door", f"After {number}.").raise_for_status()
    assert "Noted." in body(agents[0], "door")
    histories = [Path(fleet.remote), *(s.clone for s in fleet.servers)]
    histories += fleet.folder.glob("*/data/server/peers/*/bases/*")
    assert [git(each, "log", "--all", f"-S{secret}") for each in histories] == [""] * len(histories)
