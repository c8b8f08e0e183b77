"""Weighted metrics, with 95% intervals from a seeded Bayesian bootstrap."""

from collections.abc import Callable
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]

_BINS = 10
_CELL_DRAWS = 20_000
_CURVE_DRAWS = 500


class Estimate(TypedDict):
    value: float
    low: float
    high: float


def _estimate(value: Any, draws: Any) -> Estimate | None:
    if not np.isfinite(value):
        return None
    low, high = np.percentile(draws, (2.5, 97.5))
    return Estimate(value=round(float(value), 4), low=round(float(min(low, value)), 4), high=round(float(max(high, value)), 4))


_RATES: dict[str, Callable[..., Any]] = {
    "sensitivity": lambda tp, fp, fn, tn: tp / (tp + fn),
    "specificity": lambda tp, fp, fn, tn: tn / (tn + fp),
    "ppv": lambda tp, fp, fn, tn: tp / (tp + fp),
    "f1": lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn),
    "balanced_accuracy": lambda tp, fp, fn, tn: (tp / (tp + fn) + tn / (tn + fp)) / 2,
    "flags_per_1000": lambda tp, fp, fn, tn: 1000 * (tp + fp) / (tp + fp + fn + tn),
}


def confusion(truth: Flags, flagged: Flags) -> dict[str, Flags]:
    return {
        "true_positives": truth & flagged,
        "false_positives": ~truth & flagged,
        "false_negatives": truth & ~flagged,
        "true_negatives": ~truth & ~flagged,
    }


def decision_metrics(truth: Flags, flagged: Flags, weights: Numbers) -> dict[str, Estimate | None]:
    """Half a record is added to each cell, as in the Jeffreys interval, so finding no miss in a thin sample proves little."""
    rng = np.random.default_rng(0)
    totals, draws = [], []
    for cell, side in zip(confusion(truth, flagged).values(), (flagged, flagged, ~flagged, ~flagged), strict=True):
        totals.append(weights[cell].sum())
        scale, unseen = _typical_weight(weights[cell]), _typical_weight(weights[side])
        draws.append(rng.gamma(totals[-1] / scale, scale, _CELL_DRAWS) + rng.gamma(0.5, unseen, _CELL_DRAWS))
    with np.errstate(invalid="ignore"):
        return {name: _estimate(rate(*totals), rate(*draws)) for name, rate in _RATES.items()}


def _typical_weight(weights: Numbers) -> float:
    """The total over Kish's effective sample size."""
    return float((weights**2).sum() / weights.sum()) if len(weights) else 1.0


class Scores:
    """Probabilities against the truth. Equal records are pooled, so that a draw costs the same for any sample size."""

    def __init__(self, truth: Flags, probabilities: Numbers, weights: Numbers) -> None:
        pooled, self._counts = np.unique(np.stack([probabilities, truth, weights], 1), axis=0, return_counts=True)
        self._probability, self._truth, self._weight = pooled.T
        self._rank = np.unique(-self._probability, return_inverse=True)[1]
        self._bin = np.minimum(self._probability * _BINS, _BINS - 1).astype(int)

    def metrics(self) -> dict[str, Estimate | None]:
        rng = np.random.default_rng(0)
        with np.errstate(invalid="ignore"):
            values = self._measure(self._counts * self._weight)
            draws = np.array([self._measure(rng.gamma(self._counts) * self._weight) for _ in range(_CURVE_DRAWS)])
        return dict(zip(("auc", "calibration_error", "brier"), map(_estimate, values, draws.T), strict=True))

    def roc(self) -> list[list[float]]:
        """False and true positive rates, for plotting."""
        if len(set(self._truth)) < 2:
            return []
        points: list[list[float]] = np.unique(np.stack(self._roc(self._counts * self._weight), 1).round(2), axis=0).tolist()
        return points

    def reliability(self) -> list[dict[str, float]]:
        mass = self._counts * self._weight
        return [
            {
                "predicted": round(float(np.average(self._probability[inside], weights=mass[inside])), 4),
                "observed": round(float(np.average(self._truth[inside], weights=mass[inside])), 4),
                "records": int(self._counts[inside].sum()),
            }
            for inside in (self._bin == number for number in np.unique(self._bin))
        ]

    def _roc(self, mass: Numbers) -> tuple[Numbers, Numbers]:
        negatives, positives = (
            np.r_[0, np.bincount(self._rank, mass * side).cumsum()] for side in (1 - self._truth, self._truth)
        )
        return negatives / negatives[-1], positives / positives[-1]

    def _measure(self, mass: Numbers) -> tuple[float, float, float]:
        false_rate, true_rate = self._roc(mass)
        error = self._probability - self._truth
        calibration = np.abs(np.bincount(self._bin, mass * error)).sum() / mass.sum()
        return float(np.trapezoid(true_rate, false_rate)), float(calibration), float(np.average(error**2, weights=mass))


def level_agreement(table: Numbers) -> dict[str, float | None]:
    """Macro-F1 over the levels that occur, and quadratic kappa, from a truth-by-prediction table."""
    true, predicted = table.sum(1), table.sum(0)
    occurs = true + predicted > 0
    distance = np.subtract.outer(*[np.arange(len(table))] * 2) ** 2
    by_chance = (distance * np.outer(true, predicted)).sum() / table.sum()
    return {
        "macro_f1": round(float((2 * table.diagonal()[occurs] / (true + predicted)[occurs]).mean()), 4),
        "quadratic_kappa": round(float(1 - (distance * table).sum() / by_chance), 4) if by_chance else None,
    }
