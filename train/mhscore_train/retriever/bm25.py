"""Okapi BM25, which proposes the first candidates."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from mhscore.encoder import Floats

_SATURATION, _LENGTH_WEIGHT = 1.5, 0.75


def bm25(queries: Sequence[str], documents: Sequence[str]) -> Floats:
    """A row of scores for each query."""
    words = CountVectorizer()
    counts = words.fit_transform(documents).toarray()
    holding, lengths = (counts > 0).sum(0), counts.sum(1, keepdims=True)
    rarity = np.log1p((len(documents) - holding + 0.5) / (holding + 0.5))
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / lengths.mean())
    return np.asarray(words.transform(queries) @ (rarity * counts * (_SATURATION + 1) / (counts + damping)).T, np.float32)
