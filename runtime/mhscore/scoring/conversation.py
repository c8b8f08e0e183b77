"""A conversation's result: one for each turn and each speaker, and the record's, which is one speaker's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mhscore.explain.explainer import Explainer
from mhscore.records import Problem, Record, Turn
from mhscore.results import (
    NO_SPEAKER,
    UNNAMED_PATIENT,
    UNPLACED_RISK,
    Evidence,
    Explanation,
    Result,
    SpeakerResult,
    TurnResult,
    Unread,
)
from mhscore.scheme import ASSERTIONS, COLUMNS, FINDING_COLUMNS, RUNGS
from mhscore.scoring.assessment import Assessment, Assessor
from mhscore.scoring.legibility import unread_sentences
from mhscore.scoring.outline import not_scored, scored
from mhscore.scoring.preparation import speaker_key
from mhscore.scoring.reading import Reading, together
from mhscore.scoring.reports import Company, NoteReader, find_reports
from mhscore.scoring.review import priority

_BARE_WORDS, _SHORT_WORDS = 3, 8
_TURNS_TO_ANSWER = 8


@dataclass(frozen=True)
class ConversationScorer:
    assessor: Assessor
    explainer: Explainer
    as_notes: NoteReader
    bundle_id: str

    def result(self, record: Record, turns: Sequence[Turn], whole: Reading) -> Result:
        names = [turn.speaker or NO_SPEAKER for turn in turns]
        parts = {index: _own_words(part) for index, part in whole.by_turn().items()}
        spoken: dict[str, list[Reading]] = {}
        for index, part in parts.items():
            spoken.setdefault(names[index], []).append(part)
        assessed = {name: self.assessor.assess(together(own)) for name, own in spoken.items()}
        unread, unscored = _unread(turns, parts)
        if len(unscored) == len(turns) and not any(one.signals.fired for one in assessed.values()):
            return not_scored(record, self.bundle_id, Problem(unread[0]["reason"]))

        patient = _patient(record.patient_speaker, spoken)
        absent = patient is not None and patient not in spoken
        # What a lone speaker says of "him" is a note about a patient.
        reported = patient or (UNNAMED_PATIENT if len(spoken) == 1 else None)
        reports = find_reports(parts, whole, Company(names, assessed, reported), self.as_notes)
        if reported and (absent or reports.of_patient):
            assessed[reported] = self.assessor.assess(
                together([*spoken.get(reported, []), *reports.of_patient] or [_silence(whole)])
            )

        partly_unread = {names[stretch["turn"]] for stretch in unread}
        reviews = {name: self.assessor.review(one, name in partly_unread) for name, one in assessed.items()}
        # A turn with no speaker may be the patient's.
        subject = max(
            [name for name in (patient, NO_SPEAKER) if name in assessed] if patient else assessed,
            key=lambda name: reviews[name][1],
        )
        unread += [Unread(start=0, end=0, reason=problem.reason) for _, problem in record.gaps]
        unread += [Unread(start=0, end=0, reason="patient_absent")] * absent
        level, place = self.assessor.review(assessed[subject], bool(unread or reports.unplaced))
        if absent and level == "manual":  # the name may be mistyped, so the gravest conversations come first
            place = priority(level, max(place for _, place in reviews.values()))

        result = scored(record, self.bundle_id, assessed[subject], level, place)
        result["evidence"], explanations = self._evidence(names, assessed)
        _link_questions(result["evidence"], whole.texts)
        result["explanations"] = [*explanations[subject], *_unplaced(result["evidence"], reports.unplaced)]
        if unread:
            result["unread"] = unread
        result["subject"] = subject
        result["speakers"] = {
            name: SpeakerResult(review=level, priority=place, scores=assessed[name].scores, explanations=explanations[name])
            for name, (level, place) in reviews.items()
            if name in spoken
        }
        in_part = {stretch.get("turn") for stretch in unread}
        result["turns"] = [self._turn(name, parts.get(at), unscored.get(at), at in in_part) for at, name in enumerate(names)]
        return result

    def _turn(self, speaker: str, part: Reading | None, reason: str | None, partly_unread: bool) -> TurnResult:
        assessment = self.assessor.assess(part) if part else None
        if assessment is None or (reason and not assessment.signals.fired):
            level = "manual" if partly_unread else "none"
            return TurnResult(speaker=speaker, status="not_scored", review=level, reason=reason or "empty")
        level, _ = self.assessor.review(assessment, partly_unread)
        return TurnResult(speaker=speaker, status="scored", review=level, scores=assessment.scores)

    def _evidence(
        self, names: Sequence[str], assessed: Mapping[str, Assessment]
    ) -> tuple[list[Evidence], dict[str, list[Explanation]]]:
        """Every speaker's evidence, in the order spoken, and each one's explanations, which point into it."""
        found = sorted(
            (turn, evidence["start"], name, number)
            for name, one in assessed.items()
            for number, (_, turn, _, evidence) in enumerate(one.cited)
        )
        merged, moved = [], {}
        for index, (turn, _, name, number) in enumerate(found):
            evidence = assessed[name].cited[number].evidence
            evidence["turn"], evidence["speaker"] = turn, names[turn]
            if name != names[turn]:
                evidence["about"] = name
            merged.append(evidence)
            moved[name, number] = index
        explanations = {name: self.explainer.explain(one.cited, one.vectors) for name, one in assessed.items()}
        for name, own in explanations.items():
            for explanation in own:
                explanation["evidence"] = [moved[name, number] for number in explanation["evidence"]]
        return merged, explanations


def _patient(wanted: object, speakers: Collection[str]) -> str | None:
    if wanted is None or not (key := speaker_key(str(wanted))):
        return None
    return next((name for name in speakers if speaker_key(name) == key), str(wanted))


def _unread(turns: Sequence[Turn], parts: Mapping[int, Reading]) -> tuple[list[Unread], dict[int, str]]:
    """The stretches that were not read, and the reason for each turn that was hardly read at all. Silence hides nothing."""
    unread: list[Unread] = []
    unscored = {}
    for index, (_, text, problem) in enumerate(turns):
        if problem:
            unread += [Unread(start=len(text), end=len(text), reason=problem.reason, turn=index)] * (problem.reason != "empty")
        if index not in parts:
            unscored[index] = problem.reason if problem else "empty"
            continue
        stretches, enough_read = unread_sentences(text, parts[index].spans, parts[index].probabilities)
        unread += [stretch | {"turn": index} for stretch in stretches]
        if not enough_read:
            unscored[index] = stretches[0]["reason"]
    return unread, unscored


def _link_questions(evidence: Sequence[Evidence], texts: Sequence[str]) -> None:
    latest: dict[str | None, int] = {}
    for index, one in enumerate(evidence):
        topic = RUNGS[0] if one["finding"] in RUNGS else one["finding"]
        if one["assertion"] == "hypothetical":
            latest[topic] = index
        elif topic in latest and one["turn"] - (asked := evidence[latest[topic]])["turn"] <= _TURNS_TO_ANSWER:
            # After another question, only a bare reply such as "Most days" can still belong to the first.
            moved_on = any("?" in text for text in texts[asked["turn"] + 1 : one["turn"]])
            if asked["speaker"] != one["speaker"] and len(one["quote"].split()) <= (_BARE_WORDS if moved_on else _SHORT_WORDS):
                one["question"] = latest[topic]


def _own_words(part: Reading) -> Reading:
    """A classifier cannot tell whom a turn is about, so it has no say on one that only asks or speaks of others."""
    if not part.judged:
        return part
    likeliest = part.probabilities[:, FINDING_COLUMNS].reshape(-1, len(ASSERTIONS)).max(0)
    said = {assertion for assertion, probability in zip(ASSERTIONS, likeliest.tolist(), strict=True) if probability >= 0.5}
    return part._replace(judged=()) if said & {"other_person", "hypothetical"} and "present" not in said else part


def _silence(whole: Reading) -> Reading:
    return Reading(whole.texts, [0], whole.spans[:1], np.zeros((1, len(COLUMNS)), np.float32), whole.vectors[:1])


def _unplaced(evidence: Sequence[Evidence], turns: Collection[int]) -> list[Explanation]:
    cited = [
        index
        for index, one in enumerate(evidence)
        if one["turn"] in turns and one["assertion"] == "other_person" and one["finding"] in (*RUNGS, "self_harm")
    ]
    score = max((evidence[index]["probability"] for index in cited), default=0.0)
    return [Explanation(text=UNPLACED_RISK, score=score, evidence=cited)] if cited else []
