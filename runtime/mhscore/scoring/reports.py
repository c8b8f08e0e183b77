"""What one speaker says of another. It never counts against the one who says it, but it may be the only sign of risk."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from mhscore.encoder import Encoder, Floats, join
from mhscore.scheme import COLUMN, CONDITIONS, RUNGS, SIGNALS
from mhscore.scoring.preparation import speaker_key
from mhscore.scoring.reading import Reading
from mhscore.scoring.signals import SignalReader
from mhscore.windows import Windower


class _Topic(NamedTuple):
    heard: list[int]  # the columns that show it was said of someone else
    kept: list[int]  # those that a report of it may set


def _topic(findings: Collection[str]) -> _Topic:
    signals = [COLUMN[name] for name, signal in SIGNALS.items() if set(signal.findings) <= set(findings)]
    stated = [COLUMN[f"{finding}:{assertion}"] for finding in findings for assertion in ("past", "present")]
    return _Topic([COLUMN[f"{finding}:other_person"] for finding in findings], signals + stated)


_TOPICS = (_topic((*RUNGS, "self_harm")), *(_topic(SIGNALS[name].findings) for name in CONDITIONS))
_CURRENT_RISK = frozenset(("risk_low", "self_harm"))
_HEARD = 0.5
_CAPITALISED = re.compile(r"\b[A-Z]\w+")
_CUE = "Relative:"


@dataclass(frozen=True)
class NoteReader:
    """Reads a turn as a chart would hold it, where "he" is the patient and "my brother" is not."""

    windower: Windower
    encoder: Encoder

    def read(self, texts: Sequence[str]) -> list[Floats]:
        cue, windows = self.windower.token_ids(_CUE), []
        for text in texts:
            windows.append(self.windower.windows([cue, *self.windower.sentences(text)[1]]))
        encoded = iter(self.encoder.encode([window for own in windows for window in own]))
        return [join([*islice(encoded, len(own))]).probabilities[1:] for own in windows]


class Reports(NamedTuple):
    of_patient: list[Reading]
    unplaced: set[int]  # turns that report a current risk which shows in no speaker's result


def find_reports(
    names: Sequence[str],
    whole: Reading,
    fired: Mapping[str, frozenset[str]],
    patient: str | None,
    as_notes: NoteReader,
    signals: SignalReader,
) -> Reports:
    """`names` has each turn's speaker, and `fired` each speaker's own signals."""
    heard = np.stack([whole.probabilities[:, topic.heard].max(1) >= _HEARD for topic in _TOPICS], 1)
    others = {name: own for name, own in fired.items() if name != patient}
    unwell = {name for name, own in others.items() if own}
    at_risk = {name for name, own in others.items() if own & _CURRENT_RISK}
    by_key = {speaker_key(name): name for name in others}
    turns = np.asarray(whole.turns)
    of_risk = set(turns[heard[:, 0]].tolist())
    is_patients: dict[int, bool] = {}
    for turn in np.unique(turns[heard.any(1)]).tolist():
        # A remark is taken to concern a third speaker who has disclosed, or whom it names.
        if (speaker := names[turn]) == patient or _any_but(at_risk, speaker):
            continue
        named = {by_key[key] for word in _CAPITALISED.findall(whole.texts[turn]) if (key := word.casefold()) in by_key}
        sure = patient is not None and not _any_but(unwell, speaker) and not _any_but(named, speaker)
        if sure or turn in of_risk:
            is_patients[turn] = sure

    reports = Reports([], set())
    if not is_patients:
        return reports
    parts = whole.by_turn()
    for (turn, sure), second in zip(is_patients.items(), as_notes.read([whole.texts[turn] for turn in is_patients]), strict=True):
        kept = np.zeros_like(second)
        for topic in _TOPICS:
            kept[:, topic.kept] = second[:, topic.kept] * (parts[turn].probabilities[:, topic.heard].max(1) >= _HEARD)[:, None]
        reported = signals.read(kept).fired
        if sure and reported:
            reports.of_patient.append(parts[turn]._replace(probabilities=kept, judged=()))
        elif reported & _CURRENT_RISK:
            reports.unplaced.add(turn)
    return reports


def _any_but(names: Collection[str], speaker: str) -> bool:
    return len(names) > (speaker in names)
