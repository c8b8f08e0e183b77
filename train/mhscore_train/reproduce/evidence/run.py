"""Run every system on the corpora that are present, and tabulate the shared task's metrics."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from mhscore.errors import MhscoreError
from mhscore.private_files import replacing
from mhscore_train.reproduce.evidence import corpora
from mhscore_train.reproduce.evidence.corpora import Case
from mhscore_train.reproduce.evidence.metrics import SpanJudge, SummaryJudge
from mhscore_train.reproduce.evidence.systems import Answer, Systems, TfIdf
from mhscore_train.reproduce.tables import Figure, Table, bootstrapped, mean, write_tables

LOADERS = {"umd": corpora.umd, "cssrs_gaur": corpora.cssrs_gaur, "irf": corpora.irf, "imhi": corpora.imhi}
_NOTES = (
    "Only `umd` is the paper's data. Figures on any other corpus cannot be compared with the paper's, which are recall 0.935,",
    "weighted recall 0.744, harmonic mean 0.923 and consistency 0.961 at best. Brackets hold 95% bootstrap intervals.",
)

Answered = Sequence[tuple[Case, dict[str, Answer]]]


@dataclass(frozen=True)
class Judges:
    """Each model is loaded only if it is needed."""

    similarity_model: str
    similarity_layer: int
    inference_model: str

    @cached_property
    def spans(self) -> SpanJudge:
        return SpanJudge(self.similarity_model, self.similarity_layer)

    @cached_property
    def summaries(self) -> SummaryJudge:
        return SummaryJudge(self.inference_model)


def reproduce(data: Path, folder: Path, systems: Systems, judges: Judges, wanted: Sequence[str], people: int | None) -> str:
    found = {name: path for name in LOADERS if (path := next(data.glob(f"**/{name}/"), None))}
    if not (names := [name for name in wanted or LOADERS if name in found]):
        raise MhscoreError(f"{data} holds no folder named {' or '.join(wanted or LOADERS)}.")
    if "irf" in found:
        taught = list(corpora.irf(found["irf"], "train"))
        systems = replace(systems, tf_idf=TfIdf([case.posts["0"] for case in taught], [bool(case.spans) for case in taught]))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    tables: list[Table] = []
    for name in names:
        cases = [case for case in LOADERS[name](found[name]) if case.level is not None or case.spans or case.summary]
        random.Random(0).shuffle(cases)
        answered = [(case, systems.answers(case)) for case in tqdm(cases[:people], name, leave=False, disable=None)]
        tables += _tables(name, answered, judges)
        if name == "umd":
            _write_submissions(folder, answered)
    absent = (
        [f"Absent, and so not run: {', '.join(missing)}."]
        if (missing := [n for n in wanted or LOADERS if n not in found])
        else []
    )
    judged = f"Judges: {judges.similarity_model}, layer {judges.similarity_layer}, and {judges.inference_model}."
    return write_tables(folder, [*_NOTES, judged, *absent], tables)


def _tables(corpus: str, answered: Answered, judges: Judges) -> Iterator[Table]:
    kinds = {
        "Levels": ([pair for pair in answered if pair[0].level is not None], _levels),
        "Highlights": ([pair for pair in answered if pair[0].spans], _highlights),
        "Summaries": ([pair for pair in answered if pair[0].summary], _summaries),
    }
    for kind, (pairs, figures) in kinds.items():
        if pairs:
            offers = {system: one.level if kind == "Levels" else one.summary for system, one in pairs[0][1].items()}
            systems = [system for system, offer in offers.items() if offer is not None]
            rows = {system: figures([(case, answers[system]) for case, answers in pairs], judges) for system in systems}
            yield Table(f"{kind} on {corpus}, {len(pairs)} people", rows)


def _levels(pairs: Sequence[tuple[Case, Answer]], judges: Judges) -> dict[str, Figure]:
    def balanced(rows: NDArray[np.float64]) -> float:
        truth, flagged = (rows > 0).T
        return float(np.mean([(flagged[truth == side] == side).mean() for side in set(truth)]))

    return {
        "Accuracy": mean([case.level == answer.level for case, answer in pairs]),
        "Any risk, balanced accuracy": bootstrapped([(case.level, answer.level) for case, answer in pairs], balanced),
    }


def _highlights(pairs: Sequence[tuple[Case, Answer]], judges: Judges) -> dict[str, Figure]:
    def harmonic(rows: NDArray[np.float64]) -> float:
        recall, precision, _ = rows.mean(0)
        return float(2 * recall * precision / max(recall + precision, 1e-12))

    scores = [judges.spans.judge(case.spans, [one["quote"] for one in answer.highlights]) for case, answer in pairs]
    means = zip(("Recall", "Precision", "Weighted recall"), map(mean, zip(*scores, strict=True)), strict=True)
    return {**dict(means), "Harmonic mean": bootstrapped(scores, harmonic)}


def _summaries(pairs: Sequence[tuple[Case, Answer]], judges: Judges) -> dict[str, Figure]:
    scores = [judges.summaries.judge(case.summary, answer.summary or "No summary.") for case, answer in pairs]
    figures = dict(zip(("Consistency", "Maximum contradiction"), map(mean, zip(*scores, strict=True)), strict=True))
    if generated := [answer.generated for _, answer in pairs if answer.generated is not None]:
        figures["Generated summary kept"] = mean(generated)
    return figures


def _write_submissions(folder: Path, answered: Answered) -> None:
    submissions: dict[str, dict[str, Any]] = {}
    for case, answers in answered:
        for system, answer in answers.items():
            if answer.summary:
                quotes = ([one["quote"] for one in answer.highlights if one["record"] == post] for post in case.posts)
                posts = [{"post_id": post, "highlights": own} for post, own in zip(case.posts, quotes, strict=True)]
                submissions.setdefault(system, {})[case.person] = {"summarized_evidence": answer.summary, "posts": posts}
    for system, submission in submissions.items():
        name = "-".join("".join(letter if letter.isalnum() else " " for letter in system.lower()).split())
        with replacing(folder / f"submission-{name}.json") as file:
            file.write(msgspec.json.encode(submission))
