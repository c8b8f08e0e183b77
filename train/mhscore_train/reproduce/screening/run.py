"""Run the experiments, and set each figure beside the paper's."""

import csv
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from mhscore_train.recipe import BUILD
from mhscore_train.reproduce.screening.experiments import EXPERIMENTS, Experiment
from mhscore_train.reproduce.screening.runner import Runner
from mhscore_train.reproduce.tables import Cell, Table, write_tables
from mhscore_train.screening.datasets import load_corpus
from mhscore_train.screening.figures import METRICS, by_chunk, by_person
from mhscore_train.screening.measure import Measured
from mhscore_train.screening.samples import Dataset

Rows = dict[str, dict[str, Cell]]

_NOTES = (
    "# Screening (Arcan and Niland, 2025)",
    "",
    "Each of our figures is a compiled bundle's on a test split, with a 95% interval from resampling people.",
    "Published rows are by chunk, on the paper's data, so they compare with ours only where no stand-in is named.",
    "Its Table 8 holds Hamming loss, AUC and specificity under one another's headings; they are put right here.",
    "Its Tables 11 to 13 seem to take AUC from labels, so both kinds are given.",
    "A local model stands in for Llama 3 8B and the hosted GPT-3.5 Turbo, and LoRA for fine-tuning GPT-3.5 Turbo.",
    "Synthetic text is model-written and model-labelled. A reply that gives no level is read by its logits.",
    "Speed is for one core, and includes the base encoder's work.",
    "",
)


def reproduce(data: Path, folder: Path, runner: Runner, wanted: Sequence[str]) -> str:
    found = cache(partial(_corpus, data))
    tables = [table for key in EXPERIMENTS if key in (wanted or EXPERIMENTS) for table in _tables(key, found, runner)]
    models = "Models: " + "; ".join(f"{role}, {name}" for role, name in runner.size.start.items()) + "."
    return write_tables(folder, [*_NOTES, models, *(f"\n{job} failed: {why}" for job, why in runner.failures.items())], tables)


def _corpus(data: Path, name: str) -> Dataset | None:
    folder = min((path for path in data.glob(f"**/{name}") if path.is_dir()), default=None)
    return load_corpus(name, folder) if folder else None


def _tables(key: str, found: Callable[[str], Dataset | None], runner: Runner) -> Iterator[Table]:
    experiment = EXPERIMENTS[key]
    # DAIC-WOZ has PHQ-4 totals only with the user's anxiety items.
    present = (one for one in map(found, experiment.corpora) if one and not set(one.targets).isdisjoint(experiment.targets))
    dataset = next(present, None)
    targets = [target for target in experiment.targets if dataset and target in dataset.targets]
    outcomes = {row: runner.outcome(job, dataset, targets) for row, job in experiment.jobs.items()} if dataset else {}
    for target in experiment.targets:
        published, rows = _published(key, target), Rows()
        for row in experiment.jobs:
            outcome = outcomes.get(row, "")
            if target not in targets or (isinstance(outcome, Measured) and target not in outcome.rows):
                rows[row] = {"Note": f"Absent: no labels for {target}."}
            elif isinstance(outcome, str):
                rows[row] = {"Note": outcome}
            else:
                rows |= {row: outcome.beside_cost(target)} if key == "stress" else _rows(row, outcome, target)
            rows |= published.pop(row, {})
        yield Table(f"{experiment.title}: {target}, {_source(experiment, dataset)}", rows)


def _source(experiment: Experiment, dataset: Dataset | None) -> str:
    meant = experiment.corpora[0]
    if not dataset:
        return f"with {meant} absent"
    return f"on {meant}" if dataset.name == meant else f"on {dataset.name}, a stand-in for {meant}"


def _rows(name: str, measured: Measured, target: str) -> Rows:
    rows, spec, extra = measured.rows[target], measured.component.spec, measured.counts(target)
    if spec.reading == "reply":
        extra["Replies with no level"] = round(sum(0.0 not in row.probabilities for row in rows) / len(rows), 3)
    if len(rows) == extra["People tested"]:
        return {f"{name}, by chunk and person": {**by_chunk(rows), **extra}}
    return {f"{name}, by chunk": {**by_chunk(rows), **extra}, f"{name}, by person": {**by_person(rows, spec.pooling), **extra}}


def _published(key: str, target: str) -> dict[str, Rows]:
    """By the row of ours that they follow."""
    published: dict[str, Rows] = {}
    with (BUILD / "screening" / "published.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if (row["table"], row["target"]) == (key, target):
                figures: dict[str, Cell] = {name: float(row[name]) for name in METRICS if row.get(name)}
                published.setdefault(row["beside"], {})[f"*Published: {row['system']}*"] = figures
    return published
