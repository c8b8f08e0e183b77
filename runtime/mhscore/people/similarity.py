"""BERTScore (Zhang et al., 2020) and TextRank (Mihalcea and Tarau, 2004)."""

from collections.abc import Sequence

import numpy as np

from mhscore.encoder import Floats

_DAMPING = 0.85


def bert_score(first: Floats, second: Floats) -> float:
    """The F1 of matching each token to its nearest in the other text. Rows are token vectors of unit length."""
    cosines = first @ second.T
    precision, recall = float(cosines.max(1).mean()), float(cosines.max(0).mean())
    return 2 * precision * recall / (precision + recall) if precision > 0 < recall else 0.0


def most_central(texts: Sequence[Floats]) -> int:
    """The text that the others resemble most, by TextRank. The earliest wins a tie."""
    count = len(texts)
    weights = np.array([[bert_score(a, b) * (i != j) for j, b in enumerate(texts)] for i, a in enumerate(texts)])
    moves = weights / np.maximum(weights.sum(1, keepdims=True), 1e-12)
    ranks = np.linalg.solve(np.eye(count) - _DAMPING * moves.T, np.full(count, 1 - _DAMPING))
    return int(ranks.round(9).argmax())
