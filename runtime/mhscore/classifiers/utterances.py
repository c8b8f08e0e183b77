"""Lay out a stretch of conversation for the speaker-aware classifier. Training and scoring share this."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_TURNS = 15
HIDDEN = 0  # the number of a speaker who is not given
SPEAKERS = MOST_TURNS + 2  # with the hidden one, and one who joins


class Utterance(NamedTuple):
    tokens: Sequence[int]
    speaker: int
    place: int  # it sees those with an earlier place, so rival candidates share one


def in_order(tokens: Sequence[Sequence[int]], speakers: Sequence[Hashable]) -> list[Utterance]:
    """Speakers are numbered as they first speak, so a name never affects a result."""
    numbers = {speaker: number for number, speaker in enumerate(dict.fromkeys(speakers), HIDDEN + 1)}
    return [Utterance(own, numbers[speaker], place) for place, (own, speaker) in enumerate(zip(tokens, speakers, strict=True))]


def arrays(utterances: Sequence[Utterance]) -> dict[str, NDArray[np.int64]]:
    """The first three have an item for each token, and the last two for each utterance."""
    columns = {
        "ids": [token for one in utterances for token in one.tokens],
        "positions": [position for one in utterances for position in range(len(one.tokens))],
        "owners": [owner for owner, one in enumerate(utterances) for _ in one.tokens],
        "speakers": [one.speaker for one in utterances],
        "places": [one.place for one in utterances],
    }
    return {name: np.array(values, np.int64) for name, values in columns.items()}
