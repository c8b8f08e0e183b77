"""Let a bundle's classifier decide the targets that it was trained for. The encoder keeps the rest."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mhscore.classifiers.pooling import pool
from mhscore.classifiers.protocol import TARGETS, Classifier
from mhscore.results import Evidence, rounded
from mhscore.scheme import COLUMN, CONDITIONS, PHQ4_ITEMS
from mhscore.scoring.evidence import Cited
from mhscore.scoring.labels import phq4_estimate
from mhscore.scoring.reading import Reading
from mhscore.scoring.signals import Signals

# The lowest level of each total that calls for review: both mean a PHQ-4 of 6 or more.
_FLAGGED_FROM = {"phq4_binary": 1, "phq4_level": 2}
_MOST_CHUNKS_CITED = 5


def flags_total(scores: Mapping[str, Mapping[str, Any]]) -> bool:
    return any(scores[target]["label"] in TARGETS[target][level:] for target, level in _FLAGGED_FROM.items() if target in scores)


class Verdict:
    """The classifier's view of one speaker's chunks."""

    def __init__(self, classifier: Classifier, reading: Reading, thresholds: Mapping[str, float]) -> None:
        self._reading = reading
        self._by_chunk = {name: np.array([chunk.probabilities[name] for chunk in reading.judged]) for name in classifier.targets}
        self._pooled: dict[str, list[float]] = {}
        self._levels: dict[str, int] = {}
        for target, rows in self._by_chunk.items():
            pooled = self._pooled[target] = pool(rows, classifier.pooling)
            self._levels[target] = int(pooled[1] >= thresholds[target] if target in CONDITIONS else np.argmax(pooled))
        self._conditions = [target for target in classifier.targets if target in CONDITIONS]

    def signals(self, signals: Signals) -> Signals:
        fired = signals.fired.difference(self._conditions).union(filter(self._levels.get, self._conditions))
        return replace(signals, peaks=signals.peaks | {name: self._pooled[name][1] for name in self._conditions}, fired=fired)

    def evidence(self, cited: list[Cited]) -> list[Cited]:
        """The encoder's findings still describe the text, but a label is supported only by the chunks that decided it."""
        for _, _, _, evidence in cited:
            evidence["supports"] = [head for head in evidence["supports"] if head not in self._conditions]
        cited = [item._replace(signal=None) if item.signal in self._conditions else item for item in cited]
        places = [(turn, span.start) for turn, span in zip(self._reading.turns, self._reading.spans, strict=True)]
        for target, rows in self._by_chunk.items():
            if self._levels[target] < (least := _FLAGGED_FROM.get(target, 1)):
                continue
            strengths = rows[:, least:].sum(1)
            strongest = np.argsort(-strengths, kind="stable")[:_MOST_CHUNKS_CITED].tolist()
            for index in (index for index in strongest if strengths[index] >= min(0.5, strengths.max())):
                turn, (start, end), _ = self._reading.judged[index]
                evidence = Evidence(
                    finding=None,
                    assertion="present",
                    supports=["phq4_estimate" if target in PHQ4_ITEMS else target],
                    start=start,
                    end=end,
                    quote=self._reading.texts[turn][start:end],
                    probability=rounded(min(float(strengths[index]), 1.0)),
                )
                signal = None if target in PHQ4_ITEMS else target if target in COLUMN else "phq4"
                cited.append(Cited(max(bisect_right(places, (turn, start)) - 1, 0), turn, signal, evidence))
        return cited

    def scores(self, scores: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        if items := {item: self._levels[item] for item in PHQ4_ITEMS if item in self._levels}:
            read = scores["phq4_estimate"]["items"] if "phq4_estimate" in scores else dict.fromkeys(PHQ4_ITEMS)
            scores["phq4_estimate"] = phq4_estimate(read | items)
        for target in (target for target in _FLAGGED_FROM if target in self._levels):
            pooled = self._pooled[target]
            scores[target] = {
                "label": TARGETS[target][self._levels[target]],
                "p_detected": rounded(min(sum(pooled[_FLAGGED_FROM[target] :]), 1.0)),
                "probabilities": dict(zip(TARGETS[target], map(rounded, pooled), strict=True)),
            }
        return scores
