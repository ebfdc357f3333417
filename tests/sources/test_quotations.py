"""A quotation holds if a reader of the document would write it, and not otherwise."""

import pytest

from lorewell.sources.quotations import has_quotation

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
