"""After `setup` alone, what reaches the model in each real host."""

import json
import sys
from pathlib import Path

import pytest
from real_hosts import ClaudeCode, Codex, Gemini, OpenCode, Pi, save
from support import git

import lorewell
from lorewell.daemon import autolearn
from lorewell.daemon.places import Places

pytestmark = pytest.mark.slow
RULE = "Never push to the master branch."
ON_A_PROMPT = "The walrus cache is flushed every nine minutes."
ON_A_FILE = "The tariff table is generated from a spreadsheet."
LEARNED = "The heron queue drains at dawn."
SOURCE = ".lorewell/bases/work/sources/minutes.md"


def fill(host):
    """A base too large to be given whole, so that each note needs its own reason to arrive."""
    Path("tariffs.py").write_text("RATE = 3\n")
    with lorewell.open("work") as base:
        base.learn(RULE, type="policy")
        base.learn(ON_A_PROMPT)
        base.learn(ON_A_FILE, refs=["tariffs.py"])
        base.ingest(text="The minutes of a meeting.", alias="minutes")
        for number in range(40):
            text = f"Shelf {number} of the storeroom holds crates of jam. " * 12
            Path(base.path, "pages", f"shelf-{number}.md").write_text(text)
    host.shell("lorewell", "config", "set", "autolearn.enabled", "true")


def host_findings(host):
    findings = json.loads(host.shell("lorewell", "doctor", "--json"))["findings"]
    return [each for each in findings if each["area"] == "hosts" and each["level"] != "ok"]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini, OpenCode, Pi])
def test_setup_gives_a_remembering_agent(kind, tmp_path):
    git(".", "init")
    host = kind(tmp_path)
    done = json.loads(host.shell("lorewell", "setup", host.name, "--json"))
    assert bool(done["grants"]) == (kind is not OpenCode)
    assert [finding["fix"] for finding in host_findings(host)] == done["grants"]
    host.trust()
    assert host_findings(host) == []
    fill(host)

    question = "When is the walrus cache flushed?"
    turns = [
        host.mcp("learn", base="work", text=LEARNED),
        host.read("tariffs.py"),
        host.create(SOURCE + ".md"),
        host.mcp("delete", base="work", id="shelf-0"),
    ]
    first, learned, read, guarded, *_ = host.talk(question, *turns)
    assert RULE in first and ON_A_PROMPT in first
    # Codex offers tools inside a script, so there the first turn's `learn` is the proof.
    assert f'"{host.prefix}search"' in first or kind is Codex
    assert ON_A_FILE not in learned and ON_A_FILE in read
    assert "Sources are never edited" in guarded and not Path(SOURCE + ".md").exists()
    with lorewell.open("work") as base:
        assert LEARNED in base.read(base.search("heron", "keyword")[0].id).body
        assert Path(base.path, "pages", "shelf-0.md").exists() == (kind is not Pi)

    with lorewell.Workspace() as workspace:
        (job,) = autolearn.work(workspace, Places.of(workspace))
    assert job.status == "waiting"
    (source,) = Path(".lorewell/bases/self_learn/sources").glob("*.md")
    said = source.read_text()
    assert question in said and "2 steps are left." in said and "tariffs.py" in said
    assert not [text for text in (RULE, ON_A_PROMPT, ON_A_FILE, "Look first") if text in said]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini, OpenCode, Pi])
def test_a_users_setup_needs_no_project_and_can_allow_every_tool(kind, tmp_path):
    git(".", "init")
    host = kind(tmp_path)
    host.shell("lorewell", "setup", host.name, "--user", "--allow-all")
    host.trust()
    with lorewell.open("personal") as base:
        base.learn(RULE, type="policy")
        base.write("draft", "Not worth keeping.")
        first, *_ = host.talk("Tidy up.", host.mcp("delete", base="personal", id="draft"))
        assert RULE in first and not Path(base.path, "pages", "draft.md").exists()


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, OpenCode, Pi])
def test_the_rules_come_back_after_compaction(kind, tmp_path):
    git(".", "init")
    host = kind(tmp_path)
    host.shell("lorewell", "setup", host.name)
    host.trust()
    fill(host)
    read = host.read("tariffs.py")
    turns = [read | {"text": "An early remark."}, read, read | {"tokens": 990_000}]
    requests = host.talk("Look around.", *turns)
    assert "An early remark." in requests[1] and "An early remark." not in requests[-1]
    assert requests[-1].count(RULE) == 1


@pytest.mark.parametrize("kind", [Codex, Gemini, Pi])
def test_the_guard_holds_when_a_source_is_named_loosely(kind, tmp_path):
    git(".", "init")
    host = kind(tmp_path)
    host.shell("lorewell", "setup", host.name)
    host.trust()
    with lorewell.open("work") as base:
        base.ingest(text="The minutes of a meeting.", alias="minutes")
    before = Path(SOURCE).read_bytes()
    _, guarded = host.talk("Tidy up.", host.change_loosely(Path(SOURCE)))
    assert Path(SOURCE).read_bytes() == before
    assert "Sources are never edited" in guarded


def test_opencode_offers_no_tool_that_the_user_denied(tmp_path):
    git(".", "init")
    host = OpenCode(tmp_path)
    save("opencode.json", {"permission": {"lorewell_l*": "deny"}})
    host.shell("lorewell", "setup", host.name)
    (first,) = host.talk("Hello.")
    assert '"lorewell_search"' in first and '"lorewell_learn"' not in first


def test_a_committed_setup_works_for_a_teammate_and_in_a_worktree(tmp_path, monkeypatch):
    git(".", "init")
    mine = ClaudeCode(tmp_path)
    for name in ("claude-code", "codex", "gemini", "opencode", "pi", "cursor", "vscode"):
        mine.shell("lorewell", "setup", name)
    mine.shell("lorewell", "learn", "work", ON_A_PROMPT)
    git(".", "add", "--all")
    git(".", "commit", "-m", "Remember")
    committed = git(".", "show", "--format=", "HEAD")
    assert str(tmp_path) not in committed and sys.prefix not in committed

    git(tmp_path, "clone", "work", "theirs")
    monkeypatch.chdir(tmp_path / "theirs")
    for variable in ("HOME", "LOREWELL_HOME"):
        (tmp_path / f"their-{variable}").mkdir()
        monkeypatch.setenv(variable, str(tmp_path / f"their-{variable}"))
    theirs = ClaudeCode(tmp_path)
    theirs.trust()
    theirs.shell("lorewell", "setup", "claude-code")
    assert git(".", "status", "--porcelain") == ""
    first, _ = theirs.talk("Hello.", theirs.mcp("learn", base="work", text=LEARNED))
    assert ON_A_PROMPT in first
    (first,) = theirs.talk("When does the heron queue drain?", flags=["--worktree", "side"])
    assert LEARNED in first


def test_the_claude_code_plugin_installs_the_same(tmp_path):
    repository = Path(__file__).parents[2]
    git(".", "init")
    host = ClaudeCode(tmp_path)
    host.prefix = "mcp__plugin_lorewell_lorewell__"
    host.shell(sys.executable, repository / "scripts/claude_plugin.py", "--check")
    host.offline("claude", "plugin", "marketplace", "add", str(repository))
    host.offline("claude", "plugin", "install", "lorewell@lorewell")
    host.shell("lorewell", "new", "work", "--project")
    host.shell("lorewell", "use", "work")
    fill(host)
    turns = [host.mcp("learn", base="work", text=LEARNED), host.create(SOURCE + ".md")]
    first, _, guarded = host.talk("When is the walrus cache flushed?", *turns)
    assert RULE in first and ON_A_PROMPT in first and f'"{host.prefix}search"' in first
    assert "Sources are never edited" in guarded
    assert LEARNED in host.shell("lorewell", "facts", "work")
