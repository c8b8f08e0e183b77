"""Figures on each corpus's development split, through the code that scores in production."""

from collections.abc import Iterator
from typing import Any

from mhscore.records import Record
from mhscore.scoring.pipeline import Pipeline
from mhscore.validation.evaluation import evaluate
from mhscore.validation.labelled import Labelled
from mhscore.validation.sample import score_sample
from mhscore_train.model import TorchEncoder
from mhscore_train.run import Trained


def development_figures(trained: Trained) -> Iterator[tuple[str, dict[str, Any]]]:
    model, windower, spec = trained.checkpoint.model, trained.checkpoint.windower, trained.checkpoint.spec
    pipeline = Pipeline(spec, windower, TorchEncoder(model, mixed_precision=True), spec.name)
    for corpus, examples in trained.development.items():
        items = [Labelled(Record(example.text), labels) for example in examples if (labels := example.record_labels())]
        if any(label != "not_detected" for item in items for label in item.labels.values()):
            sample = score_sample(items, pipeline.score_all)
            if any(head in spec.heads for case in sample.cases for head in case.labels):
                yield corpus, evaluate(sample, spec, spec.name)
