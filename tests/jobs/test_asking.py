"""`ask` and `challenge`: the passages that they show, and looking again."""

import re

import pytest
from provider_server import in_turn, provider_server
from scripted import Script
from support import put, run_json

COOLING = "Glazed stoneware cools for 36 hours."
PERMIT = "The permit of 2019-04-02 is at https://example.org/permit for all to see."


def filler(name, count):
    return "\n\n".join(
        f"Entry {name}{n} says that the steward signed the log and swept the yard that week."
        for n in range(count)
    )


def table(rows):
    lines = [f"| cone{n} | {1000 + n} | some remark on its use |" for n in range(rows)]
    return "\n".join(["| Cone | Celsius | Remark |", "|---|---|---|", *lines])


def entries(prompt):
    return set(re.findall(r"Entry (\w+) ", prompt))


def material_size(prompt):
    return len(prompt.partition("fits the schema.")[2].encode())


@pytest.fixture
def handbook(base):
    pages = [
        f"# Handbook\n\n## Yard\n\n{filler('a', 100)}",
        f"## Firing\n\n### Cooling\n\n{COOLING}\n\n{filler('b', 100)}",
        f"## Papers\n\n{PERMIT}\n\n{filler('c', 100)}",
        f"## Trouble\n\n{filler('d', 100)}\n\nOpening early cracked the stoneware.\n\n{COOLING}",
    ]
    text = "\n\n".join(f"<!-- page {n} -->\n\n{page}" for n, page in enumerate(pages, 1))
    base.ingest(text=text, alias="handbook")
    return "sources/handbook"


def ask(workspace, text, **options):
    return Script(workspace, "ask", "notes", text=text, **{"material_bytes": 3000} | options)


def test_several_passages_of_a_source_come_with_their_headings_and_pages(workspace, handbook):
    script = ask(workspace, "How long does stoneware cool?")
    assert f", page 2, Handbook > Firing > Cooling]\n{COOLING}" in script.prompt
    assert ", page 4, Handbook > Trouble]" in script.prompt
    assert "Opening early cracked" in script.prompt
    cited = [{"page": handbook, "quote": "early cracked the stoneware"}]
    answer = script.good(known=True, answer="36 hours.", citations=cited).status.answer
    assert '[[sources/handbook]] (page 4): "early cracked' in answer


@pytest.mark.parametrize("room", [1500, 5000, 12_000])
def test_a_question_fills_its_room_and_no_more(workspace, base, handbook, room):
    for number in range(12):
        base.write(f"สวน-{number}", f"# สวน {number}\n\nรดน้ำต้นไม้ทุกเช้า steward\n\n{table(9)}")
    script = ask(workspace, "steward cone3 ต้นไม้", material_bytes=room)
    assert 0.8 * room < material_size(script.prompt) < room + 100
    cited = [{"page": handbook, "quote": f"Entry a{n} says that the steward"} for n in range(10)]
    read = [{"page": handbook, "where": "page 3"}]
    script.good(answer="Long. " * 900, citations=cited, search=["yard", "log"], read=read)
    assert material_size(script.prompt) < room + 100


@pytest.mark.parametrize(
    "question",
    [
        "What should I do, and would there be hours that glazed stoneware cools because of these?",
        '"cracked the stoneware"',
        "steward log yard " * 30 + "permit",
        "priya",
        "=>",
    ],
)
def test_the_top_hit_of_a_search_is_shown(workspace, base, handbook, question):
    base.write("kiln", f"---\nowner: Priya\n---\n{filler('k', 60)}\n\nHot => wait.")
    for number in range(16):
        base.write(f"minutes-{number}", f"{filler('m', 12)}\n\nStoneware was sold.")
    snippet = base.search(question)[0].snippet.strip("…")
    assert snippet in " ".join(ask(workspace, question).prompt.split())


def test_a_table_comes_whole_or_as_its_header_and_the_rows_that_matter(workspace, base):
    base.write("cones", f"{filler('a', 80)}\n\nTable 1: cones.\n\n{table(150)}\n\n{filler('b', 9)}")
    roomy = ask(workspace, "How hot is cone77?", material_bytes=12_000)
    assert f"Table 1: cones.\n\n{table(150)}" in roomy.prompt
    tight = ask(workspace, "How hot is cone77?", material_bytes=1500).prompt
    assert re.search(r"\| Celsius \| Remark \|\n\|---\|---\|---\|\n(.+\n)*\| cone77 \| 1077", tight)
    assert "[…]" in tight and "cone140" not in tight


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_page_gives_the_same_passages_however_it_was_saved(workspace, base, encoding):
    text = f"## Café\n\n{filler('a', 60)}\n\n{table(5)}\n"
    put(base, "cones", text.encode())
    clean = ask(workspace, "cone3").prompt
    put(base, "cones", text.replace("\n", "\r\n").encode(encoding))
    assert ask(workspace, "cone3").prompt == clean


def test_a_note_named_like_the_question_does_not_replace_it(workspace, vault):
    put(vault, "question", "Kilns are hot.")
    prompt = Script(workspace, "ask", vault.path, text="Are kilns hot?").prompt
    assert "Are kilns hot?" in prompt and "Kilns are hot." in prompt


def test_looking_again_is_bounded_and_repeats_nothing(workspace, handbook):
    script = ask(workspace, "Who swept the yard?")
    seen = entries(script.prompt)
    for _ in range(3):
        assert "look further" in script.prompt
        new = entries(script.good(search=["steward"]).prompt)
        assert new and not new & seen
        assert "Who swept the yard?" in script.prompt
        seen |= new
    assert "This is your final answer" in script.prompt
    status = script.good(search=["steward"]).status
    assert (status.done, status.answer) == (True, "The base doesn't know.")


@pytest.mark.parametrize(
    ("where", "wanted", "unwanted"),
    [
        ("page 4", "d0", "c99"),
        ("pages 1-2", "a0", "c0"),
        ("firing > Cooling", "b0", "a99"),
        ("## Trouble", "d0", "a0"),
        ("", "a0", "d0"),
        ("after {}", "d99", "d80"),
        ("before ¶{}", "d70", "d90"),
        ("around {}", "d90", "d10"),
    ],
)
def test_reading_on(workspace, base, handbook, where, wanted, unwanted):
    number = re.search(r"¶(\d+), page 4", ask(workspace, "d90").prompt)[1]
    script = ask(workspace, "permit")
    script.good(read=[{"page": handbook, "where": where.format(number)}])
    assert wanted in entries(script.prompt)
    assert unwanted not in entries(script.prompt)


def test_a_long_section_is_read_in_order_and_a_wrong_request_is_sent_back(workspace, handbook):
    script = ask(workspace, "permit")
    script.wrong("from 1 to 4", read=[{"page": handbook, "where": "page 9"}])
    script.wrong("Yard; Firing", read=[{"page": handbook, "where": "Glazes"}])
    read, numbers = [{"page": handbook, "where": "Yard"}], []
    for _ in range(2):
        numbers += map(int, re.findall(r"Entry a(\d+)", script.good(read=read).prompt))
        assert "ask again for more" in script.prompt
    assert numbers == list(range(len(numbers))) and len(numbers) > 40
    script.wrong("no page", read=[{"page": "ghost"}])
    script.wrong("Its last is", read=[{"page": handbook, "where": "after 9999"}])
    assert "search zebras: nothing new" in script.good(search=["zebras"]).prompt


def test_a_provider_is_reminded_of_what_it_found(handbook):
    first = {"page": handbook, "quote": "The permit of 2019-04-02"}
    second = {"page": handbook, "quote": "early cracked"}
    answers = in_turn(
        {
            "known": False,
            "answer": "It dates from 2019.",
            "citations": [first],
            "search": ["crack"],
        },
        {"known": True, "answer": "Both.", "citations": [first, second], "search": [], "read": []},
    )
    with provider_server(answers) as model:
        status = run_json("ask", "notes", "permit?", "--model", model.name)
    assert "It dates from 2019." in model.prompts[1]
    assert "page 3: The permit of 2019-04-02" in model.prompts[1]
    assert "(page 3)" in status["answer"] and "(page 4)" in status["answer"]


def test_a_filed_answer_may_draw_on_any_look(workspace, base, handbook):
    script = ask(workspace, "permit", file=True).good(search=["cracked https://example.org/fake"])
    assert PERMIT not in script.prompt
    cited = {"known": True, "citations": [{"page": handbook, "quote": PERMIT}]}
    script.wrong("not in the material", answer="See https://example.org/fake", **cited)
    script.good(answer="See https://example.org/permit", **cited)
    assert "(page 3)" in base.read("analyses/permit").body


def test_an_answer_may_draw_on_any_part_of_a_note_that_it_cites(workspace, base, handbook):
    base.write("other", "It is at https://example.org/elsewhere too.")
    script = ask(workspace, "cracked", file=True)
    assert "2019-04-02" not in script.prompt
    cited = {"known": True, "citations": [{"page": handbook, "quote": "early cracked"}]}
    script.wrong("not in the material", answer="See https://example.org/elsewhere", **cited)
    script.good(answer="Since 2019-04-02: https://example.org/permit", **cited)
    assert "Since 2019-04-02" in base.read("analyses/cracked").body


@pytest.mark.parametrize("where", ["2.1. Glazing", "glazing"])
def test_reading_from_a_heading_that_has_no_markup(workspace, base, where):
    text = f"{PERMIT}\n\n{filler('a', 100)}\n\n2.1. GLAZING\n\n{filler('b', 100)}"
    base.ingest(text=text, alias="scan")
    shown = entries(
        ask(workspace, "permit").good(read=[{"page": "sources/scan", "where": where}]).prompt
    )
    assert "b0" in shown and "a99" not in shown


def test_words_on_two_pages_are_cited_from_the_one_that_was_shown(workspace, handbook):
    script = ask(workspace, "opening early cracked", material_bytes=1000)
    cited = [{"page": handbook, "quote": COOLING}]
    assert "(page 4)" in script.good(known=True, answer="Wait.", citations=cited).status.answer


def test_a_cap_ends_the_looking_with_what_was_found(workspace, handbook):
    assert "This is your final answer" in ask(workspace, "permit", max_calls=1).prompt
    cited = [{"page": handbook, "quote": PERMIT}]
    script = ask(workspace, "permit", max_tokens=1500)
    status = script.good(answer="It is online.", citations=cited, search=["steward"]).status
    assert status.done
    assert "before its final answer" in status.answer and "It is online." in status.answer


def test_challenge_looks_again(workspace, handbook):
    script = Script(workspace, "challenge", "notes", text="Skip the permit", material_bytes=2000)
    script.wrong("needs a", position="", counter_evidence=[], blind_spots="", verdict="")
    assert "Opening early cracked" in script.good(search=["cracked"]).prompt
    against = {"page": handbook, "quote": "early cracked", "why": "Haste has failed."}
    said = {"position": "Skip it.", "blind_spots": "", "verdict": "Don't."}
    assert "(page 4)" in script.good(**said, counter_evidence=[against]).status.answer
