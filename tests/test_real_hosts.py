"""After `setup` alone, what reaches the model in each real host."""

import json
from pathlib import Path

import pytest
from real_hosts import ClaudeCode, Codex, Gemini, OpenCode, Pi
from support import git

import lorewell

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
    assert ON_A_FILE not in learned and ON_A_FILE in read
    assert "Sources are never edited" in guarded and not Path(SOURCE + ".md").exists()
    with lorewell.open("work") as base:
        assert LEARNED in base.read(base.search("heron", "keyword")[0].id).text
        assert Path(base.path, "pages", "shelf-0.md").exists() == (kind is not Pi)
