"""The loss. Only outputs that a text is labelled for receive a gradient."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from mhscore.scheme import COLUMN, COLUMNS, FOREIGN, RISK_LADDER, SIGNAL_COLUMNS
from mhscore_train.batches import Unit
from mhscore_train.model import SentenceModel, TorchEncoder

_MOST_WINDOWS = 12
_COLUMN_WEIGHTS = torch.ones(len(COLUMNS))
_COLUMN_WEIGHTS[SIGNAL_COLUMNS] = 2.0
_COLUMN_WEIGHTS[[COLUMN["risk_low"], COLUMN[FOREIGN]]] = 4.0


def group_loss(model: SentenceModel, units: Sequence[Unit], sees_history: bool) -> Tensor:
    """The summed loss of units of similar length."""
    units = [_deciding_windows(model, unit) for unit in units]
    model.train()
    logits, _ = model([window for unit in units for window in unit.windows])
    sizes = [sum(len(window.bounds) - 1 for window in unit.windows) for unit in units]
    weights = _COLUMN_WEIGHTS.to(logits.device)
    losses = []
    for unit, rows in zip(units, logits.split(sizes), strict=True):
        if unit.targets is not None:
            losses.append(cross_entropy(rows, torch.from_numpy(unit.targets).to(rows.device), weights, reduction="sum"))
        for signal, target in unit.record_targets.items():
            # An earlier attempt alone also makes a record moderate.
            alike = ["earlier_attempt"] if sees_history and signal in RISK_LADDER[:2] else []
            peak = rows[:, [COLUMN[name] for name in (signal, *alike)]].max()
            losses.append(unit.label_weight * weights[COLUMN[signal]] * cross_entropy(peak, peak.new_tensor(target)))
    return torch.stack(losses).sum()


def _deciding_windows(model: SentenceModel, unit: Unit) -> Unit:
    """A record's label reaches only its top sentences, so a long record need not hold gradients for the rest."""
    if len(unit.windows) <= _MOST_WINDOWS or unit.targets is not None:
        return unit
    peaks = np.stack([part.probabilities[:, SIGNAL_COLUMNS].max(0) for part in TorchEncoder(model).encode(unit.windows)])
    return replace(unit, windows=[unit.windows[index] for index in np.unique(peaks.argmax(0))])
