"""Tests and effect sizes for paired measurements. A difference is always candidate minus reference."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy import stats

from mhscore.validation.metrics import Estimate, Numbers

ALPHA = 0.05
_POWER = 0.8
_RESAMPLES = 2000


class Summary(Struct, frozen=True):
    mean: float
    sd: float
    minimum: float
    q1: float
    median: float
    q3: float
    maximum: float


class Shift(Struct, frozen=True):
    """The mean difference with its t interval, and the Wilcoxon signed-rank test."""

    mean_difference: Estimate
    wilcoxon_w: float
    wilcoxon_p: float
    direction: int  # of the signed ranks where the test is significant, and otherwise 0


class Comparison(Shift, frozen=True):
    reference: Summary
    candidate: Summary
    mann_whitney_u: float  # the reference's
    mann_whitney_p: float
    rank_biserial: Estimate
    detectable_difference: float  # what this many pairs would find four times in five


class Mix(Struct, frozen=True):
    distance: float  # total variation between the sides' mean topic shares
    permutation_p: float


def summarise(values: Numbers) -> Summary:
    figures = (values.mean(), values.std(ddof=1), *np.percentile(values, (0, 25, 50, 75, 100)))
    return Summary(*map(_rounded, figures))


def shift(reference: Numbers, candidate: Numbers) -> Shift:
    differences = _differences(reference, candidate)
    mean, margin = differences.mean(), stats.t.isf(ALPHA / 2, len(differences) - 1) * stats.sem(differences)
    w, p = stats.wilcoxon(differences) if differences.any() else (0, 1)
    direction = int(np.sign(_rank_biserial(differences))) if p < ALPHA else 0
    return Shift(_estimate(mean, mean - margin, mean + margin), float(w), _significant_digits(p), direction)


def compare(reference: Numbers, candidate: Numbers) -> Comparison:
    differences, paired = _differences(reference, candidate), shift(reference, candidate)
    u, p = stats.mannwhitneyu(reference, candidate)
    generator = np.random.default_rng(0)
    draws = [_rank_biserial(generator.choice(differences, len(differences))) for _ in range(_RESAMPLES)]
    detectable = stats.t.ppf((1 - ALPHA / 2, _POWER), len(differences) - 1).sum() * stats.sem(differences)
    return Comparison(
        paired.mean_difference,
        paired.wilcoxon_w,
        paired.wilcoxon_p,
        paired.direction,
        summarise(reference),
        summarise(candidate),
        float(u),
        _significant_digits(np.nan_to_num(p, nan=1)),  # undefined when every value is the same
        _estimate(_rank_biserial(differences), *np.quantile(draws, (ALPHA / 2, 1 - ALPHA / 2))),
        _rounded(detectable),
    )


def mix(reference: Numbers, candidate: Numbers) -> Mix:
    """Whether the sides dwell on different topics, which entropy cannot see. Chance swaps the plans within pairs."""
    differences = candidate - reference
    differences = differences[np.lexsort(differences.T)]
    generator, pairs = np.random.default_rng(0), len(differences)

    def distance(signs: Numbers) -> float:
        return _rounded(np.abs(np.einsum("p,pt->t", signs, differences)).sum() / pairs / 2)

    seen = distance(np.ones(pairs))
    as_far = sum(distance(generator.choice((-1.0, 1.0), pairs)) >= seen for _ in range(_RESAMPLES))
    return Mix(seen, _significant_digits((as_far + 1) / (_RESAMPLES + 1)))


def discordance_p(counts: Sequence[tuple[int, int]]) -> list[float]:
    """McNemar's exact test of each (only in the reference, only in the candidate), adjusted by Benjamini and Hochberg."""
    raw = [min(1.0, 2 * stats.binom.cdf(min(both), sum(both), 0.5)) for both in counts]
    return [_significant_digits(p) for p in np.atleast_1d(stats.false_discovery_control(raw))]


def _differences(reference: Numbers, candidate: Numbers) -> Numbers:
    # Sorted, so that the order of the file cannot move the bootstrap.
    return np.sort((candidate - reference).round(6))


def _rank_biserial(differences: Numbers) -> float:
    unequal = differences[differences != 0]
    ranks = stats.rankdata(np.abs(unequal))
    return float((ranks * np.sign(unequal)).sum() / max(ranks.sum(), 1))


def _estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=_rounded(value), low=_rounded(low), high=_rounded(high))


def _rounded(value: float) -> float:
    return round(float(value), 6) + 0.0  # never -0.0


def _significant_digits(p: float) -> float:
    return float(f"{p:.6g}")
