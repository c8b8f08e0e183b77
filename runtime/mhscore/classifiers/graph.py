"""An encoder's ONNX graph, which gives each chunk its mean token state or its logits."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from pathlib import Path

import numpy as np

from mhscore.backends.sessions import open_session
from mhscore.classifiers.chunked import softmax
from mhscore.classifiers.chunks import Tokens, tokeniser
from mhscore.classifiers.protocol import TARGETS
from mhscore.encoder import Floats

_BATCH_TOKENS = 256


class ChunkGraph:
    def __init__(self, graph: Path, tokenizer: Path) -> None:
        self._session = open_session(graph)
        self._batch_tokens = 0 if self._session.get_inputs()[0].shape[0] == 1 else _BATCH_TOKENS  # a traced graph takes one
        self._tokenise = tokeniser(tokenizer)

    def tokenise(self, text: str) -> Tokens:
        return self._tokenise(text)

    def outputs(self, chunks: Sequence[Tokens]) -> Floats:
        """Only chunks of one length share a call, so nothing is padded and no result depends on its neighbours."""
        order, rows = np.argsort([len(ids) for ids in chunks], kind="stable"), []
        for length, group in groupby((chunks[at] for at in order), len):
            alike, size = np.array([*group], np.int64), max(self._batch_tokens // length, 1)
            rows += [self._session.run(None, {"ids": alike[at : at + size]})[0] for at in range(0, len(alike), size)]
        outputs: Floats = np.concatenate(rows)[order.argsort()]
        return outputs


class GraphModel:
    def __init__(self, graph: ChunkGraph, targets: Sequence[str]) -> None:
        self._graph, self.tokenise = graph, graph.tokenise
        self._ends = [*accumulate(len(TARGETS[target]) for target in targets)]

    def probabilities(self, chunks: Sequence[Tokens]) -> list[Floats]:
        return [softmax(logits) for logits in np.split(self._graph.outputs(chunks), self._ends[:-1], axis=1)]
