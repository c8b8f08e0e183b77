"""Factuality and consistency of generated explanations against an expert's, by the way that they are chosen."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from mhscore_train.exdora.explained import Case, Drafted, Generator, Ranker
from mhscore_train.exdora.recipe import Recipe
from mhscore_train.reproduce.evidence.corpora import imhi
from mhscore_train.reproduce.evidence.metrics import SpanJudge
from mhscore_train.reproduce.tables import Figure, Table, mean

_WORD = re.compile(r"[^\W\d_]{2,}")
_FIRST, _RANDOM = "First generated", "Random"


def factuality(explanation: str, expert: str) -> float:
    """The share of its content words that the expert used too."""
    ours, theirs = (set(_WORD.findall(text.lower())) - ENGLISH_STOP_WORDS for text in (explanation, expert))
    return len(ours & theirs) / max(len(ours), 1)


def expert_cases(folder: Path, recipe: Recipe) -> dict[Case, str]:
    """The start of each post, with the expert's label and explanation."""
    size, found = recipe.reproduction, [*imhi(folder)]
    cases = {}
    for one in random.Random(recipe.seed).sample(found, min(size.posts, len(found))):
        topic = "stress" if one.person.startswith("dreaddit") else "depression"
        cases[Case(" ".join(one.posts["0"].split()[: size.post_words]), topic, not one.verdict.startswith("No,"))] = one.summary
    return cases


def quality_tables(cases: Mapping[Case, str], generators: Sequence[Generator], recipe: Recipe) -> Iterator[Table]:
    size, written = recipe.reproduction, [generator.drafted([*cases]) for generator in generators]
    rankers = {Path(name).name: Ranker(name) for name in (recipe.similarity_model, *size.other_similarity_models)}
    judge = SpanJudge(size.bert_score_model, size.bert_score_layer)

    def measured(draft: str, expert: str) -> tuple[float, float]:
        return factuality(draft, expert), judge.judge([expert], [draft] if draft else [])[0]

    for generator, drafted in zip(generators, written, strict=True):
        # A draft that ran out of room is no candidate for any system.
        whole = ((Drafted(one.text, one.topic, one.shots, [*filter(None, one.drafts)] or [""])) for one in drafted)
        scores: dict[str, list[np.ndarray]] = {}
        for one, expert in zip(whole, cases.values(), strict=True):
            for system, chosen in _choices(one, rankers).items():
                scores.setdefault(system, []).append(np.mean([measured(draft, expert) for draft in chosen], 0))
        arrays = {system: np.array(own) for system, own in scores.items()}
        yield Table(f"Explanations by {generator.name}, {len(cases)} posts", {system: _row(system, arrays) for system in arrays})


def _choices(one: Drafted, rankers: Mapping[str, Ranker]) -> dict[str, list[str]]:
    """What each system keeps. Random choice is its expectation: the mean of all."""
    choices = {_FIRST: one.drafts[:1], _RANDOM: one.drafts}
    choices |= {f"Best, by {name}": ranker.ranked(one)[:1] for name, ranker in rankers.items()}
    choices |= {f"Best two, by {name}": ranker.ranked(one)[:2] for name, ranker in rankers.items()}
    name, ranker = next(iter(rankers.items()))
    return choices | {f"Best, by {name}, in the paper's order": ranker.ranked(one, as_generated=True)[:1]}


def _row(system: str, scores: Mapping[str, np.ndarray]) -> dict[str, Figure]:
    row = {}
    for column, metric in enumerate(("Factuality", "Consistency")):
        row[metric] = mean(scores[system][:, column].tolist())
        if system not in (_FIRST, _RANDOM):
            for rival, short in ((_FIRST, "first"), (_RANDOM, "random")):
                row[f"{metric} over {short}"] = mean((scores[system] - scores[rival])[:, column].tolist())
    return row
