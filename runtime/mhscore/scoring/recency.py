"""Date arithmetic, which the encoder cannot do: an attempt dated within three months of its note is current."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np
from dateutil.relativedelta import relativedelta

from mhscore.dates import DATE, readings
from mhscore.encoder import Floats
from mhscore.scheme import COLUMN, RISK_LADDER, SIGNALS
from mhscore.sentences import Span

_HEADER_CHARACTERS = 400
_NOTE_DATE = re.compile(
    r"(?:\A\W*|(?:^\W*date|\b(?:note|visit|service|encounter|today's) date"
    r"|\bdate of (?:service|visit|note|admission)|\bdos|\btoday is)"
    rf"\W{{1,4}})({DATE.pattern})",
    re.I | re.M,
)
_EARLIER = COLUMN["earlier_attempt"]
_MOVES = [(_EARLIER, [COLUMN[rung] for rung in RISK_LADDER])] + [
    (COLUMN[f"{finding}:past"], [COLUMN[f"{finding}:present"]]) for finding in SIGNALS["earlier_attempt"].findings
]


def promote_recent_attempts(text: str, spans: Sequence[Span], probabilities: Floats, time: str | None, threshold: float) -> None:
    """Change `probabilities` in place. Risk only ever rises, and an ambiguous date counts if either reading is recent."""
    sentences = np.flatnonzero(probabilities[:, _EARLIER] >= threshold).tolist()
    if not sentences:
        return
    header = _NOTE_DATE.search(text, 0, _HEADER_CHARACTERS)
    written = readings(time or "") or readings(header[1] if header else "")
    for sentence in sentences:
        mentions = (m for m in DATE.finditer(text, *spans[sentence]) if not header or m.start() != header.start(1))
        if any(_is_recent(mention[0], day) for mention in mentions for day in written):
            for source, targets in _MOVES:
                probabilities[sentence, targets] = np.maximum(probabilities[sentence, targets], probabilities[sentence, source])
                probabilities[sentence, source] = 0


def _is_recent(mention: str, written: date) -> bool:
    # A month with no day is read as the note's own day of that month.
    return any(written - relativedelta(months=3) <= day <= written for day in readings(mention, written))
