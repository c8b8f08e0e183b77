"""Date arithmetic, which the encoder cannot do: an attempt dated within three months of its note is current."""

import re
from collections.abc import Collection
from datetime import date

import numpy as np
from dateutil.relativedelta import relativedelta

from mhscore.dates import DATE, DAY_AND_MONTH, readings
from mhscore.scheme import COLUMN, RISK_LADDER, SIGNALS
from mhscore.scoring.reading import Reading

_HEADER_CHARACTERS = 400
_NOTE_DATE = re.compile(
    r"(?:\A\W*|(?:^\W*date|\b(?:note|visit|service|encounter|today's) date"
    r"|\bdate of (?:service|visit|note|admission)|\bdos|\btoday is)"
    rf"\W{{1,4}})({DATE.pattern})",
    re.I | re.M,
)
_LONG_AGO = re.compile(r"\b(?:\d{4}|years?|yrs?|aged?|anniversary)\b|['’]\d\d\b", re.I)
# Only a sentence that says nothing else, so that the date is surely the attempt's.
_DATED_ATTEMPT = re.compile(
    r"\W*(?P<history>(?:history of|hx of|hx|h/o|prior|previous) )?(?:an? |one )?(?:suicide attempt|attempted suicide|overdose)"
    rf"(?: by \w+)? (?:on|in) (?P<date>{DATE.pattern})\.?",
    re.I,
)
_LADDER = [COLUMN[rung] for rung in RISK_LADDER]
_EARLIER = COLUMN["earlier_attempt"]
_MOVES = [(_EARLIER, _LADDER)] + [
    (COLUMN[f"{finding}:past"], [COLUMN[f"{finding}:present"]]) for finding in SIGNALS["earlier_attempt"].findings
]


def date_attempts(reading: Reading, time: str | None, threshold: float) -> None:
    """Change the probabilities in place. An ambiguous date counts as recent if either reading is."""
    probabilities = reading.probabilities
    sentences = np.flatnonzero(probabilities[:, [_EARLIER, _LADDER[-1]]].max(1) >= threshold).tolist()
    if not sentences:
        return
    header = _NOTE_DATE.search(reading.texts[0], 0, _HEADER_CHARACTERS)
    written = readings(time or "") or readings(header[1] if header else "")
    for sentence in sentences:
        text, (start, end) = reading.texts[reading.turns[sentence]], reading.spans[sentence]
        if (dated := _DATED_ATTEMPT.fullmatch(text, start, end)) and _is_old(dated, written):
            for past, present in _MOVES:
                probabilities[sentence, past] = probabilities[sentence, [past, *present]].max()
                probabilities[sentence, present] = 0
        if probabilities[sentence, _EARLIER] < threshold:
            continue
        mentions = [
            m[0]
            for m in DATE.finditer(text, start, end)
            if not header or (m.string, m.start()) != (header.string, header.start(1))
        ]
        if not _LONG_AGO.search(text, start, end):  # a day with no year is the latest such day
            years = {day.year - back for day in written for back in (0, 1)}
            mentions += [f"{m[0]} {year}" for m in DAY_AND_MONTH.finditer(text, start, end) for year in years]
        if any(_is_recent(mention, day) for mention in mentions for day in written):
            for source, targets in _MOVES:
                probabilities[sentence, targets] = np.maximum(probabilities[sentence, targets], probabilities[sentence, source])
                probabilities[sentence, source] = 0


def _is_old(dated: re.Match[str], written: Collection[date]) -> bool:
    if not written:
        return bool(dated["history"])
    ages = [day < note - relativedelta(months=3) for note in written for day in readings(dated["date"], note)]
    return bool(ages) and all(ages)


def _is_recent(mention: str, written: date) -> bool:
    # A month with no day is read as the note's own day of that month.
    return any(written - relativedelta(months=3) <= day <= written for day in readings(mention, written))
