"""Seeded property tests."""

import codecs
import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import depth, file_of, put

import lorewell
from lorewell.notes.links import find_links
from lorewell.notes.merge import merge
from lorewell.notes.note import Note
from lorewell.notes.sections import sections

PIECES = ["---", "\n", "\r\n", "\r", "# h", "a: ", "[[", "]]", "](", ")", "`", "é", "水", " ",
          "\t", "|", "- ", "{", '"', "x", "\\", "&a ", "*a", "<!--"]  # fmt: skip
markdown = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
any_file = st.binary(max_size=200) | st.builds(
    lambda bom, data: bom + data,
    st.sampled_from([codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32]),
    st.binary(max_size=60),
)


@settings(max_examples=600)
@given(any_file | markdown.map(str.encode))
def test_any_bytes_are_read_and_written_back_unchanged(data):
    note = Note.from_bytes(data)
    assert note.form.encode(note.text) == data
    assert note.title("fallback")
    assert note.summary.encode() is not None
    assert all(0 <= link.start <= link.end <= len(note.text) for link in find_links(note))
    assert all(section.heading.start < section.end for section in sections(note))


@settings(max_examples=300)
@given(markdown, markdown, markdown)
def test_a_merge_keeps_the_words_that_either_side_added(base, first, second):
    ours, theirs = f"{base}\n{first} OURS\n", f"{second} THEIRS\n{base}"
    merged = merge(base.encode(), ours.encode(), theirs.encode()).data.decode()
    assert "OURS" in merged
    assert "THEIRS" in merged


@pytest.mark.parametrize("seed", range(depth(2, 6)))
def test_untouched_bytes_survive_any_edit(either, set_day, seed):
    set_day("2030-01-02")
    rng = random.Random(seed)
    odd_yaml = [
        "zip: 01234",
        "# note",
        "v: 1.10",
        "t: [WIP] x",
        "l:\n  - a\n  -  b",
        "",
        "k: 'é'  ",
    ]
    odd_text = ["crème", "\ttab ", "trailing  ", "", "***", "`[[old]]`", "\x0c", "[[other]]"]
    for number in range(8):
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        usual = rng.choice(["\n", "\r\n"])

        def lines(choices, usual=usual):
            ends = [usual] * 9 + ["\n", "\r\n"]
            return "".join(line + rng.choice(ends) for line in rng.sample(choices, 4))

        template = (
            f"---{usual}{lines(odd_yaml)}a: b{usual}updated: <DATE>{usual}---{usual}"
            f"{lines(odd_text)}"
            f"{usual}# One{usual}<SECTION>{usual}# Two{usual}"
            f"{lines(odd_text)}é <WORD> [[<LINK>]]{usual}" + f"more{usual}" * 20
        )
        values = {
            "DATE": "2020-01-01",
            "SECTION": "old text",
            "WORD": "needle",
            "LINK": f"t{number}",
        }

        def expected(template, values=values, encoding=encoding):
            for name, value in values.items():
                template = template.replace(f"<{name}>", value)
            return template.encode(encoding)

        page = f"p{number}"
        put(either, values["LINK"], "target")
        file = put(either, page, expected(template))
        for edit in rng.sample(["append", "string", "section", "move"], 4):
            if edit == "move":
                values["LINK"] = either.move(values["LINK"], f"moved{number}").id
            else:
                values["DATE"] = "2030-01-02"
            if edit == "append":
                either.append(page, "à\nb")
                template += f"à{usual}b{usual}"
            elif edit == "string":
                either.edit(page, old="needle", new="pîn")
                values["WORD"] = "pîn"
            elif edit == "section":
                either.edit(page, section="One", new="new\ntext")
                values["SECTION"] = f"new{usual}text"
            assert file.read_bytes() == expected(template), (edit, encoding)


WORDS = ["pump", "valve", "soil", "frost", "水泵", "น้ำ"]
NAMES = ["a", "b", "c", "x/a", "x/d", "y/e", "y/z/b"]


def observe(base):
    pages = base.pages()
    return {
        "pages": pages,
        "links": [base.links(page.id) for page in pages],
        "matches": {word: {hit.id for hit in base.search(word, "keyword", 100)} for word in WORDS},
        "tagged": {hit.id for hit in base.search(" ".join(WORDS), "keyword", 100, tags=["soil"])},
        "lines": list(base.grep(".")),
        "skipped": base.status().skipped,
    }


@pytest.mark.parametrize(("seed", "watch"), [(seed, seed > 0) for seed in range(depth(2, 4))])
def test_the_incremental_index_equals_a_rebuilt_one(either, tmp_path, monkeypatch, seed, watch):
    rng = random.Random(seed)
    readers = [lorewell.Workspace(watch=watch).open(either.path) for _ in range(2)]
    root = file_of(either, "a").parent

    def content():
        head = f"---\ntags: [{rng.choice(WORDS)}]\naliases: [{rng.choice(NAMES)}]\n---\n"
        links = f" [[{rng.choice(NAMES)}]] [l]({rng.choice(NAMES)}.md) ![[pic.png]]\n"
        return rng.choice([head, ""]) + " ".join(rng.sample(WORDS, 2)) + links

    def name():
        return rng.choice(NAMES)

    steps = [
        lambda: either.write(name(), content()),
        lambda: either.append(name(), content()),
        lambda: either.move(name(), name()),
        lambda: either.delete(name()),
        lambda: either.undo(rng.choice(either.history()).op),
        lambda: put(either, name(), content()),
        lambda: put(either, name(), content()),
        lambda: put(either, name(), f"---\na: {'[' * 30}\n---\n"),
        lambda: file_of(either, name()).unlink(),
        lambda: file_of(either, name()).rename(file_of(either, name())),
        lambda: (root / rng.choice("xy")).rename(root / rng.choice("xy")),
        lambda: shutil.rmtree(root / rng.choice("xy")),
        lambda: (root / "pic.png").write_bytes(b""),
        lambda: Path(either.path, ".gitignore").write_text(rng.choice(["x/", "b.md", ""])),
        lambda: os.symlink(tmp_path, file_of(either, "link")),
        lambda: file_of(either, "link").unlink(),
    ]
    for number in range(60):
        with suppress(lorewell.LorewellError, OSError, IndexError):
            rng.choice(steps)()
        rng.choice(readers).search("pump")
        if number % 15 == 14:
            with monkeypatch.context() as patch:
                patch.setenv("LOREWELL_HOME", str(tmp_path / f"fresh{number}"))
                with lorewell.open(either.path) as rebuilt:
                    assert observe(rng.choice(readers)) == observe(rebuilt)
    for reader in readers:
        reader.close()
