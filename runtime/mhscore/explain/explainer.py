"""Build one candidate explanation for each finding that counts, and keep the best."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from mhscore.encoder import Floats
from mhscore.explain import wording
from mhscore.explain.ranking import rank, relevance, unit
from mhscore.results import Explanation, rounded
from mhscore.scoring.evidence import Cited

_ALWAYS_KEPT = 2


class Explainer:
    def __init__(self, embed: Callable[[str], Floats]) -> None:
        # Only the fixed sentences of `wording` pass through these caches.
        self._embed = cache(lambda text: unit(embed(text)))
        self._embed_all = cache(lambda texts: np.stack([self._embed(text) for text in texts]))

    def explain(self, cited: Sequence[Cited], vectors: Floats) -> list[Explanation]:
        groups: dict[str, list[int]] = {}
        for index, (_, _, signal, evidence) in enumerate(cited):
            if signal or "depression" in evidence["supports"]:
                groups.setdefault(wording.sentence(evidence["finding"], evidence["assertion"], signal), []).append(index)
        if not groups:
            return []
        texts = list(groups)
        best = [cited[max(group, key=lambda index: cited[index].evidence["probability"])] for group in groups.values()]
        quotes = unit(vectors[[item.sentence for item in best]])
        # A candidate is its wording plus its quote; both vectors are at hand, so ranking costs no encoder time.
        candidates = unit(quotes + np.stack([self._embed(text) for text in texts]))

        signals = [item.signal for item in best]
        leading = next(signal for signal in wording.SIGNALS_BY_URGENCY if signal in signals)
        topic = wording.TOPICS[leading]
        query = quotes[signals.index(leading)]
        relevances = relevance(candidates, query, self._embed_all(topic.demonstrations), self._embed_all(topic.criteria))
        # Whatever the cosines say, a reader must meet the most urgent reason first.
        relevances = [value + (signal == leading) for value, signal in zip(relevances, signals, strict=True)]

        explanations: list[Explanation] = []
        explained: set[str | None] = {None}
        for index, score in rank(candidates, relevances):
            if len(explanations) < _ALWAYS_KEPT or signals[index] not in explained:
                explanations.append(Explanation(text=texts[index], score=rounded(score), evidence=groups[texts[index]]))
                explained.add(signals[index])
        return explanations
