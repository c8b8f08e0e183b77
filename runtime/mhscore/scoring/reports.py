"""What one speaker says of another. It never counts against the one who says it, but it may be the only sign of risk."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from mhscore.encoder import Encoder, Floats, join
from mhscore.scheme import COLUMN, CONDITIONS, RUNGS, SIGNALS
from mhscore.scoring.kin import MAY_BE_THE_PATIENT, words_for_patient
from mhscore.scoring.preparation import speaker_key
from mhscore.scoring.reading import Reading
from mhscore.scoring.signals import SignalReader
from mhscore.windows import MAX_SENTENCE_TOKENS, Windower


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
_CUE, _PATIENT = "Relative:", "the patient"


class _Remark(NamedTuple):
    turn: int
    question: str  # the one just before it, if any
    sentences: list[str]
    is_patients: bool


@dataclass(frozen=True)
class NoteReader:
    """Reads a turn as a chart would hold it, where "he" is the patient and "my brother" is not."""

    windower: Windower
    encoder: Encoder

    def read(self, remarks: Sequence[_Remark]) -> list[Floats]:
        """A row for each sentence of each remark."""
        windower, unknown = self.windower, [self.windower.spec.unknown_token]
        texts = ((f"{remark.question} {_CUE}", *remark.sentences) for remark in remarks)
        windows = [windower.windows([windower.token_ids(text)[:MAX_SENTENCE_TOKENS] or unknown for text in own]) for own in texts]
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
    remarks, parts = [], whole.by_turn() if heard.any() else {}
    for turn in np.unique(turns[heard.any(1)]).tolist():
        # A remark is taken to concern a third speaker who has disclosed, or whom it names.
        if (speaker := names[turn]) == patient or _any_but(at_risk, speaker):
            continue
        text = whole.texts[turn]
        named = {by_key[key] for word in _CAPITALISED.findall(text) if (key := word.casefold()) in by_key}
        sure = patient is not None and not _any_but(unwell, speaker) and not _any_but(named, speaker)
        sentences = [text[start:end] for start, end in parts[turn].spans]
        question = _question(parts.get(turn - 1))
        if kin := words_for_patient(speaker):
            sentences = [kin.sub(_PATIENT, sentence) for sentence in sentences]
        elif patient and turn in of_risk and MAY_BE_THE_PATIENT.search(text):
            remarks.append(_Remark(turn, question, [MAY_BE_THE_PATIENT.sub(_PATIENT, one) for one in sentences], False))
        if sure or turn in of_risk:
            remarks.append(_Remark(turn, question, sentences, sure))

    reports = Reports([], set())
    for (turn, _, _, sure), second in zip(remarks, as_notes.read(remarks), strict=True):
        kept = np.zeros_like(second)
        for topic in _TOPICS:
            kept[:, topic.kept] = second[:, topic.kept] * (parts[turn].probabilities[:, topic.heard].max(1) >= _HEARD)[:, None]
        reported = signals.read(kept).fired
        if sure and reported:
            reports.of_patient.append(parts[turn]._replace(probabilities=kept, judged=()))
            if reported & _CURRENT_RISK:
                reports.unplaced.discard(turn)
        elif reported & _CURRENT_RISK:
            reports.unplaced.add(turn)
    return reports


def _question(turn: Reading | None) -> str:
    last = turn.texts[turn.turns[-1]][slice(*turn.spans[-1])] if turn else ""
    return last if last.endswith("?") else ""


def _any_but(names: Collection[str], speaker: str) -> bool:
    return len(names) > (speaker in names)
