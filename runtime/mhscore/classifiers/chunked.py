"""A classifier that judges each chunk on its own, whichever model gives the probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np

from mhscore.classifiers.chunks import Tokens, chunks
from mhscore.classifiers.protocol import Judged
from mhscore.classifiers.spec import ChunkSpec
from mhscore.encoder import Floats
from mhscore.errors import MhscoreError
from mhscore.records import Turn

_TOLERANCE = 0.15  # processors round floats differently, and quantisation magnifies that
_REFERENCE_TEXTS = ("Lovely walk by the river today.", "I am low and on edge, and the work keeps piling up. I cannot cope.")


class ChunkModel(Protocol):
    def tokenise(self, text: str, /) -> Tokens: ...

    def probabilities(self, chunks: Sequence[Tokens]) -> list[Floats]:
        """For each target, a matrix of chunks by levels."""


class Replayed(ABC):
    """A classifier that stores some outputs at export, and must give them again before it is used."""

    @abstractmethod
    def judge(self, conversations: Sequence[Sequence[Turn]]) -> list[list[Judged]]: ...

    def write_reference(self, path: Path) -> None:
        path.write_bytes(msgspec.json.encode({text: self._outputs(text).round(4).tolist() for text in _REFERENCE_TEXTS}))

    def replay_reference(self, path: Path) -> None:
        for text, stored in msgspec.json.decode(path.read_bytes(), type=dict[str, list[float]]).items():
            if not np.abs(self._outputs(text) - stored).max() <= _TOLERANCE:
                raise MhscoreError("The bundle's classifier gives other outputs here than at export; export it here.")

    def _outputs(self, text: str) -> np.ndarray:
        [judged] = self.judge([[Turn(None, text)]])
        return np.array([*chain.from_iterable(row for chunk in judged for row in chunk.probabilities.values())])


class ChunkClassifier(Replayed):
    def __init__(self, spec: ChunkSpec, model: ChunkModel) -> None:
        self.spec, self.model = spec, model
        self.targets, self.pooling = spec.targets, spec.pooling

    def judge(self, conversations: Sequence[Sequence[Turn]]) -> list[list[Judged]]:
        found = [
            (owner, number, span, tokens)
            for owner, turns in enumerate(conversations)
            for number, turn in enumerate(turns)
            for span, tokens in chunks(turn.text, self.spec.chunk_words, self.model.tokenise)
        ]
        judged: list[list[Judged]] = [[] for _ in conversations]
        matrices = self.model.probabilities([tokens for *_, tokens in found]) if found else []
        for (owner, number, span, _), *rows in zip(found, *(matrix.tolist() for matrix in matrices), strict=True):
            judged[owner].append(Judged(number, span, dict(zip(self.targets, rows, strict=True))))
        return judged


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    probabilities: Floats = odds / odds.sum(-1, keepdims=True)
    return probabilities
