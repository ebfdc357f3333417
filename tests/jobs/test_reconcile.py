"""`reconcile` by claim: what reaches a question, what that costs, and how a page is corrected."""

import json
from pathlib import Path

import pytest
from job_samples import FIFTEEN, THIRTY, finding
from scripted import Script, problems
from support import put, text_of

from lorewell.jobs import claim_search
from lorewell.notes.marks import STUB_LINE, stale_marker
from lorewell.notes.note import Note
from lorewell.notes.sentences import find_claims, find_sentences

OWNERS = {
    "kiln": "Okafor",
    "pump": "Lindqvist",
    "ferry": "Moreau",
    "orchard": "Tanaka",
    "bridge": "Silva",
    "lantern": "Novak",
    "quarry": "Haddad",
    "bakery": "Byrne",
    "harbour": "Kowalski",
    "mill": "Rossi",
    "tram": "Amari",
    "dyke": "Voss",
}


def questions(workspace, base, **options):
    script, asked = Script(workspace, "reconcile", base.path, **options), []
    while not script.status.done:
        asked.append(script.prompt)
        script.good(findings=[])
    return asked


def meet(asked, *claims):
    return any(all(claim in prompt for claim in claims) for prompt in asked)


def fill(base):
    for thing, owner in OWNERS.items():
        said = f"{owner} built the {thing}. The {thing} closes in winter. A {thing} needs upkeep."
        put(base, thing, f"# The {thing}\n\n{said}\n")


def cited(base, page, claim, alias, quote=None):
    footnote = f'[^1]: [[sources/{alias}]] "{quote or claim}"'
    base.write(page, f"---\nsources: [{alias}]\n---\n{claim}[^1]\n\n{footnote}\n")


def dated_source(base, alias, text, day):
    base.ingest(text=text, alias=alias)
    (file,) = Path(base.path, "sources").rglob(f"{alias}.md")
    kept = [line for line in file.read_text().split("\n") if not line.startswith("date:")]
    file.write_text("\n".join([kept[0], f"date: {day}", *kept[1:]]))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("Frank Herbert wrote Dune.", "The author of Dune is Isaac Asimov."),
        ("Der Brennofen fasst vierzig Bretter.", "In den Brennofen passen nur zwölf Bretter."),
        ("窯には棚板が四十枚入ります。", "この窯に入る棚板は十二枚だけです。"),
        ("Печь вмещает сорок полок.", "В печи помещается двенадцать полок."),
        ("Port: 8080", "Port: 9090"),
        ("| Plus plan | 12 months |", "History is kept for a week on the Plus plan."),
    ],
)
def test_claims_meet_from_pages_on_other_subjects(workspace, vault, ours, theirs):
    fill(vault)
    table = "| Plan | History kept |\n|---|---|\n" if ours[0] == "|" else ""
    put(vault, "kiln", f"{text_of(vault, 'kiln')}\n{table}{ours}\n")
    put(vault, "tram", f"{text_of(vault, 'tram')}\n- {theirs}\n")
    assert meet(questions(workspace, vault), ours, theirs)


@pytest.mark.usefixtures("real_models")
def test_an_embedder_pairs_claims_that_share_no_word(workspace, vault):
    ours, theirs = "Physicians earn large salaries.", "Doctors are poorly paid."
    put(vault, "a", ours)
    put(vault, "b", theirs)
    put(vault, "c", "Der Brennofen ist nicht groß und er steht in der Werkstatt.")
    assert meet(questions(workspace, vault), ours, theirs)


@pytest.mark.parametrize("notes_read", [1000, 3])
def test_a_later_run_asks_only_about_what_changed(workspace, vault, monkeypatch, notes_read):
    monkeypatch.setattr(claim_search, "_NOTES_READ", notes_read)
    fill(vault)
    assert len(questions(workspace, vault)) == 1
    put(vault, "mill", f"{text_of(vault, 'mill')}\n```\ncode\n```\n")
    assert questions(workspace, vault) == []
    put(vault, "mill", f"{text_of(vault, 'mill')}\nOkafor never saw a kiln.\n")
    (asked,) = questions(workspace, vault)
    assert meet([asked], "Okafor never saw", "Okafor built the kiln.")
    assert "ferry" not in asked and "mill closes" not in asked


@pytest.mark.parametrize("corrected_by", ["hand", "job"])
def test_a_claim_that_comes_back_is_asked_about_again(workspace, vault, corrected_by):
    put(vault, "a", FIFTEEN)
    put(vault, "b", THIRTY)
    script = Script(workspace, "reconcile", vault.path)
    if corrected_by == "job":
        script.good(findings=finding("clear_winner", replacement=THIRTY))
    else:
        script.good(findings=[])
        put(vault, "a", THIRTY)
        assert questions(workspace, vault) == []
    put(vault, "a", f"{FIFTEEN}\n\n")
    assert meet(questions(workspace, vault), FIFTEEN, THIRTY)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("cp1252"),
    ],
    ids=["bom", "crlf", "utf-16", "cp1252"],
)
def test_a_correction_keeps_the_form_of_its_file(workspace, vault, saved):
    page = "# Café\n\nTokens expire\nafter 15 minutes. The café is shut.\n"
    put(vault, "b", THIRTY)
    (file := Path(vault.path, "a.md")).write_bytes(saved(page))
    script = Script(workspace, "reconcile", vault.path)
    assert f"- {FIFTEEN}\n" in script.prompt
    script.good(findings=finding("clear_winner", replacement=THIRTY))
    assert file.read_bytes().startswith(saved(f"# Café\n\n{THIRTY} The café is shut.\n"))


def test_capped_runs_get_through_a_base_in_questions_that_fit(workspace, vault):
    fill(vault)
    asked = []
    for _ in range(40):
        more = questions(workspace, vault, max_calls=1, material_bytes=900)
        asked += more
    assert len(asked) > 1 and more == []
    assert all(len(prompt.partition(" claims>\n")[2].encode()) < 920 for prompt in asked)


def test_a_page_is_compared_with_itself(workspace, vault):
    put(vault, "a", f"## Login\n\n{FIFTEEN}\n\n## Limits\n\n{THIRTY}\n")
    script = Script(workspace, "reconcile", vault.path)
    assert script.good(findings=finding("clear_winner", replacement=THIRTY)).status.done
    assert text_of(vault, "a").count(THIRTY) == 2


def test_a_fact_corrects_a_page_but_a_page_only_disputes_a_fact(workspace, base):
    fact = base.learn(THIRTY)
    base.write("a", FIFTEEN)
    script = Script(workspace, "reconcile", "notes")
    script.good(findings=finding("clear_winner", replacement=THIRTY))
    assert f"See [[{fact.id}]]" in text_of(base, "a")
    base.undo(script.run)
    script = Script(workspace, "reconcile", "notes")
    script.good(findings=finding("clear_winner", current="first", replacement=FIFTEEN))
    assert THIRTY in base.read(fact.id).body
    assert [conflict.kind for conflict in base.conflicts().conflicts] == ["page"]


def test_an_older_source_is_not_offered_against_a_page(workspace, base):
    dated_source(base, "spec", FIFTEEN, "2024-05-01")
    cited(base, "spec", FIFTEEN, "spec")
    dated_source(base, "draft", THIRTY, "2009-05-01")
    assert questions(workspace, base) == []
    dated_source(base, "errata", THIRTY.replace("30", "45"), "2025-05-01")
    (asked,) = questions(workspace, base)
    assert all(part in asked for part in ("45 minutes", "2025-05-01", "2024-05-01"))
    base.ingest(text=f"{THIRTY.replace('30', '45')} Walruses dive.", alias="errata", force=True)
    assert questions(workspace, base) == []


def test_a_correction_takes_the_winners_citation(workspace, base):
    for page, claim in (("a", FIFTEEN), ("b", THIRTY)):
        base.ingest(text=claim, alias=f"spec-{page}")
        cited(base, page, claim, f"spec-{page}")
    part = {"first_says": "after 15 minutes", "replacement": "after 30 minutes"}
    Script(workspace, "reconcile", "notes").good(findings=finding("clear_winner", **part))
    text = text_of(base, "a")
    assert f"\n{THIRTY}[^2]\n" in text and f'[^2]: [[sources/spec-b]] "{THIRTY}"' in text
    assert f"“{FIFTEEN}[^1]”" in text
    assert [each for each in problems(base) if each.kind != "stub"] == []


@pytest.mark.parametrize(
    ("quote", "marker", "footnote"),
    [("Tokens expire", "[^1]", '"Tokens expire"'), ("15 minutes", "[^2]", "[^2]: See [[b]].")],
)
def test_a_correction_by_an_uncited_page_stays_cited(workspace, base, quote, marker, footnote):
    base.ingest(text=FIFTEEN, alias="spec")
    cited(base, "a", FIFTEEN, "spec", quote)
    base.write("b", THIRTY)
    script = Script(workspace, "reconcile", "notes")
    script.good(findings=finding("clear_winner", replacement=THIRTY))
    assert f"\n{THIRTY}{marker}\n" in text_of(base, "a") and footnote in text_of(base, "a")


def test_every_copy_of_an_outdated_claim_is_reached(workspace, vault):
    for page in "abc":
        put(vault, page, FIFTEEN)
    put(vault, "d", THIRTY)
    right = {"replacement": THIRTY}
    script = Script(workspace, "reconcile", vault.path)
    script.wrong("no note", findings=finding("clear_winner", first_in="x", **right))
    script.good(findings=finding("clear_winner", **right))
    script.good(findings=finding("clear_winner", first_in="c", **right))
    assert [text_of(vault, page).startswith(THIRTY) for page in "abc"] == [True, False, True]


def test_of_two_like_sentences_the_one_on_the_subject_is_corrected(workspace, vault):
    same = "The limit is 5 a minute."
    put(vault, "a", f"## Logins\r\n\r\n{same}\r\n\r\n## Uploads\r\n\r\n{same}\r\n")
    put(vault, "b", "The limit on uploads is 9 a minute.")
    said = {"first_says": same, "second_says": text_of(vault, "b").strip(), "topic": "uploads"}
    right = finding("clear_winner", replacement=same.replace("5", "9"), **said)
    Script(workspace, "reconcile", vault.path).good(findings=right).finish(findings=[])
    assert f"{same}\r\n\r\n## Uploads\r\n\r\nThe limit is 9" in text_of(vault, "a")


@pytest.mark.parametrize(
    ("written", "says", "replacement", "corrected"),
    [
        ("Keys last **15** days.", "Keys last **15** days.", "Keys last **30** days.", None),
        ("Keys last **15** days.", "Keys last 15 days.", "Keys last 30 days.", None),
        ("Keys last 15 days.", "last 15 days", "last 30 days", "Keys last 30 days."),
        ("- Keys last 15 days.", "- Keys last 15 days.", "- Keys last 30 days.", None),
        (
            "Keys rot. They last 15 days.",
            "Keys rot. They last 15 days.",
            "Keys last 30 days.",
            None,
        ),
        ("Keys rot[^a]. In 15 days.", "Keys rot[^a]. In 15 days.", "Keys last 30 days.", None),
        ("Keys[^a] last 15 days.", "Keys[^a] last 15 days.", "Keys last 30 days.", None),
        ("> Keys last 15 days.", "Keys last 15 days.", "Keys last 30 days.", "> Keys last 30"),
        (
            "- [x] Keys last 15 days.",
            "Keys last 15 days.",
            "Keys last 30 days.",
            "[x] Keys last 30",
        ),
        ("Do keys last 15 days?", "Do keys last 15 days?", "Do keys last 30 days?", None),
    ],
)
def test_an_answer_may_quote_any_words_of_a_page(
    workspace, vault, written, says, replacement, corrected
):
    """The first release showed whole pages, and took answers like these."""
    put(vault, "a", f"{FIFTEEN}\n\n{written}\n\n[^a]: A remark.\n")
    put(vault, "b", f"{THIRTY}\n\nA key is good for 30 days.\n")
    sides = {"first_says": says, "second_says": "A key is good for 30 days."}
    script = Script(workspace, "reconcile", vault.path)
    script.good(findings=finding("clear_winner", replacement=replacement, **sides))
    current, _, history = text_of(vault, "a").partition("## History")
    assert (corrected or replacement) in current and "days" in history
    assert current.count("15") == 1


def test_a_few_quoted_words_are_sought_outside_the_claim_that_they_dispute(workspace, vault):
    put(vault, "a", "Tokens expire after 15 minutes, and not 30 minutes.")
    put(vault, "b", THIRTY)
    sides = {"first_says": "15 minutes", "second_says": "30 minutes"}
    Script(workspace, "reconcile", vault.path).good(findings=finding("ambiguous", **sides))
    assert '[[b]] says: "30 minutes"' in vault.read("conflict-token-life").body


def test_a_finding_about_boilerplate_is_taken_and_changes_nothing(workspace, base):
    lines = {}
    for page, claim in (("a", FIFTEEN), ("b", THIRTY)):
        base.ingest(text=claim, alias=f"spec-{page}")
        lines[page] = f"The captured text is in [[sources/spec-{page}]]."
        base.write(page, f"{claim}\n\n{lines[page]}\n")
    script = Script(workspace, "reconcile", "notes")
    assert "captured text" not in script.prompt
    script.wrong("not in the claims", findings=finding("ambiguous", first_says="Walruses dive."))
    script.good(findings=finding("ambiguous", first_says=lines["a"], second_says=lines["b"]))
    assert script.status.done and base.conflicts().conflicts == []


def test_an_open_question_about_conversations_is_still_answered_by_number(workspace, vault):
    put(vault, "a", FIFTEEN)
    put(vault, "b", THIRTY)
    script = Script(workspace, "reconcile", vault.path)
    (file,) = workspace.settings().homes.data.rglob("run.json")
    run = json.loads(file.read_text())
    run["queue"][0] |= {"kind": "sentences", "data": {"pairs": [["a.md", "b.md", "15 / 30"]]}}
    file.write_text(json.dumps(run))
    assert meet([script.good(findings=[1]).prompt], FIFTEEN, THIRTY)


def test_an_override_for_pairs_applies(workspace, vault):
    put(vault, "a", FIFTEEN)
    put(vault, "b", THIRTY)
    (folder := workspace.settings().homes.config / "agents").mkdir(parents=True)
    (folder / "reconcile.md").write_text("## pair\nCall every disagreement ambiguous.\n")
    assert "Call every disagreement" in questions(workspace, vault)[0]


def test_a_run_that_was_saved_with_pairs_of_pages_goes_on(workspace, vault):
    put(vault, "a", FIFTEEN)
    put(vault, "b", THIRTY)
    script = Script(workspace, "reconcile", vault.path)
    (file,) = workspace.settings().homes.data.rglob("run.json")
    run = json.loads(file.read_text())
    pair = run["queue"][0] | {"data": {"first": "a.md", "second": "b.md"}}
    run["queue"] = [pair, pair | {"kind": "note", "data": {"path": "b.md"}}]
    file.write_text(json.dumps(run))
    answer = {"findings": finding("clear_winner", replacement=THIRTY)}
    assert "Run the job again" in script.jobs.answer(script.run, answer).skipped[0]
    assert text_of(vault, "a").startswith(THIRTY)


@pytest.mark.parametrize("find", [find_claims, find_sentences])
def test_boilerplate_claims_nothing(find):
    page = f"""# Kiln
Description: A kiln that holds 12 shelves.
---
The captured text is in [[sources/kiln-notes]].

{STUB_LINE}

{stale_marker("kiln-notes", "changed", "2025-01-01")}

## History

The kiln was built in 1998.[^1]

- 2025-01-02: this page said “The kiln was built in 1989.” The deed says otherwise.

## Uses

> ⚠️ **Contradiction:** The kiln holds 12 shelves.

> [!contradiction]
> The kiln holds 13 shelves.

It is an instance of [[skills/firing-stoneware]].

- [[concepts/a-page-with-a-long-name]]

## Related

- [[concepts/stoneware]] is what the kiln fires.

## Timeline

- Earlier: The kiln burns wood all year.
- In 2020 the kiln burned coal.

The kiln burns gas today.

[^1]: [[sources/kiln-notes]] "The kiln was built in 1998."
"""
    found = [each.plain for each in find(Note(page))]
    assert found == ["The kiln was built in 1998.", "The kiln burns gas today."]
    assert find(Note("---\ntype: conflict\n---\nThe kiln holds 12 shelves.\n")) == []


def test_a_claim_has_its_own_footnotes_and_context():
    page = "窯には棚板が入ります。[^1]窯は古いものです。[^2]\n\n"
    page += "The kiln is old. It was built in 1998.\n"
    assert [(claim.written, claim.context) for claim in find_claims(Note(page))] == [
        ("窯には棚板が入ります。[^1]", ""),
        ("窯は古いものです。[^2]", ""),
        ("The kiln is old.", ""),
        ("It was built in 1998.", "The kiln is old."),
    ]
