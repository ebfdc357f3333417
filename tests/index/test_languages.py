"""Keyword search in any language, with no setting."""

import unicodedata

import pytest
from support import ids, put

PAGES = {
    "paths": "The catalogue lives in app/src/lib/i18n.ts and is built by @scope/pkg.",
    "lib": "A lib has a src folder, a scope and a pkg. TS and i18n come later. Std vector maths.",
    "cpp": "In C++ a std::vector grows; call getUserName => done.",
    "csharp": "In C# a list grows too.",
    "c": "C has no lists. C is small. C is old.",
    "mail": "Write to ann@example.com about release v1.2.3 today.",
    "numbers": "Steps 1, 2 and 3 are in the example that Ann wrote. Version 3.2.1 is older.",
    "power": "Change the battery when the pump stops running.",
    "cv": "Her résumé is on the shelf, next to the one from Dr. Müller.",
    "de": "Die Krankenversicherung zahlt nicht für alle Häuser und die Rechnungen der Ärzte.",
    "fr": "Les chevaux mangeaient dans le jardin avec des enfants.",
    "es": "Los niños cantaban las canciones en el jardín con sus amigos.",
    "ru": "Насосы поливают грядки каждым утром, ещё до рассвета.",
    "ar": "تعمل المضخات في الحديقة كُلَّ صباح لسقي النباتات.",
    "hi": "किसान खेतों में काम करते हैं।",
    "hi-other": "कम बारिश हुई।",
    "th-rice": "ข้าวต้องการน้ำมากในฤดูร้อน ชาวนาจึงสูบน้ำเข้านาทุกวัน",
    "th-news": "ข่าวประจำวันรายงานเรื่องการเลือกตั้งในเมืองหลวง",
    "zh-pump": "如果水泵发生故障，请先关闭电源，再检查数据库里的记录。",
    "zh-soil": "土壤湿度低于百分之三十时需要浇灌。",
    "ja": "冬はポンプが凍るので、夜に水を抜いてください。",
    "ko": "펌프가 고장나면 전원을 끄세요.",
    "emoji": "Shipped 🚀",
}


@pytest.fixture
def mixed(vault):
    for name, text in PAGES.items():
        put(vault, name, text)
    return vault


@pytest.mark.parametrize(
    "cases",
    [
        {"src/lib/i18n.ts": "paths", "@scope/pkg": "paths", "std::vector": "cpp", "=>": "cpp"},
        {"ann@example.com": "mail", "1.2.3": "mail", "v1.2.3": "mail", "user name": "cpp"},
        {"C++": "cpp", "C#": "csharp", "c": "c", "🚀": "emoji"},
        {"batteries": "power", "runing": "power", "batery": "power", "bsttery": None},
        {"resume": "cv", "RÉSUMÉ": "cv", "Mueller": "cv", "Muller": "cv", "ｒｅｓｕｍｅ": "cv"},
        {"Versicherung": "de", "Haus": "de", "Aerzte": "de", "Arztrechnung": "de"},
        {"cheval": "fr", "manger": "fr", "canción": "es", "cantar": "es", "write": "mail"},
        {"والمضخات": "ar", "writing example steps": "numbers"},
        {"насос": "ru", "грядка": "ru", "еще": "ru", "مضخة": "ar", "نباتات": "ar", "खेत": "hi"},
        {"ทำไมชาวนาต้องสูบน้ำ": "th-rice", "水泵坏了应该怎么办？": "zh-pump"},
        {"ポンプが凍るのはいつ？": "ja"},
        {"故障": "zh-pump", "数据": "zh-pump", "泵": "zh-pump", "湿度": "zh-soil", "펌프": "ko"},
    ],
)  # fmt: skip
def test_the_right_page_comes_first(mixed, cases):
    assert {query: next(iter(ids(mixed.search(query))), None) for query in cases} == cases


def test_marks_that_make_another_word_are_not_folded(mixed):
    assert ids(mixed.search("ข้าว")) == ["th-rice"]
    assert ids(mixed.search("ข่าว")) == ["th-news"]
    assert ids(mixed.search("काम")) == ["hi"]


def test_a_stem_of_one_language_is_not_a_word_of_another(mixed):
    put(mixed, "negative", "This is not it.")
    assert not mixed.search("notes")


def test_sharing_a_few_letters_is_no_match(mixed):
    assert not mixed.search("batman shellfish")


def test_function_words_count_only_when_there_is_nothing_else(vault):
    put(vault, "noise", "What is it that the who would be, or not to be?")
    put(vault, "answer", "Walruses sleep.")
    assert ids(vault.search("what is the walrus")) == ["answer"]
    assert ids(vault.search("to be or not to be")) == ["noise"]
    assert "noise" in ids(vault.search("walrus WHO"))


def test_a_correction_is_announced_and_never_replaces_a_real_word(vault):
    put(vault, "house", "The house is running.")
    assert "'running'" in vault.search("runing", "keyword").notes[-1]
    put(vault, "horse", "A horse.")
    assert ids(vault.search("horse")) == ["horse"]


def test_a_page_in_two_languages_is_stemmed_in_both(vault):
    english = "# One\nThe batteries are in the shed, and they are all that we have.\n" * 3
    put(vault, "both", english + "# Zwei\nDie Häuser sind nicht auf dem Berg und wir auch nicht.\n")
    assert [hit.heading for word in ("battery", "Haus") for hit in vault.search(word)] == [
        "One",
        "Zwei",
    ]


def test_quoted_words_must_occur_together(vault):
    put(vault, "apart", "Rotation of the token, token by token. 水的泵")
    put(vault, "together", "Intro\n\nMind the **token**\nrotation here. 这个水泵很好")
    for query in ('"token rotation"', "“Token Rotation” mind", '"水泵"'):
        assert ids(vault.search(query)) == ["together"]
    assert vault.search('"token rotation"')[0].line == 3
    loose = vault.search('"rotation token"', "keyword")
    assert len(loose) == 2
    assert "quoted" in loose.notes[0]


def test_a_word_far_into_a_source_is_found(base):
    put(base, "../sources/manual", "Filler words go here.\n" * 40_000 + "## Last\nThe walrus.\n")
    (hit,) = base.search("walrus")
    assert (hit.id, hit.heading, hit.line, hit.type) == ("sources/manual", "Last", 40_002, "source")


def test_korean_particles_hide_no_word(vault):
    put(vault, "p", "API를 호출한다. Git에서 책을 읽다. 플러그인은 여기서 설치합니다.")
    put(vault, "noise", "환불은 어떻게 해야 하나요? 어떻게 해야 하나요?")
    for query in (
        "API",
        '"API"',
        "git",
        "책",
        '"API를 호출한다"',
        "플러그인을 설치하려면 어떻게 해야 하나요?",
    ):
        assert ids(vault.search(query)) == ["p"], query


def test_a_japanese_question_matches_on_its_topic(vault):
    put(vault, "p", "テーマの変更は設定から。")
    put(vault, "noise", "返金するにはどうすればいいですか。解約するにはどうすればいいですか。")
    assert ids(vault.search("テーマを変更するにはどうすればいいですか")) == ["p"]


@pytest.mark.parametrize(
    ("query", "line"),
    [('"=>"', 5), ("1000", 6), ("OBrien", 6), ("Quentin", 2), ('"release notes before"', 7)],
)
def test_other_spellings_and_places(vault, query, line):
    head = "---\nowner: Quentin\ntags: [proj/alpha]\n---\n"
    put(
        vault,
        "p",
        head + "a => b\nO'Brien paid $1,000.\n[Release notes](https://x.example/a) before",
    )
    hits = vault.search(query, "keyword", tags=["proj"])
    assert ([hit.line for hit in hits], hits.notes[1:]) == ([line], [])


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("שכחנו את הספר בבית ליד הגן.", ["בית", "גן", "ספרים", "והספר", "לבית"]),
        ("Треба полити п'ять дерев.", ["п'ять", "п’ять", "пʼять", "пять"]),
        ("Треба полити п’ять дерев.", ["п'ять", "пʼять", '"полити пʼять"']),
        ("Треба полити пʼять дерев.", ["п'ять", "п’ять", '"полити п\'ять"']),
        ("وصل تيسلا إلى المدينة ومعه دفاتر.", ["تسلا", "دفتر"]),
        ("هاجر من بريطانيا إلى الولايات.", ["البريطاني", "لبريطانيا", "ولاية", "بالولاية"]),
    ],
)
def test_other_forms_of_a_word_find_it(vault, text, queries):
    put(vault, "p", text)
    put(vault, "other", "הכלב רץ מהר. Кіт спить удома. نام القط طويلا.")
    assert [ids(vault.search(query)) for query in queries] == [["p"]] * len(queries)


def test_a_hebrew_word_as_typed_ranks_above_its_other_forms(vault):
    put(vault, "exact", "יש שער ישן.")
    put(vault, "prefixed", "יש בשער ישן.")
    assert ids(vault.search("שער")) == ["exact", "prefixed"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("query", ["học sinh", "hoc sinh"])
def test_syllables_side_by_side_outrank_the_same_ones_apart(vault, form, query):
    filler = "Đây là một trong những ngày đẹp của năm và trời không mưa. " * 6
    put(vault, "pupils", unicodedata.normalize(form, f"{filler}Các học sinh đã đến."))
    for number in range(30):
        put(
            vault,
            f"biology{number}",
            unicodedata.normalize(form, "Sinh học là môn của tôi và bạn."),
        )
    assert ids(vault.search(query, limit=1)) == ["pupils"]


def test_an_exponent_is_no_digit_of_its_number(vault):
    put(vault, "power", "About 10⁶ cells on 4 m².")
    put(vault, "plain", "Room 106.")
    found = [ids(vault.search(query)) for query in ("106", "10⁶", "10^6", "m2")]
    assert found == [["plain"], ["power"], ["power"], ["power"]]
