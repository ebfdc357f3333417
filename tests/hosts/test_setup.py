"""Setting up hosts: what is written, what is kept, and that the written commands run."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from host_homes import (
    MOVED,
    host_files,
    hosts_at_home,  # noqa: F401
    load,
    save,
    setup,
    stand_in,
)
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters
from support import LOREWELL, git, posix_only, refused, run, run_json, snapshot

from lorewell.hosts.known import HOSTS
from lorewell.hosts.launcher import Launcher
from lorewell.hosts.setup import Setup
from lorewell.notes import jsonc
from lorewell.store import files

MOVED += ("XDG_CONFIG_HOME", "APPDATA")
OTHER_HOOKS = {
    "permissions": {"allow": ["Bash(ls)"]},
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "audit"}]}],
        "SessionEnd": [],
    },
}


def actions(outcome):
    return {file.what: file.action for file in outcome.files}


@pytest.mark.parametrize("user", [False, True])
@pytest.mark.parametrize("host", [host.name for host in HOSTS])
def test_every_host_is_set_up_once_and_removed_whole(host, user, tmp_path, workspace):
    before, everything = host_files(), snapshot(tmp_path)
    planned = setup(host, user=user).add(dry_run=True)
    assert snapshot(tmp_path) == everything
    done = setup(host, user=user).add()
    assert (done.files, done.base) == (planned.files, planned.base)
    assert {file.action for file in done.files} == {"created"}
    scope = "user" if user or host == "claude-desktop" else "project"
    assert [(base.name, base.scope) for base in workspace.attached()] == [(done.base, scope)]
    for file in done.files:
        assert Path(file.path).is_relative_to(Path.home() if scope == "user" else Path.cwd())
        if (text := Path(file.path).read_text()).startswith("---"):
            assert isinstance(yaml.safe_load(text.split("---\n")[1]), dict)

    servers = Path(done.files[0].path).read_text()
    document = (tomllib.loads if host == "codex" else json.loads)(servers)
    (entry,) = (v["lorewell"] for v in document.values() if isinstance(v, dict) and "lorewell" in v)
    is_listed = host == "opencode"
    assert os.path.isabs(entry["command"][0] if is_listed else entry["command"])
    home = {"LOREWELL_HOME": os.environ["LOREWELL_HOME"]}
    assert entry["environment" if is_listed else "env"] == home

    everything = snapshot(tmp_path)
    assert set(actions(setup(host, user=user).add()).values()) == {"unchanged"}
    setup(host, user=user).remove(dry_run=True)
    assert snapshot(tmp_path) == everything
    setup(host, user=user).remove()
    assert host_files() == before
    assert len(workspace.attached()) == 1


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "{ }\n",
        "// nothing yet",
        '{"servers":{"a":{"command":"x"}},"n":1.50}',
        '{"servers": {}}',
        '{\n    "servers": {\n    },\n    "inputs": []\n}',
        '{\n\t// mine\n\t"servers": {\n\t\t"a": {"url": "http://x/*,]"}, // why\n\t},\n}\n',
        '{\n  "servers": {\n    "a": {} // last\n    /* "b": {} */\n  }\n}\n',
        '{\n  "servers": { // none\n  }\n}\n',
        '\ufeff{\r\n  "é": "\\u00e9 \\" //",\r\n  "servers": {\r\n    "a": {}\r\n  }\r\n}\r\n',
        '{"servers": 1, "servers": {"a": {}}}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_json_only_gains_text_and_comes_back_byte_for_byte(text, encoding):
    text = text if encoding == "utf-8" else "\ufeff" + text.removeprefix("\ufeff")
    file = save(".vscode/mcp.json", text.encode(encoding))
    setup("vscode").add()
    new = file.read_bytes().decode(encoding)
    remaining = iter(new)
    assert all(character in remaining for character in text.replace("{ }", "{}"))
    assert "\r" not in text or new.count("\n") == new.count("\r\n")
    assert "\t" not in text or '\n\t\t"lorewell": {\n\t\t\t"command"' in new
    document, old = (jsonc.load(each.removeprefix("\ufeff")) for each in (new, text))
    assert document["servers"].pop("lorewell")["type"] == "stdio"
    assert document == {"servers": {}} | old
    setup("vscode").remove()
    assert file.read_bytes() == text.encode(encoding)


GAPS = st.sampled_from(["", " ", "\n", "\n  ", " /* , } */ ", ' // "x", ]\n', "\r\n\t"])


@given(st.data(), st.integers(0, 3), st.booleans())
def test_splicing_keeps_the_other_values_and_every_comment(data, size, trailing_comma):
    def gap():
        return data.draw(GAPS)

    members = [f'{gap()}"k{n}": [{n}]{gap()}' for n in range(size)]
    text = f"{gap()}{{{','.join(members)}{',' * (trailing_comma and size > 0)}{gap()}}}{gap()}"
    expected = jsonc.load(text) | {"new": {"a": [1]}}
    edited = jsonc.put(text, ("new", "a", 0), 1, "\n")
    for key in data.draw(st.permutations(list(expected))):
        assert jsonc.load(edited) == expected
        edited = jsonc.delete(edited, (key,))
        del expected[key]
    assert jsonc.load(edited) == {}
    assert (edited.count("/*"), edited.count("//")) == (text.count("/*"), text.count("//"))


@pytest.mark.parametrize(
    "text",
    [
        '# mine\nmodel = "o3"  # why',
        '\ufeff[mcp_servers.a]\r\ncommand = "x"\r\n\r\n# profiles\r\n[profiles.b]\r\nn = 0x10\r\n',
        'mcp_servers = { a = { command = "x" } }\n',
        'mcp_servers.a.command = "x"\n[other]\n',
        "[mcp_servers]\n",
        "[mcp_servers.lorewell] # by hand\ncommand = 'lorewell'\nargs = [\"mcp\"]\n\n[z]\n",
    ],
)
def test_toml_keeps_its_comments_and_comes_back_byte_for_byte(text):
    file = save(".codex/config.toml", text)
    setup("codex").add()
    new = file.read_bytes().decode()
    assert new.count("#") == text.count("#")
    assert "\r" not in text or new.count("\n") == new.count("\r\n")
    entry = tomllib.loads(new.removeprefix("\ufeff"))["mcp_servers"]["lorewell"]
    assert os.path.isabs(entry["command"])
    setup("codex").remove()
    assert file.read_bytes().decode() == text


def test_removal_keeps_what_came_later():
    settings, rules = save(".claude/settings.json", OTHER_HOOKS), save("AGENTS.md", "# Mine")
    setup().add(), setup("codex").add()
    later = load(settings)
    assert later["hooks"]["PreToolUse"][0] == OTHER_HOOKS["hooks"]["PreToolUse"][0]
    theirs = {"type": "command", "command": "echo lorewell hook"}
    later["hooks"]["UserPromptSubmit"][0]["hooks"].append(theirs)
    save(settings, later)
    save(".mcp.json", {"mcpServers": load(".mcp.json")["mcpServers"] | {"b": {"command": "b"}}})
    save(rules, rules.read_text() + "\nMore.\n")
    config = Path(".codex/config.toml")
    save(config, config.read_text() + "\n# about b\n[b]\nn = 1\n")
    setup().add()
    setup().remove(), setup("codex").remove()
    hooks = OTHER_HOOKS["hooks"] | {"UserPromptSubmit": [{"hooks": [theirs]}]}
    assert load(settings) == OTHER_HOOKS | {"hooks": hooks}
    assert load(".mcp.json") == {"mcpServers": {"b": {"command": "b"}}}
    assert rules.read_text() == "# Mine\n\nMore.\n"
    assert config.read_text().strip() == "# about b\n[b]\nn = 1"


def test_what_the_user_wrote_or_edited_is_neither_replaced_nor_removed():
    save(".claude/commands/dream.md", "My own.")
    assert actions(setup().add())["/dream"] == "kept"
    setup("gemini").add()
    for name in (".claude/skills/lorewell/SKILL.md", "GEMINI.md"):
        save(name, Path(name).read_text().replace("Look first", "Look twice"))
    save(".mcp.json", Path(".mcp.json").read_text().replace('"mcp"', '"mcp", "--read-only"'))
    names = (".claude/commands/dream.md", ".claude/skills/lorewell/SKILL.md", "GEMINI.md")
    before = {name: Path(name).read_bytes() for name in (*names, ".mcp.json")}
    for step in (Setup.add, Setup.remove):
        step(setup()), step(setup("gemini"))
        assert {name: Path(name).read_bytes() for name in before} == before
    assert not Path(".claude/commands/kms.md").exists()


def test_entries_made_by_hand_keep_their_options_and_are_given_back():
    entry = {"command": "lorewell", "args": ["mcp", "--read-only"], "env": {"KEY": "s3cret"}}
    save(".mcp.json", {"mcpServers": {"lorewell": entry}})
    hook = {"hooks": [{"type": "command", "command": "lorewell hook", "timeout": 3}]}
    save(".claude/settings.json", {"hooks": {"SessionStart": [hook]}})
    save(".cursor/mcp.json", {"mcpServers": {"lorewell": {"command": "uvx", "args": ["lorewell"]}}})
    before = host_files()
    setup().add(), setup().add()
    assert actions(setup("cursor").add())["MCP server"] == "kept"
    new = load(".mcp.json")["mcpServers"]["lorewell"]
    assert os.path.isabs(new["command"])
    assert (new["args"][-1], new["env"]["KEY"]) == ("--read-only", "s3cret")
    (group,) = load(".claude/settings.json")["hooks"]["SessionStart"]
    assert group["hooks"][0]["timeout"] == 3
    receipts = Path(os.environ["LOREWELL_HOME"], "data", "hosts").iterdir()
    assert all("s3cret" not in file.read_text() for file in receipts)
    for _ in range(2):
        setup().remove(), setup("cursor").remove()
        assert host_files() == before


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_moved_installation_replaces_the_old_one(host, monkeypatch):
    save(".claude/settings.json", OTHER_HOOKS)
    before = host_files()
    for launcher in (Launcher(("/old/py", "-P", "-m", "lorewell"), "/old/h"), Launcher.find()):
        monkeypatch.setattr(Launcher, "find", lambda launcher=launcher: launcher)
        written = setup(host).add().files
    assert all("/old/" not in Path(file.path).read_text() for file in written)
    setup(host).remove()
    assert host_files() == before


def test_removal_needs_no_receipt(tmp_path):
    setup().add(), setup("codex").add()
    for receipt in (tmp_path / "lorewell/data/hosts").iterdir():
        receipt.write_text("damaged")
    rules = Path("AGENTS.md")
    save(rules, rules.read_text().replace("\n", "\r\n"))  # as git does on Windows
    setup().remove(), setup("codex").remove()
    assert not any(host_files()[0].values())


@posix_only
def test_links_and_modes_are_kept(tmp_path):
    real = save(tmp_path / "dotfiles/claude.json", '{"numStartups": 3}')
    real.chmod(0o640)
    link = Path.home() / ".claude.json"
    link.symlink_to(real)
    for step in (Setup.add, Setup.remove):
        step(setup(user=True))
        assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
        assert ("lorewell" in real.read_text()) == (step is Setup.add)
    save("AGENTS.md", "Shared.\n")
    Path("GEMINI.md").symlink_to("AGENTS.md")
    setup("codex").add(), setup("gemini").add(), setup("codex").remove()
    assert Path("GEMINI.md").read_text().count("Look first") == 1


@pytest.mark.parametrize(
    ("host", "name", "text", "says"),
    [
        ("claude-code", ".claude/settings.json", '{\n"hooks": {', "line 2"),
        ("claude-code", ".claude/settings.json", '{"hooks": {"SessionEnd": {}}}', "not a list"),
        ("claude-code", ".mcp.json", "[]", "no JSON object"),
        ("claude-code", ".mcp.json", '{"mcpServers": []}', "mcpServers"),
        ("claude-code", ".mcp.json", "[" * 100_000, "nested too deeply"),
        ("codex", ".codex/config.toml", "a = \n", "line 1"),
        ("codex", "AGENTS.md", "<!-- lorewell:end codex -->", "markers"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_cannot_be_understood_stops_everything(host, name, text, says, tmp_path):
    save(name, text)
    before = snapshot(tmp_path)
    with refused("bad_host_file") as caught:
        setup(host).add()
    assert Path(name).name in caught.value.message and says in caught.value.message
    assert snapshot(tmp_path) == before


def test_a_failure_half_way_is_taken_back(monkeypatch):
    save(".mcp.json", "{}")
    before, write = host_files(), files.write_atomically

    def failing(path, data, **options):
        if path.name == "kms.md":
            raise OSError(28, "No space left on device")
        write(path, data, **options)

    monkeypatch.setattr(files, "write_atomically", failing)
    with refused("disk_full"):
        setup().add()
    assert host_files() == before
    assert not setup().is_present() and not Path(".lorewell").exists()


def test_scopes_and_the_first_base(base, workspace, monkeypatch, tmp_path):
    project = tmp_path / "notes"
    (project / "src").mkdir(parents=True)
    git(project, "init", "-q")
    monkeypatch.chdir(project / "src")
    assert setup("cursor").add().base == "notes-2"  # `notes` would hide the user's base
    assert (project / ".cursor/mcp.json").exists()
    assert setup("gemini").add().base is None
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    assert setup(user=True).add().base == "personal"
    assert {".claude.json", "settings.json"} <= set(os.listdir(tmp_path / "claude"))
    monkeypatch.chdir(Path.home())
    with refused("refused") as caught:
        setup()
    assert "--user" in caught.value.hint


@posix_only
def test_the_command(monkeypatch, tmp_path):
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")  # or the daemon would fetch one
    stand_in(monkeypatch, tmp_path / "bin", "claude")
    assert '+      "command"' in run("setup", "Claude", "--dry-run").stdout
    assert os.listdir() == []
    done = run_json("setup", "claude")
    assert (done["provider"], done["daemon"]) == ("none", "stopped")
    assert done["suggested"] == [
        "lorewell models provider claude --project",
        "lorewell daemon start",
    ]
    listed = run_json("setup")["hosts"][0]
    assert (listed["installed"], listed["set_up"]) == (True, ["project"])
    assert run_json("setup", "claude", "--no-provider", "--no-daemon")["suggested"] == []
    try:
        done = run_json("setup", "claude", "--provider", "--daemon")
        assert (done["provider"], run_json("daemon", "ps")["status"]) == ("claude", "running")
    finally:
        run("daemon", "stop")
    assert "Deleted .mcp.json" in run("setup", "claude", "--remove").stdout
    assert run_json("setup", "vs-code", "--provider", status=2)["error"]["code"] == "usage"
    assert "gemini" in run_json("setup", "emacs", status=1)["error"]["hint"]
    run_json("setup", "desktop", "--daemon", cwd=Path.home(), status=1)
    assert os.listdir(Path.home()) == []
    assert run_json("setup", "desktop", cwd=Path.home())["suggested"] == []


@posix_only
def test_a_terminal_is_asked(monkeypatch, tmp_path):
    import pty

    stand_in(monkeypatch, tmp_path / "bin", "codex")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\nn\n")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    subprocess.run([*LOREWELL, "setup", "codex"], check=True, **streams)
    shown = os.read(keyboard, 100_000).decode()
    os.close(keyboard), os.close(terminal)
    assert "Start the background daemon" in shown and "Started" not in shown
    assert run_json("models", "provider")["provider"] == "codex"


@posix_only
@pytest.mark.anyio
async def test_the_commands_written_for_claude_code_run(tmp_path, monkeypatch):
    awkward = tmp_path / "it's a $dir"
    monkeypatch.setenv("LOREWELL_HOME", str(awkward / "home"))
    body = f"#!{sys.executable}\nfrom lorewell.cli.main import main\nmain()\n"
    program = save(awkward / "lorewell", body)
    program.chmod(0o755)
    subprocess.run([program, "setup", "claude-code"], stdin=subprocess.DEVNULL, check=True)
    # A host has neither our home nor our folder on its PATH.
    bare = {name: os.environ[name] for name in ("HOME", "PYTHONPATH") if name in os.environ}
    bare |= {"PATH": os.defpath, "LOREWELL_EMBEDDER": "none", "LOREWELL_JUDGE": "none"}
    bare["LOREWELL_HOOKS_IDLE_SECONDS"] = "0"

    entry = load(".mcp.json")["mcpServers"]["lorewell"]
    assert entry["command"] == str(program)
    server = StdioServerParameters(
        command=entry["command"], args=entry["args"], env=bare | entry["env"]
    )
    async with Client(server) as client:

        async def call(tool, **arguments):
            return json.loads((await client.call_tool(tool, arguments)).content[0].text)

        assert (await call("context"))["bases"] == ["work"]
        text = "The walrus cache is flushed every nine minutes."
        await call("write", base="work", id="walrus-cache", content=text)
        await call("ingest", base="work", text="The minutes of a meeting.", alias="minutes")

    transcript = save(tmp_path / "talk.jsonl", "")

    def hook(event, **fields):
        ((handler,),) = (g["hooks"] for g in load(".claude/settings.json")["hooks"][event])
        given = {"session_id": "s1", "transcript_path": str(transcript), "cwd": os.getcwd()}
        given |= {"hook_event_name": event, **fields}
        done = subprocess.run(
            ["sh", "-c", handler["command"]],
            input=json.dumps(given).encode(),
            capture_output=True,
            env=bare,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout)["hookSpecificOutput"] if done.stdout.strip() else None

    assert "walrus-cache" in hook("SessionStart", source="startup")["additionalContext"]
    recalled = hook("UserPromptSubmit", session_id="2", prompt="When is the walrus cache flushed?")
    assert "nine minutes" in recalled["additionalContext"]
    source = os.path.abspath(".lorewell/bases/work/sources/minutes.md")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": source}, "tool_use_id": "t1"}
    assert hook("PreToolUse", **edit)["permissionDecision"] == "deny"
    assert hook("SessionEnd", reason="other") is None

    launcher = Launcher((str(program),), str(awkward / "home")).shell()
    assert f"`{launcher} kdream`" in Path(".claude/commands/kdream.md").read_text()
    subprocess.run(["sh", "-c", f"{launcher} kdream ps"], env=bare, check=True)
    assert os.listdir(Path.home()) == []


def test_setup_again_brings_an_earlier_releases_hooks_up_to_date():
    handler = {"type": "command", "command": "lorewell hook"}
    old = {"matcher": "Edit|Write|MultiEdit|NotebookEdit", "hooks": [handler]}
    save(".claude/settings.json", {"hooks": {"PreToolUse": [old]}})
    setup().add()
    hooks = load(".claude/settings.json")["hooks"]
    assert hooks["PreToolUse"][0]["matcher"].startswith("Read|Edit")
    assert {"SubagentStart", "PostToolUse", "PostToolUseFailure"} <= hooks.keys()
