"""Fit a torch classifier to labelled chunks. A run that is cut off resumes to the same weights."""

import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from mhscore.classifiers.chunks import Tokens
from mhscore.classifiers.protocol import TARGETS
from mhscore.encoder import Floats
from mhscore.errors import MhscoreError
from mhscore_train.gradients import descend
from mhscore_train.loop import STATE
from mhscore_train.model import autocast, best_device
from mhscore_train.screening.recipe import Recipe

UNLABELLED = -100  # what cross_entropy ignores
SAVE_SECONDS = 60
_WARM_UP = 0.1
_HEAD_LEARNING_RATE = 1e-3
_BATCHES_SORTED_TOGETHER = 30
_INFERENCE_BATCH = 16


class Chunk(NamedTuple):
    tokens: Tokens
    person: str
    labels: list[int]  # one for each target


def padded(rows: Sequence[Tokens], filler: int) -> tuple[Tensor, Tensor]:
    """Token ids and their mask. Fewer distinct shapes let the CPU kernels be reused."""
    length = -(-max(map(len, rows)) // 4) * 4
    ids = torch.tensor([row + [filler] * (length - len(row)) for row in rows])
    mask = torch.arange(length) < torch.tensor([len(row) for row in rows])[:, None]
    return ids.to(best_device()), mask.long().to(best_device())


@torch.no_grad()
def inferred(model: Callable[[Sequence[Tokens]], Sequence[Tensor]], chunks: Sequence[Tokens]) -> list[Floats]:
    """Each of the model's outputs for all the chunks, which it reads in order of length."""
    order = np.argsort([len(chunk) for chunk in chunks], kind="stable")
    batches = (
        model([chunks[at] for at in order[start : start + _INFERENCE_BATCH]]) for start in range(0, len(order), _INFERENCE_BATCH)
    )
    return [torch.cat(parts).float().cpu().numpy()[order.argsort()] for parts in zip(*batches, strict=True)]


def level_weights(labels: Sequence[int], target: str, balanced: bool) -> Floats:
    counts = np.bincount([label for label in labels if label != UNLABELLED], minlength=len(TARGETS[target]))
    weights = counts.sum() / np.count_nonzero(counts) / counts.clip(1) if balanced else np.ones(len(counts))
    return np.asarray(weights, np.float32)


def fit(model: nn.Module, chunks: Sequence[Chunk], recipe: Recipe, folder: Path, run: str) -> None:
    """`model` turns a list of token lists into logits for each target. `run` identifies the recipe and data."""
    training, device = recipe.training, best_device()
    steps = [batch for epoch in range(training.epochs) for batch in _batches(chunks, training.batch, f"{recipe.seed} {epoch}")]
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    body, head = ([weight for name, weight in trained.items() if name.startswith("head.") == own] for own in (False, True))
    groups: list[dict[str, Any]] = [{"params": body}, {"params": head, "lr": _HEAD_LEARNING_RATE}]
    optimizer = torch.optim.AdamW(groups, training.learning_rate, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, int(_WARM_UP * len(steps)), len(steps))
    scaler = torch.amp.GradScaler(device.type, enabled=device.type == "cuda")
    parts = {"optimizer": optimizer, "schedule": schedule, "scaler": scaler}
    weights = [
        torch.from_numpy(level_weights(labels, target, training.balanced)).to(device)
        for target, labels in zip(recipe.targets, zip(*(chunk.labels for chunk in chunks), strict=True), strict=True)
    ]

    done, saved_at = 0, time.monotonic()
    if (folder / STATE).exists():
        state = torch.load(folder / STATE, map_location="cpu", weights_only=True)
        if state["run"] != run:
            raise MhscoreError(f"{folder} holds an unfinished run of another recipe or other data; pass --overwrite.")
        model.load_state_dict(state["model"], strict=False)
        for name, part in parts.items():
            part.load_state_dict(state[name])
        done = state["done"]

    model.train(training.dropout)
    progress = tqdm(steps[done:], f"Training {recipe.name}", len(steps), initial=done, unit="step", mininterval=1)
    for number, batch in enumerate(progress, done + 1):
        torch.manual_seed(recipe.seed + number)  # so dropout after a resume is what it would have been
        with autocast(device):
            logits = model([chunk.tokens for chunk in batch])
        labels = torch.tensor([chunk.labels for chunk in batch], device=device).T
        losses = (
            nn.functional.cross_entropy(own.float(), wanted, weight, reduction="sum")
            for own, wanted, weight in zip(logits, labels, weights, strict=True)
        )
        loss = torch.stack([*losses]).mean() / training.batch
        descend(loss, trained.values(), optimizer, schedule, scaler)
        progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        if time.monotonic() - saved_at >= SAVE_SECONDS:
            saved = {name: part.state_dict() for name, part in parts.items()}
            torch.save({"run": run, "done": number, "model": trained, **saved}, folder / f"{STATE}.partial")
            (folder / f"{STATE}.partial").replace(folder / STATE)
            saved_at = time.monotonic()
    model.eval()


def _batches(chunks: Sequence[Chunk], size: int, seed: str) -> list[list[Chunk]]:
    """Chunks of like length share a batch, so that little is padding."""
    rng, batches = random.Random(seed), []
    shuffled, pool_size = rng.sample(chunks, len(chunks)), size * _BATCHES_SORTED_TOGETHER
    for start in range(0, len(shuffled), pool_size):
        pool = sorted(shuffled[start : start + pool_size], key=lambda chunk: len(chunk.tokens))
        batches += [pool[at : at + size] for at in range(0, len(pool), size)]
    rng.shuffle(batches)
    return batches
