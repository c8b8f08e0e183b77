"""Dates as people write them."""

import re
from contextlib import suppress
from datetime import date, datetime

from dateutil import parser

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sept?|oct|nov|dec)(?:[eo]m?ber)?)\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
DATE = re.compile(
    rf"\b(?:\d{{4}}-\d\d-\d\d|\d\d?[/.-]\d\d?[/.-]\d\d(?:\d\d)?|\d\d?/\d{{4}}"
    rf"|(?:{_DAY}[ -](?:of )?)?{_MONTH}[ -](?:{_DAY},? |of )?\d{{4}})\b",
    re.I,
)


def moment(text: str, day_first: bool, default: date = date(1900, 1, 1)) -> datetime | None:
    with suppress(ValueError, OverflowError):
        year_first = text[:4].isdigit()
        start = datetime(default.year, default.month, default.day)
        return parser.parse(text[:64], default=start, dayfirst=day_first and not year_first, ignoretz=True)
    return None


def readings(text: str, default: date = date(1900, 1, 1)) -> set[date]:
    """Every date that the text could mean: two for 03/04/2026, none for something that is no date."""
    return {found.date() for day_first in (False, True) if (found := moment(text, day_first, default))}
