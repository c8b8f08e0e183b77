"""Examples as token ids with the outputs that the model should give. Windows are cut later, after splitting."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from mhscore.encoder import Floats
from mhscore.scheme import COLUMN, COLUMNS, CONDITIONS, FOREIGN, FREQUENCIES, PHQ4_ITEMS, RISK_LADDER, RISK_LEVELS
from mhscore.sentences import Span
from mhscore.windows import Windower
from mhscore_train.examples import Example, Tag


@dataclass(frozen=True)
class Item:
    text: str
    spans: list[Span]
    tokens: list[list[int]]
    targets: Floats | None  # sentences by columns; a teacher's sentence vector may follow in each row
    record_targets: dict[str, float]  # by signal
    label_weight: float
    spoken: bool = False  # a conversation

    @property
    def quiet(self) -> bool:
        return not self.record_targets and self.targets is not None and self.targets[:, : len(COLUMNS)].max() < 0.1


def make_item(example: Example, windower: Windower, label_weight: float) -> Item:
    if example.turns is None:
        spans, tokens = windower.sentences(example.text)
    else:
        places, spans, tokens = windower.conversation(example.turns)
        offsets = list(accumulate((len(turn.text) + 1 for turn in example.turns), initial=0))
        spans = [Span(offsets[turn] + start, offsets[turn] + end) for turn, (start, end) in zip(places, spans, strict=True)]
    targets = None if example.tags is None else sentence_targets(example.tags, spans)
    labels = record_targets(example) if label_weight else {}
    return Item(example.text, spans, tokens, targets, labels, label_weight, example.turns is not None)


def sentence_targets(tags: Sequence[Tag], spans: Sequence[Span]) -> Floats:
    targets = np.zeros((len(spans), len(COLUMNS)), np.float32)
    starts = [span.start for span in spans]
    for tag in tags:
        names = [FOREIGN if tag.finding == FOREIGN else f"{tag.finding}:{tag.assertion}"]
        names += tag.signals()
        if tag.assertion == "present":
            items = [item for item, finding in PHQ4_ITEMS.items() if finding == tag.finding]
            names += [f"{item}>={n}" for item in items for n in FREQUENCIES if n <= tag.frequency]
        targets[max(bisect_left(starts, tag.position) - 1, 0), [COLUMN[name] for name in names]] = 1
    return targets


def record_targets(example: Example) -> dict[str, float]:
    targets = {head: float(example.labels[head] == "detected") for head in CONDITIONS if head in example.labels}
    if example.labels.get("suicide_risk") == "detected":  # the level is not known
        targets[RISK_LADDER[0]] = 1.0
    elif "suicide_risk" in example.labels:
        level = RISK_LEVELS.index(example.labels["suicide_risk"])
        targets |= {signal: float(level > rung) for rung, signal in enumerate(RISK_LADDER)}
    return targets
