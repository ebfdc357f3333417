"""Files as people really save them."""

import codecs
import os
import unicodedata
from pathlib import Path

import pytest
import yaml
from support import file_of, ids, posix_only, put, refused, snapshot, text_of

from lorewell import limits

PAGE = "---\ntitle: Dessert\nupdated: 2026-01-01\n---\n# Dessert\n\ncrème brûlée\nis sweet\n"
FORMS = {
    "utf-8": lambda text: text.encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 without a bom": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "cp1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
}


def test_append_changes_only_the_new_text_and_updated(base, set_day):
    set_day("2026-05-11")
    yaml_text = "zip: 01234\nver: 1.10\n# a comment\ncountry: NO\ntime: 12:30\n"
    put(base, "p", f"---\n{yaml_text}updated: '2020-01-01'  # by hand\n---\nBody\n")
    base.append("p", "More")
    assert text_of(base, "p") == (
        f"---\n{yaml_text}updated: '2026-05-11'  # by hand\n---\nBody\nMore\n"
    )
    meta = base.read("p").meta
    assert [meta[k] for k in ("zip", "ver", "country", "time")] == ["01234", "1.10", "NO", "12:30"]


@pytest.mark.parametrize(
    ("content", "has_problem"),
    [
        ("---\ntitle: [WIP] plan\n---\nwalrus\n", True),
        ("---\ncreated: {{date}}\n---\nwalrus\n", True),
        ("---\ntitle: unclosed\nwalrus\n", True),
        ('---\nsources: "[\\\\"x\\\\"]"\n---\nwalrus', True),
        ("---\n{title: flow}\n---\nwalrus\n", False),
        ("---\nwalrus, between two rules\n---\n", False),
        ("walrus", False),
    ],
)
def test_odd_frontmatter_blocks_nothing(either, content, has_problem):
    put(either, "odd", content)
    assert ids(either.search("walrus")) == ["odd"]
    either.append("odd", "narwhal")
    kept = [line for line in text_of(either, "odd").split("\n") if not line.startswith("updated")]
    assert kept == [*content.removesuffix("\n").split("\n"), "narwhal", ""]
    assert ("odd" in either.status().problems) == has_problem


def test_broken_yaml_is_read_key_by_key(base):
    put(base, "p", "---\ntitle: [WIP] plan: two\nTags: a, b\ntopic: C:\\garden\nn: [1, 2]\n---\nx")
    page = base.read("p")
    assert page.meta == {
        "title": "[WIP] plan: two",
        "Tags": "a, b",
        "topic": "C:\\garden",
        "n": [1, 2],
    }
    assert ids(base.search("plan", tags=["b"])) == ["p"]


@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_reads_alike_and_is_kept(base, set_day, form):
    set_day("2026-05-11")
    file = put(base, "p", FORMS[form](PAGE))
    page = base.read("p")
    assert (page.title, page.body) == ("Dessert", "# Dessert\n\ncrème brûlée\nis sweet\n")
    assert ids(base.search("crème")) == ["p"]
    assert [(m.line, m.text) for m in base.grep("brûlée$")] == [(7, "crème brûlée")]
    base.edit("p", old="brûlée\nis", new="fraîche\nis not")
    base.append("p", "à la carte")
    expected = PAGE.replace("brûlée\nis", "fraîche\nis not").replace("01-01", "05-11")
    assert file.read_bytes() == FORMS[form](expected + "à la carte\n")


@pytest.mark.parametrize(
    ("encoding", "text", "word"),
    [
        ("cp1251", "Насос работает каждое утро и поливает весь сад водой.\n" * 3, "поливает"),
        ("cp1251", "Новая папка\n", "папка"),
        ("cp1250", "Pompa działa każdego ranka i podlewa cały ogród wodą.\n", "każdego"),
        ("cp1254", "Pompa her sabah çalışır ve bahçeyi sular, değil mi?\n", "değil"),
        ("cp1252", "naïve, voilà\n", "naive"),
        ("cp1252", "Crème\n————————————————\n", "crème"),
        (
            "cp932",
            "ポンプは毎朝動いて、庭に水をまきます。故障したら連絡してください。\n" * 3,
            "故障",
        ),
    ],
)
def test_legacy_encodings_of_other_scripts(vault, encoding, text, word):
    put(vault, "p", text.encode(encoding))
    assert vault.read("p").body == text
    assert ids(vault.search(word)) == ["p"]


def test_text_that_the_encoding_cannot_hold(vault):
    file = put(vault, "p", "crème\n".encode("cp1252"))
    with refused("encoding"):
        vault.append("p", "水")
    assert file.read_bytes() == b"cr\xe8me\n"
    assert "UTF-8" in vault.write("p", "crème 水\n").warnings[0]
    assert file.read_bytes() == "crème 水\n".encode()


@pytest.mark.parametrize("with_frontmatter", [True, False])
def test_a_whole_write_keeps_the_bytes_of_untouched_lines(either, set_day, with_frontmatter):
    set_day("2026-05-11")
    head = b"---\r\ncreated: 2020-01-01\nupdated: 2026-05-11\r\n---\n# T\n"
    saved = head + "née à Köln\r\n".encode() + b"same\nold\nsame\r\ncaf\xe9 \x81\rend\n"
    file = put(either, "p", saved)
    page = either.read("p")
    either.write("p", page.frontmatter * with_frontmatter + page.body.replace("old", "new"))
    assert file.read_bytes() == saved.replace(b"old", b"new")


def test_a_kept_line_end_swallows_no_new_line(vault):
    put(vault, "p", b"one\rtwo\nthree\nfour\n")
    vault.write("p", "one\n\ntwo\nthree\nfour\n")
    assert vault.read("p").body == "one\n\ntwo\nthree\nfour\n"


def test_a_stray_byte_in_utf8_survives(vault):
    file = put(vault, "p", "née à Köln ".encode() + b"caf\xe9\n")
    assert vault.read("p").body == "née à Köln café\n"
    vault.append("p", "水")
    assert file.read_bytes().endswith(b"caf\xe9\n" + "水\n".encode())


def test_awkward_names_are_all_indexed_and_open(either):
    names = ["my file", "my-file", "🐘", "[", "50%：x", "a..b", "note.md", "-x", "sub dir/é"]
    for name in names:
        put(either, name, "walrus\n")
    hits = either.search("walrus", limit=50)
    assert sorted(ids(hits)) == sorted(names)
    for hit in hits:
        assert Path(hit.path).is_file()
        assert either.read(hit.id).path == hit.path
        assert either.append(hit.id, "more").path == hit.path


def test_a_decomposed_name_opens_by_its_composed_spelling(vault):
    put(vault, unicodedata.normalize("NFD", "café"), "x\n")
    page = vault.read("café")
    with refused("id_collision"):
        vault.write("café", "y\n")
    assert vault.write("café", "y\n", expect=page.version).path == page.path


def test_names_made_from_titles_are_separate_and_readable(base):
    titles = ["C++ notes", "C# notes", "水泵故障", "土壤湿度", "การรดน้ำ", "Index", "CON", "???"]
    made = [base.write(None, "text", title=title).id for title in titles]
    assert made == [
        *("c++-notes", "c-sharp-notes", "水泵故障", "土壤湿度", "การรดน้ำ"),
        *("index-page", "con-page", "untitled"),
    ]
    assert [base.read(page_id).title for page_id in made] == titles


def test_two_pages_under_one_title_both_survive(base):
    first, second = (base.write(None, f"---\ntitle: Tip\n---\n{text}") for text in ("one", "two"))
    assert (first.id, second.id) == ("tip", "tip-2")
    assert "one" in base.read("tip").body


@pytest.mark.parametrize("title", ['a: "b" #c', "no", "1.10", "[x", "line\nbreak", "- x", "\u2028"])
def test_titles_stay_text_in_yaml(base, title):
    base.write("p", "text", title=title + "z" * (not title.strip()))
    assert yaml.safe_load(text_of(base, "p").split("---\n")[1])["title"].startswith(title)


@pytest.mark.parametrize(
    "page_id",
    ["../x", "a/../../x", "/etc/passwd", "..\\x", "a\\..\\..\\x", ".git/config", ".hidden"],
)
def test_no_id_leads_outside(either, page_id):
    either.write("here", "text")
    for attempt in (
        lambda: either.read(page_id),
        lambda: either.read(page_id, as_of="HEAD"),
        lambda: either.write(page_id, "x"),
        lambda: either.append(page_id, "x"),
        lambda: either.move("here", page_id),
        lambda: either.delete(page_id),
    ):
        with refused("outside_base"):
            attempt()


@posix_only
def test_no_symlink_leads_outside(either, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "secret.md").write_text("walrus")
    file_of(either, "link").symlink_to(outside / "secret.md")
    file_of(either, "x").with_name("door").symlink_to(outside)
    for page_id in ("link", "door/secret", "door/new"):
        with refused("outside_base"):
            either.read(page_id)
        with refused("outside_base"):
            either.write(page_id, "x")
    assert not either.search("walrus")
    assert len(either.status().skipped) == 2
    assert snapshot(outside) == {"secret.md": b"walrus"}


@posix_only
def test_special_files_and_names_block_nothing(vault):
    os.mkfifo(file_of(vault, "pipe"))
    file_of(vault, "folder").mkdir()
    put(vault, "back\\slash", "walrus")
    put(vault, "binary", bytes(range(256)))
    Path(os.fsdecode(os.fsencode(vault.path) + b"/caf\xe9.md")).write_text("x")
    vault.write("p", "walrus")
    assert sorted(ids(vault.search("walrus"))) == ["back\\slash", "p"]
    assert "café.md" in vault.status().skipped
    assert vault.git("fsck").returncode == 0


@pytest.mark.parametrize("page_id", ["CON", "a/nul.txt", "a:b", "what?", "dot.", " x", "", "a//b"])
def test_ids_that_windows_cannot_hold_are_refused(either, page_id):
    with refused("invalid_id"):
        either.write(page_id, "x")


@pytest.mark.parametrize("twin", ["Notes/Pump", "notes/other", "Notes/PUMP", "STRASSE"])
def test_new_ids_that_collide_are_refused(either, twin):
    either.write("Notes/pump", "x")
    either.write("straße", "x")
    with refused("id_collision"):
        either.write(twin, "y")


@pytest.mark.parametrize("page_id", ["index", "LOG", "Schema.md", "facts/x", "Sources/x"])
def test_reserved_names(base, vault, page_id):
    with refused("reserved_name"):
        base.write(page_id, "x")
    assert vault.write(page_id, "x").created


def test_a_page_put_under_a_reserved_prefix_by_hand_keeps_its_own_id(base):
    put(base, "sources/x", "walrus")
    assert ids(base.search("walrus")) == ["pages/sources/x"]
    assert base.read("pages/sources/x").body == "walrus"


def alias_bomb():
    lines = ["a0: &a0 [lol, lol, lol, lol, lol, lol, lol, lol, lol]"]
    lines += [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 10)]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: "x" * (limits.PAGE_BYTES + 1), "page_too_large"),
        (lambda: f"---\n{alias_bomb()}\n---\nwalrus", "frontmatter_too_complex"),
        (lambda: f"---\na: {'[' * 50_000}{']' * 50_000}\n---\nwalrus", "frontmatter_too_complex"),
    ],
)
def test_over_limit_content_is_refused_and_on_disk_is_skipped(either, make, code):
    with refused(code):
        either.write("big", make())
    put(either, "big", make())
    either.write("small", "walrus")
    hits = either.search("walrus")
    assert ids(hits) == ["small"]
    assert any("big.md" in note for note in hits.notes)
    with refused(code):
        either.read("big")


def test_a_page_that_grows_over_the_limit_is_not_recorded_as_deleted(vault):
    vault.write("p", "small")
    put(vault, "p", "x" * (limits.PAGE_BYTES + 1))
    vault.write("other", "text")
    assert vault.read("p", as_of="HEAD").body == "small"
    with refused("page_too_large"):
        vault.delete("p")


def test_modest_aliases_and_nesting_are_read(base):
    put(base, "p", "---\na: &x {b: [1, {c: true}]}\nd: *x\n---\n")
    assert base.read("p").meta["d"] == {"b": [1, {"c": True}]}


@posix_only
def test_an_edit_keeps_the_files_permissions(vault):
    file = put(vault, "p", "one\n")
    file.chmod(0o600)
    vault.edit("p", old="one", new="two")
    assert Path(vault.move("p", "q").path).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("other", ["", "broken: a: b\n"])
def test_of_a_key_in_several_spellings_the_last_counts(vault, other):
    put(vault, "p", f"---\ntitle: One\nTitle: Two\ntitle: Three\n{other}---\nText.\n")
    assert vault.read("p").title == "Three"
