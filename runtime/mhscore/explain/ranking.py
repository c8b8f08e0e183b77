"""Rank explanations by expected reciprocal rank and maximal marginal relevance (Priyadarshana et al., 2025)."""

from collections.abc import Sequence

import numpy as np

from mhscore.encoder import Floats

GAMMA = 0.85
LAMBDA = 0.5
_LEAST_RELEVANCE = 1e-6  # a negative cosine would make a negative probability


def unit(vectors: Floats) -> Floats:
    length: Floats = np.sqrt((vectors * vectors).sum(-1, keepdims=True) + np.float32(1e-12))
    return vectors / length


def relevance(candidates: Floats, query: Floats, demonstrations: Floats, criteria: Floats) -> list[float]:
    """The mean of three mean cosines. All vectors have unit length."""
    target = (demonstrations.mean(0) + query + criteria.mean(0)) / 3
    return [max(value, _LEAST_RELEVANCE) for value in (candidates * target).sum(-1).tolist()]


def expected_reciprocal_ranks(relevances: Sequence[float]) -> list[float]:
    total, unsatisfied, ranks = sum(relevances), 1.0, []
    for position, value in enumerate(relevances, 1):
        ranks.append(value / total / position * unsatisfied)
        unsatisfied *= 1 - GAMMA * value / total
    return ranks


def rank(candidates: Floats, relevances: Sequence[float], as_generated: bool = False) -> list[tuple[int, float]]:
    """Return each candidate's index, best first, with its marginal value rescaled to lie between 0 and 1."""
    # The paper takes candidates in the order generated, where the first nearly always wins.
    order = sorted(range(len(relevances)), key=lambda index: index if as_generated else -relevances[index])
    gains = dict(zip(order, expected_reciprocal_ranks([relevances[index] for index in order]), strict=True))
    values, overlap, ranked = dict(gains), np.zeros(len(order), np.float32), []
    while gains:
        best = max(values, key=values.__getitem__)
        ranked.append((best, (values[best] + LAMBDA) / (1 + LAMBDA)))
        del gains[best]
        overlap = np.maximum(overlap, (candidates * candidates[best]).sum(-1))
        values = {index: (1 - LAMBDA) * gain - LAMBDA * float(overlap[index]) for index, gain in gains.items()}
    return ranked
