"""Sentences with what the models made of them. Plain text is a conversation of one turn."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from mhscore.classifiers.protocol import Judged
from mhscore.encoder import Floats
from mhscore.sentences import Span


class Reading(NamedTuple):
    texts: Sequence[str]  # of every turn
    turns: Sequence[int]  # the turn of each sentence
    spans: Sequence[Span]  # within that turn
    probabilities: Floats
    vectors: Floats
    judged: Sequence[Judged] = ()

    def by_turn(self) -> dict[int, "Reading"]:
        """Only turns that have a sentence."""
        judged: dict[int, list[Judged]] = {}
        for chunk in self.judged:
            judged.setdefault(chunk.turn, []).append(chunk)
        turns, starts = (values.tolist() for values in np.unique(self.turns, return_index=True))
        rows = map(slice, starts, [*starts[1:], None])
        return {
            turn: Reading(
                self.texts, self.turns[own], self.spans[own], self.probabilities[own], self.vectors[own], judged.get(turn, ())
            )
            for turn, own in zip(turns, rows, strict=True)
        }


def together(parts: Sequence[Reading]) -> Reading:
    texts, turns, spans, probabilities, vectors, judged = zip(*parts, strict=True)
    return Reading(
        texts[0], [*chain(*turns)], [*chain(*spans)], np.concatenate(probabilities), np.concatenate(vectors), [*chain(*judged)]
    )
