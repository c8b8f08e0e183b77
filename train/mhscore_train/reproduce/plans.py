"""The statistics of "Evaluating AI-driven Psychotherapy" from its own entropies, and its analysis on TN-Eval's plans."""

import json
from pathlib import Path

import numpy as np
from msgspec.structs import asdict

from mhscore.errors import MhscoreError
from mhscore.pages import write_with_figures
from mhscore.plans.analysis import analyse
from mhscore.plans.page import build_page
from mhscore.plans.pairs import Entry, Pair, checked
from mhscore.plans.statistics import Comparison, compare
from mhscore.private_files import refuse_existing
from mhscore_train.reproduce.tables import Figure, Table, write_tables

# The paper's Table 2.
PSYCHOTHERAPISTS = (1.163029, 1.019811, 1.266897, 1.065192, 1.144286, 1.094543, 1.208523, 1.336413, 1.102466, 1.221561)
GPT_4 = (1.167993, 1.250628, 1.130842, 1.115729, 1.167156, 1.471529, 1.408343, 1.189755, 1.270382, 1.168837)
_PRINTED = {"U": 31.0, "Mann-Whitney p": 0.162}

MODELS = ("llama31_70B", "mistral_large_v2")
_NOTES = (
    "The paper reads its p of 0.162 as support for no difference. It is not: see the difference that its ten pairs could detect.",
    "TN-Eval (Shah et al., 2025) is not the paper's data, so its entropies cannot be compared with the paper's.",
    "Differences are model minus human, in bits. Brackets hold 95% intervals.",
)


def tn_eval(data: Path, model: str) -> list[Entry]:
    if not (files := sorted(data.glob("**/tn_eval/**/notes_part*.json")) or sorted(data.glob("notes_part*.json"))):
        raise MhscoreError(f"{data} holds no folder named tn_eval with notes_part*.json in it.")
    try:
        notes = [note for file in files for note in json.loads(file.read_bytes())]
        plans = [(note["id"], note["human"]["note"]["plan"], note[f"llm_{model}"]["note"]["plan"]) for note in notes]
    except (ValueError, KeyError, TypeError):
        raise MhscoreError(f"The files in {files[0].parent} are not in TN-Eval's layout.") from None
    return [checked(Pair(name, line, human or "", drafted or "")) for line, (name, human, drafted) in enumerate(plans, 1)]


def reproduce(data: Path | None, folder: Path, overwrite: bool) -> str:
    corpora = {model: tn_eval(data, model) for model in MODELS} if data else {}
    for name in ("tables.json", "tables.md", *(f"{model}.{ending}" for model in corpora for ending in ("html", "json"))):
        refuse_existing(folder / name, overwrite)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    paper = compare(np.array(PSYCHOTHERAPISTS), np.array(GPT_4))
    notes = [*_NOTES] if data else [_NOTES[0], _NOTES[2], "No data folder was given, so TN-Eval was not run."]
    tables = [
        Table("The paper's entropies", {"Psychotherapists": asdict(paper.reference), "GPT-4": asdict(paper.candidate)}),
        Table("The paper's test", {"As printed": _PRINTED, "Computed from its Table 2": _row(paper)}),
    ]
    for model, entries in corpora.items():
        figures = analyse(entries)
        write_with_figures(folder / f"{model}.html", build_page(figures), figures)
        rows = {
            f"{name}: {entropy.verdict.replace('_', ' ')}": _row(entropy.comparison)
            for name, entropy in (("As written", figures.entropy), ("At equal length", figures.length_matched))
        }
        tables.append(Table(f"TN-Eval, {model}: {figures.pairs} of {len(entries)} pairs, {len(figures.topics)} topics", rows))
        notes += ["", f"{model}: {' '.join(figures.conclusion)}"]
    return write_tables(folder, notes, tables)


def _row(comparison: Comparison) -> dict[str, Figure | float]:
    return {
        "U": comparison.mann_whitney_u,
        "Mann-Whitney p": comparison.mann_whitney_p,
        "Wilcoxon p": comparison.wilcoxon_p,
        "Mean difference": Figure(**comparison.mean_difference),
        "Rank-biserial": Figure(**comparison.rank_biserial),
        "Detectable difference": comparison.detectable_difference,
    }
