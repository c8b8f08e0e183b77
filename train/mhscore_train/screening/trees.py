"""XGBoost on sentence embeddings, with the paper's five-fold grid search."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import xgboost
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedGroupKFold
from tqdm import tqdm

from mhscore import layout
from mhscore.classifiers.chunks import Tokens
from mhscore.classifiers.protocol import TARGETS
from mhscore.encoder import Floats
from mhscore.errors import MhscoreError
from mhscore.explain.ranking import unit
from mhscore.private_files import replacing
from mhscore_train.model import autocast, best_device
from mhscore_train.screening.encoder import ChunkEncoder
from mhscore_train.screening.loop import UNLABELLED, Chunk, inferred, level_weights
from mhscore_train.screening.recipe import Recipe

FOLDS = 5
SEARCH = "search.json"  # the score of each setting so far, so that a search which is cut off resumes
# Embeddings are dense and alike in scale, so few bins and few columns a tree lose little and save much time.
_SETTINGS = {"max_bin": 64, "colsample_bytree": 0.3, "subsample": 0.8}


def embedded(embedder: ChunkEncoder, chunks: Sequence[Tokens]) -> Floats:
    """Mean token states of unit length, as sentence-transformers gives for its all-* models."""
    return unit(inferred(lambda batch: [embedder.vectors(batch)], chunks)[0])


def grow(embedder: ChunkEncoder, chunks: Sequence[Chunk], recipe: Recipe, folder: Path, run: str) -> dict[str, dict[str, float]]:
    """Save a booster for each target, and return the settings that won."""
    with autocast(best_device()):
        vectors = embedded(embedder, [chunk.tokens for chunk in chunks])
    people, chosen = np.array([chunk.person for chunk in chunks]), {}
    for target, labels in zip(recipe.targets, np.array([chunk.labels for chunk in chunks]).T, strict=True):
        known = labels != UNLABELLED
        weights = level_weights(labels.tolist(), target, recipe.training.balanced)[labels[known]]
        data = xgboost.DMatrix(vectors[known], labels[known], weight=weights)
        if min(len(set(people[known])), np.bincount(labels[known]).max()) < FOLDS:
            raise MhscoreError(f"Too few people have a label for {target} to search over {FOLDS} folds.")
        scores = _search(data, people[known], target, recipe, folder / SEARCH, run)
        trees, depth, rate = best = max(scores, key=scores.__getitem__)
        xgboost.train(_parameters(target, depth, rate, recipe.seed), data, trees).save_model(folder / layout.booster(target))
        chosen[target] = {"trees": trees, "depth": depth, "learning_rate": rate, "cross_validated_f1": round(scores[best], 4)}
    return chosen


def _search(
    data: xgboost.DMatrix, people: np.ndarray, target: str, recipe: Recipe, path: Path, run: str
) -> dict[tuple[int, int, float], float]:
    """Weighted F1 for each setting. Nobody is on both sides of a fold, and a smaller forest is the start of a larger."""
    done = msgspec.json.decode(path.read_bytes(), type=dict[str, list[float]]) if path.exists() else {}
    labels, grid = data.get_label(), recipe.grid
    scores: dict[tuple[int, int, float], float] = {}
    folds = [*StratifiedGroupKFold(FOLDS, shuffle=True, random_state=recipe.seed).split(labels, labels, people)]
    for depth, rate in tqdm([*product(grid.depth, grid.learning_rate)], f"Searching for {target}", unit="setting"):
        if (key := f"{run} {target} {depth} {rate}") not in done:
            predicted = np.zeros((len(grid.trees), len(labels)))
            for inside, outside in folds:
                booster = xgboost.train(_parameters(target, depth, rate, recipe.seed), data.slice(inside), max(grid.trees))
                for row, trees in zip(predicted, grid.trees, strict=True):
                    row[outside] = _by_level(booster.predict(data.slice(outside), iteration_range=(0, trees))).argmax(1)
            done[key] = [float(f1_score(labels, row, average="weighted")) for row in predicted]
            with replacing(path) as file:
                file.write(msgspec.json.encode(done))
        scores |= {(trees, depth, rate): score for trees, score in zip(grid.trees, done[key], strict=True)}
    return scores


def _parameters(target: str, depth: int, rate: float, seed: int) -> dict[str, Any]:
    levels = len(TARGETS[target])
    objective = {"objective": "binary:logistic"} if levels == 2 else {"objective": "multi:softprob", "num_class": levels}
    return {**_SETTINGS, **objective, "max_depth": depth, "learning_rate": rate, "seed": seed}


def _by_level(predicted: Floats) -> Floats:
    return np.stack([1 - predicted, predicted], 1) if predicted.ndim == 1 else predicted


class BoostedModel:
    """XGBoost's own predictor on torch's embeddings: what a compiled bundle must match."""

    def __init__(self, folder: Path, targets: Sequence[str]) -> None:
        self._embedder = ChunkEncoder.load(folder, ())
        self._boosters = [xgboost.Booster(model_file=folder / layout.booster(target)) for target in targets]
        self.tokenise = self._embedder.tokenise

    def probabilities(self, chunks: Sequence[Tokens]) -> list[Floats]:
        vectors = embedded(self._embedder, chunks)
        return [_by_level(booster.inplace_predict(vectors)) for booster in self._boosters]
