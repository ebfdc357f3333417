"""Digesting long documents, new versions, and several sources at once."""

import re
import shutil
from pathlib import Path

import pytest
from job_samples import EMPTY, FIFTEEN, PUMP, SOURCE, THIRTY, digested
from mcp_client import connect
from provider_server import provider_server
from scripted import Script, problems
from serving import client, served
from support import put, refused, run, run_json, text_of

import lorewell
from lorewell.base.opened import wiki_of
from lorewell.notes.note import Note
from lorewell.sources.versions import compare, words_of
from lorewell.store.files import blob_hash
from lorewell.wiki.seen import Seen

CHAPTERS = ("Kilns", "Glazes", "Clay", "Index")
KEYS = "Keys are rotated every 90 days."
AUDIT = "An audit is held each spring."
SPEC = f"# Spec\n\n{FIFTEEN} Clients use TLS.\n\n## Keys\n\n{KEYS}\n"


def chapter(name):
    return " ".join(f"Entry {name}{n} tells of a thing worth knowing." for n in range(170))


BOOK = "\n\n".join(f"## {name}\n\n{chapter(name)}" for name in CHAPTERS)
PAGED = "\n\n".join(
    f"<!-- page {page} -->\n\n<!-- margin: {name} {page} -->\n\n{page} On {name}\n\n{chapter(name)}"
    for page, name in enumerate(CHAPTERS, 1)
)


def claim(text):
    return {"text": text, "quote": text}


def subject(title, *texts, **more):
    claims = list(map(claim, texts))
    return {"title": title, "type": "entity", "description": "A thing", "claims": claims} | more


def prompts_of(script):
    prompts = []
    while not script.status.done:
        prompts.append(script.prompt)
        script.good(**EMPTY)
    return prompts


def chapters_in(prompts):
    return set(re.findall(r"Entry ([A-Za-z]+)\d", " ".join(prompts)))


def facts_of(base):
    return sorted(fact.text for fact in base.facts().facts)


@pytest.fixture
def book(base):
    base.ingest(text=BOOK, alias="book")
    return base


def test_one_citation_ends_the_wait_of_a_short_source_only(book):
    book.ingest(text=SOURCE, alias="pumps")
    book.write("p", 'A.[^1] B.[^2]\n\n[^1]: [[sources/book]] "Kilns3"\n[^2]: [[sources/pumps]]\n')
    (source,) = book.sources(pending=True)
    assert (source.id, source.written_up_in) == ("sources/book", ["p"])
    assert "pending: 4 of 4 parts" in run("sources", "notes").stdout
    book.write("book", "---\nsources: [sources/book]\n---\nMy own summary.")
    assert book.sources(pending=True) == []


def test_coverage_is_copied_and_undone_with_the_pages(workspace, either, tmp_path):
    either.ingest(text=BOOK, alias="book")
    first = Script(workspace, "digest", either.path, source="book", sections=["glazes"])
    assert chapters_in(prompts_of(first)) == {"Glazes"}
    with lorewell.open(shutil.copytree(either.path, tmp_path / "copy")) as copy:
        rest = prompts_of(Script(workspace, "digest", copy.path))
        assert (chapters_in(rest), copy.sources(pending=True)) == ({*CHAPTERS} - {"Glazes"}, [])
    either.undo(first.run)
    assert chapters_in(prompts_of(Script(workspace, "digest", either.path))) == {*CHAPTERS}


@pytest.mark.parametrize("text", [BOOK, PAGED], ids=["headings", "pages"])
def test_the_outline_comes_first_and_an_index_can_be_passed_over(workspace, base, text):
    base.ingest(text=text, alias="book")
    script = Script(workspace, "digest", "notes")
    assert re.search(r"4\. Index \((page 4, )?8 KB\)", script.prompt)
    script.wrong("no entry 9", **EMPTY, pass_over=[9]).good(**EMPTY, pass_over=[4])
    rest = prompts_of(script)
    assert "Index" not in chapters_in(rest)
    assert all("where it stands" in prompt for prompt in rest)
    assert base.sources(pending=True) == []
    index = Script(workspace, "digest", "notes", source="book", sections=["Index"])
    assert chapters_in(prompts_of(index)) == {"Index"}


def test_pages_numbered_sections_and_a_focus_choose_what_is_read(workspace, base):
    base.ingest(text=PAGED.replace("Entry Clay80 ", "Porcelain "), alias="book")

    def read(**options):
        return prompts_of(Script(workspace, "digest", "notes", source="book", **options))

    (focused,) = read(focus="porcelain")
    assert "Porcelain" in focused and focused.count("Entry") < 60
    assert (chapters_in(read(pages="4-")), read(pages="4")) == ({"Index"}, [])
    assert chapters_in(read(sections=["2"])) == {"Glazes"}
    for wrong in ({"pages": "9"}, {"pages": "x"}, {"sections": ["Wheels"]}, {"focus": "zebra"}):
        with refused("invalid_input"):
            read(**wrong)
    with refused("invalid_input"):
        workspace.jobs.start("digest", "notes", pages="1")


def test_the_cost_is_told_before_anything_is_asked(workspace, book):
    cost = run_json("digest", "notes", "--estimate")["estimate"]
    assert workspace.jobs.all() == []
    told = f"up to {cost['questions']} questions"
    assert told in run("digest", "notes").stderr
    with provider_server(lambda prompt: EMPTY) as model:
        assert run("digest", "notes", "--model", model.name).stderr.startswith(f"This takes {told}")
    status = Script(workspace, "digest", "notes", again=True).finish(**EMPTY)
    assert status.usage.calls == cost["questions"]
    assert status.usage.input_tokens < cost["input_tokens"] < 2 * status.usage.input_tokens


def test_a_large_question_takes_more_claims_and_forgives_a_slip(workspace, book):
    texts = [f"Entry Kilns{n} tells of a thing worth knowing." for n in range(10)]
    answer = EMPTY | {"subjects": [subject("Kiln", *texts)]}
    Script(workspace, "digest", "notes").wrong("at most 8", **answer)
    script = Script(workspace, "digest", "notes", material_bytes=60_000)
    script.wrong("is not in", **EMPTY | {"points": [claim("Made up."), claim("This too.")]})
    status = script.good(**answer | {"points": [claim("Made up.")]}).status
    assert (status.done, "'Made up.' is not in" in status.notes[0]) == (True, True)
    assert all(text in text_of(book, "entities/kiln") for text in texts)
    assert "Made up" not in text_of(book, "book")
    with refused("invalid_input"):
        workspace.jobs.start("digest", "notes", material_bytes=0)


@pytest.mark.anyio
async def test_the_options_over_mcp_and_rest(book):
    async with connect("notes") as agent:
        asked = {"base": "notes", "job": "digest", "source": "book"}
        small = await agent("job", **asked, sections=["Clay"], estimate=True)
        assert small["estimate"]["questions"] == 3
        assert await agent.error("job", **asked, pages="2") == "invalid_input"
        large = await agent.client.call_tool("job", asked | {"material_bytes": 60_000})
        assert all(word in large.content[0].text for word in ("Index169", "schema", "1 question"))
    with served() as url, client(url) as web:
        asked |= {"estimate": True, "material_bytes": 60_000}
        assert web.post("/api/jobs", json=asked).json()["estimate"]["questions"] == 1


def test_each_claim_brings_the_page_that_bears_on_it(workspace, base):
    things = ("walrus", "harpsichord", "glacier", "saffron", "zeppelin")
    for thing in things:
        base.write(f"on-{thing[:2]}", f"Nothing much comes first. The {thing} museum opens at 9.")
    filler = "Some other words stand between them. " * 20
    base.ingest(text=filler.join(f"The {thing} museum opens at 11. " for thing in things))
    prompt = Script(workspace, "digest", "notes").prompt
    assert all(f"The {thing} museum opens at 9." in prompt for thing in things)


def test_claims_become_facts_but_never_rules(workspace, base):
    rule = "Always prime the pump first."
    base.ingest(text=f"{SOURCE} {rule}", alias="pumps")
    Script(workspace, "digest", "notes").good(**digested(points=[claim(rule)]))
    (fact,) = base.facts().facts
    assert (fact.text, fact.refs, fact.entities) == (PUMP["text"], ["[[sources/pumps]]"], ["Acme"])
    assert rule in text_of(base, "pumps")


def test_an_override_that_allows_no_facts_still_gets_pages(workspace, base):
    workspace.use("notes")
    Path(".lorewell/agents").mkdir()
    Path(".lorewell/agents/digest.md").write_text("---\npowers: [create page, edit page]\n---\n")
    base.ingest(text=SOURCE, alias="pumps")
    Script(workspace, "digest", "notes").good(**digested())
    assert (facts_of(base), PUMP["text"] in text_of(base, "entities/acme")) == ([], True)


@pytest.mark.parametrize("apply", [True, False])
@pytest.mark.parametrize("kiln", ["exists", "is new", "is new as a concept", "is a summary"])
def test_digests_of_two_sources_keep_both_answers(workspace, base, apply, kiln):
    said = {"a": "The kiln fires at 1240 degrees.", "c": "Mina Voss built the kiln."}
    if kiln == "exists":
        base.write("kiln", "---\nsources: []\n---\nIt is hot.")
    for alias, text in said.items():
        base.ingest(
            text=text, alias=alias, title="Kiln" if "summary" in kiln and alias == "c" else ""
        )
    scripts = {a: Script(workspace, "digest", "notes", source=a, apply=apply) for a in said}
    for alias, script in scripts.items():
        kind = "concept" if "concept" in kiln and alias == "c" else "entity"
        script.good(**EMPTY | {"subjects": [subject("Kiln", said[alias], type=kind)]})
        assert (script.status.done, script.status.notes) == (True, [])
    for script in () if apply else scripts.values():
        shown = script.jobs.show(script.run)
        done = script.jobs.apply(script.run, expect=shown.version)
        assert (done.error, done.skipped, done.diff) == (None, [], shown.diff)
    page = text_of(base, {"exists": "kiln", "is a summary": "c"}.get(kiln, "entities/kiln"))
    assert f"{said['a']}[^1]" in page and f"{said['c']}[^2]" in page
    assert (facts_of(base), base.sources(pending=True)) == (sorted(said.values()), [])
    assert problems(base) == []


def test_two_plans_for_one_source_are_not_both_applied(workspace, base):
    base.ingest(text=SOURCE, alias="pumps")
    plans = [Script(workspace, "digest", "notes", apply=False) for _ in range(2)]
    runs = [plan.good(**digested()).run for plan in plans]
    workspace.jobs.apply(runs[0])
    with refused("plan_outdated"):
        workspace.jobs.apply(runs[1])


def test_a_notice_names_the_page_that_changed(workspace, vault):
    put(vault, "hub", "See [[pumpz]].")
    put(vault, "pumpz-list", "Pumpz.")
    script = Script(workspace, "wrap-up", vault.path)
    put(vault, "hub", "See [[pumpz]] now.")
    assert script.good(page="pumpz-list").status.news[0].startswith("hub changed meanwhile")


def number_of(text, prompt):
    return int(re.search(rf"(?m)^(\d+)\. {re.escape(text)}", prompt)[1])


def test_a_new_version_corrects_drops_and_adds_claims(workspace, either):
    either.ingest(text=SPEC, alias="spec")
    tokens = subject("Tokens", FIFTEEN, KEYS, "Clients use TLS.")
    Script(workspace, "digest", either.path).good(summary=FIFTEEN, points=[], subjects=[tokens])
    new = SPEC.replace(FIFTEEN, THIRTY).replace(KEYS, "").replace("# Spec", f"# Spec\n\n{AUDIT}")
    replaced = either.ingest(text=new, alias="spec", force=True)
    assert [source.changes for source in either.sources(pending=True)] == [2]
    script = Script(workspace, "digest", either.path)
    assert f"Removed: {FIFTEEN}" in script.prompt and f"{KEYS} (in entities/tokens" in script.prompt
    corrections = [
        {"claim": number_of(FIFTEEN, script.prompt), **claim(THIRTY)},
        {"claim": number_of(KEYS, script.prompt)},
    ]
    script.wrong("is not in", **EMPTY, corrections=[corrections[0] | claim(FIFTEEN)])
    script.good(summary="", points=[], subjects=[subject("Tokens", AUDIT)], corrections=corrections)
    page = text_of(either, "entities/tokens")
    assert f"- {THIRTY}[^4]\n- Clients use TLS.[^3]\n- {AUDIT}[^1]" in page
    assert not re.search("15 min|90 days|STALE", page + text_of(either, replaced.id))
    assert facts_of(either) == [AUDIT, "Clients use TLS.", THIRTY]
    assert (either.sources(pending=True), problems(either)) == ([], [])
    either.undo(script.run)
    assert [source.changes for source in either.sources(pending=True)] == [2]
    either.undo(replaced.op)
    assert either.sources(pending=True) == []


def test_only_the_changes_of_a_book_are_read_over_versions_and_runs(workspace, book):
    Script(workspace, "digest", "notes", material_bytes=60_000).finish(**EMPTY)
    second = BOOK.replace("Kilns7 tells", "Kilns7 sings").replace(chapter("Clay"), "")
    book.ingest(text=second, alias="book", force=True)
    first = prompts_of(Script(workspace, "digest", "notes", max_calls=2, material_bytes=6000))
    book.ingest(text=f"{second} {AUDIT}", alias="book", force=True)
    shown = " ".join(first + prompts_of(Script(workspace, "digest", "notes")))
    assert [shown.count(words) for words in ("Added: Entry Kilns7 sings", AUDIT)] == [1, 1]
    assert all(shown.count(f"Clay{n} ") == 1 for n in range(170))
    assert ("Kilns50 " in shown, book.sources(pending=True)) == (False, [])


def test_moved_line_ends_and_page_breaks_are_no_change():
    old = "<!-- page 1 -->\n\nOne goes\non and on. Two is\n\n<!-- page 2 -->\n\nshort. Three.\n"
    new = "<!-- page 1 -->\n\nNew. One goes on\n\n<!-- page 2 -->\n\nand on. Two is short. Three.\n"
    (change,) = compare(old, new).changed
    assert (old[slice(*change.old)], words_of(new[slice(*change.new)])) == ("", "New.")


def test_wrap_up_can_add_a_new_clause_and_leaves_the_change_pending(workspace, base):
    base.ingest(text=SPEC, alias="spec")
    base.write("t", f'---\nsources: []\n---\n{KEYS}[^1]\n\n[^1]: [[sources/spec]] "{KEYS}"\n')
    base.ingest(text=f"{SPEC}\n{AUDIT}\n", alias="spec", force=True)
    script = Script(workspace, "wrap-up", "notes")
    assert f"Added: {AUDIT}" in script.prompt
    script.good(edits=[], can_tell=True, additions=[claim(AUDIT)])
    assert f"{AUDIT}[^2]" in text_of(base, "t") and "STALE" not in text_of(base, "t")
    assert "sources/spec has 1 changed passage" in script.status.notes[0]
    assert f"Added: {AUDIT}" in Script(workspace, "digest", "notes").prompt


def test_what_the_first_release_left_half_done_goes_on(workspace, book):
    op = book.write("book", "The captured text is in [[sources/book]].\n\nOn kilns.").op
    data = Path(book.path, "sources/book.md").read_bytes()
    span = [Note.from_bytes(data).body_start, data.index(b"## Clay")]
    Seen(wiki_of(book), "digest").add({f"sources/book.md@{blob_hash(data)}#{span[0]}": span}, op)
    assert chapters_in(prompts_of(Script(workspace, "digest", "notes"))) == {"Clay", "Index"}
    assert book.sources(pending=True) == []


def test_a_long_chapter_is_opened_up_in_the_outline(workspace, base):
    sections = "\n\n".join(
        f"1.{n} On {name}\n\n{chapter(name)}" for n, name in enumerate(CHAPTERS, 1)
    )
    pages = ("Preface", f"Reference\n\n{sections}", "Thanks")
    base.ingest(text="\n\n".join(f"<!-- page {n} -->\n\n{t}" for n, t in enumerate(pages, 1)))
    assert "4. 1.3 On Clay (page 2, 8 KB)" in Script(workspace, "digest", "notes").prompt


def test_many_questions_come_with_the_way_to_fewer(workspace, base):
    base.ingest(text=BOOK * 3)
    assert "`material_bytes`" in workspace.jobs.start("digest", "notes", estimate=True).notes[0]


def test_a_new_version_that_changes_nothing_read_only_unmarks(workspace, base):
    base.ingest(text=SPEC, alias="spec")
    Script(workspace, "digest", "notes").good(**EMPTY | {"subjects": [subject("Keys", KEYS)]})
    replaced = base.ingest(text=SPEC.replace("rotated ", "rotated\n"), alias="spec", force=True)
    assert (len(replaced.stale), "`digest`" in replaced.notes[0]) == (3, True)
    status = Script(workspace, "digest", "notes").status
    assert (status.done, status.usage.calls, problems(base)) == (True, 0, [])
    assert Script(workspace, "digest", "notes").status.ops == {}


def test_a_fact_with_other_witnesses_outlasts_a_new_version(workspace, base):
    for text in (KEYS, FIFTEEN):
        base.learn(text)
    base.ingest(text=SPEC, alias="spec")
    Script(workspace, "digest", "notes").good(**EMPTY | {"points": [claim(KEYS), claim(FIFTEEN)]})
    base.ingest(text=SPEC.replace(KEYS, ""), alias="spec", force=True)
    script = Script(workspace, "digest", "notes")
    script.good(**EMPTY, corrections=[{"claim": number_of(KEYS, script.prompt)}])
    refs = {fact.text: fact.refs for fact in base.facts().facts}
    assert refs == {KEYS: [], FIFTEEN: ["[[sources/spec]]"]}
    assert problems(base) == []


def test_review_has_the_facts_of_a_digest_to_work_on(workspace, base):
    texts = [
        f"The {size} key size of the cipher is {n}." for n, size in enumerate(("least", "usual"))
    ]
    base.ingest(text=" ".join(texts))
    Script(workspace, "digest", "notes").good(**EMPTY | {"subjects": [subject("Cipher", *texts)]})
    prompt = Script(workspace, "review", "notes").prompt
    assert all(text in prompt for text in texts)


def test_a_claim_may_end_in_an_address(workspace, base):
    text = "The pump is sold at https://acme.example/p9."
    base.ingest(text=text, alias="pumps", title="Pumps")
    script = Script(workspace, "digest", "notes")
    made_up = claim(text) | {"text": text.replace("acme", "other")}
    script.wrong("not in the material", **EMPTY | {"points": [made_up]})
    script.good(**EMPTY | {"points": [claim(text)]})
    assert f"{text}[^1]" in text_of(base, "pumps")


def test_a_claim_with_no_quotation_can_be_corrected_too(workspace, base):
    base.ingest(text=SPEC, alias="spec")
    old = "A login is good for a quarter of an hour, says [[sources/spec]]."
    base.write("login", old)
    base.ingest(text=SPEC.replace(FIFTEEN, THIRTY), alias="spec", force=True)
    script = Script(workspace, "digest", "notes")
    script.good(**EMPTY, corrections=[{"claim": number_of(old, script.prompt), **claim(THIRTY)}])
    assert f"{THIRTY}[^1]" in text_of(base, "login") and "quarter" not in text_of(base, "login")


@pytest.mark.anyio
async def test_the_wiki_tools_are_given_only_what_they_can_settle(book):
    book.ingest(text=SPEC, alias="spec")
    book.write("p", "See [[sources/book]] and [[sources/spec]].")
    book.ingest(text=f"{SPEC}{AUDIT}", alias="spec", force=True)
    async with connect("notes", "--tools", "wiki") as agent:
        (pending,) = (await agent("wiki_ingest"))["batch"]
    assert (pending["id"], Path(pending["page"]).name) == ("sources/book", "book.md")
