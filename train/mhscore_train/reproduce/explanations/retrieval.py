"""How often a retrieved demonstration shows the same concern as its query, on the invented development passages."""

from collections.abc import Sequence

from mhscore.explain.demonstrations import Demonstration, text_vectors
from mhscore_train.exdora.explained import Generator
from mhscore_train.passages import load_passages
from mhscore_train.recipe import BUILD
from mhscore_train.reproduce.tables import Table, mean
from mhscore_train.retriever.bm25 import bm25
from mhscore_train.retriever.teaching import TOPICS

_QUERIES = 300


def retrieval_table(generators: Sequence[Generator]) -> Table:
    labelled = (
        (one.text, {TOPICS[name] for tag in one.tags or () for name in tag.signals()})
        for one in load_passages(BUILD / "passages", ("dev",))
    )
    flagged = [(text, topics) for text, topics in labelled if topics]
    texts, wanted = zip(*flagged[:: -(-len(flagged) // _QUERIES)], strict=True)
    pool, pipeline = generators[0].retriever.library.demonstrations, generators[0].scorer.pipeline
    known = [one.text for one in pool]
    scores = {
        "BM25": bm25(texts, known),
        "The encoder, untrained": text_vectors(pipeline, texts) @ text_vectors(pipeline, known).T,
    }
    best: dict[str, list[Demonstration]] = {name: [pool[at] for at in rows.argmax(1)] for name, rows in scores.items()}
    for one in generators:
        best[f"Taught by {one.name}"] = [ranked[0] for ranked in one.retriever.ranked(text_vectors(one.scorer.pipeline, texts))]
    rows = {name: [TOPICS[one.signal] in topics for one, topics in zip(own, wanted, strict=True)] for name, own in best.items()}
    return Table(
        f"Retrieval, {len(texts)} model-labelled passages", {name: {"Same concern": mean(own)} for name, own in rows.items()}
    )
