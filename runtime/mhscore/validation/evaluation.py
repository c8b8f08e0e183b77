"""The figures of `mhscore evaluate`. They hold no patient text."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from mhscore.errors import MhscoreError
from mhscore.records import Record
from mhscore.scheme import REVIEW_LEVELS, RISK_LEVELS
from mhscore.spec import ModelSpec
from mhscore.validation.metrics import Flags, Numbers, Scores, confusion, decision_metrics, level_agreement
from mhscore.validation.sample import Case, Sample

EVALUATION_VERSION = 1
_NEED_UNFLAGGED = ("sensitivity", "specificity", "f1", "balanced_accuracy", "flags_per_1000", "auc", "calibration_error", "brier")
_MOST_SUBGROUPS = 100


def evaluate(sample: Sample, spec: ModelSpec, bundle_id: str, by: Sequence[str] = ()) -> dict[str, Any]:
    representative = sample.why_no_specificity(sample.cases, spec.thresholds) is None
    return {
        "schema": EVALUATION_VERSION,
        "bundle": bundle_id,
        "records": len(sample.cases) + len(sample.not_scored),
        "sampling": sample.design,
        "review_per_1000": review_load(sample.cases, [spec] * len(sample.cases)) if representative else None,
        "heads": {head: _head(sample, head, spec, by) for head in sample.heads(spec)},
        "not_scored": [{**_place(item.record), "reason": reason, "labels": item.labels} for item, reason in sample.not_scored],
    }


def review_load(cases: Sequence[Case], specs: Sequence[ModelSpec]) -> dict[str, float]:
    load, total = dict.fromkeys(REVIEW_LEVELS, 0.0), sum(case.weight for case in cases)
    for case, spec in zip(cases, specs, strict=True):
        load[case.review(spec)] += case.weight
    return {level: round(1000 * weight / total, 1) for level, weight in load.items()}


def truth_and_weights(cases: Sequence[Case], head: str) -> tuple[Flags, Numbers]:
    return np.array([case.truth(head) for case in cases]), np.array([case.weight for case in cases], float)


def _head(sample: Sample, head: str, spec: ModelSpec, by: Sequence[str]) -> dict[str, Any]:
    cases = [case for case in sample.cases if head in case.labels]
    wrong = [case for case in cases if case.truth(head) != case.flagged(head, spec.thresholds)]

    def listed(truth: bool) -> list[dict[str, Any]]:
        return [
            {**_place(case.record), "label": case.labels[head], "p_detected": case.probability(head), "review": case.review(spec)}
            for case in wrong
            if case.truth(head) == truth
        ]

    figures = _figures(sample, cases, head, spec, plots=True)
    if head == "suicide_risk" and not figures["withheld"] and all(case.labels[head] in RISK_LEVELS for case in cases):
        figures["levels"] = _levels(cases, spec)
    subgroups = {
        column: {name: _figures(sample, members, head, spec) for name, members in _grouped(cases, column).items()}
        for column in by
    }
    return figures | {"subgroups": subgroups, "misses": listed(True), "false_alarms": listed(False)}


def _figures(sample: Sample, cases: Sequence[Case], head: str, spec: ModelSpec, plots: bool = False) -> dict[str, Any]:
    truth, weights = truth_and_weights(cases, head)
    flagged = np.array([case.flagged(head, spec.thresholds) for case in cases])
    scores = Scores(truth, np.array([case.probability(head) for case in cases]), weights)
    metrics = decision_metrics(truth, flagged, weights) | scores.metrics()
    withheld = sample.why_no_sensitivity(cases, head, spec.thresholds)
    if withheld:
        only_few_positives = sample.why_no_specificity(cases, spec.thresholds) is None
        kept = ("specificity", "flags_per_1000") if only_few_positives else ()
        metrics |= {name: None for name in _NEED_UNFLAGGED if name not in kept}
    counts = {name: int(cell.sum()) for name, cell in confusion(truth, flagged).items()}
    figures = {"records": len(cases), **counts, **metrics, "withheld": withheld}
    return figures | {"roc": scores.roc(), "reliability": scores.reliability()} if plots and not withheld else figures


def _levels(cases: Sequence[Case], spec: ModelSpec) -> dict[str, Any]:
    counts = np.zeros((len(RISK_LEVELS), len(RISK_LEVELS)), int)
    weighted = np.zeros(counts.shape)
    for case in cases:
        cell = RISK_LEVELS.index(case.labels["suicide_risk"]), RISK_LEVELS.index(case.risk(spec.thresholds))
        counts[cell] += 1
        weighted[cell] += case.weight
    table = {label: dict(zip(RISK_LEVELS, row, strict=True)) for label, row in zip(RISK_LEVELS, counts.tolist(), strict=True)}
    return level_agreement(weighted) | {"by_label": table}


def _grouped(cases: Sequence[Case], column: str) -> dict[str, list[Case]]:
    if not any(column in case.record.kept for case in cases):
        raise MhscoreError(f"The marks have no field {column}; pass --input, or score with --keep-field.")
    groups = defaultdict(list)
    for case in cases:
        value = case.record.kept.get(column)
        groups["(empty)" if value in (None, "") else str(value).strip()].append(case)
    if len(groups) > _MOST_SUBGROUPS:
        raise MhscoreError(f"{column} has {len(groups):,} values; a subgroup field may have at most {_MOST_SUBGROUPS}.")
    return dict(sorted(groups.items()))


def _place(record: Record) -> dict[str, Any]:
    return {"id": record.id, "source": record.source, "line": record.line}
