"""Retracting a source, and the flags on all that rests on it."""

import foreign
import pytest
from mcp_client import connect
from serving import client, served
from support import put, refused, run, run_json, snapshot, text_of
from team import team  # noqa: F401

import lorewell

FLAG = "rests_on_retracted"
OLD = "The Orla kiln holds 12 shelves of stoneware."
KILN = 'It holds 12 shelves.[^1] It is blue.\n\n[^1]: [[sources/old]] "holds 12 shelves"\n'
ANSWER = '---\ntype: analysis\nsources: [kiln]\n---\nTwelve.\n\n- [[kiln]]: "holds 12 shelves"\n'


def build(base):
    """A page, an answer on that page, a fact, a synthesis of it, and a page that only links."""
    base.ingest(text=OLD, title="Survey", alias="old")
    base.write("kiln", KILN)
    base.write("answer", ANSWER)
    base.write("tour", "See the [[kiln]].\n")
    fact = base.learn("The Orla kiln has 12 shelves.", refs=["sources/old"]).id
    synthesis = base.learn("Firings are small.", type="synthesis", refs=[fact]).id
    return fact, synthesis


def flagged(base, **options):
    return {finding.page for finding in base.lint(**options) if finding.kind == FLAG}


def test_all_that_rests_on_a_retracted_source_is_flagged_with_its_way(either):
    fact, synthesis = build(either)
    stub, source = either.ingest("sources/old", author="Ann").id, either.sources()[0].id
    change = either.retract("sources/old", "The count was invented.")
    assert set(change.flagged) == flagged(either) == {stub, "kiln", "answer", fact, synthesis}
    page = either.read("answer")
    assert page.flags == (FLAG,)
    assert f"{source} (through kiln)" in page.banners[0]
    assert "The count was invented." in page.banners[0]
    assert either.read("tour").flags == ()
    assert either.read(source).flags == ("retracted",)
    assert OLD in either.read(source).body
    hits = {hit.id: hit for hit in either.search("12 shelves", mode="keyword")}
    assert (hits[source].flags, hits["answer"].retractions[0].through) == (
        ("retracted",),
        ("kiln",),
    )
    assert {f.id: f.retractions[0].through for f in either.facts().facts} == {
        fact: (),
        synthesis: (fact,),
    }
    assert FLAG in either.explain(synthesis).fact.flags
    assert "kiln" in either.verify("kiln").failed
    assert not [f for f in either.lint() if f.kind in ("source_changed", "stale", "broken_link")]


def test_recall_and_the_context_block_carry_the_flag(base):
    build(base)
    base.retract("sources/old", "Invented.")
    run("use", "notes")
    assert "rests on retracted sources/old" in run("recall", "Orla kiln shelves").stdout
    assert "rests on retracted sources/old through kiln" in run("context").stdout
    for number in range(12):
        put(base, f"filler-{number}", "Glaze and clay. " * 200)
    block = run("context", "--budget", "1000").stdout
    assert "Not to be relied on:\n- sources/old (retracted)" in block


@pytest.mark.parametrize("how", ["undo", "reinstate"])
def test_a_retraction_can_be_taken_back_whole(either, how):
    build(either)
    before = snapshot(either.path)
    op = either.retract("sources/old", "Invented.").op
    either.undo(op) if how == "undo" else either.reinstate("sources/old")
    assert snapshot(either.path) == before
    assert not flagged(either)
    assert either.read("answer").flags == ()


def test_reads_of_the_past_have_the_flags_of_then(base):
    build(base)
    before, during = base.history()[0].op, base.retract("sources/old", "Invented.").op
    assert base.read("answer", as_of=before).flags == ()
    base.reinstate("sources/old")
    assert base.read("answer", as_of=during).flags == (FLAG,)
    assert "answer" in flagged(base, as_of=during)


def test_cycles_and_later_notes(base):
    build(base)
    base.retract("sources/old", "Invented.")
    base.write("a", "---\nsources: [b, kiln]\n---\nA.\n")
    base.write("b", "---\nsources: [a]\n---\nB.\n")
    base.write("c", "---\nsources: [d]\n---\nC.\n")
    base.write("d", "---\nsources: [c]\n---\nD.\n")
    assert base.read("b").retractions[0].through == ("a", "kiln")
    assert flagged(base) & set("abcd") == {"a", "b"}


def test_a_long_chain_is_followed_and_named_briefly(base):
    base.ingest(text=OLD, alias="n0")
    for number in range(1, 1200):
        put(base, f"n{number}", f"---\nsources: [n{number - 1}]\n---\nText.\n")
    assert len(base.retract("sources/n0", "Invented.").flagged) == 1200
    assert base.read("n1199").retractions[0].through[-2:] == ("…", "n1")


def test_citing_it_anew_warns_once(base):
    fact, _ = build(base)
    base.retract("sources/old", "Invented.")
    warning = "It cites sources/old, which was retracted"
    assert warning in " ".join(base.write("new", KILN).warnings)
    assert warning not in " ".join(base.append("new", "More.\n").warnings)
    assert warning in " ".join(base.learn("Stoneware is fired.", refs=["sources/old"]).notes)
    assert warning in " ".join(base.update(fact, refs=["sources/old"]).notes)


def test_mending_a_page_by_hand_leaves_in_doubt_what_quoted_the_lost_claim(base):
    build(base)
    base.write("colour", ANSWER.replace("holds 12 shelves", "It is blue"))
    base.retract("sources/old", "Invented.")
    base.write("kiln", "It is blue.\n")
    assert flagged(base) & {"kiln", "answer", "colour"} == {"answer"}
    put(
        base,
        "answer",
        text_of(base, "answer").replace("---\n", "---\ndespite_retraction: old\n", 1),
    )
    assert "answer" not in flagged(base)


def test_the_way_follows_a_move_and_its_undo(either):
    build(either)
    either.retract("sources/old", "Invented.")
    before = snapshot(either.path)
    op = either.move("kiln", "kilns/orla").op
    assert either.read("answer").retractions[0].through == ("kilns/orla",)
    either.undo(op)
    assert snapshot(either.path) == before
    either.move("kiln", "orla")
    either.write("orla", "It holds 12 shelves, as we counted.\n")
    assert not flagged(either) & {"orla", "answer"}


def test_it_is_not_pending_and_a_new_version_stays_retracted(base):
    base.ingest(text=OLD, alias="old")
    base.retract("sources/old", "Invented: all of it\n--- # 'really'")
    assert base.sources(pending=True) == []
    assert "stays retracted" in base.ingest(text="Other.", alias="old", force=True).notes[0]
    assert base.sources()[0].retraction.reason == "Invented: all of it --- # 'really'"


def test_bad_requests(base):
    build(base)
    for name, reason in (("sources/old", " "), ("kiln", "Wrong.")):
        with refused("invalid_input"):
            base.retract(name, reason)
    with refused("page_not_found"):
        base.retract("sources/none", "Wrong.")
    with refused("invalid_input"):
        base.reinstate("kiln")
    assert base.reinstate("sources/old").op is None


@pytest.mark.parametrize("layout", foreign.FOLDERS)
def test_in_every_layout(layout, tmp_path):
    with lorewell.open(foreign.make(layout, tmp_path / "theirs")) as base:
        source = base.ingest(text=OLD, title="Survey").source
        alias = source.removesuffix("/extracted").rpartition("/")[2]
        page = base.write("kiln", KILN.replace("sources/old", f"sources/{alias}")).id
        answer = base.write("answer", ANSWER).id
        for each in base.sources():
            base.retract(each.id, "Invented.")
        assert {page, answer} <= flagged(base)
        assert base.read(answer).flags == (FLAG,)
        for each in base.sources():
            base.reinstate(each.id)
        assert not flagged(base)


def test_a_peers_retraction_survives_a_correction_here(team):  # noqa: F811
    ann = team.found()
    build(ann)
    team.publish(ann)
    bob = team.join("bob")
    bob.retract("sources/old", "Invented.")
    ann.ingest("sources/old", date="2009")
    ann.write("later", KILN)
    team.converge()
    for base in (ann, bob):
        assert (base.sources()[0].date, base.sources()[0].retraction.reason) == (
            "2009",
            "Invented.",
        )
        assert {"later", "answer"} <= flagged(base)


@pytest.mark.parametrize("order", [1, -1])
def test_a_retraction_survives_anothers_new_version(team, order):  # noqa: F811
    ann = team.found()
    build(ann)
    team.publish(ann)
    bob = team.join("bob")
    one, other = (ann, bob)[::order]
    one.retract("sources/old", "Invented.")
    one.ingest("sources/old", date="2009")
    other.ingest(text=f"{OLD} It is blue.", alias="old", force=True)
    team.converge()
    for base in (ann, bob):
        (source,) = base.sources()
        assert (source.retraction.reason, source.date) == ("Invented.", "")
        assert "It is blue." in base.read(source.id).body
        assert "answer" in flagged(base)


def test_the_librarian_lets_a_retraction_in_but_not_a_later_citation(team):  # noqa: F811
    ann = team.found()
    build(ann)
    team.publish(ann)
    bob = team.join("bob")

    def held():
        bob.sync()
        return " ".join(reason for each in ann.promote_all(apply=True) for reason in each.held)

    bob.retract("sources/old", "Invented.")
    assert held() == ""
    ann.sync()
    assert "answer" in flagged(ann)
    bob.write("later", KILN)
    assert f"{FLAG} in later sources/old" in held()


def test_in_the_shell_and_over_rest(base):
    build(base)
    assert "Flagged: 5 notes" in run("retract", "notes", "sources/old", "Invented.").stderr
    assert "(through kiln)" in run("read", "notes", "answer").stdout
    assert "(retracted on" in run("sources", "notes").stdout
    assert run_json("reinstate", "notes", "sources/old")["op"]
    with served() as url, client(f"{url}/api/bases/notes") as http:
        assert http.post("/retract", json={"id": "sources/old"}).status_code in (400, 422)
        assert http.post("/retract", json={"id": "sources/old", "reason": "No."}).json()["flagged"]
        assert http.get("/pages/answer").json()["retractions"][0]["through"] == ["kiln"]
        assert http.post("/reinstate", json={"id": "sources/old"}).json()["op"]


@pytest.mark.anyio
async def test_over_mcp(base):
    build(base)
    async with connect("notes") as agent:
        about = {"base": "notes", "id": "sources/old"}
        assert "kiln" in (await agent("delete", **about, source="retract", reason="No."))["flagged"]
        assert "through kiln" in (await agent("read", base="notes", id="answer"))["notes"][0]
        hits = (await agent("search", base="notes", query="Twelve"))["hits"]
        assert hits[0]["retractions"][0]["source"] == "sources/old"
        assert (await agent("inspect", base="notes", view="sources"))["items"][0]["retraction"]
        await agent("delete", **about, source="reinstate")
    assert not flagged(base)
