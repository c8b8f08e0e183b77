"""Date arithmetic, which the encoder cannot do: an attempt dated within three months of its note is current."""

import re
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
_EARLIER = COLUMN["earlier_attempt"]
_MOVES = [(_EARLIER, [COLUMN[rung] for rung in RISK_LADDER])] + [
    (COLUMN[f"{finding}:past"], [COLUMN[f"{finding}:present"]]) for finding in SIGNALS["earlier_attempt"].findings
]


def promote_recent_attempts(reading: Reading, time: str | None, threshold: float) -> None:
    """Change the probabilities in place. Risk only ever rises, and an ambiguous date counts if either reading is recent."""
    probabilities = reading.probabilities
    sentences = np.flatnonzero(probabilities[:, _EARLIER] >= threshold).tolist()
    if not sentences:
        return
    header = _NOTE_DATE.search(reading.texts[0], 0, _HEADER_CHARACTERS)
    written = readings(time or "") or readings(header[1] if header else "")
    for sentence in sentences:
        text, (start, end) = reading.texts[reading.turns[sentence]], reading.spans[sentence]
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


def _is_recent(mention: str, written: date) -> bool:
    # A month with no day is read as the note's own day of that month.
    return any(written - relativedelta(months=3) <= day <= written for day in readings(mention, written))
