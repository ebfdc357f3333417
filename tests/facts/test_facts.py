"""Facts with no model: fields, topics, identical wordings, numbers, history."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml
from fact_samples import FIFTEEN, THIRTY, fact_of, write_fact
from support import WARM, ids, put, refused, run, run_json, snapshot

from lorewell.mcp.fact_tools import explain_view, facts_view
from lorewell.mcp.replies import REPLY_BYTES, size_of
from lorewell.notes.statement import TYPES


def test_a_fact_is_a_markdown_file_that_search_finds(either):
    learned = either.learn(
        'Alice says: "rock" > jazz #1',
        "People/Music Taste",
        confidence=0.8,
        domains=["music"],
        entities=["Alice, Jr."],
        refs=["https://example.com/a?b=1,2"],
        valid_from="2026-01-01",
        verified_by={"method": "user", "evidence": "said so: twice"},
    )
    assert learned.outcome == "created"
    assert "facts/people/music-taste/alice-says-rock" in learned.id
    _, head, body = Path(learned.path).read_text().split("---\n")
    meta = yaml.safe_load(head)
    assert body == 'Alice says: "rock" > jazz #1\n'
    assert (meta["confidence"], meta["sources"], meta["entities"]) == (0.8, 1, ["Alice, Jr."])
    assert meta["verified_by"]["evidence"] == "said so: twice"
    assert fact_of(either, learned.id).refs == ["https://example.com/a?b=1,2"]
    assert ids(either.search("jazz")) == [learned.id]
    assert [f for f in either.lint() if f.page == learned.id] == []


@pytest.mark.parametrize("type", TYPES)
def test_the_kind_follows_from_the_type(base, type):
    fact = fact_of(base, base.learn("Something holds.", type=type).id)
    assert fact.kind == ("pragmatic" if type in ("policy", "heuristic") else "epistemic")
    assert fact.origin == ("distilled" if type == "synthesis" else "authored")


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"type": "rumour"}, "methodology, policy, heuristic"),
        ({"kind": "other"}, "epistemic, pragmatic"),
        ({"kind": "pragmatic", "type": "concept"}, "policy, heuristic"),
        ({"origin": "distilled"}, "only synthesis"),
        ({"confidence": 1.5}, "0 to 1"),
        ({"confidence": float("nan")}, "0 to 1"),
        ({"sources": -1}, "count"),
        ({"valid_to": "soon"}, "2026-05-11"),
        ({"valid_from": "2026-02-01", "valid_to": "2026-01-01"}, "before"),
        ({"verified_by": "magic"}, "tool_result"),
    ],
)
def test_an_illegal_field_is_refused_with_the_legal_values(base, fields, named):
    before = snapshot(base.path)
    with refused("invalid_fact") as caught:
        base.learn(["A fine fact.", {"text": "Another.", **fields}])
    assert named in caught.value.message
    assert "Fact 2" in caught.value.message
    assert snapshot(base.path) == before


def test_bad_texts_topics_and_refs_store_nothing(base):
    before = snapshot(base.path)
    for code, arguments in [
        ("invalid_input", {"text": "  "}),
        ("invalid_input", {"text": "x", "topic": "../out"}),
        ("invalid_input", {"text": "x", "colour": "red"}),
        ("limit_exceeded", {"text": "x" * 10_001}),
        ("unknown_ref", {"text": "x", "refs": ["facts/nothing"]}),
        ("page_not_found", {"text": "x", "supersedes": ["facts/nothing"]}),
        ("secret", {"text": "The key is ghp_" + "a1B2" * 9}),
    ]:
        with refused(code):
            base.learn(**arguments)
    assert snapshot(base.path) == before


def test_the_same_evidence_counts_once_and_new_evidence_raises_confidence(either):
    first = either.learn(FIFTEEN, refs=["https://example.com/a"])
    again = either.learn("tokens  expire after 15 minutes", refs=["http://www.example.com/a/"])
    assert (again.outcome, again.id, again.op) == ("merged", first.id, None)
    assert (again.sources, again.confidence) == (1, 0.7)
    more = either.learn(FIFTEEN, refs=["https://example.com/b"], entities=["token"])
    assert more.sources == 2
    assert more.confidence > 0.7
    assert len(fact_of(either, first.id).refs) == 2
    assert either.facts().total == 1


@pytest.mark.parametrize(
    "pair",
    [
        (FIFTEEN, THIRTY),
        ("The cache is shared between workers.", "The cache is not shared between workers."),
        ("โทเค็นหมดอายุหลังจาก 15 นาที", "โทเค็นหมดอายุหลังจาก 30 นาที"),
        ("令牌在15分钟后过期", "令牌在30分钟后过期"),
    ],
)
def test_a_contradiction_is_kept_linked_and_flagged(either, pair):
    old, new = (either.learn(text, "auth") for text in pair)
    assert new.outcome == "conflict"
    assert "judge is off" in new.notes[0]
    assert [(rival.id, rival.text) for rival in new.conflicts] == [(old.id, pair[0])]
    assert [hit.flags for hit in either.search(pair[0])] == [("disputed",)] * 2
    assert "disputed" in either.read(old.id).banners[0]
    (listed,) = either.conflicts().conflicts
    assert listed.id == new.conflicts[0].conflict


def test_topics_above_and_below_are_compared_but_not_siblings(base):
    base.learn(FIFTEEN, "auth/web")
    assert base.learn(THIRTY, "auth/mobile").outcome == "created"
    assert base.learn(FIFTEEN, "authors").outcome == "created"
    assert base.learn(FIFTEEN, "auth/web/cookies").outcome == "merged"
    above = base.learn("Tokens expire after 45 minutes.", "auth")
    assert len(above.conflicts) == 2


def test_a_repeat_at_a_wider_topic_still_applies_there(base):
    fact = base.learn(FIFTEEN, "auth/web")
    base.learn(FIFTEEN, "auth")
    assert ids(base.facts(applies="auth/mobile").facts) == [fact.id]


def test_facts_of_different_times_do_not_conflict(base):
    base.learn(FIFTEEN, valid_to="2024-12-31")
    now = base.learn(THIRTY, valid_from="2025-01-01")
    assert now.outcome == "created"
    assert ids(base.facts(applies="any").facts) == [now.id]
    assert [f.text for f in base.facts(valid_on="2024-06-01").facts] == [FIFTEEN]


def test_a_batch_is_one_op_and_is_compared_within_itself(base):
    before = snapshot(base.path)
    results = base.learn(
        [FIFTEEN, FIFTEEN.upper(), THIRTY, {"text": "Logins are frequent.", "refs": ["#1"]}], "auth"
    )
    assert [r.outcome for r in results] == ["created", "merged", "conflict", "created"]
    assert fact_of(base, results[3].id).refs == [f"[[{results[0].id}]]"]
    base.undo(results[0].op)
    assert snapshot(base.path) == before


def test_a_rival_is_found_among_many(base):
    base.learn([f"Service {n}x{n * 7} listens behind gateway g{n}." for n in range(40)] + [FIFTEEN])
    assert base.learn(THIRTY).outcome == "conflict"


def test_a_superseded_fact_leaves_search_and_stays_in_history(either):
    old = either.learn(FIFTEEN)
    derived = either.learn("Users log in four times an hour.", refs=[old.id])
    new = either.learn(THIRTY, supersedes=[old.id])
    assert (new.outcome, new.superseded, new.stale) == ("superseded", [old.id], [derived.id])
    assert old.id not in ids(either.search(FIFTEEN))
    assert old.id not in ids(either.facts().facts)
    assert FIFTEEN in either.read(old.id, as_of=old.op).body
    assert ids(either.facts(as_of=old.op).facts) == [old.id]
    assert either.conflicts().conflicts == []


def test_an_observation_confirms_a_hypothesis(base):
    guess = base.learn("The leak is in the pool.", type="hypothesis", origin="discovered")
    seen = base.learn("The leak is in the pool.", verified_by="command")
    assert (seen.outcome, seen.id) == ("confirmed", guess.id)
    fact = fact_of(base, guess.id)
    assert (fact.type, fact.problems, fact.is_verified) == ("observation", [], True)


def test_processes_that_learn_one_fact_end_with_one(base):
    commands = [
        [*WARM, "learn", "notes", FIFTEEN, "--ref", f"https://example.com/{n}", "--json"]
        for n in range(5)
    ]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    outcomes = sorted(json.loads(p.communicate()[0])["outcome"] for p in processes)
    assert outcomes == ["created", *["merged"] * 4]
    (fact,) = base.facts().facts
    assert (fact.sources, len(fact.refs)) == (5, 5)


def test_verified_facts_rank_above_guesses(base):
    base.learn("The build uses ninja.", "a", confidence=1)
    checked = base.learn("The build uses ninja.", "b", confidence=0.3, verified_by="command")
    assert base.search("build ninja")[0].id == checked.id
    assert base.facts("ninja").facts[0].id == checked.id


def test_what_applies_is_inherited_with_policies_first(base):
    facts = base.learn(
        [
            {"text": "Branches are locked by name.", "topic": "a/b/c"},
            {"text": "Prefer small commits.", "topic": "a/b", "type": "heuristic"},
            {"text": "Never force a push.", "topic": "a", "type": "policy"},
            {"text": "The sky is blue."},
            {"text": "Siblings stay out.", "topic": "a/x"},
            {"text": "Children too.", "topic": "a/b/c/d"},
        ]
    )
    assert ids(base.facts(applies="a/b/c").facts) == [facts[n].id for n in (2, 1, 0, 3)]


def test_facts_are_queried_by_any_field_and_paged(base):
    first, second, third = (
        learned.id
        for learned in base.learn(
            [
                {"text": "Pumps hum.", "topic": "farm/water", "domains": "ops/night"},
                {"text": "Soil dries.", "entities": ["Soil", "Sun"], "sources": 3},
                {"text": "Water early.", "type": "policy", "confidence": 0.95, "refs": "memo 7"},
            ]
        )
    )
    for filters, expected in [
        ({"topic": "farm"}, first),
        ({"domains": "ops"}, first),
        ({"entities": ["soil", "SUN"]}, second),
        ({"min_sources": 2}, second),
        ({"kind": "pragmatic"}, third),
        ({"min_confidence": 0.9}, third),
        ({"ref": "memo 7"}, third),
        ({"text": "water", "type": "policy"}, third),
    ]:
        assert ids(base.facts(**filters).facts) == [expected]
    page = base.facts(limit=2)
    rest = base.facts(limit=2, offset=page.next_offset)
    assert sorted(ids(page.facts + rest.facts)) == sorted([first, second, third])
    assert (page.total, rest.next_offset) == (3, None)
    with refused("invalid_input"):
        base.facts(type="rumour")


def test_an_ontology_is_open_until_it_is_strict(either):
    tree = either.set_ontology("source-code")
    assert "invariants/concurrency" in [topic.topic for topic in tree.topics]
    stray = either.learn("Cats purr.", "pets")
    either.set_ontology(strict=True)
    with refused("unknown_topic") as caught:
        either.learn("Dogs bark.", "invariants/dogs")
    assert "invariants/concurrency" in caught.value.hint
    assert either.learn("Locks nest.", "invariants/concurrency").outcome == "created"
    assert [f.page for f in either.lint() if f.kind == "unknown_topic"] == [stray.id]
    with refused("exists"):
        either.set_ontology("general")


def test_a_broken_ontology_blocks_nothing(base):
    Path(base.path, "ontology.yaml").write_text("strict: true\ntopics: [a")
    assert "not valid YAML" in base.learn("Cats purr.", "pets").notes[0]
    assert "invalid_ontology" in [finding.kind for finding in base.lint()]


def test_an_update_changes_only_what_was_asked(base):
    text = (
        "---\r\n# mine\r\nzip: 01234\r\nconfidence: 0.5 # so-so\r\n---\r\n# Crème\r\n\r\nOld.\r\n"
    )
    file = write_fact(base, "Food/x", text.encode("cp1252"))
    base.update("Food/x", confidence="0.9", text="New.")
    saved = file.read_bytes().decode("cp1252")
    assert saved.startswith("---\r\n# mine\r\nzip: 01234\r\nconfidence: 0.9 # so-so\r\n")
    assert saved.endswith("---\r\n# Crème\r\n\r\nNew.\r\n")
    assert base.learn("Other.", "food").id == "facts/Food/other"
    with refused("invalid_fact"):
        base.update("facts/Food/x", type="rumour")
    with refused("stale_version"):
        base.update("facts/Food/x", confidence=1, expect="0" * 40)


def test_an_update_is_compared_afresh_and_a_move_keeps_refs(base):
    old, new = base.learn([FIFTEEN, THIRTY], "auth")
    derived = base.learn("Logins are frequent.", refs=[new.id])
    moved = base.update(new.id, topic="mobile")
    assert moved.id.startswith("facts/mobile/")
    assert base.conflicts().conflicts == []
    assert base.read(old.id).flags == ()
    (node,) = base.explain(derived.id).evidence
    assert (node.id, node.status) == (moved.id, "current")
    assert base.update(moved.id, topic="auth").conflicts[0].id == old.id


def test_retracting_flags_all_that_was_derived(either):
    root = either.learn(FIFTEEN)
    child = either.learn("Logins are frequent.", refs=[root.id])
    grandchild = either.learn("People are annoyed.", refs=[child.id])
    put(either, "auth", f"See [[{root.id}]].\n")
    with refused("invalid_input"):
        either.retract(root.id, " ")
    change = either.retract(root.id, "misread")
    assert sorted(change.stale) == sorted([child.id, grandchild.id, "auth"])
    assert either.history()[0].reason == "misread"
    fact = fact_of(either, grandchild.id)
    assert (fact.flags, fact.text) == (("stale",), "People are annoyed.")
    assert either.explain(root.id).retracted
    either.undo(change.op)
    assert fact_of(either, grandchild.id).flags == ()


def test_refs_resolve_at_the_op_that_wrote_them(base):
    base.write("auth", "Tokens are short-lived.\n")
    source = base.ingest(text="RFC text", alias="rfc").source
    limit, gone = base.learn([{"text": FIFTEEN, "refs": [source]}, "Clocks are in step."])
    refs = [f"knomit:/kb/{limit.id[6:]}.md", gone.id, "auth", "knomit://github.com/o/r/a.ts"]
    top = base.learn("Logins are frequent.", type="synthesis", refs=refs)
    base.update(limit.id, text=THIRTY)
    base.retract(gone.id, "they drift")
    base.move("auth", "login")
    base.update(top.id, confidence=0.4)  # a later version doesn't renew its refs
    found = base.explain(top.id)
    assert [(n.id, n.status, n.depth) for n in found.evidence] == [
        (limit.id, "changed", 1),
        (gone.id, "retracted", 1),
        ("login", "current", 1),
        (None, "external", 1),
        (source, "current", 2),
    ]
    first = found.evidence[0]
    assert (first.text, first.now, first.op) == (FIFTEEN, THIRTY, top.op)
    assert base.explain(top.id, as_of=top.op).fact.confidence == 0.7
    assert found.revisions[0].confidence == 0.4


def test_every_read_takes_as_of(base):
    then = base.write("a", "---\nsources: []\n---\nPumps, see [[b]].\n").op
    base.write("b", "---\nsources: []\n---\nPumps again.\n")
    base.learn([FIFTEEN, THIRTY], "auth")
    base.ingest(text="Some text", alias="s")
    assert base.links("a", as_of=then).out[0].status == "broken"
    assert ids(base.pages(as_of=then)) == list(base.registry(as_of=then)["pages"]) == ["a"]
    assert base.pages(as_of=then)[0].path == base.read("a").path
    assert {f.kind for f in base.lint(as_of=then)} == {"broken_link", "orphan"}
    assert "[b]" not in base.show(as_of=then)
    assert not base.related("a", as_of=then)
    assert not base.sources(as_of=then)
    assert not base.conflicts(as_of=then).conflicts
    assert base.conflicts(as_of="HEAD~1").conflicts
    assert not base.ontology(as_of=then).topics


def test_clusters_are_deterministic_and_bridged(base):
    texts = {
        "water": ["The pump fills the water tank", "The pump fills the water trough at night"],
        "money": ["Invoices are paid every month", "Invoices are sent out every month by post"],
    }
    for topic, claims in texts.items():
        base.learn([{"text": claims[0], "entities": "Ann"}, claims[1]], topic)
    found = base.clusters()
    assert sorted({name.split("/")[1] for name in c.facts}.pop() for c in found.clusters) == [
        "money",
        "water",
    ]
    assert [(bridge.tag, len(bridge.facts)) for bridge in found.bridges] == [("entity:ann", 2)]
    by_tags = base.clusters("classification")
    assert len(by_tags.clusters) >= 2
    base.reindex()
    assert (base.clusters(), base.clusters("classification")) == (found, by_tags)


def test_the_command_line_learns_and_settles(base):
    first = run_json("learn", "notes", FIFTEEN, "--topic", "auth", "--verified-by", "user")
    shown = run("learn", "notes", "--topic", "auth", stdin=THIRTY).stdout
    assert FIFTEEN in shown
    call = shown.split("settle: lorewell ")[1].split()
    assert run_json(*call)["retracted"] == [first["id"]]
    batch = run_json("learn", "notes", "--batch", stdin='Cats purr.\r\n{"text": "Dogs bark."}\r\n')
    assert [each["outcome"] for each in batch["facts"]] == ["created"] * 2
    cats = batch["facts"][0]["id"]
    run_json("update", "notes", cats, "--entity", "cat", "--ref", "https://example.com")
    assert "Cats purr." in run("facts", "notes", "--entity", "cat").stdout
    assert "https://example.com" in run("explain", "notes", cats).stdout
    assert run_json("retract", "notes", cats, "not", "all", "do")["op"]
    assert "gotchas" in run("ontology", "notes", "--preset", "source-code").stdout
    assert "0 open conflicts" in run("conflicts", "notes", "--scan", "--apply").stdout
    assert "no cluster" in run("clusters", "notes").stdout


def test_a_claim_with_no_dates_speaks_of_today(base):
    base.learn(FIFTEEN, valid_to="2020-12-31")
    again = base.learn(FIFTEEN)
    assert ids(base.facts(applies="any").facts) == [again.id]
    assert base.learn(THIRTY, valid_from="2021-01-01", valid_to="2021-12-31").outcome == "created"
    assert ids(base.learn(THIRTY, valid_from="2022-01-01").conflicts) == [again.id]


def test_a_merge_never_shortens_validity_and_keeps_a_title(base):
    first = base.learn(FIFTEEN, valid_from="2020-01-01", valid_to="2021-12-31")
    base.learn(FIFTEEN, valid_from="2021-06-01", title="Expiry")
    base.learn(FIFTEEN, valid_from="2022-01-01", valid_to="2022-12-31")
    (fact,) = base.facts().facts
    assert (fact.id, fact.title) == (first.id, "Expiry")
    assert (fact.valid_from, fact.valid_to) == ("2020-01-01", None)


def test_a_replacement_stays_in_the_topic_unless_given_one(either):
    old = either.learn(FIFTEEN, "auth/tokens")
    new = either.learn(THIRTY, supersedes=old.id)
    assert fact_of(either, new.id).topic == "auth/tokens"
    assert fact_of(either, either.learn(FIFTEEN, "", supersedes=new.id).id).topic == ""


def test_a_text_may_bring_its_own_frontmatter(base):
    text = f"---\r\ntype: policy\r\ndomain: [auth]\r\nconfidence: 0.2\r\n---\r\n{FIFTEEN}\r\n"
    learned = base.learn(text, confidence=0.9)
    fact = fact_of(base, learned.id)
    assert (fact.text, fact.type, fact.domains, fact.confidence) == (
        FIFTEEN,
        "policy",
        ["auth"],
        0.9,
    )
    assert base.learn(Path(learned.path).read_text()).op is None


def test_punctuation_is_no_claim_and_a_bullet_is_no_part_of_one(base):
    with refused("invalid_input"):
        base.learn("...")
    batch = run_json("learn", "notes", "--batch", stdin="- Cats purr.\n-5 is negative.\n")
    assert [each["text"] for each in batch["facts"]] == ["Cats purr.", "-5 is negative."]
    assert "no fact 'dogs'" in run("retract", "notes", "dogs", "wrong").stderr


def test_an_ontology_without_its_topics_key_is_reported(base):
    file = Path(base.path, "ontology.yaml")
    file.write_text("auth:\n  tokens: {}\n")
    assert "`topics:`" in base.ontology().problem
    file.write_text("topics:\n  auth: Who may do what\n  auth/tokens: Their lives\n")
    assert [t.description for t in base.ontology().topics] == ["Who may do what", "Their lives"]
    file.write_text("strict: true\n")
    assert "declares none" in run("learn", "notes", FIFTEEN, "--topic", "a").stderr


def test_an_agent_gets_a_crowded_fact_in_a_small_reply(base):
    long = "ระบบสำรองข้อมูลทำงานทุกคืน" * 3
    many = [f"{long}{number}" for number in range(20)]
    stamp = {"method": "command", "evidence": long * 20}
    fields = {"title": long * 5, "domains": many, "entities": many, "refs": many}
    learned = base.learn(long * 20, verified_by=stamp, **fields)
    for reply in (facts_view(base, "", 0), explain_view(base, learned.id, 0, None)):
        assert size_of(reply) <= REPLY_BYTES


@pytest.mark.parametrize("text", [5, True, ["A claim."]])
def test_only_text_is_a_claim(base, text):
    fact = base.learn("The pump runs daily.")
    with refused("invalid_input"):
        base.update(fact.id, text=text)
    with refused("invalid_input"):
        base.learn([{"text": text}])


def test_explain_marks_a_retracted_source(base):
    source = base.ingest(text="# Manual\n\nThe pump lifts four litres.", alias="manual").source
    fact = base.learn("The pump lifts four litres.", refs=[source])
    assert [node.status for node in base.explain(fact.id).evidence] == ["current"]
    base.retract(source, "It is another pump's manual.")
    assert [node.status for node in base.explain(fact.id).evidence] == ["retracted"]
