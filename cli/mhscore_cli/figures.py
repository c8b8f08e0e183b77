"""What `evaluate`, `calibrate` and `train` share: loading a labelled sample, and printing its figures."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from mhscore.bundle import Bundle
from mhscore.readers.fields import Fields
from mhscore.records import Record
from mhscore.results import Result
from mhscore.scorer import Scorer
from mhscore.validation.labelled import read_labelled
from mhscore.validation.sample import Sample, score_sample, stored_scores_hold
from mhscore_cli.batch import progress

_SHOWN = {
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "PPV",
    "auc": "AUC",
    "flags_per_1000": "flags per 1,000",
}


def load_sample(path: Path, fields: Fields, inputs: Sequence[str], bundle: Bundle, device: str, rate: float | None) -> Sample:
    def score(records: list[Record]) -> Iterable[Result]:
        return progress(Scorer(bundle, device).score(records), len(records))

    items = read_labelled(path, fields, inputs)
    stored_scores_hold(items, bundle)
    return score_sample(items, score, rate)


def head_lines(heads: dict[str, dict[str, Any]]) -> Iterator[str]:
    for head, figures in heads.items():
        yield f"  {head}"
        for name, title in _SHOWN.items():
            if estimate := figures.get(name):
                value, low, high = (f"{estimate[part]:.{0 if 'per' in name else 3}f}" for part in ("value", "low", "high"))
                yield f"    {title:16}{value} ({low} to {high})"
        if figures.get("withheld"):
            yield f"    Sensitivity is not stated: {figures['withheld']}."


def load_line(load: dict[str, float] | None) -> str:
    counts = ", ".join(f"{level} {count:g}" for level, count in load.items()) if load else "not stated"
    return f"  Review per 1,000 scored records: {counts}"
