"""An encoder's ONNX graph, which gives each chunk its mean token state or its logits."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from mhscore.backends.sessions import open_session
from mhscore.classifiers.chunked import softmax
from mhscore.classifiers.chunks import Tokens, tokeniser
from mhscore.classifiers.protocol import TARGETS
from mhscore.encoder import Floats


class ChunkGraph:
    def __init__(self, graph: Path, tokenizer: Path) -> None:
        self._session = open_session(graph)
        self._tokenise = tokeniser(tokenizer)

    def tokenise(self, text: str) -> Tokens:
        return self._tokenise(text)

    def outputs(self, chunks: Sequence[Tokens]) -> Floats:
        """One chunk a call, since rounding would otherwise depend on its neighbours."""
        return np.concatenate([self._session.run(None, {"ids": np.array([ids], np.int64)})[0] for ids in chunks])


class GraphModel:
    def __init__(self, graph: ChunkGraph, targets: Sequence[str]) -> None:
        self._graph, self.tokenise = graph, graph.tokenise
        self._ends = [*accumulate(len(TARGETS[target]) for target in targets)]

    def probabilities(self, chunks: Sequence[Tokens]) -> list[Floats]:
        return [softmax(logits) for logits in np.split(self._graph.outputs(chunks), self._ends[:-1], axis=1)]
