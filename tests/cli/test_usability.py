"""What a newcomer sees: help, hints, progress and the wording of results."""

import gzip
import io
import sys
import time
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from scripted import Script
from support import put, refused

from lorewell import Workspace
from lorewell.cli import bars
from lorewell.cli.main import cli
from lorewell.hosts.doctor import examine
from lorewell.mcp.job_tools import Job
from lorewell.mcp.session import Session
from lorewell.models import onnx_conversion
from lorewell.models.shelf import Shelf
from lorewell.peers.signers import may_sign_as, principals_of
from lorewell.web.export import export_html


def say(*arguments, stdin="", status=0):
    """Run a command in this process, and return all that it prints."""
    done = CliRunner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_one_long_step_gets_a_bar_that_goes_when_it_ends(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    monkeypatch.setattr(bars, "_QUIET_SECONDS", 0.05)
    monkeypatch.setattr(bars, "_FRAME_SECONDS", 0.01)
    shown = bars.ProgressBars()
    for report in [("Quick", 1, 2), ("Quick", 2, 2), ("Fetching [/x]", 0, 1), ("Reading", 3, 7)]:
        shown.update(*report)
    deadline = time.monotonic() + 20
    while "3/7" not in screen.getvalue() and time.monotonic() < deadline:
        time.sleep(0.01)
    shown.update("Fetching [/x]", 1, 1)
    before = screen.getvalue()
    shown.close()
    assert ("Fetching [/x]" in before, "3/7" in before, "Quick" in before) == (True, True, False)
    assert "Fetching" not in screen.getvalue().removeprefix(before)


def test_slow_work_reports_its_progress_to_the_end():
    is_over = {}
    with Workspace(progress=lambda task, done, total: is_over.update({task: done == total})) as ws:
        base, copy = (ws.open(ws.new(name).path) for name in ("notes", "copy"))
        base.ingest(text="Walruses dive.")
        copy.import_from(base, apply=True)
        export_html(base)
    assert {"Extracting text", "Storing", "Copying", "Rendering pages"} <= is_over.keys()
    assert all(is_over.values())


COMMANDS = [c for top in cli.commands.values() for c in getattr(top, "commands", {0: top}).values()]


def test_help_names_every_command_on_one_screen_with_the_daily_ones_first():
    brief, whole = say("--help"), say("--help-all")
    assert len(brief.splitlines()) <= 50
    assert "Every day:\n  search" in brief
    assert cli.commands.keys() <= {*brief.replace(",", " ").split()}
    assert all(f"\n  {name} " in whole for name in cli.commands)


def test_every_option_has_help_and_previews_share_one_flag():
    for command in COMMANDS:
        options = [param for param in command.params if isinstance(param, click.Option)]
        assert all(option.help for option in options), command.name
        for option in options:
            if "--apply" in option.opts or "--fix" in option.opts:
                assert option.opts[0] == "--apply", command.name


@pytest.mark.parametrize("group", ["config", "models", "jobs", "token", "schedule"])
def test_a_bare_group_lists(group):
    assert say(group, "--json") == say(group, "list", "--json")


def test_leaving_out_the_base_is_explained(vault):
    for arguments in (("search", "walrus"), ("read", "auth"), ("undo", "HEAD")):
        assert "The base comes first" in say(*arguments, status=2)
    assert "The base comes first" in say("ingest", put(vault, "paper", "x"), status=1)


def test_an_import_into_an_existing_base_is_a_preview(base, vault):
    put(vault, "p", "walrus")
    assert "dry run" in say("import", vault.path, "notes")
    assert not base.pages()
    assert "Copied 1 file," in say("import", vault.path, "notes", "--apply")


def test_a_sent_back_answer_is_told_last(workspace, base):
    base.ingest(text="Walruses dive.")
    run = workspace.jobs.start("digest", "notes").run
    assert "was sent back" in say("jobs", "answer", run, stdin="{}").splitlines()[-3]


def test_several_targets_are_one_run_and_what_is_left_is_named(base):
    Path("docs").mkdir()
    Path("docs/index.rst").write_text(".. _top:\n\n:mod:`walrus` guide\n=====\n\nThey dive.\n")
    Path("docs/manual.pdf.gz").write_bytes(gzip.compress(b"%PDF-"))
    Path("Apache-2.0").write_text("A licence.")
    said = say("ingest", "notes", "docs", "Apache-2.0", "gone.txt", "--run", "all")
    assert all(part in said for part in ("2 created, 1 failed.", "manual.pdf.gz", "undo notes all"))
    titles = {source.id: source.title for source in base.sources()}
    assert titles == {"sources/walrus-guide": "walrus guide", "sources/apache-2-0": "Apache-2.0"}
    assert say("ingest", "notes", "Apache-2.0", "docs/index.rst") == "2 unchanged.\n"
    assert "Unpack it" in say("ingest", "notes", "docs/manual.pdf.gz", status=1)
    assert "can't share" in say("ingest", "notes", "docs", "--title", "x", status=1)
    base.undo("all")
    assert not base.sources()


def test_a_judge_that_cannot_be_installed_says_how_it_could(workspace, base, monkeypatch):
    monkeypatch.setenv("LOREWELL_JUDGE", "some/judge")
    monkeypatch.setattr(onnx_conversion, "find_spec", lambda name: None)
    monkeypatch.setattr(
        Shelf, "pull", lambda self, name, role: onnx_conversion.check_installed(name)
    )
    say("learn", "notes", "Tokens expire after 15 minutes.")
    said = say("learn", "notes", "Tokens expire after 30 minutes.")
    (finding,) = [each for each in examine(workspace) if each.subject == "judge"]
    for advice in (said, finding.fix):
        assert '-m pip install "lorewell[convert]"' in advice


def test_a_fact_is_updated_as_it_is_learned_and_a_short_id_gets_a_hint(base):
    fact = base.learn("Walruses dive.", topic="zoo").id
    for verb, *more in (("update", "x"), ("retract", "x"), ("explain",)):
        assert f"Did you mean {fact!r}" in say(verb, "notes", "walruses-dive", *more, status=1)
    say("update", "notes", fact, "Walruses swim.")
    assert "Walruses swim." in say("facts", "notes")


def test_orphans_come_last(base):
    base.write("p", '[[nowhere]][^1]\n\n[^1]: [[sources/none]] "words"')
    assert [finding.kind for finding in base.lint()][-1] == "orphan"


@pytest.mark.parametrize("address", ["ann+kb@example.com", "o'brien@example.com"])
def test_an_address_may_have_any_usual_mark(workspace, address):
    say("token", "add", "ann", "--person", address)
    key = workspace.whoami().key
    assert may_sign_as(key, principals_of(key, [address]), address.replace("@", "+write@"))
    say("token", "add", "bob", "--person", "<bob@example.com>", status=1)


def test_an_agent_digests_only_the_source_that_it_names(workspace, base):
    for name in ("seals", "walruses"):
        base.ingest(text=f"All about {name}.", alias=name)
    session = Session([workspace.locate("notes")], read_only=False, workspace=workspace)
    reply = Job(base="notes", job="digest", source="walruses").call(session)
    assert ("about walruses" in reply["question"]["prompt"], reply["left"]) == (True, 1)
    with refused("invalid_input"):
        Job(base="notes", job="reconcile", source="walruses").call(session)


def test_reconcile_does_not_weigh_a_page_against_every_source(workspace, base):
    base.ingest(text="Tokens last 15 minutes.", alias="auth")
    base.write("auth", "Tokens last 15 minutes in staging.")
    base.ingest(text="Tokens last 30 minutes in staging.", alias="newer")
    for animal in ("Walrus", "Seal", "Otter", "Orca", "Heron", "Stoat"):
        base.ingest(text=f"{animal} sightings by the staging post were few.", alias=animal)
    script, asked = Script(workspace, "reconcile", "notes"), []
    while not script.status.done:
        asked.append(script.prompt)
        script.good(findings=[])
    assert len(asked) <= 3 and any("30 minutes" in prompt for prompt in asked)


def test_a_cancelled_plan_does_not_read_as_done(workspace, base):
    base.ingest(text="Walruses dive.")
    script = Script(workspace, "digest", "notes", apply=False)
    script.good(summary="They dive.", points=[], subjects=[], contradictions=[])
    assert say("jobs", "cancel", script.run).startswith("Not applied: ")


def test_a_source_with_its_own_frontmatter_is_summed_up_by_its_prose(base):
    Path("walrus.md").write_text("---\naliases:\n  - morse\n---\nThey dive.\n")
    base.ingest("walrus.md")
    assert "(sources/walrus.md) — They dive." in base.show()
