"""The hosts that can't be run here, by their documented events; and approvals in hosts' files."""

import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest
from host_homes import host_files, hosts_at_home, load, save, setup  # noqa: F401
from support import LOREWELL, run, run_json

import lorewell

ON_A_FILE = "The tariff table is generated from a spreadsheet."
SOURCE = ".lorewell/bases/work/sources/minutes.md"
USUAL = ["context", "search", "read", "inspect", "learn", "append"]


@pytest.fixture
def work():
    setup("cursor").add()
    Path("tariffs.py").write_text("RATE = 3\n")
    with lorewell.open("work") as base:
        base.learn("Never push to master.", type="policy")
        base.learn(ON_A_FILE, refs=["tariffs.py"])
        base.ingest(text="The minutes of a meeting.", alias="minutes")
    return Path.cwd()


def hook(event, cwd=None):
    given = json.dumps(event).encode()
    done = subprocess.run([*LOREWELL, "hook"], input=given, capture_output=True, cwd=cwd)
    return json.loads(done.stdout or "null")


def test_cursor_is_answered_in_its_own_terms_from_its_own_folder(work):
    def cursor(name, talk, **fields):
        event = {"hook_event_name": name, "conversation_id": talk, "workspace_roots": [str(work)]}
        return hook(event | fields, cwd=Path.home())

    assert "Never push" in cursor("sessionStart", "a")["additional_context"]
    read = {"tool_name": "Read", "tool_input": {"file_path": str(work / "tariffs.py")}}
    # What it can't pass on is not counted as shown.
    assert cursor("beforeSubmitPrompt", "b", prompt="Is the tariff table generated?") is None
    assert cursor("preToolUse", "b", **read) is None
    assert ON_A_FILE in cursor("postToolUse", "b", **read, tool_output="{}")["additional_context"]
    assert cursor("postToolUse", "b", **read) is None
    write = {"tool_name": "Write", "tool_input": {"file_path": str(work / SOURCE)}}
    assert cursor("preToolUse", "b", **write)["permission"] == "deny"


@pytest.mark.parametrize(
    ("tool", "arguments", "is_denied"),
    [
        ("replace_string_in_file", {"filePath": SOURCE}, True),
        ("editFiles", {"files": ["a.py", SOURCE]}, True),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": SOURCE}]}, True),
        ("apply_patch", {"input": f"*** Begin Patch\n*** Delete File: {SOURCE}\n"}, True),
        ("apply_patch", {"command": f"*** Update File: a.py\r\n*** Move to: {SOURCE}\r\n"}, True),
        (
            "Bash",
            {"command": f"cd .lorewell && apply_patch <<E\n*** Update File: {SOURCE[10:]}\nE"},
            True,
        ),
        ("write", {"path": f"@{SOURCE}"}, True),
        ("write_file", {"file_path": f"@/{SOURCE}"}, True),
        ("write", {"path": "~/../work/" + SOURCE}, True),
        ("write", {"path": "file://PROJECT/" + SOURCE}, True),
        ("write_file", {"file_path": SOURCE.replace("/min", "%2Fmin")}, True),
        ("replace", {"file_path": "sources/minutes.md", "old_string": "The"}, True),
        ("replace", {"file_path": "minutes.md", "old_string": "The"}, True),
        ("replace", {"file_path": "minutes.md", "old_string": ""}, False),
        ("write_file", {"file_path": "sources/minutes.md"}, False),
        ("read_file", {"filePath": SOURCE}, False),
        ("grep_search", {"path": SOURCE}, False),
    ],
)
def test_the_guard_knows_each_way_of_naming_a_file(work, tool, arguments, is_denied):
    event = {"hook_event_name": "PreToolUse", "timestamp": "2026-01-05T10:00:00Z"}
    arguments = json.loads(json.dumps(arguments).replace("file://PROJECT", work.as_uri()))
    reply = hook(event | {"tool_name": tool, "tool_input": arguments})
    assert ("deny" in json.dumps(reply)) == is_denied


def allowed(host):
    if host == "codex":
        entry = tomllib.loads(Path(".codex/config.toml").read_text())["mcp_servers"]["lorewell"]
        return list(entry.get("tools", {}))
    file, *keys = {
        "claude-code": (".claude/settings.json", "permissions", "allow"),
        "gemini": (".gemini/settings.json", "tools", "allowed"),
        "opencode": ("opencode.json", "permission"),
    }[host]
    names = load(file)
    for key in keys:
        names = names.get(key, {})
    return [name.partition("lorewell_")[2].lstrip("_") for name in names if "lorewell" in name]


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "opencode"])
def test_approvals_follow_the_flags_and_are_taken_back(host):
    save(".claude/settings.json", {"permissions": {"allow": ["Bash(ls)"], "deny": []}})
    save("opencode.json", {"permission": {"*": "ask"}})
    before = host_files()
    assert "without asking: context, search" in run("setup", host).stdout
    assert allowed(host) == USUAL
    assert run_json("setup", host, "--allow-all")["allowed"] == allowed(host)
    assert len(allowed(host)) == 14
    run("setup", host, "--keep-approvals")
    assert run_json("setup", host)["allowed"] == allowed(host) == []
    run("setup", host, "--allow-all")
    run("setup", host, "--remove")
    assert host_files() == before


def test_the_users_own_approvals_stay():
    save(".claude/settings.json", {"permissions": {"allow": ["mcp__lorewell__search"]}})
    save("opencode.jsonc", '{"permission": "ask"} // always')
    before = host_files()
    setup().add()
    assert "leaves no place" in setup("opencode").add().files[0].reason
    assert sorted(allowed("claude-code")) == sorted(USUAL)
    setup().remove(), setup("opencode").remove()
    assert host_files() == before


@pytest.mark.parametrize(
    ("host", "file", "settings", "left"),
    [
        ("opencode", "opencode.json", {"permission": {"lorewell_*": "deny"}}, []),
        ("opencode", "opencode.json", {"tools": {"lorewell_l*": False}}, [*USUAL[:4], "append"]),
        ("opencode", "opencode.json", {"permission": {"lorewell_append": "ask"}}, USUAL[:5]),
        ("opencode", "~/.config/opencode/opencode.json", {"permission": "deny"}, []),
        ("opencode", "opencode.json", {"permission": "ask"}, []),
        ("claude-code", "~/.claude/settings.json", {"permissions": {"ask": ["mcp__lorewell"]}}, []),
        (
            "claude-code",
            ".claude/settings.local.json",
            {"permissions": {"deny": ["mcp__lorewell__append"]}},
            USUAL[:5],
        ),
    ],
)
def test_what_the_user_denied_is_neither_allowed_nor_said_to_be(host, file, settings, left):
    save(file, settings)
    before = host_files()
    done = run_json("setup", host)
    assert done["allowed"] == left and "still decide on" in done["notes"][0]
    written = "".join(change["diff"] for change in done["files"])
    assert written.count('": "allow"' if host == "opencode" else '"mcp__lorewell__') == len(left)
    setup(host).remove()
    assert host_files() == before


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("cursor", ".cursor/hooks.json", '{"version":1,"hooks":{"preToolUse":[{"command":"a"}]}}'),
        (
            "claude-code",
            ".claude/settings.json",
            '{"permissions":{"allow":["mcp__lorewell__read","x"]}}',
        ),
        ("opencode", "opencode.json", '{"permission":{"*":"ask","lorewell_read":"allow"}}'),
        ("codex", ".codex/config.toml", 'mcp_optional_startup_grace_ms = 10000\nmodel = "x"\n'),
    ],
)
def test_removal_keeps_a_setting_of_the_users_that_is_like_ours(host, file, text):
    save(file, text)
    setup(host).add(), setup(host).add(), setup(host).remove()
    assert Path(file).read_text() == text


def test_setup_says_which_of_the_users_approvals_gemini_will_not_see():
    save("~/.gemini/settings.json", {"tools": {"allowed": ["run_shell_command(git)"]}})
    assert "will ask about run_shell_command(git)" in setup("gemini").add().notes[0]
    assert setup("gemini", user=True).add().notes == []


def test_every_tool_is_one_that_can_be_allowed():
    from lorewell.hosts.values import ALLOWED
    from lorewell.mcp.kits import TOOLS

    assert sorted(ALLOWED["all"]) == sorted(tool.name for tool in TOOLS)
    assert {tool.name for tool in TOOLS if tool.reads_only} == set(USUAL) - {"learn", "append"}


def test_a_setup_becomes_portable_and_back():
    for host in ("claude-code", "codex", "opencode"):
        assert "don't commit" in run_json("setup", host)["notes"][0]
        run("setup", host, "--portable")
        run("setup", host)
    written = b"".join(filter(None, host_files()[0].values()))
    assert os.environ["LOREWELL_HOME"].encode() not in written
    assert load(".mcp.json")["mcpServers"]["lorewell"]["command"] == "lorewell"
    run("setup", "claude-code", "--no-portable")
    assert os.path.isabs(load(".mcp.json")["mcpServers"]["lorewell"]["command"])
