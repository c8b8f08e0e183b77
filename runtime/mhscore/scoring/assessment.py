"""Labels, evidence and a review level for one person's sentences: a note, a turn or all that a speaker said."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mhscore.classifiers.protocol import Classifier
from mhscore.encoder import Floats
from mhscore.scheme import CONDITIONS, SIGNALS
from mhscore.scoring.evidence import Cited, cite
from mhscore.scoring.labels import score_heads
from mhscore.scoring.overrule import Verdict, flags_total
from mhscore.scoring.reading import Reading
from mhscore.scoring.review import review
from mhscore.scoring.signals import SignalReader, Signals
from mhscore.spec import ModelSpec


class Assessment(NamedTuple):
    signals: Signals
    known_signals: Sequence[str]  # those that the bundle looks for
    cited: list[Cited]
    scores: dict[str, dict[str, Any]]
    vectors: Floats


class Assessor:
    def __init__(self, spec: ModelSpec, classifier: Classifier | None) -> None:
        self.signals = SignalReader(spec)
        self._spec = spec
        self._classifier = classifier
        self._heads = {*spec.heads, *set(classifier.targets if classifier else ()).intersection(CONDITIONS)}
        self._known = [name for name, signal in SIGNALS.items() if signal.head in self._heads]

    def assess(self, reading: Reading) -> Assessment:
        signals = self.signals.read(reading.probabilities)
        cited = cite(reading, signals, "findings" in self._spec.heads)
        if not (self._classifier and reading.judged):
            return Assessment(signals, self._known, cited, score_heads(signals, cited, self._heads), reading.vectors)
        verdict = Verdict(self._classifier, reading, self._spec.thresholds)
        signals = verdict.signals(signals)
        scores = verdict.scores(score_heads(signals, cited, self._heads))
        return Assessment(signals, self._known, verdict.evidence(cited), scores, reading.vectors)

    def review(self, assessment: Assessment, needs_reading: bool) -> tuple[str, float]:
        return review(
            self._spec, assessment.signals.peaks, assessment.signals.fired, needs_reading, flags_total(assessment.scores)
        )
