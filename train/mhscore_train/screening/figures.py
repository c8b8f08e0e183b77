"""The paper's six metrics, by chunk and by person, with 95% intervals from resampling people."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from mhscore.classifiers.pooling import Pooling, pool
from mhscore.classifiers.protocol import Classifier
from mhscore.records import Turn
from mhscore_train.reproduce.tables import RESAMPLES, Figure
from mhscore_train.screening.samples import Sample

Indices = NDArray[np.intp]

METRICS = ("Precision", "Recall", "F1", "Specificity", "Hamming loss", "AUC", "AUC of labels", "Balanced accuracy")


class Row(Struct, frozen=True, array_like=True):
    person: int
    label: int
    probabilities: list[float]
    record: int = 0


def predict(classifier: Classifier, samples: Sequence[Sample]) -> dict[str, list[Row]]:
    """By target, a row for each labelled chunk."""
    judged = classifier.judge([[Turn(None, sample.text)] for sample in samples])
    people: dict[str, int] = {}
    rows: dict[str, list[Row]] = {}
    for record, (sample, chunks) in enumerate(zip(samples, judged, strict=True)):
        person = people.setdefault(sample.person, len(people))
        for target in (target for target in classifier.targets if target in sample.labels):
            label = sample.labels[target]
            rows.setdefault(target, []).extend(Row(person, label, [*one.probabilities[target]], record) for one in chunks)
    return rows


def by_person(rows: Sequence[Row], pooling: Pooling) -> dict[str, Figure]:
    """Where anyone's records differ in their label, each record is pooled alone, since grouping by label would give it away."""
    is_mixed = len({(row.person, row.label) for row in rows}) > len({row.person for row in rows})
    grouped: dict[tuple[int, int, int], list[list[float]]] = {}
    for row in rows:
        grouped.setdefault((row.person, row.label, row.record * is_mixed), []).append(row.probabilities)
    return by_chunk([Row(person, label, pool(np.array(own), pooling)) for (person, label, _), own in grouped.items()])


def by_chunk(rows: Sequence[Row]) -> dict[str, Figure]:
    """A metric that the labels leave undefined, as AUC is with one class, is left out."""
    people = np.unique([row.person for row in rows], return_inverse=True)[1]
    truth, probabilities = np.array([row.label for row in rows]), np.array([row.probabilities for row in rows])
    ranks = np.array([np.unique(column, return_inverse=True)[1] for column in probabilities.T])
    count, predicted, rng = people.max() + 1, probabilities.argmax(1), np.random.default_rng(0)
    draws = (np.bincount(rng.integers(count, size=count), minlength=count)[people] for _ in range(RESAMPLES))
    with np.errstate(invalid="ignore", divide="ignore"):
        values = _metrics(truth, predicted, ranks, np.ones_like(people))
        resampled = np.array([_metrics(truth, predicted, ranks, weights) for weights in draws])
    return {
        name: Figure(*(round(float(number), 4) for number in (value, *np.nanquantile(own, (0.025, 0.975)))))
        for name, value, own in zip(METRICS, values, resampled.T, strict=True)
        if np.isfinite(value)
    }


def _metrics(truth: Indices, predicted: Indices, ranks: Indices, weights: Indices) -> list[float]:
    """Each level against the rest, weighted by how often it is true."""
    levels = len(ranks)
    table = np.bincount(truth * levels + predicted, weights, levels**2).reshape(levels, levels)
    present, total = table.sum(1) > 0, table.sum()
    right, true, said = table.diagonal()[present], table.sum(1)[present], table.sum(0)[present]
    recall, specificity = right / true, 1 - (said - right) / (total - true)
    aucs = [_auc(ranks[level], weights * (truth == level), weights * (truth != level)) for level in np.flatnonzero(present)]
    each = np.array(
        [right / said.clip(1), recall, 2 * right / (true + said), specificity, 1 - recall, aucs, (recall + specificity) / 2]
    )
    return [*(each @ true / total), recall.mean()]


def _auc(ranks: Indices, positive: Indices, negative: Indices) -> float:
    positives, negatives = np.bincount(ranks, positive), np.bincount(ranks, negative)
    return float(positives @ (negatives.cumsum() - negatives / 2) / (positives.sum() * negatives.sum()))
