import pytest

from lorewell.notes.markup import without_markup


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("## The **main** `pump`", "The main pump"),
        ("See [[pumps/main|the pump]] and [[Vents]].", "See the pump and Vents."),
        ("A [manual](https://example.com/a_b?c=1), [1] (two).", "A manual, [1] (two)."),
        ("![[Wiring plan.png|400x300]]", "Wiring plan.png|400x300"),
        ("> [!tip]- Frost\n> - Drain it\n  * and wait", "Frost\nDrain it\nand wait"),
        ("| Part  | Cost |\n|:------|-----:|\n| Valve |    3 |", "Part Cost\n\nValve 3"),
    ],
)
def test_only_the_words_stay(written, seen):
    assert without_markup(written) == seen


@pytest.mark.parametrize(
    "text",
    [
        "C# and #tags",
        "a > b | c * d",
        "-5 degrees",
        "2**8 and f[i](y)",
        "List<T> in my_file.py",
        "1. Один",
    ],
)
def test_signs_that_mean_something_stay(text):
    assert without_markup(text) == text
