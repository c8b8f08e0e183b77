"""Add a teacher's probabilities and sentence vectors to the targets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from mhscore.encoder import Encoded, join
from mhscore.explain.ranking import unit
from mhscore_train.checkpoint import Checkpoint
from mhscore_train.model import TorchEncoder
from mhscore_train.targets import Item

_ITEMS_A_CALL = 2048


def taught(items: Sequence[Item], teacher: Checkpoint, weight: float, skip_quiet: bool) -> list[Item]:
    """Blend its probabilities into sentence labels, or use them alone where there are none. A zero vector teaches nothing."""
    asked = [item for item in items if not (skip_quiet and item.quiet) and not item.spoken]
    outputs: dict[str, Encoded] = {}
    for start in tqdm(range(0, len(asked), _ITEMS_A_CALL), desc="Asking the teacher", leave=False):
        outputs |= _outputs(asked[start : start + _ITEMS_A_CALL], teacher)
    # What all sentences share would otherwise dominate each cosine.
    centre = np.mean([output.vectors.mean(0) for output in outputs.values()], 0) if outputs else 0

    def with_teacher(item: Item) -> Item:
        if item.text not in outputs:
            padding = (0, 0), (0, teacher.model.head.weight.shape[1])
            return item if item.targets is None else replace(item, targets=np.pad(item.targets, padding))
        soft, vectors = outputs[item.text]
        blended = soft if item.targets is None else (1 - weight) * item.targets + weight * soft
        return replace(item, targets=np.hstack([blended, unit(vectors - centre)]))

    return [with_teacher(item) for item in items]


def _outputs(items: Sequence[Item], teacher: Checkpoint) -> dict[str, Encoded]:
    windows = {}
    for item in items:
        spans, tokens = teacher.windower.sentences(item.text)
        if spans == item.spans:  # two tokenizers may cut an overlong sentence differently
            windows[item.text] = teacher.windower.windows(tokens)
    encoded = iter(TorchEncoder(teacher.model, mixed_precision=True).encode([w for group in windows.values() for w in group]))
    return {text: join([next(encoded) for _ in group]) for text, group in windows.items()}
