"""Quote the sentences behind each signal, with the findings that they hold."""

from typing import NamedTuple

import numpy as np

from mhscore.results import Evidence, rounded
from mhscore.scheme import ASSERTIONS, COLUMN, FINDING_COLUMNS, FINDINGS, SIGNALS
from mhscore.scoring.reading import Reading
from mhscore.scoring.signals import Signals
from mhscore.sentences import Span

_PAIRS = [(finding, assertion) for finding in FINDINGS for assertion in ASSERTIONS]
# Later rungs of risk overwrite earlier ones, so each finding maps to the highest signal that it implies.
SIGNAL_OF = {(finding, signal.assertion): name for name, signal in SIGNALS.items() for finding in signal.findings}
_OWN_PAIRS = {name: [pair for pair, signal in SIGNAL_OF.items() if signal == name] for name in SIGNALS}
_OUTRANKED_BY = {"risk_low": "risk_moderate", "risk_moderate": "risk_high"}
_LABEL_OF = {name: signal.head for name, signal in SIGNALS.items() if signal.head != "findings"}
_LABEL_OF["earlier_attempt"] = "suicide_risk"
_DEPRESSIVE = {"sleep", "fatigue", "appetite", "worthlessness", "concentration", "psychomotor", "hopelessness"}


class Cited(NamedTuple):
    sentence: int
    turn: int
    signal: str | None
    evidence: Evidence


def cite(reading: Reading, signals: Signals, names_findings: bool) -> list[Cited]:
    """Signals decide and findings describe: no finding contradicts a signal, and every signal is cited."""
    likely = signals.probabilities[:, FINDING_COLUMNS] >= 0.5
    cited = []
    for sentence in np.flatnonzero(likely.any(1) | signals.by_sentence.any(1)).tolist():
        text = reading.texts[turn := reading.turns[sentence]]
        row = signals.probabilities[sentence].tolist()
        fired = [name for name, fires in zip(SIGNALS, signals.by_sentence[sentence].tolist(), strict=True) if fires]
        pairs = (_PAIRS[index] for index in np.flatnonzero(likely[sentence]).tolist())
        found = {pair: row[COLUMN[":".join(pair)]] for pair in pairs if pair not in SIGNAL_OF or SIGNAL_OF[pair] in fired}
        for name in fired:
            if _OUTRANKED_BY.get(name) not in fired and found.keys().isdisjoint(_OWN_PAIRS[name]):
                best = int(np.argmax([row[COLUMN[":".join(pair)]] for pair in _OWN_PAIRS[name]]))
                found[_OWN_PAIRS[name][best]] = row[COLUMN[name]]
        for (finding, assertion), probability in found.items():
            signal = SIGNAL_OF.get((finding, assertion))
            supports = [_LABEL_OF[signal]] if signal in _LABEL_OF else []
            if finding in _DEPRESSIVE and assertion == "present" and "depression" in signals.fired:
                supports.append("depression")
            start, end = reading.spans[sentence] if assertion == "hypothetical" else _with_question(reading, sentence)
            evidence = Evidence(
                finding=finding if names_findings else None,
                assertion=assertion,
                supports=supports,
                start=start,
                end=end,
                quote=text[start:end],
                probability=rounded(probability),
            )
            cited.append(Cited(sentence, turn, signal, evidence))
    return cited


def _with_question(reading: Reading, sentence: int) -> Span:
    """A bare "Yes." proves nothing to a reader, so an answer is quoted with its question or form item."""
    start, end = reading.spans[sentence]
    if sentence and reading.turns[sentence - 1] == reading.turns[sentence]:
        text, previous = reading.texts[reading.turns[sentence]], reading.spans[sentence - 1]
        mark = text[previous.end - 1]
        if mark == "?" or (mark not in ".!" and len(text[start:end].split()) <= 3):
            return Span(previous.start, end)
    return Span(start, end)
