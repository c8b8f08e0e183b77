"""Gradient-boosted trees on embeddings, compiled to a library that needs neither XGBoost nor treelite."""

import ctypes
import hashlib
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from mhscore.classifiers.chunked import softmax
from mhscore.classifiers.chunks import Tokens
from mhscore.classifiers.graph import ChunkGraph
from mhscore.classifiers.protocol import TARGETS
from mhscore.encoder import Floats
from mhscore.errors import MhscoreError
from mhscore.explain.ranking import unit

_MATRIX = np.ctypeslib.ndpointer(np.float32, ndim=2, flags="C_CONTIGUOUS")


class CompiledTrees:
    def __init__(self, library: Path, sha256: str, targets: Sequence[str]) -> None:
        code = library.read_bytes()
        if hashlib.sha256(code).hexdigest() != sha256:
            raise MhscoreError(f"{library} does not match its hash, so it is not run; copy or export the bundle again.")
        try:
            self._library = _loaded(code)
        except OSError:
            raise MhscoreError(f"{library} cannot run on this kind of machine; export its checkpoint here.") from None
        self._targets = targets

    def probabilities(self, vectors: Floats) -> list[Floats]:
        if vectors.shape[1] != ctypes.c_int.in_dll(self._library, "width").value:
            raise MhscoreError("The bundle's trees were grown on another embedder's vectors; export it again.")
        matrices = []
        for target in self._targets:
            margins = np.zeros((len(vectors), len(TARGETS[target])), np.float32)
            add_margins = getattr(self._library, f"add_{target}")
            add_margins.argtypes, add_margins.restype = (_MATRIX, ctypes.c_size_t, _MATRIX), None
            add_margins(vectors, len(vectors), margins)
            # Trees would turn a faulty vector into an ordinary answer.
            matrices.append(softmax(margins + 0 * vectors[:, :1]))
        return matrices


@cache
def _loaded(code: bytes) -> ctypes.CDLL:
    """From memory, so that what runs is what was hashed. The file stays open, since the loader knows a library by its path."""
    file = os.memfd_create("trees")
    with open(file, "wb", closefd=False) as memory:
        memory.write(code)
    return ctypes.CDLL(f"/proc/self/fd/{file}")


class TreesModel:
    def __init__(self, embedder: ChunkGraph, trees: CompiledTrees) -> None:
        self.embedder, self.trees, self.tokenise = embedder, trees, embedder.tokenise

    def probabilities(self, chunks: Sequence[Tokens]) -> list[Floats]:
        return self.trees.probabilities(unit(self.embedder.outputs(chunks)))
