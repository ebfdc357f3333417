"""A quotation holds if a reader of the document would write it, and not otherwise."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorewell.sources.quotations import has_quotation, page_of_quotation, place_of_citation

MARGIN = (
    "<!-- page 1 -->\n\nThe end.\n\n<!-- page 2 -->\n\n<!-- margin: Invoice 7 -->\n\nCustomer B"
)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("The fee is ~~500~~ 600 euros.", ["fee is 600 euros", "is ~~500~~ 600"], ["fee is 500"]),
        ("Price ~~20~~25 euros.", ["Price 25 euros"], ["Price 20 euros", "Price 2025"]),
        ("It has 5 m² of glass.", ["5 m2 of", "5 m^2 of", "5 m² of"], ["5 m3 of"]),
        ("Made by Acme^TM staff.", ["Acme™ staff", "by Acme"], ["Acme staff"]),
        ("At 10^(-2.5), 10⁶ grow.", ["10^-2.5", "10^6 grow"], ["106 grow", "At 10-2.5"]),
        ("It is hot,[1][2] and dry.³ Rain is rare.", ["hot, and dry. Rain"], ["hot,[3] and"]),
        (MARGIN, ["Invoice 7 Customer B", "end. Customer B"], ["Invoice 8"]),
    ],
)
def test_what_is_struck_out_raised_or_in_the_margin(text, right, wrong):
    assert [quote for quote in (*right, *wrong) if has_quotation(text, quote)] == right


def marked(text, quote):
    place = place_of_citation(text, quote)
    return place and [text[start:end] for start, end in place.spans]


@pytest.mark.parametrize(
    ("text", "quote", "expected"),
    [
        ("It is unsafe.", "safe", None),
        ("Take 1.5 mg.", "15 mg", None),
        ("Keep at -20 degrees.", "20 degrees", None),
        ("Unsafe, then safe.", "safe", ["safe"]),
        ("ﬁrst the ﬁnal oﬃce, then", "final office", ["ﬁnal oﬃce"]),
        ("Große Maße: more CO₂ in air", "more CO2", ["more CO₂"]),
        ("😀𝒜 İ ½ so 𝐛old 😀 text", "bold 😀", ["𝐛old 😀"]),
        ("e\u0301e\u0301 cafe\u0301 noir", "café", ["cafe\u0301"]),
        ("ㄱㅏ ﾊﾞ then 東京は晴れです", "晴れ", ["晴れ"]),
        ("น้ำ ทำงาน ดี", "ทำงาน", ["ทำงาน"]),
        ("A **ther-\r\nmometer**,\r\nif so", "thermometer, if", ["ther-\r\nmometer**,\r\nif"]),
        ("See [the pump](a.md) now.", "the pump now", ["the pump](a.md) now"]),
        ("Then 10⁶ grow, 2 3 more", "10^6 grow, 2", ["10⁶ grow, 2"]),
        ("One two three four five.", "one … three [...] five", ["One", "three", "five"]),
        ("One two three.", "three … one", None),
        ("One two three.", 'three" and "one', ["One", "three"]),
        ("~~Old~~ fee is ~~500~~ 600 euros.", "is 600", ["is ~~500~~ 600"]),
        (MARGIN, "end. Customer", ["end.", "Customer"]),
        (MARGIN, "Invoice 7", ["Invoice 7"]),
        (MARGIN, "Invoice 7 Customer", ["Invoice 7 -->\n\nCustomer"]),
    ],
)
def test_the_place_of_a_quotation(text, quote, expected):
    assert marked(text, quote) == expected


def test_the_parts_of_a_quotation_are_found_close_together():
    text = "<!-- page 1 -->\nThe valve is red.\n<!-- page 9 -->\nThe valve, if hot, must be shut."
    quote = "The valve … must be shut"
    assert page_of_quotation(text, quote) == 9
    assert place_of_citation(text, quote).spans[0][0] == text.rindex("The valve")


SCRAPS = [*"aZ19 \n.,-*_^'\"[]()>\\²₂ﬁßİ½😀ำ\u0301\u00ad…ㄱㅏ", "~~", "](x)", "[^1]", "\r\n"]
SCRAPS += ["<!-- page 2 -->", "\n<!-- margin: 7 -->\n"]
NOISE = st.lists(st.sampled_from(SCRAPS), max_size=25).map("".join)


@settings(deadline=None, derandomize=True, max_examples=300)
@given(NOISE, NOISE, NOISE)
def test_whatever_surrounds_a_quotation_its_place_is_exact(before, between, after):
    text = f"{before} ; Quick ﬂow ; {between} ; Überdruck ; {after}"
    assert marked(text, "quick flow … überdruck") == ["Quick ﬂow", "Überdruck"]


@settings(deadline=None, derandomize=True, max_examples=300)
@given(NOISE, NOISE, NOISE)
def test_a_quotation_that_holds_has_a_place(before, quote, after):
    text = before + quote + after
    if has_quotation(text, quote):
        spans = place_of_citation(text, quote).spans
        assert spans and all(0 <= start < end <= len(text) for start, end in spans)
