"""Outputs stored in a bundle at export. A back end is used only after it reproduces them."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np

from mhscore.encoder import Floats, join
from mhscore.records import Record
from mhscore.scoring.pipeline import Pipeline

_TEXTS = (
    "Wound is clean and dry. Sutures out on Friday.",
    "Low and tearful most days, and constantly on edge. Denies thoughts of suicide.",
    "I have decided to end my life and have written to my family.",
)


def write_reference(path: Path, pipeline: Pipeline) -> None:
    outputs = {text: rows.astype(float).round(4).tolist() for text, rows in _outputs(_TEXTS, pipeline).items()}
    path.write_bytes(msgspec.json.encode(outputs))


def replay_reference(path: Path, pipeline: Pipeline) -> float:
    """Return the largest change in any probability, which is NaN if the model gives NaN."""
    stored = msgspec.json.decode(path.read_bytes(), type=dict[str, list[list[float]]])
    return float(np.max([np.abs(rows - stored[text]).max() for text, rows in _outputs(stored, pipeline).items()]))


def _outputs(texts: Iterable[str], pipeline: Pipeline) -> dict[str, Floats]:
    """One call, as in scoring, so that batching is checked too."""
    windows = {text: pipeline.prepare(Record(text)).windows for text in texts}
    encoded = iter(pipeline.encoder.encode([window for own in windows.values() for window in own]))
    return {text: join([next(encoded) for _ in own]).probabilities for text, own in windows.items()}
