"""Labelled records with their scores, weighted to stand for the records that they were drawn from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from mhscore.bundle import Bundle
from mhscore.errors import MhscoreError
from mhscore.records import Record
from mhscore.results import Result
from mhscore.scheme import LABELLED_HEADS, RISK_LEVELS, SIGNALS
from mhscore.scoring.labels import risk_level
from mhscore.scoring.overrule import flags_total
from mhscore.scoring.review import review
from mhscore.scoring.signals import fired_by
from mhscore.spec import ModelSpec
from mhscore.validation.labelled import Labelled

LEAST_POSITIVES = 10
LEAST_UNFLAGGED = 20
# The signals that give each head its label.
DECIDING = {head: (head,) for head in LABELLED_HEADS} | {"suicide_risk": ("risk_low", "earlier_attempt")}


@dataclass(frozen=True)
class Case:
    record: Record
    labels: Mapping[str, str]
    signals: dict[str, float]
    weight: float
    partly_read: bool = False
    total_flagged: bool = False  # by a classifier of PHQ-4 totals

    def truth(self, head: str) -> bool:
        return self.labels[head] != "not_detected"

    def probability(self, head: str) -> float:
        return max(self.signals[signal] for signal in DECIDING[head])

    def flagged(self, head: str, thresholds: Mapping[str, float]) -> bool:
        return any(self.signals[signal] >= thresholds[signal] for signal in DECIDING[head])

    def risk(self, thresholds: Mapping[str, float]) -> str:
        return RISK_LEVELS[risk_level(fired_by(self.signals, thresholds))]

    def review(self, spec: ModelSpec) -> str:
        return review(spec, self.signals, fired_by(self.signals, spec.thresholds), self.partly_read, self.total_flagged)[0]


@dataclass(frozen=True)
class Sample:
    cases: list[Case]
    not_scored: list[tuple[Labelled, str]]  # with the reason
    design: str
    unreviewed_levels: str = ""

    def heads(self, spec: ModelSpec) -> list[str]:
        heads = [head for head in LABELLED_HEADS if head in spec.heads and any(head in case.labels for case in self.cases)]
        if not heads:
            raise MhscoreError("No record that could be scored has a label for any head of this bundle.")
        return heads

    def why_no_specificity(self, cases: Sequence[Case], thresholds: Mapping[str, float]) -> str | None:
        """Misses hide among unflagged records, so a sample with too few of those makes any model look perfect."""
        if self.unreviewed_levels:
            return f"no randomly drawn record was marked at the review level {self.unreviewed_levels.replace(' ', ', ')}"
        if (unflagged := sum(not fired_by(case.signals, thresholds) for case in cases)) < LEAST_UNFLAGGED:
            return f"the sample has {unflagged} unflagged records, and at least {LEAST_UNFLAGGED} drawn at random are needed"
        return None

    def why_no_sensitivity(self, cases: Sequence[Case], head: str, thresholds: Mapping[str, float]) -> str | None:
        if reason := self.why_no_specificity(cases, thresholds):
            return reason
        if (positives := sum(case.truth(head) for case in cases)) < LEAST_POSITIVES:
            return f"the sample has {positives} records labelled positive, and at least {LEAST_POSITIVES} are needed"
        return None


def stored_scores_hold(items: Iterable[Labelled], bundle: Bundle) -> None:
    for item in items:
        if item.bundle not in (None, bundle.id, *bundle.manifest.calibrated_from):
            raise MhscoreError(
                f"The marks were made with {item.bundle}; pass that --bundle, or --input to score the notes again."
            )


def score_sample(
    items: Sequence[Labelled],
    score: Callable[[list[Record]], Iterable[Result]],
    unflagged_rate: float | None = None,
) -> Sample:
    has_rates = any(item.sampling_rate for item in items)
    if has_rates and unflagged_rate:
        raise MhscoreError("The file has its own sampling_rate field, so --unflagged-rate cannot apply.")
    results = iter(score([item.record for item in items if item.signals is None]))
    cases, not_scored = [], []
    for item in items:
        if item.signals is not None:
            cases.append(Case(item.record, item.labels, item.signals, 1 / (item.sampling_rate or 1)))
        elif (result := next(results))["status"] == "scored":
            rate = item.sampling_rate or (result["review"] == "none" and unflagged_rate) or 1
            signals = dict.fromkeys(SIGNALS, 0.0) | result["signals"]
            partly_read = "unread" in result or result["review"] == "manual"
            cases.append(Case(item.record, item.labels, signals, 1 / rate, partly_read, flags_total(result["scores"])))
        else:
            not_scored.append((item, result["reason"]))
    design = "The file is taken to be a simple random sample, with flagged and unflagged records drawn at the same rate."
    if has_rates:
        design = "Each record is weighted by the inverse of its sampling rate."
    elif unflagged_rate:
        design = f"Records with review level none are weighted as drawn at {unflagged_rate:g} times the rate of the others."
    return Sample(cases, not_scored, design, next((item.unreviewed_levels for item in items if item.unreviewed_levels), ""))
