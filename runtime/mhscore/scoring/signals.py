"""Decide which signals fire. A record takes its strongest sentence, so its length never dilutes a disclosure."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress, takewhile

import numpy as np
from numpy.typing import NDArray

from mhscore.encoder import Floats
from mhscore.scheme import COLUMN_HEADS, RISK_LADDER, SIGNAL_COLUMNS, SIGNALS
from mhscore.spec import ModelSpec

_LADDER = slice(0, len(RISK_LADDER))


@dataclass(frozen=True)
class Signals:
    probabilities: Floats  # sentences by columns, zero where the bundle lacks the head
    by_sentence: NDArray[np.bool_]  # sentences by signals
    peaks: dict[str, float]
    fired: frozenset[str]


class SignalReader:
    def __init__(self, spec: ModelSpec) -> None:
        self._trained = np.array([head in spec.heads for head in COLUMN_HEADS], np.float32)
        self._thresholds = np.array([spec.thresholds[name] for name in SIGNALS])

    def read(self, probabilities: Floats) -> Signals:
        probabilities = probabilities * self._trained
        # A rung of risk is never likelier than the one below it, and never fires without it.
        probabilities[:, _LADDER] = np.minimum.accumulate(probabilities[:, _LADDER], axis=1)
        by_sentence = probabilities[:, SIGNAL_COLUMNS] >= self._thresholds
        by_sentence[:, _LADDER] = np.logical_and.accumulate(by_sentence[:, _LADDER], axis=1)
        peaks = dict(zip(SIGNALS, probabilities[:, SIGNAL_COLUMNS].max(0).tolist(), strict=True))
        fired = frozenset(compress(SIGNALS, by_sentence.max(0).tolist()))
        return Signals(probabilities, by_sentence, peaks, fired)


def fired_by(peaks: Mapping[str, float], thresholds: Mapping[str, float]) -> set[str]:
    """The signals that a record's stored peaks would fire under other thresholds."""
    above = {name for name in SIGNALS if peaks[name] >= thresholds[name]}
    return above.difference(RISK_LADDER).union(takewhile(above.__contains__, RISK_LADDER))
