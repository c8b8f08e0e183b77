"""The loss. Only outputs that a text is labelled for receive a gradient."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import normalize

from mhscore.scheme import COLUMN, COLUMNS, FOREIGN, RISK_LADDER, SIGNAL_COLUMNS
from mhscore_train.batches import Unit
from mhscore_train.model import SentenceModel, TorchEncoder
from mhscore_train.original import Original

_MOST_WINDOWS = 12
_ORIGINAL_BESIDE_LABELS, _ORIGINAL_ALONE = 0.25, 0.7
_COLUMN_WEIGHTS = torch.ones(len(COLUMNS))
_COLUMN_WEIGHTS[SIGNAL_COLUMNS] = 2.0
_COLUMN_WEIGHTS[[COLUMN["risk_low"], COLUMN[FOREIGN]]] = 4.0


class Imitation(nn.Module):
    """Draws each sentence's vector toward the teacher's, through a projection that is dropped after training."""

    def __init__(self, width: int, teacher_width: int, weight: float) -> None:
        super().__init__()
        self.projection = nn.Parameter(torch.randn(width, teacher_width) * 0.01)
        self.weight = weight

    def forward(self, vectors: Tensor, wanted: Tensor) -> Tensor:
        return self.weight * (wanted.any(1).sum() - (normalize(vectors @ self.projection) * wanted).sum())


def group_loss(
    model: SentenceModel, imitation: Imitation, original: Original | None, units: Sequence[Unit], sees_history: bool
) -> Tensor:
    """The summed loss of units of similar length."""
    windows = [window for unit in units for window in unit.windows]
    logits, vectors, *_ = reading = model(windows)
    sizes = [sum(len(window.bounds) - 1 for window in unit.windows) for unit in units]
    weights = _COLUMN_WEIGHTS.to(logits.device)
    losses = []
    has_targets = torch.from_numpy(np.repeat([unit.targets is not None for unit in units], sizes)).to(logits.device)
    if original:
        probabilities, distance = original.compare(windows, reading)
        say = torch.where(has_targets, _ORIGINAL_BESIDE_LABELS, _ORIGINAL_ALONE)[:, None]
        losses += [distance, cross_entropy(logits, probabilities, say * weights, reduction="sum")]
    if labelled := [unit.targets for unit in units if unit.targets is not None]:
        targets = torch.from_numpy(np.concatenate(labelled)).to(logits.device)
        losses.append(cross_entropy(logits[has_targets], targets[:, : len(COLUMNS)], weights, reduction="sum"))
        losses.append(imitation(vectors[has_targets], targets[:, len(COLUMNS) :]))
    for unit, rows in zip(units, logits.split(sizes), strict=True):
        if unit.targets is None and not original:  # or the foreign passages would be the only lesson in language
            losses.append(cross_entropy(rows[:, COLUMN[FOREIGN]], rows.new_zeros(len(rows)), reduction="sum"))
        for signal, target in unit.record_targets.items():
            # An earlier attempt alone also makes a record moderate.
            alike = ["earlier_attempt"] if sees_history and signal in RISK_LADDER[:2] else []
            peak = rows[:, [COLUMN[name] for name in (signal, *alike)]].max()
            losses.append(unit.label_weight * weights[COLUMN[signal]] * cross_entropy(peak, peak.new_tensor(target)))
    return torch.stack(losses).sum()


def deciding_windows(model: SentenceModel, unit: Unit) -> Unit:
    """A record's label reaches only its top sentences, so a long record need not hold gradients for the rest."""
    if len(unit.windows) <= _MOST_WINDOWS or unit.targets is not None:
        return unit
    peaks = np.stack([part.probabilities[:, SIGNAL_COLUMNS].max(0) for part in TorchEncoder(model).encode(unit.windows)])
    return replace(unit, windows=[unit.windows[index] for index in np.unique(peaks.argmax(0))])
