"""Erasing from one base: every copy goes, and nothing else does."""

import base64
import hashlib
import json
import os
import sqlite3
import subprocess
import unicodedata
from pathlib import Path

import foreign
import pytest
from erased import ADDRESS, holders, killed_at, reachable
from scripted import Script
from support import (
    depth,
    file_of,
    git,
    ids,
    put,
    refused,
    run,
    run_json,
    snapshot,
    text_of,
)

import lorewell
from lorewell import limits


def subjects(base):
    return [(op.operation, op.subject, op.time) for op in base.history()]


def test_a_text_leaves_every_file_and_all_of_history(either, tmp_path):
    either.write("anna", "She keeps bees.")
    either.append("anna", f"She lives at {ADDRESS}.", reason=f"moved to {ADDRESS}")
    either.write("gone", f"Parcel for {ADDRESS.upper()}.")
    either.delete("gone")
    either.learn(f"The hives stand at {ADDRESS}.", "bees")
    either.write(ADDRESS, "The house.")
    either.write("index of homes", f"See [[{ADDRESS}]].")
    put(
        either, "unrecorded", "> Wrapped at 12 Zebrafish\r\n> Lane, in UTF-16.\r\n".encode("utf-16")
    )
    either.search("Lane")
    either.search("Lane", as_of="HEAD~1")
    before = len(either.history())

    marker = either.erase(text=ADDRESS, apply=True).marker

    assert holders(tmp_path, "zebrafish") == []
    assert f"She keeps bees.\nShe lives at {marker}.\n" in text_of(either, "anna")
    assert file_of(either, "unrecorded").read_bytes().decode("utf-16").startswith("> Wrapped at e")
    assert "The house." in either.read(marker).body
    assert not [finding for finding in either.lint() if finding.kind == "broken_link"]
    assert either.history()[0].operation == "erase"
    assert len(either.history()) == before + 2
    assert either.audit().problems == []
    assert either.git("fsck", "--strict").returncode == 0
    assert ids(either.search("bees"))


def test_a_preview_changes_nothing_and_does_not_repeat_the_text(base):
    base.write("anna", f"She lives at {ADDRESS}.")
    base.edit("anna", old="She", new="Anna")
    put(base, "draft", f"Also {ADDRESS}")
    before = snapshot(base.path), base.history()
    done = run("erase", "notes", stdin=f"{ADDRESS}\n")
    assert (snapshot(base.path), base.history()) == before
    for part in (
        "anna: Anna lives at erased-",
        "draft",
        "2 versions",
        "can't be undone",
        "Backups",
    ):
        assert part in done.stdout
    assert "Zebrafish" not in done.stdout + done.stderr
    assert "nowhere" in run("erase", "notes", stdin="no such words").stdout
    assert run_json("erase", "notes", "--apply", stdin=ADDRESS)["applied"]
    assert "Zebrafish" not in text_of(base, "draft")


def test_other_history_stays_and_can_still_be_undone(base):
    first = base.write("a", "One.").op
    base.append("a", f"At {ADDRESS}.")
    base.undo(base.write("b", "Two.").op)
    later = base.append("a", "Three.", run="later", reason="why not").op
    before = subjects(base)
    base.erase(text=ADDRESS, apply=True)
    assert subjects(base)[1:] == before
    assert base.history()[-2].op == first
    with refused("already_undone"):
        base.undo(base.history()[3].op)
    with refused("erased"):
        base.undo("HEAD")
    assert "+Three." in base.diff(later).patch
    base.undo("later")
    assert "Three." not in text_of(base, "a")
    assert git(base.path, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    "spelled",
    [
        "Zoë O'Quaggason",
        "ZOË  O\u2019QUAGGASON",
        unicodedata.normalize("NFD", "Zoë O'Quaggason"),
        json.dumps("Zoë O'Quaggason"),
        "https://example.com/Zo%C3%AB%20O%27Quaggason",
        "[[people/zoë-oquaggason]]",
        "**Zoë** O'Quaggason",
        "Zoë _O'Quaggason_",
        "---\nowner: 'Zoë O''Quaggason'\n---\nBody.",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_it_is_found_however_it_is_spelled_and_saved(vault, tmp_path, spelled, encoding):
    encoding = "utf-8" if "\u0308" in spelled and encoding == "cp1252" else encoding
    put(vault, "p", f"{spelled}\r\nCafé stays.\r\n".encode(encoding))
    vault.erase(text="Zoë O'Quaggason", apply=True)
    assert holders(tmp_path, "quaggason") == []
    assert file_of(vault, "p").read_bytes().decode(encoding).endswith("\r\nCafé stays.\r\n")
    assert not vault.status().problems


def test_a_short_name_goes_only_where_it_stands_alone(vault):
    put(vault, "p", "Anna saw Savannah. 她叫Anna。")
    marker = vault.erase(text="Anna", apply=True).marker
    assert text_of(vault, "p") == f"{marker} saw Savannah. 她叫{marker}。"


def test_a_name_that_was_cut_short_in_the_text_goes_too(base, tmp_path):
    base.learn("The spare key of the shed hangs at 12 Zebrafish Lane.", "home")
    base.learn("The spare key of the old garden shed hangs at Zebrafishingham Hall.", "home")
    base.erase(text=ADDRESS, apply=True)
    base.erase(text="Zebrafishingham Hall", apply=True)
    assert holders(tmp_path, "zebra") == holders(tmp_path, "hangs-at-12") == []
    assert len(base.facts().facts) == 2


def test_two_files_that_spell_it_differently_both_survive(vault):
    put(vault, "Anna Quagga", "First.")
    put(vault, "anna-quagga", "Second.")
    vault.erase(text="Anna Quagga", apply=True)
    assert sorted(text_of(vault, page.id) for page in vault.pages()) == ["First.", "Second."]


def test_a_source_loses_its_original_and_its_quotations_still_hold(base, tmp_path, monkeypatch):
    Path("in").mkdir()
    page = "<html><body><article><p>{}</p></article></body></html>"
    Path("in/letter.html").write_text(page.format("We met at 12 Zebr&#97;fish Lane last May."))
    Path("in/other.txt").write_text("Nothing of note.")
    monkeypatch.setattr(limits, "PAGE_BYTES", 2000)
    Path("in/large.html").write_text(page.format(f"Sent to {ADDRESS}.<!-- {'x' * 3000} -->"))
    for name in ("letter.html", "other.txt", "large.html"):
        base.ingest(f"in/{name}")
    base.write("may", f'We met.[^1]\n\n[^1]: [[sources/letter]] "met at {ADDRESS} last May"')
    base.erase(text=ADDRESS, apply=True)
    assert holders(tmp_path / "lorewell", "zebr") == []
    assert sorted(os.listdir(f"{base.path}/sources")) == [
        "large.md",
        "letter.md",
        "other",
        "other.md",
    ]
    assert {finding.kind for finding in base.lint()} <= {"orphan", "stub", "undigested"}


def test_a_note_goes_under_all_its_names_and_its_namesake_stays(base, tmp_path):
    base.write("draft", "Quagga was a patient here.", reason="about Quagga")
    base.move("draft", "people/okapi")
    base.append("people/okapi", "Quagga has moved.")
    base.write("draft", "Another page.")
    base.write("list", "See [[people/okapi]].")
    assert "links of list" in " ".join(base.erase("people/okapi").out_of_reach)
    base.delete("list")
    base.erase("list", apply=True)
    base.erase("people/okapi", apply=True)
    assert holders(tmp_path, "quagga") == holders(tmp_path, "okapi") == []
    assert ids(base.pages()) == ["draft"]
    assert len(base.history("draft")) == 1
    with refused("page_not_found"):
        base.erase("people/okapi", apply=True)


def test_a_fact_and_a_source_go_by_id(base, tmp_path):
    fact = base.learn("Quaggason owes the club 40 pounds.", "club").id
    base.learn("Quaggason owes the club 50 pounds.", "club")
    Path("x.txt").write_text("The okapi report.")
    base.ingest("x.txt")
    Path("x.txt").unlink()
    base.erase(fact, apply=True)
    base.erase("sources/x", apply=True)
    assert holders(tmp_path, "40 pounds") == holders(tmp_path, "40-pounds") == []
    assert holders(tmp_path, "okapi report") == []
    assert [each.text for each in base.facts().facts] == ["Quaggason owes the club 50 pounds."]


@pytest.mark.parametrize("layout", foreign.FOLDERS)
def test_another_tools_index_and_log_forget_it(layout, tmp_path):
    with lorewell.open(foreign.make(layout, tmp_path / "theirs")) as base:
        first = base.write("one", f"---\ntitle: At {ADDRESS}\n---\nAt {ADDRESS}.").id
        second = base.write("two", "---\ntitle: Quagga\n---\nAbout a quagga.").id
        base.erase(text=ADDRESS, apply=True)
        base.erase(second, apply=True)
        assert "At erased-" in base.read(first).body
    assert holders(tmp_path, "zebrafish") == holders(tmp_path, "quagga") == []


def test_jobs_logs_and_the_trash_forget_it(base, workspace, tmp_path):
    base.write("anna", f"She lives at {ADDRESS}.")
    for name in ("old", "clean"):
        with lorewell.new(name) as made:
            made.write("p", f"Kept. {ADDRESS}" if name == "old" else "Kept.")
            made.search("Kept")
        workspace.drop(name, force=True)
    job = Script(workspace, "ask", "notes", text="Where does she live?").run
    steps = workspace.homes.data / "jobs" / "planned"
    steps.mkdir()
    (steps / "run.json").write_text("{}")
    files = {"pages/x.md": [None, base64.b64encode(ADDRESS.encode()).decode()]}
    (steps / "step-0.json").write_text(json.dumps({"files": files}))
    (workspace.homes.data / "auto-learn.log").write_text(f"page={ADDRESS}\nanother line\n")

    places = {(place.kind, place.where.split(",")[0]) for place in base.erase(text=ADDRESS).places}
    assert places > {("job", job), ("job", "planned"), ("trash", "old")}
    assert ("trash", "clean") not in places
    base.erase(text=ADDRESS, apply=True)

    assert holders(tmp_path, "zebrafish") == []
    assert not steps.exists()
    assert "another line" in (workspace.homes.data / "auto-learn.log").read_text()
    workspace.restore("old")
    assert "Kept. erased-" in text_of(workspace.open("old"), "p")


def test_its_vectors_go_and_the_others_need_no_new_embedding(base, vault, service, workspace):
    base.write("anna", f"She lives at {ADDRESS}.")
    base.write("car", "automobile")
    put(vault, "q", "vehicle")
    base.embed(), vault.embed()
    base.erase(text=ADDRESS, apply=True)
    (cache,) = workspace.homes.cache.glob("vectors/*.db")
    assert sqlite3.connect(cache).execute("SELECT count(*) FROM cache").fetchone() == (2,)
    service.texts.clear()
    vault.reindex(embed=True), base.embed()
    assert len(service.texts) == 1


def test_branches_tags_and_stashes_of_the_users_own_are_kept(base, tmp_path):
    base.write("a", f"At {ADDRESS}.")
    git(base.path, "tag", "-a", "v1", "-m", "A release")
    git(base.path, "branch", "side")
    for number in (1, 2):
        put(base, "a", f"Stash {number} at {ADDRESS}.")
        git(base.path, "stash")
    base.erase(text=ADDRESS, apply=True)
    assert holders(tmp_path, "zebrafish") == []
    for ref, text in (("v1", "At"), ("side", "At"), ("stash@{0}", "2 at"), ("stash@{1}", "1 at")):
        assert f"{text} erased-" in git(base.path, "show", f"{ref}:pages/a.md")


def test_what_it_cannot_reach_is_named(project):
    Path("docs/.trash").mkdir(parents=True)
    for name in ("docs/a.md", "docs/script.py", "docs/.trash/b.md"):
        Path(name).write_text(ADDRESS)
    with lorewell.open(project / "docs") as base:
        said = "\n".join(base.erase(text=ADDRESS, apply=True).out_of_reach)
    for part in ("script.py", ".trash/b.md", f"repository {project}", "transcripts"):
        assert part in said
    assert Path("docs/script.py").read_text() == ADDRESS != Path("docs/a.md").read_text()


def test_a_text_that_is_only_out_of_reach_is_not_said_to_be_nowhere(vault):
    Path(vault.path, "script.py").write_text(ADDRESS)
    assert "script.py holds it" in run("erase", str(vault.path), stdin=ADDRESS).stdout


@pytest.mark.parametrize("name", ["state", "pump"])
def test_a_page_named_by_a_common_word_takes_no_other_work_with_it(base, workspace, name):
    base.write(name, "Gone.")
    base.write("frost", "Close the vents.")
    with lorewell.new("other") as other:
        other.write(name, "The vents of another base.")
    kept = Script(workspace, "ask", "other", text="Which vents?").run
    naming = Script(workspace, "ask", "notes", text=f"What about {name}?").run
    queued = workspace.homes.data / "daemons" / "project" / "queue" / "session.json"
    queued.parent.mkdir(parents=True)
    queued.write_text(record := json.dumps({"state": "new", "transcript": "/pump/1.jsonl"}))

    base.erase(name, apply=True)

    assert (workspace.homes.data / "jobs" / kept).exists()
    assert not (workspace.homes.data / "jobs" / naming).exists()
    assert queued.read_text() == record


def test_a_source_forgets_an_original_that_alone_held_it(base):
    page = f"<html><body><!-- {ADDRESS} --><article><p>We met last May.</p></article></body></html>"
    Path("letter.html").write_text(page)
    base.ingest("letter.html")
    base.erase(text=ADDRESS, apply=True)
    assert hashlib.sha256(page.encode()).hexdigest() not in reachable(f"{base.path}/.git")
    assert "We met last May." in base.read("sources/letter").body
    assert {finding.kind for finding in base.lint()} <= {"orphan", "stub", "undigested"}


def test_a_worktree_and_a_branchs_name_are_named_as_out_of_reach(base, tmp_path):
    base.write("a", f"At {ADDRESS}.")
    git(base.path, "worktree", "add", "--detach", str(tmp_path / "second"))
    git(base.path, "branch", "12-zebrafish-lane")
    result = base.erase(text=ADDRESS, apply=True)
    said = "\n".join(result.out_of_reach)
    assert f"worktree {tmp_path / 'second'}" in said
    assert f"refs/heads/{result.marker};" in said

    git(base.path, "worktree", "remove", str(tmp_path / "second"))
    git(base.path, "branch", "-m", "12-zebrafish-lane", "side")
    base.erase(text=ADDRESS, apply=True)
    assert holders(tmp_path, "zebrafish") == []


def test_a_page_that_was_just_moved_goes_with_what_it_once_said(base, tmp_path):
    base.write("diary", f"At {ADDRESS}.")
    base.write("diary", "Nothing much.")
    base.move("diary", "journal")
    base.erase("journal", apply=True)
    assert holders(tmp_path, "zebrafish") == holders(tmp_path, "diary") == []


def test_two_pages_that_began_as_the_same_draft_are_not_one(vault, tmp_path):
    template = "---\ntags: [person]\n---\n## Address\n"
    for name, line in (("anna", ADDRESS), ("bob", "3 Oak Road")):
        put(vault, "Untitled", template)
        vault.append("Untitled", line)
        vault.move("Untitled", name)
    vault.edit("anna", old=ADDRESS, new="Unknown")
    before = text_of(vault, "bob")
    vault.erase("anna", apply=True)
    assert text_of(vault, "bob") == before
    assert holders(tmp_path, "zebrafish") == []


def test_an_edit_that_is_saved_meanwhile_is_kept(base, tmp_path):
    base.write("a", f"At {ADDRESS}.")
    saves = iter([text_of(base, "a").replace("Lane.", "Lane. Saved meanwhile.")])

    def progress(what, done, total):
        if what == "Rewriting history" and (text := next(saves, None)):
            put(base, "a", text)

    with lorewell.Workspace(progress=progress) as workspace:
        marker = workspace.open("notes").erase(text=ADDRESS, apply=True).marker
    assert text_of(base, "a").endswith(f"\n\nAt {marker}. Saved meanwhile.\n")
    assert holders(tmp_path, "zebrafish") == []


@pytest.mark.skipif(os.name == "nt", reason="an open file can't be replaced there")
def test_an_editor_that_keeps_the_page_open_loses_nothing(base, tmp_path):
    base.write("a", f"At {ADDRESS}, café.")
    with file_of(base, "a").open("a") as editor:
        base.edit("a", old="At", new="Once at")
        print("Before.", file=editor, flush=True)
        marker = base.erase(text=ADDRESS, apply=True).marker
        assert holders(tmp_path, "zebrafish") == []
        print("After.", file=editor, flush=True)
        assert base.read("a").body.endswith(f"Once at {marker}, café.\nBefore.\nAfter.\n")
    assert holders(tmp_path, "zebrafish") == []


def test_bad_requests_and_agents_are_refused(base):
    base.write("a", "Some pages.")
    for options in ({}, {"id": "a", "text": "Some"}, {"text": " a \n"}, {"text": "pages"}):
        with refused("invalid_input"):
            base.erase(**options, apply=True)
    with lorewell.Workspace(as_agent=True) as agents, refused("people_only"):
        agents.open("notes").erase("a", apply=True)
    assert "Some pages." in text_of(base, "a")


def test_a_reindex_drops_what_a_purge_by_hand_leaves(base, tmp_path):
    clean = base.write("a", "Fine.").op
    base.learn(f"Anna lives at {ADDRESS}.")
    base.append("a", ADDRESS)
    base.append("a", "More.")
    base.search("Lane", as_of="HEAD~1")
    base.close()
    git(base.path, "reset", "--hard", clean)
    git(base.path, "reflog", "expire", "--expire=now", "--all")
    git(base.path, "gc", "--prune=now")
    run("append", "notes", "a", stdin="Later.")
    run("reindex", "notes")
    assert holders(tmp_path, "zebrafish") == []


@pytest.mark.parametrize("by_id", [False, True])
def test_a_kill_at_any_step_loses_nothing_and_the_same_command_finishes(tmp_path, by_id):
    options = {"id": "anna"} if by_id else {"text": ADDRESS}
    for step in range(0, 1000, depth(17, 3)):
        with lorewell.new(f"b{step}") as base:
            base.write("anna", f"At {ADDRESS}.")
            base.write("other", "Kept.")
            died = killed_at(step, base, f"base.erase(**{options}, apply=True)")
            base.append("other", "Written in between.")
            if died:
                base.erase(**options, apply=True)
            assert holders(tmp_path, "zebrafish") == [], step
            assert "Kept.\nWritten in between." in text_of(base, "other")
            operations = [op.operation for op in base.history()]
            assert sorted(operations) == ["append", "baseline", "erase", "write", "write"], step
            assert base.audit().problems == []
        lorewell.Workspace().drop(f"b{step}", force=True)
        subprocess.run(["rm", "-r", tmp_path / "lorewell" / "data" / "trash"], check=True)
        if not died:
            break
    assert step > 30
