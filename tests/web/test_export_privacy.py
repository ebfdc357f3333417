"""What the exported site must not hold. All that is private here has `zq` in it."""

import base64
import json
import re
import shutil
from pathlib import Path

import foreign
import pytest
from browser import PIXEL
from hypothesis import given, settings
from hypothesis import strategies as st
from support import put, run, run_json

import lorewell
from lorewell.web.export import export_html

MANUAL = "# Manual\n\nNever run dry. The zqserial is 7. Oil it yearly."


def site_of(base):
    """The file's data, checked for private text, and its notes by id."""
    text = Path(export_html(base, "site.html").path).read_text(encoding="utf-8")
    data = json.loads(re.search(r'id="data">(.*?)</script>', text)[1])
    assert not re.findall(r"(?i).{0,60}zq.{0,20}", json.dumps(data))
    return data, {note["id"]: note for note in data["notes"]}


def talk(base, opening):
    turns = [{"role": "user", "content": opening}, {"role": "assistant", "content": "Oil it."}]
    Path("talk.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    return base.ingest("talk.jsonl")


@pytest.mark.parametrize(
    "text",
    [
        "# Plan <!-- zq -->\n\nOpen.",
        "%%\nzq\n\n    %%\n\nOpen. %%zq%% So %%zq%%",
        "---\ntitle: Plan <!-- zq -->\ntopic: A %%zq%%\ntags: [a, '%%zq%%'] # zq\n---\nOpen.",
        "---\nowner: {name: 'Al %%zq%%'}\n%%\nzq: zq\n%%\n---\nOpen.",
        "Open. %% #zq %%",
        "Open. %% zq\n\nzq",
        "Open. <!-- zq\n\nzq",
        "description:: A %%zq%%\n\nOpen.",
        "Open. 50%% of %%zq%%",
        "Open.\r\n\r\n%%\r\nzq\r\n%%\r\n".encode("utf-16"),
    ],
)
def test_a_comment_is_nowhere(either, text):
    put(either, "plan", text)
    put(either, "other", "[[plan]]")
    assert "Open." in site_of(either)[1]["plan"]["html"]


def test_what_only_comments_refer_to_is_not_derived(base):
    base.ingest(text=MANUAL, alias="manual")
    put(base, "other", "Alone.").with_name("a.png").write_bytes(PIXEL)
    hidden = "[[other]] ![[a.png]] ![][pic] So.[^1]"
    defined = '[pic]: a.png\n\n[^1]: [[sources/manual]] "The zqserial is 7"'
    put(base, "plan", f"---\nup: a # [[other]]\n---\nOpen. %% {hidden} %%\n\n{defined}\n")
    data, notes = site_of(base)
    ids = [node["id"] for node in data["graph"]["nodes"]]
    assert [{ids[a], ids[b]} for a, b in data["graph"]["edges"]] == [{"manual", "sources/manual"}]
    assert (notes["other"]["backlinks"], data["files"]) == ([], {})


def test_a_file_that_is_named_after_a_comment_gets_another_name(base):
    fact = base.learn("Pumps %%zqbrand%% need oil.")
    base.ingest(text="Valves <!-- zqbrand --> need none.")
    put(base, "plan", f"See [[{fact.id}]].")
    notes = site_of(base)[1]
    (shown,) = (note for note in notes.values() if note["kind"] == "fact")
    assert ([link["id"] for link in shown["backlinks"]], len(notes)) == (["plan"], 4)


def test_a_conversation_lends_nothing_its_first_message(either):
    made = talk(either, "My zqillness is back, so zqhelp me")
    assert site_of(either)[1] == {}

    stub = either.read(made.id)
    filled = stub.frontmatter + stub.body.replace("_Replace this stub", "We oiled it. _")
    put(either, made.id, filled)
    cited = f'[^1]: [[{made.source}]] "Oil it"'
    stale = f"> ⚠ STALE: source `{made.source.rpartition('/')[2]}` was re-ingested on 2026-01-01."
    links = f"[[{made.id}]] [[{made.title}]] [{made.title}](/{made.id}.md)"
    put(either, "plan", f"---\nsources: [{made.source}]\n---\n{stale}\n\n{links}[^1]\n\n{cited}")
    stamp = {"method": "user", "evidence": "My zqillness is back"}
    either.learn("It needs oil.", refs=[f"[[{made.source}]]"], verified_by=stamp)
    notes = site_of(either)[1]
    source, page = (
        notes[f"{name.rpartition('my-')[0]}conversation-1"] for name in (made.source, made.id)
    )
    assert (source["title"], source["quotations"]) == ("Conversation", ["Oil it"])
    assert "We oiled it." in page["html"] and page["backlinks"][0]["id"] == "plan"
    assert "missing" not in notes["plan"]["html"] and notes["plan"]["flags"] == ["stale"]


@pytest.mark.parametrize(
    "head",
    [
        *(f"---\npublish: {no}\n---" for no in ("false", '"false"', "no", "False", "'No'", "0")),
        "---\nPublish: never # yet\n---",
        "---\ntitle: a: b\npublish:false\n---",
        "---\npublish: false\npublish: true\n---",
        "\ufeff---\r\npublish: off\r\n---",
        "\n---\npublish: false\n---",
        "%% mine %%\n---\npublish: false\n---",
        "---\npublish: false",
        "+++\npublish = false\n+++",
        "tags:: a\npublic:: false",
    ],
)
def test_publish_false_as_people_write_it(vault, head):
    put(vault, "zq", f"{head}\n\nzq\n")
    put(vault, "yes", "---\npublish: yes\n---\nOpen.\n")
    put(vault, "about", "Write this:\n\n```\n---\npublish: false\n---\n```\n")
    assert list(site_of(vault)[1]) == ["about", "yes"]


def test_a_withheld_page_leaves_no_trace(either):
    head = "---\npublish: false\naliases: [zq alias]\ntags: [zq]\n---\n"
    file = put(either, "zqdir/zq plan", f"{head}# zq title\n\n[[open]] ![[a.png]] zq ^b\n")
    file.with_name("a.png").write_bytes(PIXEL)
    put(
        either,
        "open",
        '---\nup: [[zq plan]]\nsee: ["[[zq alias]]", kept]\nrelated: zq plan\n'
        "parent: zqdir/zq plan\n'[[zq plan]]': a key\n---\n"
        "[[zq plan#zq|zq plan > zq]] [zq plan#zq](zqdir/zq%20plan.md) [[zq plan|zq plan.md]]\n"
        "[[zq plan]] [[zq title#zq|my words]] ![[zq plan#^b]] [[zq plan|zq alias]]\n"
        '[more words](zqdir/zq%20plan.md#zq "zq") [zq title](<zqdir/zq plan.md>) [third][r]\n'
        '<a href="zqdir/zq%20plan.md#zq">fourth</a> [fifth]([[zq plan]]) [zq title][r]\n\n'
        '[r]: zqdir/zq%20plan.md "zq title"\n',
    )
    data, notes = site_of(either)
    assert (list(notes), notes["open"]["backlinks"], data["files"]) == (["open"], [], {})
    assert notes["open"]["meta"]["see"] == ["kept"]
    for label in ("my words", "more words", "third", "fourth", "fifth"):
        assert label in notes["open"]["html"]


def test_a_withheld_source_takes_its_stub_along(base):
    source = Path(base.ingest(text="# zq title\n\nzq", alias="zq").path)
    source.write_text(source.read_text().replace("---\n", "---\npublish: no\n", 1))
    put(base, "open", "---\nsources: [zq]\n---\nSo.[^1]\n\n[^1]: [[sources/zq]]\n")
    assert list(site_of(base)[1]) == ["open"]


def test_only_confirmed_quotations_are_a_sources(either):
    source = either.ingest(text=MANUAL, alias="manual").source
    quotes = ("It yearly", "Never run dry", "Always run dry", "yearly … run dry")
    for number, quote in enumerate(quotes):
        put(either, f"p{number}", f'![[sources/manual]][^1]\n\n[^1]: [[sources/manual]] "{quote}"')
    notes = site_of(either)[1]
    assert notes[source]["quotations"] == list(quotes[:2])
    for number, holds in enumerate((True, True, False, False)):
        note = notes[f"p{number}"]
        assert ("chip holds" in note["html"]) == holds
        assert ("Not found in the source" not in note["html"], not note["flags"]) == (holds, holds)


def test_quotations_that_overlap_confirm_no_other(either):
    either.ingest(text=MANUAL, alias="manual")
    quotes = {"Never … yearly": True, "run dry": True, "yearly … run dry": False}
    for number, quote in enumerate(quotes):
        put(either, f"p{number}", f'So.[^1]\n\n[^1]: [[sources/manual]] "{quote}"')
    notes = site_of(either)[1]
    assert ["chip holds" in notes[f"p{n}"]["html"] for n in range(3)] == list(quotes.values())


def test_a_dry_run_lists_everything_and_writes_nothing(vault):
    for number in range(35):
        put(vault, f"p{number:02}", f"# Page {number}\n")
    put(vault, "cut", "![[a.png]] [[b.pdf]]\n\n%% oops").with_name("a.png").write_bytes(PIXEL)
    put(vault, "mine", "---\npublish: no\n---\n").with_name("b.pdf").write_bytes(b"%PDF")
    done = run("html", vault.path, "--dry-run")
    for line in (
        "  p34: Page 34\n",
        "  a.png\n",
        "Left out:\n  b.pdf: ",
        "mine: it has `publish: no`",
    ):
        assert line in done.stdout
    assert "cut is cut off at line 3" in done.stderr
    planned = run_json("html", vault.path, "--dry-run")
    assert not planned["written"] and not list(Path.cwd().iterdir())
    assert run_json("html", vault.path) == planned | {"written": True}
    assert "and 7 more; --dry-run lists all" in run("html", vault.path).stdout


INSIDE = st.lists(
    st.sampled_from(
        [
            *("zq", " #zq ", "[[other]]", "![[zq.png]]", "[zq](other.md)", "\n# zq\n", "zq: zq"),
            *('\n[^9]: [[sources/manual]] "zqserial"\n', "\n", "\n\n", "\n\n    ", "\n\t- ", "> "),
            *("`", "\n```\n", "\n~~~\n", "$", "$$", "<div>", "<pre>", '"', "\\", "|", "[", "ปุ๋ย"),
        ]
    ),
    max_size=6,
).map("".join)
COMMENTS = st.builds(
    lambda marks, inside: f"{marks[0]}zq{inside}{marks[1]}",
    st.sampled_from([("%%", "%%"), ("%%\n", "\n%%"), ("<!--", "-->"), ("%% <!-- ", " %%")]),
    INSIDE,
)
PLACES = st.sampled_from(
    ["{}", "# A {}", "a {} b", "- a\n\t- {}", "> [!note] {}", "| a |\n|-|\n| {} |", "[[open|a {}]]",
     "![a {}](x.png)", "<div>{}</div>", "[^1]: a {}", "`a` {} `b`", "```\na\n```\n{}", "==a {}=="]
)  # fmt: skip
BLOCKS = st.lists(st.builds(str.format, PLACES, COMMENTS), min_size=1, max_size=4)
KEYS = st.sampled_from(["title", "topic", "summary", "tags", "aliases", "up"])
ENDINGS = st.sampled_from(["", "\n\na %% zq\n\nzq [[other]]", "\n\na <!-- zq\n\n#zq"])


@st.composite
def private_pages(draw):
    values = draw(st.dictionaries(KEYS, COMMENTS, max_size=2))
    head = "".join(f"{key}: {json.dumps(f'a {text}')} # zq\n" for key, text in values.items())
    text = (f"---\n{head}---\n" if head else "") + "Open.\n\n" * draw(st.booleans())
    text += "\n\n".join(draw(BLOCKS)) + draw(ENDINGS)
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"]))).encode(
        draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    )


def test_no_byte_of_private_text_reaches_the_file(base):
    base.ingest(text=MANUAL, alias="manual")
    put(base, "other", "Alone.").with_name("zq.png").write_bytes(PIXEL)
    folder = Path(base.path, "pages/made")

    @settings(max_examples=40)
    @given(st.lists(private_pages(), min_size=4, max_size=8))
    def check(pages):
        shutil.rmtree(folder, ignore_errors=True)
        for number, page in enumerate(pages):
            put(base, f"made/{number}", page)
        put(base, "made/zq", b"---\npublish: false\n---\n# zq\n\n[[other]] ![[zq.png]]")
        put(base, "open", "![[made/0]] [[made/1]] ![[made/zq]]")
        notes = site_of(base)[1]
        written = Path("site.html").read_bytes()
        assert base64.b64encode(PIXEL) not in written
        assert (len(notes), notes["other"]["backlinks"]) == (len(pages) + 4, [])

    check()


def test_the_site_says_that_a_source_was_retracted(base):
    base.ingest(text=MANUAL, alias="manual")
    put(base, "pump", 'So.[^1]\n\n[^1]: [[sources/manual]] "Never run dry"\n')
    base.retract("sources/manual", "It was a draft. %%zq%%")
    notes = site_of(base)[1]
    for note_id in ("pump", "sources/manual"):
        assert "It was a draft." in notes[note_id]["banners"][0]


@pytest.mark.parametrize("layout", foreign.FOLDERS)
def test_a_conversation_can_be_cited_in_another_tools_folder(layout, tmp_path):
    with lorewell.open(foreign.make(layout, tmp_path / layout)) as base:
        alias = talk(base, "My zqillness is back").id.rpartition("/")[2]
        page = base.write("mine", f'So.[^1]\n\n[^1]: [[sources/{alias}]] "Oil it"\n')
        assert "chip holds" in site_of(base)[1][page.id]["html"]
