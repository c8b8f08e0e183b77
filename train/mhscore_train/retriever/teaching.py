"""Have a language model rank candidates: first those of BM25, then those that the retriever itself turns up."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from mhscore.encoder import Floats
from mhscore.explain.demonstrations import Demonstration, Library, text_vectors
from mhscore.explain.prompts import shown
from mhscore.scoring.pipeline import Pipeline
from mhscore_train.retriever.bm25 import bm25
from mhscore_train.retriever.demonstrations import load_demonstrations
from mhscore_train.retriever.towers import fit_towers

if TYPE_CHECKING:
    from mhscore.llm.engine import LanguageModel

_NEW_CANDIDATES = (3, 2)  # for each query, in each round
TOPICS: dict[str | None, str] = {
    **dict.fromkeys(("risk_high", "risk_moderate", "risk_low"), " suicide"),
    **dict.fromkeys(("earlier_attempt", "past_thoughts"), " past"),
    "self_harm": " injury",
    "hopelessness": " despair",
    **{condition: f" {condition}" for condition in ("depression", "anxiety", "stress")},
    None: " nothing",
}
_ANSWERS = list(dict.fromkeys(TOPICS.values()))
_TASK = f"Name the concern in each text:{','.join(_ANSWERS)}.\n\n"


def teach_retriever(model: "LanguageModel", pipeline: Pipeline, queries: int) -> tuple[Library, Floats, Floats]:
    """Return the library, then the towers. The demonstrations are their own queries, and five prompts are read for each."""
    pool = load_demonstrations()
    texts = [one.text for one in pool]
    vectors, scores = text_vectors(pipeline, texts), bm25(texts, texts)
    helped: dict[int, dict[int, float]] = {query: {} for query in np.linspace(0, len(pool) - 1, queries, dtype=int).tolist()}
    for count in _NEW_CANDIDATES:
        pairs = []
        for query, tried in helped.items():
            untried = [at for at in np.argsort(-scores[query], kind="stable").tolist() if at != query and at not in tried]
            pairs += [(candidate, query) for candidate in untried[:count]]
        pairs.sort()  # so that a candidate's tokens are read once
        for (candidate, query), chance in zip(pairs, _chances(model, [(pool[c], pool[q]) for c, q in pairs]), strict=True):
            helped[query][candidate] = chance
        rankings = {query: sorted(tried, key=tried.__getitem__, reverse=True) for query, tried in helped.items()}
        matrix, keys = fit_towers(vectors, rankings)
        scores = vectors @ matrix @ keys.T
    return Library(pool, rankings), matrix, keys


def _chances(model: "LanguageModel", pairs: Sequence[tuple[Demonstration, Demonstration]]) -> list[float]:
    """How likely the model is to name each query's concern once it has seen the candidate."""
    model.forget()
    prompts = [
        model.vocabulary.chat([f"{_TASK}{shown(seen.text)}\nConcern:{TOPICS[seen.signal]}\n\n{shown(query.text)}"], "Concern:")
        for seen, query in pairs
    ]
    rows = model.choose(tqdm(prompts, "Ranking demonstrations", leave=False, disable=None), _ANSWERS)
    return [float(row[_ANSWERS.index(TOPICS[query.signal])]) for row, (_, query) in zip(rows, pairs, strict=True)]
