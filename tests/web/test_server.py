"""REST, against a real server."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from serving import client, served
from support import depth, git, put, text_of

PAGES = "/api/bases/notes/pages"
EXAMPLES = os.environ.get("FUZZ_EXAMPLES", depth("1", "4"))


@pytest.fixture
def web(base):
    with served() as url, client(url) as opened:
        yield opened


def test_a_page_from_birth_to_undo(web, base):
    made = web.put(f"{PAGES}/สวน/pump", json={"content": "The pump runs daily."})
    assert made.status_code == 201
    version = made.headers["etag"]
    assert web.get(f"{PAGES}/สวน/pump", headers={"If-None-Match": version}).status_code == 304
    web.post(f"{PAGES}/สวน/pump", json={"content": "It rests on Sundays."}).raise_for_status()
    stale = web.put(f"{PAGES}/สวน/pump", json={"content": "Lost?"}, headers={"If-Match": version})
    assert stale.status_code == 412
    assert stale.json()["error"]["current_version"] == base.read("สวน/pump").version
    again = web.put(f"{PAGES}/สวน/pump", json={"content": "x"}, headers={"If-None-Match": "*"})
    assert again.status_code in (409, 412)
    (hit,) = web.get("/api/bases/notes/search", params={"q": "sundays"}).json()["hits"]
    assert hit["id"] == "สวน/pump"
    found = web.get("/api/bases/notes/search", params={"q": "sundays", "passages": 2}).json()
    assert "It rests on Sundays." in found["hits"][0]["passages"][0]["text"]
    deleted = web.delete(f"{PAGES}/สวน/pump").json()
    assert web.get(f"{PAGES}/สวน/pump").json()["error"]["code"] == "page_not_found"
    web.post("/api/bases/notes/undo", json={"op": deleted["op"]}).raise_for_status()
    assert "Sundays" in text_of(base, "สวน/pump")
    early = web.get(f"{PAGES}/สวน/pump", params={"as_of": made.json()["op"]})
    assert "daily" in early.text and "Sundays" not in early.text


def test_paging_reaches_everything_once(web, base):
    for number in range(7):
        base.write(f"p{number}", "Common word.")
    for path, key, count in (("pages", "items", 7), ("search", "hits", 7), ("history", "items", 8)):
        found, offset = [], 0
        while offset is not None:
            query = {"limit": 3, "offset": offset, "q": "common"}
            page = web.get(f"/api/bases/notes/{path}", params=query).json()
            found += [item.get("id") or item["op"] for item in page[key]]
            offset = page["next_offset"]
        assert len(set(found)) == len(found) == count


def test_facts_jobs_and_the_other_reads(web, base):
    fact = {"text": "The pump runs daily", "topic": "garden/pump"}
    learned = web.post("/api/bases/notes/facts", json={"facts": [fact]})
    assert learned.status_code == 200, learned.text
    assert "The pump runs daily" in web.get("/api/bases/notes/facts").text
    base.write("pump", "The pump runs daily. See [[tank]].")
    reads = "lint graph labels sources conflicts ontology audit diff peers links/pump blame/pump"
    for path in [
        *reads.split(),
        "view/pump",
        f"explain/{learned.json()['facts'][0]['id']}",
        "clusters",
        "index",
        "registry",
    ]:
        assert web.get(f"/api/bases/notes/{path}").status_code in (200, 424), path
    for path in ("context", "recall?q=pump", "daemon", "me", "bases", "agents"):
        assert web.get(f"/api/{path}").status_code == 200, path
    job = web.post("/api/jobs", json={"job": "ask", "base": "notes", "text": "pump?"}).json()
    assert "runs daily" in job["question"]["prompt"]
    assert web.post(f"/api/jobs/{job['run']}/cancel").json()["status"] == "cancelled"
    assert [each["run"] for each in web.get("/api/jobs").json()["items"]] == [job["run"]]


def test_bases_are_made_attached_and_dropped(web, workspace):
    assert web.post("/api/bases", json={"name": "more"}).status_code == 201
    web.patch("/api/bases/more", json={"attached": True}).raise_for_status()
    assert [place.name for place in workspace.attached()] == ["more"]
    web.patch("/api/bases/more", json={"attached": False}).raise_for_status()
    assert not workspace.attached()
    assert web.post("/api/bases", json={"name": "../out"}).status_code == 400
    assert web.delete("/api/bases/more", params={"force": True}).json()["applied"]
    assert web.get("/api/bases/more").status_code == 404


def test_import_and_the_policy(web, base, workspace, tmp_path):
    workspace.new("more")
    workspace.open("more").write("tank", "Rainwater.")
    task = {"source": "more", "apply": True}
    web.post("/api/bases/notes/upkeep/import", json=task).raise_for_status()
    assert base.search("rainwater")
    git(tmp_path, "init", "--bare", "remote.git")
    base.sync(str(tmp_path / "remote.git"))
    web.patch("/api/bases/notes/policy", json={"max_deletions": 3}).raise_for_status()
    assert base.signers().policy.max_deletions == 3


def test_an_upload_is_never_served_as_active_content(web, base):
    page = (
        b"<html><title>Manual</title><body><p>Oil it monthly.</p><script>1</script></body></html>"
    )
    web.post("/api/bases/notes/upload", files={"file": ("../manual.html", page)}).raise_for_status()
    assert base.search("monthly")
    (original,) = Path(base.path).glob("sources/**/*.html")
    got = web.get(f"/api/bases/notes/files/{original.relative_to(base.path)}")
    assert got.content == page
    assert got.headers["content-type"] == "application/octet-stream"
    assert got.headers["content-security-policy"].startswith("sandbox")
    for path in (".git/config", "%2e%2e/%2e%2e/x", "pages/%2e%2e/.git/config"):
        assert 400 <= web.get(f"/api/bases/notes/files/{path}").status_code < 500


def test_callers_reach_no_file_of_the_project_and_no_conversation(web):
    Path("private.md").write_text("Not for callers.")
    for target in ("private.md", str(Path("private.md").resolve()), "$", "some-session"):
        refused = web.post("/api/bases/notes/sources", json={"target": target})
        assert refused.json()["error"]["code"] == "outside_allowed_folders"


def test_other_tools_links_lists_and_tags_are_shown(web, base):
    put(base, "kiln", "# The oven")
    text = "## Log\n\t- [a]([[kiln]]) #fired\n\t\t- [[kiln]] [[The oven]] $R[[x]]$\n"
    put(base, "log-book", text + "\n[kiln]: kiln.md\n")
    shown = web.get("/api/bases/notes/view/log-book").json()
    links = re.findall(r'<a href="[^"?]*/kiln"[^>]*>([^<]*)', shown["html"])
    assert links == ["a", "kiln", "The oven"]
    assert shown["html"].count("<ul>") == 2
    assert "R[[x]]" in re.sub("<[^>]*>", "", shown["html"].partition("<math")[2])
    assert "kiln.md" not in shown["html"]
    assert shown["tags"] == ["fired"]


def test_rendered_markdown_runs_nothing(web, base):
    put(base, "bad", '<script>a()</script><b onclick="a()">b</b> [x](javascript:a())\n')
    shown = web.get("/api/bases/notes/view/bad")
    for active in ("<script", "<b onclick", 'href="javascript'):
        assert active not in shown.json()["html"]
    assert "script-src 'self'" in shown.headers["content-security-policy"]


def test_the_docs_need_no_network(web):
    page = web.get("/docs").text
    assert "/api/bases/{base}/search" in page and "//" not in page


def test_clients_at_once_lose_no_write(web, base):
    base.write("log-book", "Start.")

    def work(number):
        web.post(f"{PAGES}/log-book", json={"content": f"line {number}."}).raise_for_status()
        web.get("/api/bases/notes/search", params={"q": "line"}).raise_for_status()

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(48)))
    assert all(text_of(base, "log-book").count(f"line {n}.") == 1 for n in range(48))
    git(base.path, "fsck", "--strict")


def test_generated_requests_cause_no_server_error(web, base, tmp_path):
    """`FUZZ_EXAMPLES` makes it dig deeper."""
    base.write("pump", "The pump runs daily.")
    settings = tmp_path / "schemathesis.toml"
    settings.write_text('[parameters]\nbase = "notes"\nagent = "bot"\n')
    command = [sys.executable, "-m", "schemathesis.cli", "--config-file", settings, "run"]
    command += [f"{web.base_url}/openapi.json", "--checks=not_a_server_error", "--phases=fuzzing"]
    command += [f"--max-examples={EXAMPLES}", "--seed=1", "--generation-database=none"]
    # One would outlive the test, and the other would take the base from under the rest.
    command += ["--exclude-name-regex", r"^POST /api/daemon|^DELETE /api/bases/\{base\}$"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
