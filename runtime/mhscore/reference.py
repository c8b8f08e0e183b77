"""Outputs stored in a bundle at export. A back end is used only after it reproduces them."""

from pathlib import Path

import msgspec
import numpy as np

from mhscore import layout
from mhscore.scoring.pipeline import Pipeline

_TEXTS = (
    "Wound is clean and dry. Sutures out on Friday.",
    "Low and tearful most days, and constantly on edge. Denies thoughts of suicide.",
    "I have decided to end my life and have written to my family.",
)


def write_reference(folder: Path, pipeline: Pipeline) -> None:
    outputs = {text: pipeline.encode_text(text).probabilities.astype(float).round(4).tolist() for text in _TEXTS}
    (folder / layout.REFERENCE).write_bytes(msgspec.json.encode(outputs))


def replay_reference(folder: Path, pipeline: Pipeline) -> float:
    """Return the largest change in any probability, which is NaN if the model gives NaN."""
    stored = msgspec.json.decode((folder / layout.REFERENCE).read_bytes(), type=dict[str, list[list[float]]])
    return float(np.max([np.abs(pipeline.encode_text(text).probabilities - rows).max() for text, rows in stored.items()]))
