"""The optimisation loop, which can stop at any point and resume to the same weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from mhscore.errors import MhscoreError
from mhscore.scheme import COLUMNS
from mhscore_train.batches import Step, Unit
from mhscore_train.gradients import set_gradients, side_by_side
from mhscore_train.loss import Imitation, deciding_windows, group_loss
from mhscore_train.model import SentenceModel, autocast, half_precision
from mhscore_train.original import Original
from mhscore_train.pruning import Pruner, fit_shapes
from mhscore_train.recipe import Training

STATE = "resume.pt"
_WARM_UP = 0.06
_TOKENS_A_SENTENCE = 16


def fit(model: SentenceModel, steps: Sequence[Step], training: Training, sees_history: bool, folder: Path, run: str) -> None:
    """Train in place. `run` identifies the recipe and data; saved state from another run is refused."""
    device = model.head.bias.device
    # Frozen word vectors keep words that training never shows in line with their synonyms.
    model.backbone.get_input_embeddings().requires_grad_(False)
    widths = (unit.targets.shape[1] for step in steps for group in step for unit in group if unit.targets is not None)
    teacher_width = next(widths, len(COLUMNS)) - len(COLUMNS)
    imitation = Imitation(model.head.weight.shape[1], teacher_width, training.teacher_vector_weight).to(device)
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in model.backbone.parameters() if weight.requires_grad]},
        {"params": [*model.head.parameters(), *imitation.parameters()], "lr": training.head_learning_rate},
    ]
    optimizer = torch.optim.AdamW(groups, lr=training.learning_rate, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, int(_WARM_UP * len(steps)), len(steps))
    scaler = torch.amp.GradScaler(device.type, enabled=half_precision(device) == torch.float16)
    parts = {"model": model, "imitation": imitation, "optimizer": optimizer, "schedule": schedule, "scaler": scaler}
    pruner, original = None, Original(model) if training.has_original else None
    if training.keep < 1:
        parts["pruner"] = pruner = Pruner(model.backbone, training.keep, len(steps))

    done = 0
    if (folder / STATE).exists():
        state = torch.load(folder / STATE, map_location="cpu", weights_only=True)
        if state["run"] != run:
            raise MhscoreError(f"{folder} holds an unfinished run of another recipe or other data; pass --overwrite.")
        fit_shapes(model, state["model"])
        for name, part in parts.items():
            part.load_state_dict(state[name])
        done = state["done"]

    def loss_of(group: list[Unit]) -> Tensor:
        with autocast(device):
            loss = group_loss(model, imitation, None if group[0].spoken else original, group, sees_history)
        return scaler.scale(loss * _TOKENS_A_SENTENCE / training.batch_tokens)

    trained = [weight for group in groups for weight in group["params"]]
    seed, mean_loss = torch.initial_seed(), None
    progress = tqdm(total=len(steps), initial=done, desc="Training", unit="step", mininterval=1)
    with progress, side_by_side(model) as pool:
        for number, step in enumerate(steps[done:], done + 1):
            step = [[deciding_windows(model, unit) for unit in group] for group in step]
            model.train()
            # Seeded by step, so dropout after a resume is what it would have been.
            total = set_gradients(pool, trained, loss_of, step, seed + number) / scaler.get_scale()
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(model.parameters(), 5.0)
            if pruner:
                pruner.observe(number)
            scaler.step(optimizer)
            scaler.update()
            schedule.step()
            optimizer.zero_grad()
            if pruner:
                pruner.cut(number, optimizer)
            if number % training.save_every == 0:
                saved = {name: part.state_dict() for name, part in parts.items()}
                torch.save({"run": run, "done": number, **saved}, folder / f"{STATE}.partial")
                (folder / f"{STATE}.partial").replace(folder / STATE)
            mean_loss = total if mean_loss is None else 0.99 * mean_loss + 0.01 * total
            progress.set_postfix(loss=f"{mean_loss:.3f}", refresh=False)
            progress.update()
