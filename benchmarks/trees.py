"""Compiled trees beside XGBoost's own predictor and tl2cgen: python benchmarks/trees.py CHECKPOINT DATA

CHECKPOINT comes from a recipe of the trees family, and DATA is what it learnt from. It needs: pip install tl2cgen
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tl2cgen
import treelite
import xgboost

from measure import seconds
from mhscore import layout
from mhscore.bundle import file_sha256
from mhscore.classifiers.chunks import chunks
from mhscore.classifiers.trees import CompiledTrees
from mhscore.encoder import Floats
from mhscore.readers.fields import Fields
from mhscore_export.tree_library import compile_trees
from mhscore_train.screening.datasets import open_dataset
from mhscore_train.screening.encoder import ChunkEncoder
from mhscore_train.screening.run import read_spec
from mhscore_train.screening.trees import embedded

ROWS = 1024
CALL_SIZES = (1, 32, ROWS)
REPEATS = 7

Predict = Callable[[Floats], Any]


def through_tl2cgen(file: Path, library: Path, **parameters: Any) -> Predict:
    tl2cgen.export_lib(treelite.frontend.load_xgboost_model(file, format_choice="json"), "gcc", library, parameters)
    predictor = tl2cgen.Predictor(library, nthread=1)
    return lambda rows: predictor.predict(tl2cgen.DMatrix(rows))


def rate(predict: Predict, vectors: Floats, size: int) -> float:
    calls = [vectors[start : start + size] for start in range(0, len(vectors), size)]
    return len(vectors) / min(seconds(lambda: [*map(predict, calls)]) for _ in range(REPEATS))


def main(checkpoint: Path, data: Path, scratch: Path) -> None:
    spec, embedder = read_spec(checkpoint), ChunkEncoder.load(checkpoint, ())
    texts = (sample.text for sample in open_dataset(data, Fields()).part("train", ROWS))
    vectors = embedded(
        embedder, [tokens for text in texts for _, tokens in chunks(text, spec.chunk_words, embedder.tokenise)][:ROWS]
    )
    target = spec.targets[0]
    file, library = checkpoint / layout.booster(target), scratch / "ours.so"
    booster = xgboost.Booster({"nthread": 1}, model_file=file)
    compile_trees({target: file}, library)
    ours = CompiledTrees(library, file_sha256(library), [target])
    systems: dict[str, Predict] = {
        "XGBoost `inplace_predict`": partial(booster.inplace_predict, validate_features=False),
        "tl2cgen": through_tl2cgen(file, scratch / "plain.so"),
        "tl2cgen, thresholds quantised": through_tl2cgen(file, scratch / "quantised.so", quantize=1),
        "mhscore": lambda rows: ours.probabilities(rows)[0],
    }
    expected = booster.inplace_predict(vectors).reshape(len(vectors), -1)[:, -1]
    print(f"{target}: {spec.chosen[target]}. Rows a second on one core.\n")
    print(f"| Predictor | {' | '.join(f'{size:,} a call' for size in CALL_SIZES)} | Largest difference |\n{'|---' * 5}|")
    for name, predict in systems.items():
        difference = np.abs(predict(vectors).reshape(len(vectors), -1)[:, -1] - expected).max()
        print(f"| {name} | {' | '.join(f'{rate(predict, vectors, size):,.0f}' for size in CALL_SIZES)} | {difference:.0e} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(folder))
