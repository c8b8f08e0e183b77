"""A bundle against human labels, on text that it was not trained on: python benchmarks/accuracy.py DATA [BUNDLE]"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score, f1_score

from data_folder import dreaddit, locate, rows
from mhscore import Scorer
from mhscore.results import Result
from mhscore.scheme import RISK_LEVELS
from mhscore.validation.metrics import Scores
from mhscore_train import public
from mhscore_train.reproduce.evidence import corpora


def label(result: Result, head: str) -> str:
    """A record that was not scored counts as not detected."""
    return str(result["scores"][head]["label"]) if "scores" in result else "not_detected"


def probability(result: Result, head: str) -> float:
    return float(result["scores"][head]["p_detected"]) if "scores" in result else 0.0


def ranking(truth: Sequence[bool], probabilities: Iterable[float]) -> str:
    metrics = Scores(np.array(truth), np.array([*probabilities]), np.ones(len(truth))).metrics()
    auc, error = metrics["auc"], metrics["calibration_error"]
    assert auc and error
    return f"AUC {auc['value']:.3f}, calibration error {error['value']:.3f}"


def binary(truth: Sequence[bool], results: Sequence[Result], head: str) -> str:
    balanced = balanced_accuracy_score(truth, [label(result, head) != "not_detected" for result in results])
    return f"balanced accuracy {balanced:.3f}, {ranking(truth, (probability(result, head) for result in results))}"


def any_flag(truth: Sequence[bool], results: Sequence[Result]) -> str:
    return f"balanced accuracy {balanced_accuracy_score(truth, [r['review'] not in ('none', 'manual') for r in results]):.3f}"


def cssrs_patil(scorer: Scorer, data: Path) -> Iterator[str]:
    examples = [example for example in public.cssrs_patil(locate(data, "cssrs_patil")) if example.split == "test"]
    results = list(scorer.score(example.text for example in examples))
    truth = [RISK_LEVELS.index(example.labels["suicide_risk"]) for example in examples]
    ours = [RISK_LEVELS.index(label(result, "suicide_risk")) for result in results]
    f1, kappa = f1_score(truth, ours, average="macro"), cohen_kappa_score(truth, ours, weights="quadratic")
    yield f"{len(truth)} posts, four levels: macro-F1 {f1:.3f}, quadratic kappa {kappa:.3f}"
    yield f"any risk: {binary([level > 0 for level in truth], results, 'suicide_risk')}"


def gu_dep_wor(scorer: Scorer, data: Path) -> Iterator[str]:
    people = [row for split, row in public.gu_people(locate(data, "gu_dep_wor")) if split == "test"]
    for essay, head, scale in (("Deptext", "depression", "PHQ9tot"), ("Wortext", "anxiety", "GAD7tot")):
        ours = [probability(result, head) for result in scorer.score(person[essay] for person in people)]
        yield f"{len(people)} people, {head} with {scale}: r {np.corrcoef(ours, [person[scale] for person in people])[0, 1]:.3f}"


def dreaddit_and_depseverity(scorer: Scorer, data: Path) -> Iterator[str]:
    posts = dreaddit(data)
    results = list(scorer.score(post["text"] for post in posts))
    stressed = [post["label"] == "1" for post in posts]
    yield f"{len(posts)} posts, stress: {binary(stressed, results, 'stress')}"
    yield f"stress from any flag: {any_flag(stressed, results)}"
    severity = {row["text"].strip(): row["label"] for row in rows(data, "depseverity", "Reddit_depression_dataset.csv")}
    pairs = [(severity.get(post["text"].strip()), result) for post, result in zip(posts, results, strict=True)]
    depressed, matched = [level != "minimum" for level, _ in pairs if level], [result for level, result in pairs if level]
    yield f"{len(matched)} posts, depression: {binary(depressed, matched, 'depression')}"
    yield f"depression from any flag: {any_flag(depressed, matched)}"


def cssrs_gaur(scorer: Scorer, data: Path) -> Iterator[str]:
    classes = [person["Label"] for person in rows(data, "cssrs_gaur", "500_Reddit_users_posts_labels.csv")]
    people = corpora.cssrs_gaur(locate(data, "cssrs_gaur"))
    riskiest = [max(scorer.score(person.posts.values()), key=lambda r: probability(r, "suicide_risk")) for person in people]
    for name, quiet in (("indicator or above", ("Supportive",)), ("ideation or above", ("Supportive", "Indicator"))):
        yield f"{len(classes)} people, {name}: {binary([given not in quiet for given in classes], riskiest, 'suicide_risk')}"


def irf(scorer: Scorer, data: Path) -> Iterator[str]:
    posts = rows(data, "irf", "test_data.csv")
    results = list(scorer.score(post["text"] for post in posts))
    for column, finding in (("belong", "isolation"), ("burden", "burden")):
        overlaps, spans = [], 0
        for post, result in zip(posts, results, strict=True):
            span = post[f"{column}_exp"].strip()
            if float(post[column]) and span and (start := post["text"].find(span)) >= 0:
                spans += 1
                if cited := [e for e in result.get("evidence", []) if (e["finding"], e["assertion"]) == (finding, "present")]:
                    overlaps.append(any(e["start"] < start + len(span) and start < e["end"] for e in cited))
        yield f"{finding}: detected in {len(overlaps)} of {spans} posts with a span, overlapping it in {np.mean(overlaps):.1%}"


if __name__ == "__main__":
    loaded = Scorer.load(sys.argv[2] if len(sys.argv) > 2 else None)
    for corpus in (cssrs_patil, gu_dep_wor, dreaddit_and_depseverity, cssrs_gaur, irf):
        print(corpus.__name__, *corpus(loaded, Path(sys.argv[1])), sep="\n  ", flush=True)
