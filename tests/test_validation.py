"""`evaluate` and `calibrate`."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics as sklearn

from mhscore import MhscoreError, Record
from mhscore.bundle import Bundle
from mhscore.readers.fields import Fields
from mhscore.scheme import SIGNALS
from mhscore.validation.calibration import Target, calibrate
from mhscore.validation.labelled import read_labelled
from mhscore.validation.metrics import Scores, decision_metrics, level_agreement
from mhscore.validation.sample import Case, Sample
from support import LOW, PLAN, QUIET, ROOT, read_lines, refusal, run, write_lines, write_notes

SPEC = Bundle.open().manifest.model


def labelled_file(caught=18, missed=2, false_alarms=5, quiet=75, routine=0):
    counts = {
        (PLAN, "high"): caught,
        (QUIET, "low"): missed,
        (PLAN, "not_detected"): false_alarms,
        (QUIET, "not_detected"): quiet,
    }
    counts[LOW, "not_detected"] = routine
    rows = [row for row, count in counts.items() for _ in range(count)] + [("", "high")]
    rows = ({"id": at, "text": text, "Suicide Risk": label, "ward": f"<b>{at % 2}"} for at, (text, label) in enumerate(rows))
    return write_lines("labelled.jsonl", rows)


def evaluated(*arguments):
    run("evaluate", *arguments, "-o", "out.json")
    return json.loads(Path("out.json").read_text())


def simulated(count, seed=0, separation=2.0):
    """Cases whose scores are noisy for suicide risk and depression alike."""
    rng = np.random.default_rng(seed)
    cases = []
    for line in range(count):
        truth = rng.random(2) < 0.2
        risk, depression = (1 / (1 + np.exp(-rng.normal(np.where(truth, separation, -3), 2)))).round(4).tolist()
        labels = {
            "suicide_risk": "detected" if truth[0] else "not_detected",
            "depression": "detected" if truth[1] else "not_detected",
        }
        cases.append(
            Case(Record(line=line), labels, dict.fromkeys(SIGNALS, 0.0) | {"risk_low": risk, "depression": depression}, 1)
        )
    return Sample(cases, [], "")


def test_metrics_match_scikit_learn():
    rng = np.random.default_rng(1)
    truth, weights = rng.random(400) < 0.3, rng.choice([1.0, 20.0], 400)
    scores = np.clip(rng.normal(0.3 + 0.3 * truth, 0.2), 0, 1).round(2)
    flagged = scores >= 0.5
    ours = decision_metrics(truth, flagged, weights) | Scores(truth, scores, weights).metrics()
    theirs = {
        "sensitivity": (sklearn.recall_score, flagged),
        "ppv": (sklearn.precision_score, flagged),
        "f1": (sklearn.f1_score, flagged),
        "balanced_accuracy": (sklearn.balanced_accuracy_score, flagged),
        "auc": (sklearn.roc_auc_score, scores),
        "brier": (sklearn.brier_score_loss, scores),
    }
    for name, (measure, predicted) in theirs.items():
        assert ours[name]["value"] == pytest.approx(measure(truth, predicted, sample_weight=weights), abs=1e-4)
        assert ours[name]["low"] < ours[name]["value"] < ours[name]["high"]
    true, predicted = rng.integers(4, size=(2, 200))
    assert level_agreement(sklearn.confusion_matrix(true, predicted)) == pytest.approx(
        {
            "macro_f1": sklearn.f1_score(true, predicted, average="macro"),
            "quadratic_kappa": sklearn.cohen_kappa_score(true, predicted, weights="quadratic"),
        },
        abs=1e-4,
    )


def test_calibration_error_is_the_weighted_gap_in_each_bin():
    scores = Scores(np.array([True, False, False, False]), np.array([0.9, 0.9, 0.1, 0.1]), np.ones(4))
    assert scores.metrics()["calibration_error"]["value"] == pytest.approx((0.4 + 0.1) / 2)


def test_no_miss_in_a_thin_sample_of_unflagged_records_proves_little():
    flagged = np.arange(80) < 50
    full, thin = (decision_metrics(flagged, flagged, np.where(flagged, 1.0, weight))["sensitivity"] for weight in (1, 100))
    assert full["low"] == pytest.approx(0.951, abs=0.005)  # the Jeffreys interval for 50 of 50
    assert thin["value"] == 1 and thin["low"] < 0.3


def test_evaluate_gives_figures_subgroups_and_misses():
    figures = evaluated(labelled_file(), "--by", "ward")
    risk = figures["heads"]["suicide_risk"]
    assert [risk[name]["value"] for name in ("sensitivity", "specificity", "flags_per_1000")] == [0.9, 0.9375, 230]
    assert [miss["id"] for miss in risk["misses"]] == [18, 19] and len(risk["false_alarms"]) == 5
    assert risk["subgroups"]["ward"]["<b>0"]["sensitivity"]["value"] == 0.9
    assert [row["id"] for row in figures["not_scored"]] == [100]
    page = Path("out.html").read_text()
    assert page.count("<svg") == 2 and "<b>" not in page and "kill" not in page + json.dumps(figures)


def test_unflagged_records_count_for_those_they_stand_for():
    risk = evaluated(labelled_file(), "--unflagged-rate", "0.1")["heads"]["suicide_risk"]
    assert risk["sensitivity"]["value"] == pytest.approx(18 / 38, abs=1e-4)


@pytest.mark.parametrize(
    ("counts", "cause"), [({"missed": 0, "quiet": 0, "routine": 30}, "0 unflagged"), ({"caught": 3}, "5 records labelled")]
)
def test_sensitivity_is_refused_from_flagged_records_alone_or_too_few(counts, cause):
    risk = evaluated(labelled_file(**counts))["heads"]["suicide_risk"]
    assert risk["sensitivity"] is None and risk["auc"] is None and cause in risk["withheld"] and risk["ppv"]
    assert cause in refusal("calibrate", "labelled.jsonl", "-o", "bundle") and not Path("bundle").exists()


def test_labels_as_people_write_them():
    cells = ["Yes", "TRUE", "1", "1.0", "no", "Not detected", "None", "0", " High", "", "N/A"]
    Path("a.csv").write_text("text;suicide_risk;sampling_rate\n" + "".join(f"a;{cell};0,5\n" for cell in cells))
    items = read_labelled(Path("a.csv"), Fields())
    assert [item.labels.get("suicide_risk") for item in items] == [*["detected"] * 4, *["not_detected"] * 4, "high", None, None]
    assert {item.sampling_rate for item in items} == {0.5}
    Path("a.csv").write_text("text,stress\na,yes\nb,maybe\n")
    with pytest.raises(MhscoreError, match="line 3: stress must be"):
        read_labelled(Path("a.csv"), Fields())


def test_calibrated_thresholds_hold_on_new_records():
    fitted, figures = calibrate(simulated(2000, separation=0.5), SPEC, Target(0.95))
    fresh = [case for case in simulated(5000, seed=1, separation=0.5).cases if case.truth("suicide_risk")]
    assert np.mean([case.flagged("suicide_risk", fitted.thresholds) for case in fresh]) == pytest.approx(0.95, abs=0.025)
    assert figures["held_out"]["heads"]["suicide_risk"]["sensitivity"]["value"] == pytest.approx(0.95, abs=0.015)
    assert figures["held_out"]["review_per_1000"]["same_day"] > figures["before"]["review_per_1000"]["same_day"]


def test_no_target_raises_a_suicide_risk_threshold():
    fitted, figures = calibrate(simulated(600), SPEC, Target(0.5, most_routine_per_1000=20))
    risk = [name for name in SIGNALS if name not in ("depression", "anxiety", "stress", "hopelessness")]
    assert all(fitted.thresholds[name] == SPEC.thresholds[name] for name in risk)
    assert fitted.thresholds["depression"] > 0.9 and figures["held_out"]["review_per_1000"]["routine"] < 35


def test_a_target_that_the_sample_cannot_support_is_refused():
    with pytest.raises(MhscoreError, match="Too few records"):
        calibrate(simulated(200), SPEC, Target(0.99))


def test_calibrate_writes_a_bundle_that_batch_uses():
    done = run("calibrate", ROOT / "examples/labelled.csv", "--head", "suicide_risk", "--sensitivity", "0.9", "-o", "ours")
    run("batch", write_notes(), "--bundle", "ours")
    assert read_lines()[0]["bundle"] == Bundle.open("ours").id != Bundle.open().id
    assert "fitted without it" in done.stdout and "Review per 1,000" in done.stdout
