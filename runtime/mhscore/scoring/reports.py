"""What one speaker says of another. It never counts against the one who says it, but it may be the only sign of risk."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mhscore.encoder import Encoder, Floats, join
from mhscore.scheme import COLUMN, CONDITIONS, RISK_LADDER, RUNGS, SIGNALS
from mhscore.scoring.assessment import Assessment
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
_CURRENT_RISK = frozenset((*RISK_LADDER, "self_harm"))
_HEARD = 0.5
_CAPITALISED = re.compile(r"\b[A-Z]\w+")
_SPOKEN_OF = re.compile(r"(?<!, )\b[A-Z]\w+\b(?!,)")  # and not spoken to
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
    signals: SignalReader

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


class Company:
    """Who is in a conversation, and so whom a remark may concern."""

    def __init__(self, names: Sequence[str], assessed: Mapping[str, Assessment], patient: str | None) -> None:
        self.names, self.patient = names, patient
        others = {name: one for name, one in assessed.items() if name != patient}
        self._unwell = {name for name, one in others.items() if one.signals.fired}
        self._by_key = {speaker_key(name): name for name in (*others, *filter(None, [patient]))}
        risks = ((name, [turn for _, turn, signal, _ in one.cited if signal in _CURRENT_RISK]) for name, one in others.items())
        # Of the first two to disclose a risk, at least one is not the speaker.
        self._disclosures = sorted((min(turns), name) for name, turns in risks if turns)[:2]

    def concerns_patient(self, turn: int, text: str) -> bool | None:
        """None where it may or may not."""
        speaker = self.names[turn]
        if speaker == self.patient:
            return False
        named, kin = self._named(_CAPITALISED, text) - {speaker}, words_for_patient(speaker)
        if (kin and kin.search(text)) or (named == {self.patient} and self.patient in self._named(_SPOKEN_OF, text)):
            return True if self.patient else None
        if any(at < turn and name != speaker for at, name in self._disclosures):
            return False  # a reply to them
        is_crowded = named - {self.patient} or len(self._unwell) > (speaker in self._unwell)
        return True if self.patient and not is_crowded else None

    def _named(self, pattern: re.Pattern[str], text: str) -> set[str]:
        return {self._by_key[key] for word in pattern.findall(text) if (key := word.casefold()) in self._by_key}


def find_reports(parts: Mapping[int, Reading], whole: Reading, company: Company, as_notes: NoteReader) -> Reports:
    reports, remarks = Reports([], set()), [*_remarks(parts, whole, company)]
    for (turn, _, _, is_patients), second in zip(remarks, as_notes.read(remarks), strict=True):
        kept = np.zeros_like(second)
        for topic, heard in zip(_TOPICS, _heard(parts[turn]).T, strict=True):
            kept[:, topic.kept] = second[:, topic.kept] * heard[:, None]
        reported = as_notes.signals.read(kept).fired
        if is_patients and reported:
            reports.of_patient.append(parts[turn]._replace(probabilities=kept, judged=()))
        if reported & _CURRENT_RISK:
            (reports.unplaced.discard if is_patients else reports.unplaced.add)(turn)
    return reports


def _heard(reading: Reading) -> NDArray[np.bool_]:
    """Sentences by topics, of which the first is risk."""
    return np.stack([reading.probabilities[:, topic.heard].max(1) >= _HEARD for topic in _TOPICS], 1)


def _remarks(parts: Mapping[int, Reading], whole: Reading, company: Company) -> Iterator[_Remark]:
    heard, turns = _heard(whole), np.asarray(whole.turns)
    of_risk = set(turns[heard[:, 0]].tolist())
    for turn in np.unique(turns[heard.any(1)]).tolist():
        concerns_patient = company.concerns_patient(turn, text := whole.texts[turn])
        if not (concerns_patient or (concerns_patient is None and turn in of_risk)):
            continue
        question, sentences = _question(parts.get(turn - 1)), [text[start:end] for start, end in parts[turn].spans]
        if kin := words_for_patient(company.names[turn]):
            sentences = [kin.sub(_PATIENT, sentence) for sentence in sentences]
        elif company.patient and turn in of_risk and MAY_BE_THE_PATIENT.search(text):
            yield _Remark(turn, question, [MAY_BE_THE_PATIENT.sub(_PATIENT, sentence) for sentence in sentences], False)
        yield _Remark(turn, question, sentences, bool(concerns_patient))


def _question(turn: Reading | None) -> str:
    last = turn.texts[turn.turns[-1]][slice(*turn.spans[-1])] if turn else ""
    return last if last.endswith("?") else ""
