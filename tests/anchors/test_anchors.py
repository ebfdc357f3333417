"""Facts that cite code, checked against a real working tree and its git history."""

import json
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from hook_calls import hook
from mcp_client import connect
from support import git, posix_only, refused, run, run_json, snapshot

from lorewell import Workspace, clock
from lorewell.store.actor import REMOTE_AGENT

APP = '''\
"""The shop."""
import time

LIMIT = 3


class Timer:
    """Measures."""

    unit = "ms"

    def start(self, label):
        if label:
            self.label = label
        self.began = time.monotonic()

    def stop(self):
        return (time.monotonic() - self.began) * 1000


def total(prices, tax):
    return sum(prices) * (1 + tax)


if __name__ == "__main__":
    print(total([1], 0))
'''
TOTAL = "def total(prices, tax):\n    return sum(prices) * (1 + tax)\n"
CLAIM = "Checkout time is measured by the Timer class."


def commit(folder="."):
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "work")


def edit(old, new, path="src/app.py"):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def cite(base, *refs, text=CLAIM):
    return base.learn(text, refs=list(refs)).id


def check(base, fact_id):
    (only,) = base.explain(fact_id).fact.code
    return only


@pytest.fixture
def shop(project, base):
    Path("src").mkdir()
    Path("src/app.py").write_text(APP)
    commit()
    return base


@pytest.mark.parametrize(
    ("ref", "old", "new", "status"),
    [
        ("", "LIMIT = 3", "LIMIT = 4", "changed"),
        ("", "LIMIT = 3", "# Why not.\n\nLIMIT = (\n    3\n)", "current"),
        ("::LIMIT", "LIMIT = 3", "LIMIT = 4", "changed"),
        ("::LIMIT", "LIMIT = 3", "RETRIES = 3", "gone"),
        ("::Timer", "1000", "100", "changed"),
        ("::Timer", "Measures.", "Measures time.", "current"),
        ("::Timer", '"ms"', "'ms'", "current"),
        ("::Timer", "class Timer", "class Clock", "moved"),
        ("::Timer.start", "1000", "100", "current"),
        ("::Timer.start", "class Timer", "class Clock", "moved"),
        ("::Timer.start", "        self.began =", "            self.began =", "changed"),
        ("::Timer.start", "    def start", "    @cache\n    def start", "changed"),
        ("::Timer::start", "(self, label)", "(\n        self,\n        label,\n    )", "current"),
        ("::start", "    ", "\t", "current"),
        ("::total", "(1 + tax)", "1 + tax", "changed"),
        ("::total", TOTAL, "", "gone"),
        (":14", "import time", "import os\nimport re\nimport time", "current"),
        (":14", "if label", "if not label", "changed"),
        (":14", "1000", "100", "current"),
        (":14-18", "1000", "100", "changed"),
        (":14-18", '"ms"', '"s"', "current"),
        ("#L13-L15", "1000", "100", "current"),
        (":26", "LIMIT = 3", "LIMIT = 4\n\n", "current"),
        (":26", "[1], 0", "[2], 0", "changed"),
    ],
)
def test_what_an_edit_does_to_a_ref(shop, ref, old, new, status):
    fact = cite(shop, f"src/app.py{ref}")
    assert check(shop, fact).status == "current"
    edit(old, new)
    assert check(shop, fact).status == status
    assert shop.read(fact).flags == ((status,) if status in ("changed", "gone") else ())


@pytest.mark.parametrize(
    ("file", "name", "source"),
    [
        (
            "a.ts",
            "T.go",
            "export class T<A> {\n  @log()\n  async go(a: A): X { f(1); }\n  b() { f(2) }\n}",
        ),
        ("a.js", "T.go", "T.prototype.go = function () {\n  f(1);\n};\nconst b = () => f(2);"),
        ("a.go", "T.Go", "package a\nfunc (t *T) Go() int {\n\treturn 1\n}\nfunc B() { f(2) }"),
        (
            "a.rs",
            "T::go",
            "impl<A> X for T<A> {\n    pub fn go(&self) { f(1) }\n    fn b() { f(2) }\n}",
        ),
        (
            "A.java",
            "T.go",
            "class T\n{\n  public int go()\n  {\n    return 1;\n  }\n  int b = 2;\n}",
        ),
        ("a.c", "go", "#include <a.h>\nstruct t *go(void) {\n  return f(1);\n}\nint b = 2;"),
        ("a.rb", "T#go", "class T\n  def go\n    f(1)\n  end\n  def b\n    f(2)\n  end\nend"),
        ("a.yaml", "db.max-size", "db:\n  max-size: 1\n  port: 2"),
        ("a.json", "db.size", '{\n  "db": {\n    "size": 1,\n    "port": 2\n  }\n}'),
        ("a.txt", "One", "One is\n1.\n\nTwo is 2."),
    ],
)
def test_other_languages(shop, file, name, source):
    Path(file).write_text(source)
    fact = cite(shop, f"{file}::{name}")
    Path(file).write_text("\n\n" + source.replace("2", "22"))
    assert check(shop, fact).status == "current"
    edit("1", "11", file)
    assert check(shop, fact).status == "changed"
    assert "11" in check(shop, fact).now and "22" not in check(shop, fact).now


def test_a_formatter_changes_nothing_in_javascript(shop):
    Path("a.js").write_text("const f = x => { if (x && (x.n > 1)) return g('a', {b: 1}); };\n")
    fact = cite(shop, "a.js::f")
    Path("a.js").write_text(
        '/** Doc. */\nconst f = (x) => {\n  if (x && x.n > 1)\n    return g("a", {\n'
        "      b: 1, // one\n    })\n}\n"
    )
    assert check(shop, fact).status == "current"


@pytest.mark.parametrize("has_git", [True, False])
def test_code_is_followed_to_other_files(base, has_git):
    Path("app.py").write_text(APP)
    if has_git:
        git(".", "init")
        commit()
    whole, function = cite(base, "app.py"), cite(base, "app.py:22", text="Totals include tax.")
    Path("app.py").rename("shop.py")
    assert (check(base, whole).status, check(base, whole).at) == ("moved", "shop.py")
    edit(TOTAL, "", "shop.py")
    Path("sums.py").write_text(TOTAL.replace("total", "gross"))
    assert (check(base, function).status, check(base, function).at) == ("moved", "sums.py::gross")
    assert check(base, whole).status == ("changed" if has_git else "gone")
    Path("sums.py").write_text(TOTAL.replace("1 + tax", "tax"))
    assert check(base, function).describe() == (
        "changed: app.py:22, at sums.py::total, "
        "now `def total(prices, tax): return sum(prices) * (tax)`"
    )


def test_code_that_always_read_the_same_is_no_move(shop):
    edit(TOTAL, TOTAL + TOTAL.replace("total", "gross"))
    Path("src/copy.py").write_text(TOTAL)
    commit()
    fact = cite(shop, "src/app.py::total")
    edit(TOTAL, "")
    Path("src/copy.py").write_text(f"import os\n{TOTAL}")
    assert check(shop, fact).status == "gone"


def test_every_reader_is_told_and_nothing_is_written(shop, workspace):
    workspace.use("notes")
    fact = cite(shop, "src/app.py::LIMIT")
    git(".", "checkout", "-b", "other")
    edit("LIMIT = 3", "LIMIT = 5")
    git(".", "commit", "-am", "five")
    before, mark = snapshot(shop.path), "changed: src/app.py::LIMIT, now `LIMIT = 5`"
    for told in (
        hook("UserPromptSubmit", prompt="how is checkout time measured by the Timer class"),
        hook("SessionStart", source="startup", session_id="another"),
        run("recall", "refactor src/app.py").stdout,
    ):
        assert any(mark in line and CLAIM in line for line in told.splitlines()), told
    for command in (["read", "notes", fact], ["facts", "notes"], ["lint", "notes"]):
        done = run(*command)
        assert mark in done.stdout + done.stderr
    assert "[changed]\n    now: LIMIT = 5" in run("explain", "notes", fact).stdout
    (finding,) = run_json("lint", "notes", status=1)["findings"]
    assert (finding["kind"], finding["target"]) == ("code_changed", "src/app.py::LIMIT")
    assert shop.search("checkout")[0].flags == ("changed",)
    assert shop.read(fact, as_of=shop.history()[0].op).flags == ()
    assert snapshot(shop.path) == before
    git(".", "checkout", "-")
    assert (shop.read(fact).flags, shop.lint()) == ((), [])


def test_anchors_are_not_searched(shop):
    cite(shop, "src/app.py:14")
    assert not shop.search("commit", "keyword")


def test_confirming_follows_the_code_and_can_be_undone(shop):
    fact = cite(shop, "src/app.py:22", "src/app.py::LIMIT", "a talk with Ines")
    edit("LIMIT = 3", "import os\n\n\n\n")
    edit("1 + tax", "tax")
    assert shop.read(fact).flags == ("changed", "gone")
    done = run_json("update", "notes", fact, "--confirm")
    assert done["notes"] == ["The code of src/app.py::LIMIT is gone, so that ref was dropped."]
    assert shop.read(fact).meta["refs"] == ["src/app.py::total", "a talk with Ines"]
    assert shop.read(fact).flags == ()
    assert shop.update(fact, confirm=True).op is None
    shop.undo(done["op"])
    assert shop.read(fact).flags == ("changed", "gone")


def test_only_a_fresh_claim_clears_the_mark(shop):
    fact = cite(shop, "src/app.py::LIMIT")
    assert shop.learn(CLAIM, refs=["src/app.py::LIMIT"]).op is None
    edit("= 3", "= 4")
    shop.update(fact, confidence=0.9, refs=["src/app.py::LIMIT", "src/app.py::total"])
    shop.learn(CLAIM, refs=["src/app.py::Timer"])
    assert [c.status for c in shop.explain(fact).fact.code] == ["changed", "current", "current"]
    shop.learn(CLAIM, refs=["src/app.py::LIMIT"])
    assert shop.read(fact).flags == ()
    edit("= 4", "= 5")
    shop.update(fact, text="The limit is five.")
    assert shop.read(fact).flags == ()
    shop.update(fact, refs=[])
    assert "anchors" not in shop.read(fact).meta


def test_merging_two_facts_keeps_their_marks(shop):
    first = cite(shop, "src/app.py::total", text="The limit is 3.")
    second = Path(shop.read(cite(shop, "src/app.py::LIMIT", text="Three at most.")).path)
    second.write_text(second.read_text().replace("---\n", f"---\nreview: [{first}]\n", 1))
    edit("= 3", "= 5")
    (kept,) = shop.resolve(shop.conflicts().conflicts[0].id, keep="merge").kept
    found = {check.ref: check.status for check in shop.explain(kept).fact.code}
    assert found == {"src/app.py::total": "current", "src/app.py::LIMIT": "changed"}


@pytest.mark.anyio
async def test_an_agent_sees_the_mark_and_confirms(shop, workspace):
    workspace.use("notes")
    async with connect() as agent:
        fact = (await agent("learn", base="notes", text=CLAIM, refs="src/app.py::LIMIT"))["id"]
        edit("= 3", "= 4")
        for reply in (
            await agent("read", base="notes", id=fact),
            await agent("search", base="notes", mode="facts"),
            await agent("inspect", base="notes", view="explain", id=fact),
            await agent("inspect", base="notes", view="lint"),
        ):
            assert "now `LIMIT = 4`" in json.dumps(reply)
        assert await agent.error("learn", base="notes", text="A claim.", confirm=True)
        assert (await agent("learn", base="notes", id=fact, confirm=True))["op"]
        assert "notes" not in await agent("read", base="notes", id=fact)


def test_a_ref_with_no_anchor_is_checked_from_history(shop, monkeypatch):
    def later(hours):
        moment = start + timedelta(hours=hours)
        monkeypatch.setattr(clock, "now", lambda: moment)
        monkeypatch.setenv("GIT_COMMITTER_DATE", moment.isoformat(timespec="seconds"))

    start = clock.now()
    later(1)
    edit("= 3", "= 4")
    commit()
    later(2)
    refs = ["src/app.py::LIMIT", "src/app.py:22", "src/app.py::Timer", "src/never.py", "a chat"]
    with Workspace(Path.home()) as outside:  # no project, so no anchors
        fact = cite(outside.open("notes"), *refs)
    os.utime(Path(shop.path, f"{fact}.md"), (clock.now().timestamp(),) * 2)  # to match the clock
    assert "anchors" not in shop.read(fact).meta
    later(3)
    edit(TOTAL, "")
    edit("1000", "100")
    commit()
    assert [c.status for c in shop.explain(fact).fact.code] == ["current", "gone", "changed"]
    shop.update(fact, confirm=True)
    assert shop.read(fact).flags == ()
    assert len(shop.read(fact).meta["anchors"]) == 2


def test_a_fact_from_an_editor_is_dated_by_its_file(shop, monkeypatch):
    file = Path(shop.path, "facts/limit.md")
    file.parent.mkdir(exist_ok=True)
    file.write_text("---\nrefs: [src/app.py::LIMIT]\n---\nThe limit is three.\n")
    assert shop.read("facts/limit").flags == ()
    soon = clock.now() + timedelta(minutes=1)
    monkeypatch.setenv("GIT_COMMITTER_DATE", soon.isoformat(timespec="seconds"))
    edit("= 3", "= 4")
    commit()
    assert shop.read("facts/limit").flags == ("changed",)


def test_another_project_gives_no_mark_but_another_checkout_does(shop, tmp_path):
    fact = cite(shop, "src/app.py::LIMIT", "a.py")
    other, clone = tmp_path / "other", tmp_path / "clone"
    git(tmp_path, "init", other)
    (other / "a.py").write_text("y = 2\n")
    commit(other)
    git(tmp_path, "clone", Path.cwd(), clone)
    (clone / "src/app.py").unlink()
    with Workspace(other) as elsewhere, Workspace(clone / "src") as checkout:
        assert elsewhere.open("notes").read(fact).flags == ()
        assert elsewhere.open("notes").update(fact, confirm=True).op is None
        assert checkout.open("notes").read(fact).flags == ("gone",)


@posix_only
def test_nothing_outside_the_project_is_read(shop, tmp_path):
    outside = tmp_path / "outside.py"
    outside.write_text("KEY = 1\n")
    Path("link.py").symlink_to(outside)
    Path("up").symlink_to(tmp_path)
    os.mkfifo("pipe.py")
    refs = ["../outside.py", str(outside), "link.py", "up/outside.py", ".git/config", "pipe.py"]
    assert "anchors" not in shop.read(cite(shop, *refs, "src", "https://example.com/a.py")).meta
    fact = cite(shop, str(Path("a.py").resolve()), text="There is one TODO.")
    assert check(shop, fact).status == "current"
    Path("a.py").unlink()
    Path("a.py").symlink_to(outside)
    assert shop.explain(fact).fact.code == []


def test_a_server_reads_no_project_files(shop):
    fact = cite(shop, "src/app.py::LIMIT")
    edit("= 3", "= 4")
    with Workspace(_actor=REMOTE_AGENT) as server:
        served = server.open("notes")
        assert (served.read(fact).flags, served.lint()) == ((), [])
        assert "anchors" not in served.read(cite(served, "a.py", text="One TODO.")).meta
        served.update(fact, text="The limit is small.")
        with refused("refused"):
            served.update(fact, confirm=True)
    assert shop.read(fact).flags == ("changed",)


def test_the_text_of_an_ignored_file_is_not_shown(shop):
    Path(".gitignore").write_text("local.py\n")
    Path("local.py").write_text("PIN = 1\n")
    fact = cite(shop, "local.py")
    Path("local.py").write_text("PIN = 2\n")
    assert (check(shop, fact).status, check(shop, fact).now) == ("changed", None)


@pytest.mark.parametrize("ref", ["src/app.py::Missing", "src/app.py:900"])
def test_the_writer_is_told_of_a_ref_that_names_nothing(shop, ref):
    assert shop.learn(CLAIM, refs=[ref]).notes == [
        f"{ref} names nothing in that file, so it won't be checked."
    ]


@pytest.mark.parametrize(
    "content", [b"", b"\0\1\2", b"\xff\xfe(", b'def f(:\n  """', b"@", b"{" * 900 + b"}" * 900]
)
@pytest.mark.parametrize("file", ["odd.py", "odd.js"])
def test_broken_files_are_still_compared(shop, file, content):
    Path(file).write_bytes(content)
    fact = cite(shop, f"{file}:1")
    Path(file).write_bytes(b"other = 1\n")
    assert shop.read(fact).flags in (("changed",), ("gone",))


def test_a_file_is_parsed_once(shop):
    fact = cite(shop, "src/app.py::LIMIT")
    edit("= 3", "= 4")
    script = (
        f"import lorewell, sys; flags = lorewell.open('notes').read({fact!r}).flags; "
        "print(*flags, 'pygments.lexers' in sys.modules)"
    )
    printed = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in "ab"]
    assert [each.split() for each in printed] == [["changed", "True"], ["changed", "False"]]
