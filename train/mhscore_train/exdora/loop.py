"""Adam with a warm-up and no dropout. A run that is cut off resumes to the same weights, and a finished one is not repeated."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from mhscore.private_files import replacing
from mhscore_train.exdora.recipe import Stage
from mhscore_train.gradients import descend
from mhscore_train.model import autocast, best_device, half_precision

SAVE_SECONDS = 60
_WARM_UP = 0.1

Item = TypeVar("Item")


def optimise(model: nn.Module, items: Sequence[Item], loss_of: Callable[[Item], Tensor], stage: Stage, state: Path) -> None:
    """Train what is not frozen. The name of `state` must identify all that the weights depend on."""
    device, batches = best_device(), [items[at : at + stage.batch] for at in range(0, len(items), stage.batch)]
    trained = {name: weight for name, weight in model.to(device).eval().named_parameters() if weight.requires_grad}
    new, pretrained = ([weight for name, weight in trained.items() if (".layers." in name) == old] for old in (False, True))
    groups = [{"params": new, "lr": stage.learning_rate}, {"params": pretrained, "lr": stage.backbone_learning_rate}]
    optimizer = torch.optim.Adam(groups, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, int(_WARM_UP * len(batches)), len(batches))
    scaler = torch.amp.GradScaler(device.type, enabled=half_precision(device) == torch.float16)
    parts = {"optimizer": optimizer, "schedule": schedule, "scaler": scaler}

    done, saved_at = 0, time.monotonic()
    if state.exists():
        saved = torch.load(state, map_location="cpu", weights_only=True)
        model.load_state_dict(saved["model"], strict=False)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        done = saved["done"]

    name = f"Training: {state.stem.partition('-')[0]}"
    for number, batch in enumerate(tqdm(batches[done:], name, len(batches), False, initial=done, disable=None), done + 1):
        with autocast(device):
            loss = torch.stack([loss_of(item) for item in batch]).mean()
        descend(loss, trained.values(), optimizer, schedule, scaler)
        if number == len(batches) or time.monotonic() - saved_at >= SAVE_SECONDS:
            with replacing(state) as file:
                torch.save({"done": number, "model": trained, **{name: part.state_dict() for name, part in parts.items()}}, file)
            saved_at = time.monotonic()
