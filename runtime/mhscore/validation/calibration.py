"""Choose thresholds that reach a sensitivity, and judge them on records that they were not fitted on."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mhscore.bundle import Bundle, new_bundle, write_manifest
from mhscore.errors import MhscoreError
from mhscore.scheme import CONDITIONS
from mhscore.spec import ModelSpec
from mhscore.validation.evaluation import review_load, truth_and_weights
from mhscore.validation.metrics import decision_metrics
from mhscore.validation.sample import DECIDING, Case, Sample

FOLDS = 5
FIGURES = "calibration.json"
_LOWEST, _HIGHEST = 0.001, 0.9999
_ROUNDING = 0.00005  # results hold four decimals


@dataclass(frozen=True)
class Target:
    sensitivity: float
    heads: Sequence[str] = ()
    most_routine_per_1000: float | None = None


def calibrate(sample: Sample, spec: ModelSpec, target: Target) -> tuple[ModelSpec, dict[str, Any]]:
    available = sample.heads(spec)
    heads = [*target.heads] or available
    for head in heads:
        cases = [case for case in sample.cases if head in case.labels and head in available]
        if reason := sample.why_no_sensitivity(cases, head, spec.thresholds):
            raise MhscoreError(
                f"Sensitivity for {head} cannot be stated: {reason}{'; choose others with --head' * (len(heads) > 1)}."
            )
    folds = _folds(sample.cases)
    without = [
        _fit([case for case, own in zip(sample.cases, folds, strict=True) if own != fold], spec, heads, target)
        for fold in range(FOLDS)
    ]
    unseen = [without[fold] for fold in folds]
    fitted = _fit(sample.cases, spec, heads, target)
    figures = {
        "target_sensitivity": target.sensitivity,
        "most_routine_per_1000": target.most_routine_per_1000,
        "records": len(sample.cases),
        "not_scored": len(sample.not_scored),
        "sampling": sample.design,
        "thresholds": {"before": spec.thresholds, "after": fitted.thresholds},
        "before": _judge(sample.cases, [spec] * len(folds), heads),
        "held_out": _judge(sample.cases, unseen, heads),
    }
    return fitted, figures


def write_calibrated(source: Bundle, spec: ModelSpec, figures: dict[str, Any], target: Path, overwrite: bool) -> Bundle:
    manifest = source.manifest
    flagged = 1 - figures["held_out"]["review_per_1000"]["none"] / 1000
    with new_bundle(target, overwrite) as folder:
        for name in manifest.files:
            shutil.copyfile(source.verified(name), folder / name)
        (folder / FIGURES).write_bytes(msgspec.json.format(msgspec.json.encode(figures)) + b"\n")
        calibrated = replace(
            manifest,
            model=replace(spec, name=spec.name.removesuffix("-calibrated") + "-calibrated"),
            reference_rates=manifest.reference_rates | {"flagged": round(flagged, 4)},
            calibrated_from=(*manifest.calibrated_from, source.id),
        )
        write_manifest(folder, calibrated)
    return Bundle.open(target)


def _folds(cases: Sequence[Case]) -> list[int]:
    """A person's records, and copies of one text, stay together. Dealing groups in turn spreads the positives evenly."""
    keys = [str(case.record.person or case.record.text or (case.record.source, case.record.line)) for case in cases]
    labels = {key: [case.labels.get(head, "") for head in DECIDING] for key, case in zip(keys, cases, strict=True)}
    order = sorted(labels, key=lambda key: (labels[key], hashlib.sha256(key.encode()).digest()))
    fold = {key: index % FOLDS for index, key in enumerate(order)}
    return [fold[key] for key in keys]


def _fit(cases: Sequence[Case], spec: ModelSpec, heads: Sequence[str], target: Target) -> ModelSpec:
    thresholds = dict(spec.thresholds)
    for head in heads:
        needed = _threshold([case for case in cases if head in case.labels and case.truth(head)], head, target.sensitivity)
        for signal in DECIDING[head]:
            thresholds[signal] = min(needed, thresholds[signal]) if head == "suicide_risk" else needed
    fitted = replace(spec, thresholds=thresholds)
    return fitted if target.most_routine_per_1000 is None else _lighten(cases, fitted, target.most_routine_per_1000)


def _threshold(positives: Sequence[Case], head: str, sensitivity: float) -> float:
    """The conformal bound: counting one unseen positive as missed makes the target hold on new records, on average."""
    probabilities = np.array([case.probability(head) for case in positives])
    order = probabilities.argsort()
    weights = np.array([case.weight for case in positives])[order]
    unseen = weights.mean() if len(weights) else 1.0
    affordable = np.flatnonzero(weights.cumsum() - weights + unseen <= (1 - sensitivity) * (weights.sum() + unseen) + 1e-9)
    if not len(affordable):
        needed = int(np.ceil(np.ceil(sensitivity / (1 - sensitivity) - 1e-9) * FOLDS / (FOLDS - 1)))
        raise MhscoreError(
            f"Too few records are labelled positive for {head}: {sensitivity:g} needs about {needed}, from different people."
        )
    threshold = float(probabilities[order[affordable[-1]]]) - _ROUNDING
    if threshold < _LOWEST:
        raise MhscoreError(
            f"No useful threshold reaches {sensitivity:g} for {head}: the model sees nothing in too many of the positives; "
            "choose a lower target, or train on your own records."
        )
    return round(threshold, 5)


def _lighten(cases: Sequence[Case], spec: ModelSpec, most_routine: float) -> ModelSpec:
    """Raise only the thresholds behind routine flags, and only as far as the load demands."""

    def raised(floor: float) -> ModelSpec:
        higher = {name: max(spec.thresholds[name], round(floor, 5)) for name in (*CONDITIONS, "hopelessness")}
        return replace(spec, thresholds=spec.thresholds | higher)

    def fits(floor: float) -> bool:
        return review_load(cases, [raised(floor)] * len(cases))["routine"] <= most_routine

    low, high = 0.0, _HIGHEST
    if not fits(high):
        raise MhscoreError(f"No thresholds bring routine flags down to {most_routine:g} in 1,000 records.")
    while high - low > _ROUNDING:
        middle = (low + high) / 2
        low, high = (low, middle) if fits(middle) else (middle, high)
    return raised(high)


def _judge(cases: Sequence[Case], specs: Sequence[ModelSpec], heads: Sequence[str]) -> dict[str, Any]:
    figures = {}
    for head in heads:
        pairs = [(case, spec) for case, spec in zip(cases, specs, strict=True) if head in case.labels]
        truth, weights = truth_and_weights([case for case, _ in pairs], head)
        figures[head] = decision_metrics(truth, np.array([case.flagged(head, spec.thresholds) for case, spec in pairs]), weights)
    return {"heads": figures, "review_per_1000": review_load(cases, specs)}
