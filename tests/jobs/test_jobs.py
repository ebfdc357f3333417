"""Each job, with good, wrong and malformed answers."""

import pytest
from job_samples import FIFTEEN, PUMP, SOURCE, THIRTY, digested, finding
from scripted import Script, problems, say
from support import file_of, ids, put, run_json, snapshot, text_of


def test_digest_writes_checked_pages_and_extends_those_that_exist(workspace, either):
    either.ingest(text=SOURCE, alias="pumps")
    before = snapshot(either.path)
    script = Script(workspace, "digest", either.path).malformed()
    script.wrong("is not in", **digested(points=[PUMP | {"quote": "moves 90 litres"}]))
    assert script.good(**digested()).status.done
    assert PUMP["text"] + "[^1]" in text_of(either, "entities/acme")
    assert (either.sources(pending=True), problems(either)) == ([], [])
    assert Script(workspace, "digest", either.path).status.usage.calls == 0

    leeds = either.ingest(text="Acme is based in Leeds.", alias="leeds")
    claim = {"text": "Acme is in Leeds.", "quote": "based in Leeds"}
    subject = digested()["subjects"][0] | {"claims": [claim]}
    second = Script(workspace, "digest", either.path)
    second.wrong("no page", **digested(points=[], subjects=[subject | {"page": "ghost"}]))
    second.wrong("leads to no", **digested(summary="See [[ghost]].", points=[], subjects=[]))
    second.good(**digested(points=[], subjects=[subject]))
    assert [f"[^{n}]:" in text_of(either, "entities/acme") for n in (1, 2)] == [True, True]
    for undone in (second.run, leeds.op, script.run):
        either.undo(undone)
    assert snapshot(either.path) == before
    assert not Script(workspace, "digest", either.path).status.done


def test_a_long_source_is_asked_in_bounded_parts_and_none_is_dropped(workspace, base):
    base.ingest(text=" ".join(f"ประโยคที่ {n} says thing{n}." for n in range(900)), alias="long")
    prompts = []
    for cap in (2, 99):
        script = Script(workspace, "digest", "notes", max_calls=cap, material_bytes=6000)
        while not script.status.done:
            prompts.append(script.prompt)
            script.good(summary=f"Part {len(prompts)}.", points=[], subjects=[])
        assert ("cap of" in "".join(script.status.notes)) == (cap == 2)
    assert max(len(prompt.encode()) for prompt in prompts) < 8000
    assert all(sum(f"thing{n}." in prompt for prompt in prompts) == 1 for n in range(900))


def test_a_conversation_becomes_one_page(base):
    say("talk-one", "Why is login slow?", "The pool was too small. We raised it to 20.")
    asked = run_json("ingest", "notes", "$")
    page = {"title": "Slow login", "topic": "The pool", "body": "We raised the pool to 20."}
    assert "We raised it to 20" in asked["question"]["prompt"]
    assert run_json("jobs", "answer", asked["run"], stdin="no")["rejected"]
    invented = str(page | {"body": "See https://example.com/made-up"}).replace("'", '"')
    assert (
        "not in the material"
        in run_json("jobs", "answer", asked["run"], stdin=invented)["rejected"]
    )
    fenced = "```json\n" + str(page).replace("'", '"') + "\n```"
    assert run_json("jobs", "answer", asked["run"], stdin=fenced)["done"]
    written = base.read(asked["id"])
    assert (written.title, written.meta["category"]) == ("Slow login", "session")
    assert "# Slow login" in written.body
    assert run_json("ingest", "notes", "$")["done"]


def test_a_long_conversation_is_boiled_down_first(workspace, base):
    source = base.ingest(say("long-talk", *["Some words about pools. " * 40] * 20)).source
    script = Script(workspace, "summarize", "notes", source=source)
    while "part of a conversation" in script.prompt:
        script.good(notes=["Pools came up."])
    assert script.good(title="Pools", topic="", body="Pools came up.").status.usage.calls > 2


def test_dump_announces_its_routing_and_drops_nothing(workspace, base):
    base.write("redis", "---\nsources: []\n---\nWe plan a Redis migration.")
    text = "Big standup. The Redis migration waits 3 weeks. Capacity shrinks next sprint."
    skip = {"pieces": [1], "action": "skip", "text": "too vague"}
    append = {"pieces": [2], "action": "append", "page": "redis", "text": "It waits 3 weeks."}
    create = {"pieces": [3], "action": "create", "title": "Capacity", "text": "It shrinks."}
    script = Script(workspace, "dump", "notes", text=text).malformed()
    script.wrong("Every piece", routes=[skip, append])
    assert script.jobs.cancel(script.run).status == "cancelled"
    script = Script(workspace, "dump", "notes", text=text, apply=False)
    script.wrong("must link", routes=[skip, append, create])
    create["page"] = "redis"
    script.wrong("drops 3", routes=[skip, append | {"text": "It waits."}, create])
    plan = script.good(routes=[skip, append, create]).status
    assert [action.split()[0] for action in plan.actions] == ["Skip", "Append", "Create"]
    assert ids(base.pages()) == ["redis"]
    script.jobs.apply(script.run)
    assert base.links("capacity").out[0].id == "redis"


def test_ask_checks_citations_and_can_file_the_answer(workspace, base):
    base.write("auth", FIFTEEN)
    before = snapshot(base.path)
    assert "doesn't know" in Script(workspace, "ask", "notes", text="zebras?").status.answer
    answer = {"known": True, "answer": "15 minutes."}
    cited = [{"page": "auth", "quote": "expire after 15 minutes"}]
    script = Script(workspace, "ask", "notes", text="When do tokens expire?").malformed()
    script.wrong("is not in", **answer, citations=[{"page": "auth", "quote": "after 20"}])
    assert "[[auth]]" in script.good(**answer, citations=cited).status.answer
    script = Script(workspace, "ask", "notes", text="Who made tokens?")
    script.wrong("needs a citation", **answer, citations=[])
    assert "doesn't know" in script.good(known=False, answer="", citations=[]).status.answer
    assert snapshot(base.path) == before
    Script(workspace, "ask", "notes", text="Token life?", file=True).good(**answer, citations=cited)
    assert base.read("analyses/token-life").meta["sources"] == ["auth"]


def test_challenge_cites_the_record(workspace, base):
    base.write("incident", "We shipped auth without tests, and login broke.")
    said = {"position": "Ship it.", "blind_spots": "Tests.", "verdict": "Wait."}
    against = {"page": "incident", "quote": "login broke", "why": "It failed before."}
    script = Script(workspace, "challenge", "notes", text="ship auth without tests").malformed()
    script.wrong("no page", **said, counter_evidence=[against | {"page": "other"}])
    status = script.good(**said, counter_evidence=[against]).status
    assert ("[[incident]]" in status.answer, status.ops) == (True, {})


def test_wrap_up_repairs_links_and_refreshes_stale_pages(workspace, base):
    base.ingest(text=FIFTEEN, alias="spec")
    note = '[^1]: [[sources/spec]] "after 15 minutes"'
    base.write("spec", f"---\nsources: [spec]\n---\n{FIFTEEN}[^1] See [[sso config]].\n\n{note}")
    base.write("single-sign-on", "---\nsources: []\n---\nThe SSO config lives here.")
    base.ingest(text=THIRTY, alias="spec", force=True)
    script = Script(workspace, "wrap-up", "notes").malformed().wrong("no page", page="ghost")
    script.good(page="single-sign-on")
    edits = [{"old": FIFTEEN, "new": THIRTY}]
    script.wrong("Correct that footnote", edits=edits, can_tell=True)
    script.good(edits=[*edits, {"old": note, "new": note.replace("15", "30")}], can_tell=True)
    assert (script.status.done, problems(base)) == (True, [])
    assert text_of(base, "spec").endswith('"after 30 minutes"\n')


def test_autolink_links_other_words_outside_code(workspace, vault):
    put(vault, "a", "Each conversation has a token. `conversation`\n")
    put(vault, "sessions", "A session, or conversation, is one exchange.\n")
    script = Script(workspace, "autolink", vault.path).malformed()
    script.wrong("not in the page", links=[{"phrase": "absent", "page": "sessions"}])
    script.good(links=[{"phrase": "conversation", "page": "sessions"}]).finish(links=[])
    assert text_of(vault, "a") == "Each [[sessions|conversation]] has a token. `conversation`\n"
    assert Script(workspace, "autolink", vault.path).status.usage.calls == 0


@pytest.fixture
def at_odds(either):
    put(either, "a", f"---\ntitle: Tokens\n---\nIntro.\n\n{FIFTEEN}\n".replace("\n", "\r\n"))
    put(either, "b", f"---\ntitle: Token policy\n---\n{THIRTY}\n")
    return either


@pytest.mark.parametrize(
    ("verdict", "page", "mark"),
    [
        ("clear_winner", "a", "## History"),
        ("evolution", "a", "## Timeline"),
        ("ambiguous", "conflict-token-life", "status: open"),
    ],
)
def test_reconcile_keeps_both_claims(workspace, at_odds, verdict, page, mark):
    script = Script(workspace, "reconcile", at_odds.path).malformed()
    script.wrong("is not in", findings=finding(verdict, first_says="Tokens never expire."))
    assert script.good(findings=finding(verdict, replacement=THIRTY)).status.done
    text = text_of(at_odds, page)
    assert all(part in text for part in (mark, FIFTEEN, THIRTY))
    assert "\n" not in text_of(at_odds, "a").replace("\r\n", "")
    assert len(at_odds.conflicts().conflicts) == (verdict == "ambiguous")
    assert Script(workspace, "reconcile", at_odds.path).status.usage.calls == 0


def test_reconcile_brings_a_page_up_to_a_newer_source(workspace, base):
    base.ingest(text=FIFTEEN, alias="old", date="2009")
    base.write(
        "old", f'---\nsources: [old]\n---\n{FIFTEEN}[^1]\n\n[^1]: [[sources/old]] "15 minutes"'
    )
    base.ingest(text=THIRTY, alias="new", date="2024")
    script = Script(workspace, "reconcile", "notes")
    assert f"{FIFTEEN} ⟨sources/old⟩" in script.prompt
    assert script.good(findings=finding("clear_winner", replacement=THIRTY)).status.done
    assert f"{THIRTY}[^2]" in text_of(base, "old")
    assert f"{FIFTEEN}[^1]”" in text_of(base, "old")
    assert problems(base) == []


def test_dream_writes_knowledge_and_its_audit_apart_and_is_one_undo(workspace, base):
    workspace.use("notes")
    base.write("deploy", "---\nsources: []\n---\nWe deploy on Fridays. The script lives in ops.")
    base.write("deploying", "We deploy on Fridays.\n\nRollbacks take 5 minutes.")
    base.write("hub", "See [[deploying]].")
    before = snapshot(base.path)
    say("talk-one", "From now on we deploy on Tuesdays.", "Noted.")
    insight = {"text": "We deploy on Tuesdays.", "quote": "deploy on Tuesdays", "base": "notes"}
    script = Script(workspace, "dream", None).malformed()
    script.wrong("no base", title="Deploy day", insights=[insight | {"base": "dreams"}])
    script.good(title="Deploy day", insights=[insight]).good(action="append", page="deploy")
    script.wrong("must stay", verdict="merge", repeats=[1, 2]).good(verdict="merge", repeats=[1])
    said = {"first_says": "We deploy on Fridays.", "second_says": insight["text"]}
    assert script.good(findings=finding("evolution", **said)).status.done
    assert ids(base.pages()) == ["deploy", "hub"]
    assert all(
        part in text_of(base, "deploy") for part in ("Rollbacks", "session-talk-one", "Timeline")
    )
    assert base.links("hub").out[0].id == "deploy"
    dreams = workspace.open("dreams")
    (audit,) = dreams.pages()
    assert "| talk-one | Deploy day |" in dreams.read(audit.id).body
    assert Script(workspace, "dream", None).status.usage.calls == 0
    say("talk-one", "Also, logs are kept a week.")
    assert "Tuesdays" not in Script(workspace, "dream", None).prompt
    dreams.undo(script.run)
    assert (snapshot(base.path), dreams.pages()) == (before, [])


def test_dream_never_deletes_a_page_marked_to_keep(workspace, base):
    workspace.use("notes")
    base.write("short", "---\narchive: keep\n---\nWe deploy on Fridays.")
    base.write("long", "We deploy on Fridays.\n\nRollbacks take 5 minutes.")
    Script(workspace, "dream", None).good(verdict="merge", repeats=[1]).finish(findings=[])
    assert ids(base.pages()) == ["short"]


def test_distill_makes_a_case_and_a_skill(workspace, base, tmp_path):
    workspace.configure("trajectories", True)
    (tmp_path / "t.json").write_text(
        '[{"role": "user", "content": "Fix the build"}, {"role": "assistant", "content": "Done",'
        ' "tool_calls": [{"id": "1", "function": {"name": "bash", "arguments": "make clean"}}]}]'
    )
    base.capture_trajectory("Build fix", conversation=str(tmp_path / "t.json"))
    case = {
        "title": "The broken build",
        "task": "Fix it.",
        "approach": "Clean.",
        "outcome": "Fixed.",
    }
    skill = {"title": "Fix a build", "when": "It fails oddly.", "steps": ["Run make clean."]}
    script = Script(workspace, "distill", "notes").malformed()
    script.wrong("needs `when`", case=case, skill=skill | {"steps": []}).good(
        case=case, skill=skill
    )
    assert ids(base.search("build", type=["skill"])) == ["skills/fix-a-build"]
    assert (base.sources(pending=True), problems(base)) == ([], [])


def proposal(text, *facts):
    return [{"text": text, "facts": list(facts), "confidence": 0.9}]


def number_of(script, words):
    return int(next(line for line in script.prompt.split("\n") if words in line).split(".")[0])


@pytest.fixture
def believed(base):
    for topic, claims in {
        "water": [
            "The pump fills the water tank slowly",
            "The pump fills the water trough at night",
        ],
        "money": ["Invoices are paid every month by Ann", "Invoices are sent every month by post"],
    }.items():
        base.learn([{"text": claim, "entities": "farm"} for claim in claims], topic)
    base.learn("The pump fills the water butt first", "water", type="policy")
    return base


def test_review_distils_recursively_and_discovers(workspace, believed):
    script = Script(workspace, "review", "notes", effort="medium").malformed()
    for text in ("One device serves every outlet.", "Billing follows a fixed cycle."):
        assert "butt" not in script.prompt
        script.good(decisions=[]).wrong("no fact 7", proposals=proposal(text, 1, 7))
        script.good(proposals=proposal(text, 1, 2))
    script.good(proposals=proposal("Everything here runs on routine.", 1, 2))
    assert script.good(proposals=proposal("Utility costs are predictable.", 1, 2)).status.done
    found = {fact.text[:5]: fact for fact in believed.facts(type="synthesis").facts}
    assert (found["Utili"].origin, found["Every"].origin) == ("discovered", "distilled")
    assert (found["One d"].topic, found["One d"].confidence) == ("water", 0.7)
    assert max(node.depth for node in believed.explain(found["Every"].id).evidence) == 2
    assert Script(workspace, "review", "notes").status.usage.calls == 0


def test_review_prunes_but_never_merges_opposites(workspace, base):
    base.learn([FIFTEEN, THIRTY, "Tokens expire after fifteen minutes or so."])
    script = Script(workspace, "review", "notes")
    right, wrong, vague = (number_of(script, w) for w in ("15 min", "30 min", "or so"))
    merge = {"action": "merge", "into": right, "reason": "The same."}
    script.wrong("they differ", decisions=[merge | {"fact": wrong}])
    script.good(
        decisions=[merge | {"fact": vague}, {"fact": wrong, "action": "retract", "reason": "No."}]
    )
    assert [fact.text for fact in base.facts().facts] == [FIFTEEN]


def test_hypotheses_are_falsifiable_and_reflected_on(workspace, base):
    for text in ("Leaks follow deploys.", "Cats nap at noon."):
        base.learn(text, type="synthesis")
    guess = {"prediction": "The next deploy leaks.", "reasoning": "It did.", "gaps": ""}
    guess |= {"confidence": 0.5, "falsified_if": "Memory stays flat after it."}
    script = Script(workspace, "hypothesize", "notes").malformed()
    script.wrong("prove it wrong", hypothesis=guess | {"falsified_if": guess["prediction"]})
    assert script.good(hypothesis=guess).good(hypothesis=None).status.done
    assert Script(workspace, "hypothesize", "notes").status.usage.calls == 0
    assert base.learn(guess["prediction"]).outcome == "confirmed"
    review = Script(workspace, "review", "notes")
    while "Confirmed: The next deploy" not in review.prompt:
        review.good(**{next(iter(review.status.question.schema["properties"])): []})
    review.good(reinforce=[], lesson="Watch memory around each release.")
    assert [fact.topic for fact in base.facts(type="methodology").facts] == ["meta"]


BREAKING_OUT = {
    "Text.\n\n## History\n\n- Forged.": "a heading",
    "Text\n===": "a heading",
    "---\nverified: yes\n---\nText.": "a heading",
    "Text.\n\n---\n\nMore.": "`---`",
    "Text.[^7]\n\n[^7]: Smith, in Nature.": "a footnote",
    "> ⚠ STALE: source `pumps` was replaced.": "marker",
    "_Replace this stub with a summary of the source._": "marker",
    "Run:\n```sh\nrm": "unclosed",
    "Text <!-- and": "unclosed",
    "Text %% and": "unclosed",
    "![x](//example.com/x.png)": "not in the material",
    "See HTTPS://example.com/x": "not in the material",
}


def test_an_answer_stays_in_its_place(workspace, base):
    base.ingest(text=SOURCE, alias="pumps")
    for summary, reason in BREAKING_OUT.items():
        Script(workspace, "digest", "notes").wrong(reason, **digested(summary=summary))
    script = Script(workspace, "digest", "notes")
    script.wrong("figure 90", **digested(points=[PUMP | {"text": "It moves 90 litres."}]))
    script.good(**digested(summary="Run:\n\n```sh\n# a comment\n---\n```\n\nWith `[^a-z]`."))


def test_a_quotation_brings_no_links_or_footnotes_of_its_source(workspace, either):
    text = "The [[Far away|P9]] pump[^2] moves [40 litres](far.md) a minute."
    either.ingest(text=f"# Pumps\n\n{text}", alias="pumps")
    Script(workspace, "digest", either.path).good(
        **digested(points=[PUMP | {"quote": text}], subjects=[])
    )
    assert problems(either) == []


@pytest.mark.parametrize(
    ("old", "encoding", "kept"),
    [
        ("Crème.\r\n\r\n```sh\r\nopen", "cp1252", "open\r\n```\r\n\r\n## Facts"),
        ("## Related\n\n- Crème\n", "utf-16", "a minute.[^1]\n\n"),
        ("Crème,  \n\n## History\n\nOld.\n\n## Use\n\nNew.", "utf-8", "New.\n\n## Facts"),
        ("---\ntitle: [WIP] x\n---\nCrème.[^1]\n\n[^1]: Own.\n", "utf-8-sig", "[^1]: Own.\n[^2]:"),
    ],
)
def test_an_extended_page_keeps_its_text_and_form(workspace, vault, old, encoding, kept):
    put(vault, "acme", old.encode(encoding))
    vault.ingest(text=SOURCE, alias="pumps")
    clash = {"page": "acme", "text": "It is not cream.", "quote": "Acme makes pumps"}
    Script(workspace, "digest", vault.path).good(**digested(contradictions=[clash]))
    new = file_of(vault, "acme").read_bytes().decode(encoding)
    lines = iter(new.splitlines())
    assert all(line in lines for line in old.splitlines())
    assert kept in new
    assert "contradiction" in {finding.kind for finding in vault.lint()}


def test_a_source_that_changes_during_a_run_is_not_read_by_its_old_parts(workspace, base):
    base.ingest(text="Short.", alias="pumps")
    script = Script(workspace, "digest", "notes")
    base.ingest(text=SOURCE, alias="pumps", force=True)
    assert "changed during" in script.jobs.answer(script.run, digested()).skipped[0]
    assert SOURCE in Script(workspace, "digest", "notes").prompt


def test_a_correction_touches_only_the_claim(workspace, base):
    base.ingest(text=FIFTEEN, alias="spec")
    footnote = f'[^1]: [[sources/spec]] "{FIFTEEN}"\n'
    table = "| Token | Life |\n|---|---|\n| refresh | 5 days |\n"
    put(base, "a", f"## History\n\nOld.\n\n## Now\n\n- {FIFTEEN}[^1]\n\n{table}\n{footnote}")
    put(base, "b", f"{THIRTY} A refresh token lasts 7 days.")
    row = {"first_says": "| refresh | 5 days |", "second_says": "A refresh token lasts 7 days."}
    for reason, changes in {
        "figure 45": {"replacement": THIRTY.replace("30", "45")},
        "comments": {"replacement": f"{THIRTY} <!--"},
        "tables": row | {"replacement": "| refresh | 7 | days |"},
        "Quote just one": {"first_says": f"{FIFTEEN}[^1] | Token |", "replacement": THIRTY},
    }.items():
        script = Script(workspace, "reconcile", "notes")
        script.wrong(reason, findings=finding("clear_winner", **changes))
    findings = finding("clear_winner", first_says=f"- {FIFTEEN}", replacement=f"{THIRTY}[^1]")
    script.good(
        findings=findings + finding("clear_winner", **row, replacement="| refresh | 7 days |")
    )
    assert f"- {THIRTY}[^2]\n\n{table.replace('5', '7')}\n{footnote}" in text_of(base, "a")


def test_a_refresh_cannot_do_away_with_the_evidence(workspace, base):
    base.ingest(text=FIFTEEN, alias="spec")
    base.ingest(text=SOURCE, alias="pumps")
    ours, theirs = '[^1]: [[sources/spec]] "15 minutes"', '[^2]: [[sources/pumps]] "makes pumps"'
    base.write("spec", f"---\nsources: []\n---\n{FIFTEEN}[^1] Pumps.[^2]\n\n{ours}\n{theirs}")
    base.ingest(text=THIRTY, alias="spec", force=True)
    for reason, (old, new) in {
        "no footnote": (ours, ""),
        "must still quote": (ours, "[^1]: [[sources/spec]]"),
        "another source": (theirs, "[^2]: Hearsay."),
        "headings": (FIFTEEN, f"{THIRTY}\n\n## Mine\n"),
        "is not in": ("5 minutes.", "30 minutes."),
    }.items():
        script = Script(workspace, "wrap-up", "notes")
        script.wrong(reason, edits=[{"old": old, "new": new}], can_tell=True)


def test_dump_keeps_code_and_addresses_and_makes_no_twin(workspace, base):
    base.write("redis", "We plan a Redis migration.")
    code = "```sh\nredis-cli save. Then\n\nexit\n```"
    text = f"Dr. Ng wrote https://example.com/plan for it:\n{code}"
    script = Script(workspace, "dump", "notes", text=text)
    route = {"pieces": [1], "action": "append", "page": "redis", "text": text}
    script.wrong("drops https://", routes=[route | {"text": "Dr. Ng wrote a plan."}])
    script.wrong("redis exists", routes=[route | {"action": "create", "title": "Redis"}])
    script.good(routes=[route])
    assert "  ```sh\n  redis-cli save. Then\n\n  exit\n  ```\n" in text_of(base, "redis")


def test_a_merge_loses_nothing(workspace, base):
    workspace.use("notes")
    shared = "The script lives in the ops folder.\n\nLogs are kept in the archive."
    code = "~~~\nrun\n\n\n\n# then\n~~~"
    filler = "Much else is said here, at some length. " * 4
    put(base, "a", f"---\nstatus: final\n---\nWe deploy on Fridays.\n\n{shared}\n\n{filler}")
    other = f"We deploy on Tuesdays.\n\n{shared}[^1]\n\n{code}\n\n[^1]: Ann said so.\n"
    put(base, "b", f"---\nstatus: draft\n---\n{other}")
    script = Script(workspace, "dream", None)
    script.wrong("blocks [1, 3, 4]", verdict="merge", repeats=[1, 2, 3, 4])
    script.good(verdict="merge", repeats=[2]).finish(findings=[])
    merged = text_of(base, "a")
    assert all(part in merged for part in ("Tuesdays", code, "Ann said", "status: draft"))
    assert merged.count("ops folder") == 1


def test_dream_keeps_insights_for_when_a_base_is_attached(workspace, base):
    say("talk-one", "From now on we deploy on Tuesdays.", "Noted.")
    assert "No base" in Script(workspace, "dream", None).good(title="Deploy day").status.notes[0]
    assert Script(workspace, "dream", None).status.usage.calls == 0
    workspace.use("notes")
    insight = {"text": "See https://example.com/x", "quote": "on Tuesdays", "base": "notes"}
    script = Script(workspace, "dream", None)
    script.wrong("not in the material", title="Other", insights=[insight])
    script.good(title="Other", insights=[])
    assert "Deploy day" in workspace.open("dreams").read(script.status.answer.split()[1]).body


def test_dream_gets_through_a_conversation_longer_than_its_cap(workspace, base):
    workspace.use("notes")
    say("talk-one", *(f"Remark {n}. " + "More words. " * 300 for n in range(3)))
    prompts = []
    for _ in range(4):
        script = Script(workspace, "dream", None, max_calls=1, material_bytes=6000)
        if not script.status.done:
            prompts.append(script.prompt)
            script.good(title="Remarks", insights=[])
    assert [sum(f"Remark {n}." in prompt for prompt in prompts) for n in range(3)] == [1, 1, 1]
    assert script.status.usage.calls == 0


def test_dream_takes_all_conversations_and_a_focus(workspace, base):
    workspace.use("notes")
    for name in ("a", "b"):
        base.write(name, "We deploy on Fridays, from the ops folder.")
    for number in range(11):
        say(f"talk-{number}", f"Hello {number}.")
    for is_all, calls in ((False, 10), (True, 1)):
        script = Script(workspace, "dream", None, focus="zebras", all=is_all)
        assert "zebras" in script.prompt
        assert script.finish(title="Hello", insights=[]).usage.calls == calls
    assert "second: b" in Script(workspace, "dream", None).prompt


def test_notes_on_a_conversation_cannot_vouch_for_an_address(workspace, base):
    source = base.ingest(say("long-talk", *["Some words about pools. " * 40] * 20)).source
    script = Script(workspace, "summarize", "notes", source=source)
    script.wrong("not in the material", notes=["See https://example.com/pools"])


def test_wrap_up_keeps_the_words_of_a_link_that_it_points_elsewhere(workspace, vault):
    put(vault, "p", "See [[sso config]].\n")
    put(vault, "single-sign-on", "The SSO config lives here.\n")
    Script(workspace, "wrap-up", vault.path).good(page="single-sign-on")
    assert text_of(vault, "p") == "See [[single-sign-on|sso config]].\n"
