"""Read a sentence again on its own when its suicide risk is in doubt, so that unrelated neighbours cannot hide it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mhscore.encoder import Encoded, Encoder, Floats
from mhscore.scheme import COLUMN, RISK_LADDER
from mhscore.scoring.preparation import Prepared
from mhscore.sentences import is_paragraph
from mhscore.windows import Window, WindowSpec

# A neighbour in the same paragraph may really answer a sentence, so that needs more doubt than a paragraph of its own.
_LEAST_DOUBT, _LEAST_DOUBT_APART, _SURE = 0.1, 0.005, 0.5
_ANY_RISK = [COLUMN["risk_low"], COLUMN["earlier_attempt"]]
_RAISED = [*(COLUMN[rung] for rung in RISK_LADDER), COLUMN["earlier_attempt"]]


class Doubt(NamedTuple):
    probabilities: Floats  # a view of the sentence's row
    ids: list[int]


def doubts(prepared: Prepared, parts: Sequence[Encoded]) -> Iterator[Doubt]:
    """There are none in a conversation, where a sentence alone could turn sympathy into a disclosure."""
    text, spans, sentence = prepared.record.text, prepared.spans, 0
    if len(spans) < 2 or prepared.record.turns is not None:
        return
    for window, (probabilities, _) in zip(prepared.windows, parts, strict=True):
        risks = probabilities[:, _ANY_RISK].max(1).tolist()
        for row, (risk, (start, end)) in enumerate(zip(risks, pairwise(window.bounds), strict=True)):
            if _LEAST_DOUBT_APART <= risk < _SURE and (risk >= _LEAST_DOUBT or is_paragraph(text, spans, sentence + row)):
                yield Doubt(probabilities[row], window.ids[start:end])
        sentence += len(risks)


def look_again(found: Sequence[Doubt], encoder: Encoder, spec: WindowSpec) -> None:
    """Change the probabilities in place. Risk only ever rises."""
    bare = ([token for token in doubt.ids if token != spec.end_token] for doubt in found)
    alone = [Window([spec.start_token, *ids, spec.end_token], [1, len(ids) + 1]) for ids in bare]
    for (first, _), second in zip(found, encoder.encode(alone), strict=True):
        first[_RAISED] = np.maximum(first[_RAISED], second.probabilities[0, _RAISED])
