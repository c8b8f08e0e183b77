"""Dates as people write them."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from dateutil import parser

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sept?|oct|nov|dec)(?:[eo]m?ber)?)\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
DATE = re.compile(
    rf"\b(?:\d{{4}}[/.-]\d\d?[/.-]\d\d?|\d\d?[/.-]\d\d?[/.-]\d\d(?:\d\d)?|\d\d?/\d{{4}}"
    rf"|(?:{_DAY}[ -](?:of )?)?{_MONTH}[ -](?:{_DAY},? |of )?\d{{4}})\b",
    re.I,
)
DAY_AND_MONTH = re.compile(rf"\b(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY})\b", re.I)


def moment(text: str, day_first: bool, default: date = date(1900, 1, 1)) -> datetime | None:
    """None also for a time of day alone, and for the dates that databases use to mean "unknown"."""
    with suppress(ValueError, OverflowError):
        if text.isdecimal() and len(text) in (10, 13):  # seconds or milliseconds since 1970
            return datetime(1970, 1, 1) + timedelta(seconds=int(text[:10]))
        start = datetime(default.year, default.month, default.day)
        found = parser.parse(text[:64], default=start, dayfirst=day_first and not text[:4].isdigit(), ignoretz=True)
        return found if 1900 < found.year < 2200 else None
    return None


def readings(text: str, default: date = date(1900, 1, 1)) -> set[date]:
    """Every date that the text could mean: two for 03/04/2026, none for something that is no date."""
    return {found.date() for day_first in (False, True) if (found := moment(text, day_first, default))}
