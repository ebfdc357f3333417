"""`doctor`: what it finds, that its fixes work, and that it changes nothing."""

import json
import os
import shlex
import shutil
import signal
import time
from pathlib import Path

import pytest
from host_homes import hosts_at_home, load, save, setup, stand_in  # noqa: F401
from support import posix_only, put, run, run_json, snapshot

import lorewell
from lorewell import limits
from lorewell.hosts.doctor import examine


def faults(area, **options):
    found = [f for f in examine(lorewell.Workspace(watch=False), **options) if f.level != "ok"]
    assert all(finding.fix for finding in found)
    return [finding for finding in found if finding.area == area]


def follow(finding):
    """Run the last command that a fix names."""
    run_json(*shlex.split(finding.fix.split("`")[-2])[1:])


def test_a_fresh_machine_has_warnings_only_and_nothing_changes(tmp_path):
    for prepare in (lambda: None, lambda: setup("cursor").add()):
        prepare()
        before = snapshot(tmp_path)
        report = run_json("doctor")
        assert (report["ok"], report["problems"]) == (True, 0)
        areas = {finding["area"] for finding in report["findings"]}
        assert areas == {"settings", "bases", "models", "provider", "daemon", "hosts"}
        assert snapshot(tmp_path) == before
    assert [f["area"] for f in report["findings"] if f["level"] != "ok"] == ["models"]


def test_missing_bases(workspace, vault):
    workspace.use(vault.path)
    workspace.configure("active", "ghost")
    shutil.rmtree(vault.path)
    done = run("doctor")
    assert (done.returncode, "is gone" in done.stdout, "fix: " in done.stdout) == (1, True, True)
    for finding in faults("bases"):
        follow(finding)
    assert run("doctor").returncode == 0


@pytest.mark.parametrize(
    ("manifest", "says"), [("{", "damaged"), ('{"schema_version": "2.0"}', "newer")]
)
def test_manifests(base, workspace, manifest, says):
    workspace.use("notes")
    save(Path(base.path, "manifest.json"), manifest)
    (finding,) = faults("bases")
    assert (finding.level, says in finding.message) == ("problem", True)


@posix_only
def test_skipped_files_and_git(base, workspace, monkeypatch):
    workspace.use("notes")
    big = put(base, "big", b"x" * (limits.PAGE_BYTES + 1))
    big.with_name("link.md").symlink_to(big)
    monkeypatch.setenv("PATH", "")
    skipped, git = faults("bases")
    assert (skipped.level, git.level, git.subject) == ("warning", "warning", "git")
    assert all(path in skipped.message for path in ("pages/big.md", *base.status().skipped))


@pytest.mark.parametrize("lost", ["objects", "HEAD", "commit"])
def test_a_damaged_history(base, workspace, lost):
    workspace.use("notes")
    op = base.write("p", "text").op
    base.close()
    target = Path(base.path, ".git", f"objects/{op[:2]}/{op[2:]}" if lost == "commit" else lost)
    target.rename(Path.home() / "lost")
    (finding,) = faults("bases")
    assert (finding.level, "history" in finding.message) == ("problem", True)


def test_settings():
    file = save(".lorewell/settings.toml", 'provider = "claude"\ncolour = 1\n')
    unknown, untrusted = faults("settings")
    assert "colour" in unknown.message and {unknown.level, untrusted.level} == {"warning"}
    follow(untrusted)
    assert len(faults("settings")) == 1
    save(file, "provider =")
    assert [f.level for f in faults("settings")] == ["problem"]


def test_models(workspace, monkeypatch, tmp_path):
    monkeypatch.delenv("LOREWELL_JUDGE")
    assert [(f.subject, f.level) for f in faults("models")] == [
        ("embedder", "warning"),
        ("judge", "warning"),
    ]
    workspace.configure("judge", "none")
    workspace.configure("embedder", str(tmp_path / "gone"))
    assert [f.level for f in faults("models")] == ["problem"]


@posix_only
def test_the_provider_is_asked_only_with_check(workspace, monkeypatch, tmp_path):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    workspace.models.use_provider("anthropic:some-model")
    assert "ANTHROPIC_API_KEY" in faults("provider")[0].fix
    workspace.models.use_provider("command:oracle")
    assert "not found" in faults("provider")[0].message
    stand_in(monkeypatch, tmp_path / "bin", "oracle", "echo no credit >&2; exit 1")
    assert faults("provider") == []
    assert "no credit" in faults("provider", ask_provider=True)[0].message


@posix_only
def test_a_daemon_that_was_killed(monkeypatch):
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")  # or the daemon would fetch one
    setup().add()
    try:
        os.kill(run_json("daemon", "start")["pid"], signal.SIGKILL)
        deadline = time.monotonic() + 10
        while not faults("daemon") and time.monotonic() < deadline:
            time.sleep(0.05)
        (finding,) = faults("daemon")
        assert finding.level == "problem"
        follow(finding)
        assert faults("daemon") == []
    finally:
        run("daemon", "stop")


def test_hosts_and_their_fixes():
    setup().add(), setup("codex", user=True).add()
    folder, hooks = faults("hosts")
    assert "Trust this folder" in folder.fix and "/hooks" in hooks.fix
    save("~/.claude.json", {"projects": {os.getcwd(): {"hasTrustDialogAccepted": True}}})
    assert faults("hosts") == [hooks]
    program = load(".mcp.json")["mcpServers"]["lorewell"]["command"]
    config = Path.home() / ".codex/config.toml"
    moved = json.dumps(f"/gone/{Path(program).name}")
    save(config, config.read_text().replace(json.dumps(program), moved))
    settings = load(".claude/settings.json")
    del settings["hooks"]["PreToolUse"]
    save(".claude/settings.json", settings)
    os.remove(".claude/commands/kms.md")
    *found, _ = faults("hosts")
    assert [f.level for f in found] == ["problem", "warning", "problem"]
    assert "PreToolUse" in found[0].message and "/gone/" in found[2].message
    for finding in found:
        follow(finding)
    assert faults("hosts") == [hooks]


def test_only_the_files_of_hosts_that_are_set_up_matter(monkeypatch, tmp_path):
    setup("gemini").add()
    save("~/.gemini/trustedFolders.json", {os.getcwd(): "TRUST_FOLDER"})
    save(".cursor/mcp.json", "{broken")
    assert faults("hosts") == []
    monkeypatch.setenv("LOREWELL_HOME", str(tmp_path / "other"))
    assert "LOREWELL_HOME" in faults("hosts")[0].message
    save(".gemini/settings.json", Path(".gemini/settings.json").read_text()[:-3])
    assert [f.level for f in faults("hosts")] == ["problem"]
