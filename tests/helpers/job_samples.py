"""Sources, pages and answers that the tests of jobs share."""

import pytest

SOURCE = "Acme makes pumps. The P9 pump moves 40 litres a minute. Drip feeding saves water."
PUMP = {"text": "The P9 moves 40 litres a minute.", "quote": "P9 pump moves 40 litres"}
EMPTY = {"summary": "Some text.", "points": [], "subjects": []}
FIFTEEN, THIRTY = "Tokens expire after 15 minutes.", "Tokens expire after 30 minutes."


def digested(**changes):
    subject = {"title": "Acme", "type": "entity", "description": "A maker", "claims": [PUMP]}
    return {"summary": "About pumps.", "points": [PUMP], "subjects": [subject]} | changes


def finding(verdict, **changes):
    sides = {"topic": "token life", "first_says": FIFTEEN, "second_says": THIRTY}
    return [sides | {"verdict": verdict, "current": "second", "reason": "It was raised."} | changes]


@pytest.fixture
def pending(base):
    for alias in ("one", "two"):
        base.ingest(text=f"{SOURCE} This is {alias}.", alias=alias)
    return base
