"""The names of months and weekdays."""

from datetime import date

import pytest

from lorewell.daemon.relative_dates import with_absolute_dates
from lorewell.notes.dates import parse_date


@pytest.mark.parametrize("written", ["3 September 2026", "Sept. 3rd, 2026", "03-Sep-2026"])
def test_a_month_is_read_by_its_english_name(written):
    assert parse_date(written) == date(2026, 9, 3)


def test_only_a_weekday_is_a_relative_date():
    text = "last Friday, next friday, next Sunday, next birthday"
    expected = "2025-12-26, 2026-01-09, 2026-01-04, next birthday"
    assert with_absolute_dates(text, date(2026, 1, 2)) == expected
