import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import file_of, ids, posix_only, put, refused, run_json

import lorewell
from lorewell import limits
from lorewell.base.opened import wiki_of
from lorewell.index import shard
from lorewell.index.keywords import KeywordIndex
from lorewell.progress import silent


def index_files(pattern):
    return [
        p for p in Path(os.environ["LOREWELL_HOME"], "cache/indexes").rglob(pattern) if p.is_file()
    ]


def test_title_outranks_topic_outranks_body(base):
    for field in ("title", "topic", "body"):
        values = {"title": "one", "topic": "two", "body": "three", field: "walrus"}
        put(base, field[:2], "---\ntitle: {title}\ntopic: {topic}\n---\n{body}\n".format(**values))
    assert ids(base.search("walrus")) == ["ti", "to", "bo"]


def test_a_hit_shows_where_it_matched(vault):
    put(vault, "p", "# Title\n\n" + "Filler line.\n" * 200 + "The walrus sleeps here.\n")
    (hit,) = vault.search("walrus")
    assert "The walrus sleeps here." in hit.snippet
    assert (hit.base, hit.title, hit.line) == ("vault", "Title", 203)


def test_filters_narrow_before_the_limit_and_leave_scores_alone(vault):
    for number in range(20):
        put(vault, f"loud{number}", "walrus walrus walrus")
    put(vault, "a", "---\ntags: [Sea, ice]\ncategory: Runbook\n---\na quiet walrus here")
    put(vault, "b", "---\ntags: '#cold #far'\n---\nanother quiet walrus over here")
    assert ids(vault.search("walrus", limit=1, category="runbook")) == ["a"]
    tagged = vault.search("walrus", tags=["sea", "cold"])
    assert sorted(ids(tagged)) == ["a", "b"]
    assert set(tagged) <= set(vault.search("walrus", limit=50))
    assert not vault.search("walrus", tags=["cold"], category="runbook")


@pytest.mark.parametrize(
    "query", ['"walrus', "walrus-tusk", "NOT walrus", "title: walrus", "(walrus"]
)
def test_query_syntax_is_taken_as_text(vault, query):
    put(vault, "p", "walrus")
    assert ids(vault.search(query)) == ["p"]


def test_bad_queries(vault):
    assert not vault.search("(")
    for arguments, code in [
        (("x" * (limits.QUERY_CHARS + 1),), "query_too_long"),
        ((" ",), "invalid_input"),
        (("x", "psychic"), "invalid_input"),
        (("x", "auto", 0), "invalid_input"),
    ]:
        with refused(code):
            vault.search(*arguments)


def test_extra_thai_words_are_found_whole(vault):
    put(vault, "whole", "ระบบกรีนไฮโดรทำงานดี")
    put(vault, "parts", "กรีน กรีน และ ไฮ โดร ไฮโดร")
    assert len(vault.search("กรีนไฮโดร")) == 2
    Path(vault.path, "extra_words_th.txt").write_text("# ours\r\nกรีนไฮโดร\r\n", "utf-8-sig")
    assert ids(vault.search("กรีนไฮโดร"))[0] == "whole"


def test_patterns(vault):
    put(vault, "p", "---\ntitle: T\n---\nTODO: one\nnot a todo\n\nBearer token\n")
    assert [(m.id, m.line, m.text) for m in vault.grep("^TODO")] == [("p", 4, "TODO: one")]
    assert [m.line for m in vault.grep("bearer|todo")] == [4, 5, 7]
    assert [m.line for m in vault.grep("^$")] == [6]
    assert not vault.grep(r"one\snot")
    assert "first 1" in vault.grep("o", limit=1).notes[0]
    with refused("invalid_pattern"):
        vault.grep("(")


def test_no_pattern_hangs(vault, monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.2)
    put(vault, "p", "a" * 200 + "!")
    with refused("pattern_too_slow"):
        vault.grep("(a|aa)+$")
    with refused("pattern_too_large"):
        vault.grep("((a{1000}){1000}){1000}")


@pytest.mark.parametrize("watch", [True, False])
def test_the_next_call_sees_every_outside_edit(vault, watch):
    with lorewell.Workspace(watch=watch) as workspace:
        base = workspace.open(vault.path)
        assert not base.search("walrus")
        for number in range(30):
            file = put(vault, f"d{number % 3}/e/p", f"word{number:02}")
            assert ids(base.search(f"word{number:02}", "keyword", 1)) == [f"d{number % 3}/e/p"]
        times = file.stat()
        file.write_text("walrus")
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
        assert ids(base.search("walrus")) == ["d2/e/p"]
        Path(vault.path, "d2").rename(Path(vault.path, "moved"))
        assert ids(base.search("walrus")) == ["moved/e/p"]
        shutil.rmtree(Path(vault.path, "moved"))
        assert not base.search("walrus")


def test_what_a_plain_folder_skips(vault):
    for name in ("kept", ".obsidian/a", "build/b", "nested/c", "sub/draft", "sub/keep/d", "x.tmp"):
        put(vault, name, "walrus")
    assert len(vault.search("walrus")) == 6
    Path(vault.path, "nested/.git").mkdir()
    Path(vault.path, ".gitignore").write_text("build/\n*.tmp.md\n!\n")
    Path(vault.path, "sub/.gitignore").write_text("/draft.md\n")
    assert sorted(ids(vault.search("walrus"))) == ["kept", "sub/keep/d"]
    for name in ("build/new", "nested/new", "sub/draft"):
        put(vault, name, "walrus")
        with refused("outside_base"):
            vault.write(name, "x")
    assert len(vault.search("walrus")) == 2


@pytest.mark.parametrize("pattern", ["catalog.db", "meta.json", "*.idx", "*.term", "*.fast", "*"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"junk" * 100)])
def test_a_damaged_index_is_rebuilt(vault, pattern, damage):
    put(vault, "p", "walrus")
    vault.search("walrus")
    vault.close()
    assert index_files(pattern)
    for file in index_files(pattern):
        damage(file)
    assert ids(vault.search("walrus")) == ["p"]


def test_the_cache_may_be_deleted_under_a_running_process(vault):
    put(vault, "p", "walrus")
    vault.search("walrus")
    shutil.rmtree(Path(os.environ["LOREWELL_HOME"], "cache"))
    put(vault, "q", "walrus")
    assert len(vault.search("walrus")) == 2


def test_an_outdated_index_is_rebuilt(vault, monkeypatch):
    put(vault, "p", "walrus")
    assert "built" in vault.search("walrus").notes[0]
    assert not vault.search("walrus", "keyword").notes
    monkeypatch.setattr("lorewell.index.index.FORMAT", -1)
    with lorewell.open(vault.path) as newer:
        assert "built" in newer.search("walrus").notes[0]


def test_an_unusable_cache_folder_does_not_stop_a_search(vault):
    put(vault, "p", "walrus")
    Path(os.environ["LOREWELL_HOME"]).write_text("a file in the way")
    hits = vault.search("walrus")
    assert ids(hits) == ["p"]
    assert "temporary" in hits.notes[0]


KILLED = """
import os, sys, lorewell
def die(task, done, total):
    if (task, done) == (sys.argv[2], int(sys.argv[3])):
        os.kill(os.getpid(), 9)
lorewell.Workspace(progress=die).open(sys.argv[1]).search("walrus")
"""


@posix_only
@pytest.mark.parametrize("task", ["Reading pages", "Indexing"])
@pytest.mark.parametrize("is_first_build", [True, False])
def test_kill_9_while_indexing(vault, task, is_first_build):
    put(vault, "gone", "walrus")
    if not is_first_build:
        vault.search("walrus")
    file_of(vault, "gone").unlink()
    for number in range(60):
        put(vault, f"p{number}", "walrus")
    assert subprocess.run([sys.executable, "-c", KILLED, vault.path, task, "40"]).returncode == -9
    assert sorted(ids(vault.search("walrus", limit=100))) == sorted(f"p{n}" for n in range(60))


def test_type_folder_and_date_filters(base):
    put(base, "a/skill", "---\ntype: Skill\nupdated: 2020-03-01\n---\nwalrus")
    put(base, "ab/dated", "---\ncreated: 1 Feb 2021\n---\nwalrus")
    os.utime(put(base, "undated", "walrus"), (1_700_000_000, 1_700_000_000))
    put(base, "../sources/s", "---\ndate: 2019-01-01\n---\nwalrus")
    for filters, expected in [
        ({"type": "skill"}, {"a/skill"}),
        ({"type": ["source", "skill"]}, {"a/skill", "sources/s"}),
        ({"folder": "a/"}, {"a/skill"}),
        ({"since": "2021-02-01"}, {"ab/dated", "undated"}),
        ({"since": "2020-01-01", "until": "2021-02-01", "folder": "ab"}, {"ab/dated"}),
    ]:
        assert set(ids(base.search("walrus", **filters))) == expected
        assert set(ids(base.grep("walrus", **filters))) == expected
    with refused("invalid_input"):
        base.search("walrus", since="lately")


def test_searching_the_past(either, set_day):
    set_day("2030-01-01")
    first = either.write("a", "walrus")
    set_day("2030-02-01")
    either.write("a", "narwhal")
    either.move("a", "b")
    for when, expected in [(first.op, ["a"]), ("HEAD", []), ("2030-01-15", ["a"])]:
        assert ids(either.search("walrus", as_of=when)) == expected
    assert either.search("walrus", as_of=first.op)[0].path == first.path
    assert ids(either.grep("narwhal", as_of="HEAD~1")) == ["a"]
    assert ids(either.search("narwhal")) == ["b"]


def test_related_pages_share_rare_words_or_links(vault):
    put(vault, "pump", "The pump and its impeller need a filter. See [[rota]].")
    put(vault, "spares", "We keep an impeller and a filter.")
    put(vault, "rota", "Mondays.")
    put(vault, "tax", "The return is due, and it has to be signed.")
    assert ids(vault.related("pump")) == ["spares", "rota"]


@pytest.mark.parametrize("stays_up", [True, False])
def test_a_large_base_follows_few_and_many_changes(vault, stays_up):
    """Its first build takes two processes, and its latest changes are held in memory."""
    for number in range(1600):
        put(vault, f"d{number % 4}/p{number}", f"walrus old{number}")
    with lorewell.Workspace(watch=stays_up) as workspace:
        base = workspace.open(vault.path)
        assert ids(base.search("old1599", "keyword")) == ["d3/p1599"]
        changes = 80 if stays_up else 24  # enough to be committed
        for number in range(1000, 1000 + 4 * changes, 4):
            put(vault, f"d0/p{number}", f"narwhal new{number}")
            file_of(vault, f"d1/p{number + 1}").unlink()
            assert ids(base.search(f"new{number} old{number} old{number + 1}")) == [f"d0/p{number}"]
            assert not base.search(f"old{number}")
        assert len(base.search("narwhal", limit=1000)) == changes
    assert len(vault.search("narwhal", limit=1000)) == changes
    assert len(vault.search("walrus", limit=1000, folder="d1")) == 400 - changes


def test_batches_share_one_segment_however_small_the_first_is(vault):
    index, sizes = wiki_of(vault).index, [600, 600, 600]
    put(vault, "first", "walrus")

    def wait_for_more():
        if not sizes:
            return False
        for number in range(sizes.pop()):
            page = f"p{len(sizes)}x{number}"
            put(vault, page, " ".join(f"{page}w{word}" for word in range(80)))
        return index.use(lambda catalog: True)

    keywords = index.use(lambda catalog: KeywordIndex(index.place / "keywords", catalog, ""))
    assert keywords.commit(silent, None, wait_for_more) == 1801
    assert len(list(index.place.glob("keywords/*.idx"))) == 1


def test_a_large_shard_is_opened_afresh_and_misses_no_change(vault, monkeypatch):
    monkeypatch.setattr(shard, "_LARGE_BYTES", 0)
    monkeypatch.setattr(shard, "_SEARCHES_WHILE_OPEN", 0)
    for number in range(300):
        put(vault, f"p{number}", f"walrus old{number}")
    keywords = wiki_of(vault).index.use(wiki_of(vault).index.keywords)
    first = keywords._disk
    put(vault, "p1", "narwhal")
    for _ in range(2):
        assert ids(vault.search("narwhal old1", "keyword")) == ["p1"]
    assert keywords._disk is not first
    assert keywords.uncommitted == 1
    for number in range(40):
        put(vault, f"p{number}", "orca")
    assert len(run_json("search", vault.path, "orca", "-n", 99)["hits"]) == 40  # and commits them
    assert len(vault.search("orca narwhal", "keyword", limit=99)) == 40
    assert not vault.search("narwhal", "keyword")


def test_dates_hold_in_the_past(vault):
    os.utime(put(vault, "old", "walrus"), (1_600_000_000, 1_600_000_000))
    vault.write("new", "walrus")
    assert ids(vault.search("walrus", until="2021-01-01", as_of="HEAD")) == ["old"]
