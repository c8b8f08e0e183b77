"""Invented examples that show a language model what an explanation is like, and the retriever that picks them."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from mhscore.backends.sessions import open_session
from mhscore.bundle import Bundle, RetrieverComponent
from mhscore.encoder import Floats
from mhscore.errors import MhscoreError
from mhscore.explain.ranking import unit
from mhscore.scoring.pipeline import Pipeline


class Demonstration(msgspec.Struct, frozen=True):
    text: str
    signal: str | None  # None where the text shows nothing
    result: str  # as a prompt states it
    explanation: str


class Library(msgspec.Struct, frozen=True):
    demonstrations: list[Demonstration]
    # For each demonstration that served as a query, the others that the language model tried, most helpful first.
    rankings: dict[int, list[int]]


def read_library(path: Path) -> Library:
    return msgspec.json.decode(path.read_bytes(), type=Library)


def text_vectors(pipeline: Pipeline, texts: Sequence[str]) -> Floats:
    return unit(np.stack([pipeline.encode_text(text).vectors.mean(0) for text in texts]))


class Retriever:
    def __init__(self, bundle: Bundle) -> None:
        if not (component := bundle.component(RetrieverComponent)):
            raise MhscoreError(
                f"{bundle.id} has no demonstration retriever; add one with: "
                f"mhscore export {bundle.folder} --add-retriever -o NEW_BUNDLE"
            )
        self.library = read_library(bundle.folder / component.library)
        self._session = open_session(bundle.folder / component.graph)

    def ranked(self, queries: Floats) -> list[list[Demonstration]]:
        """Every demonstration, best first, for each row of `text_vectors`."""
        [scores] = self._session.run(None, {"queries": queries})
        return [[self.library.demonstrations[at] for at in row] for row in np.argsort(-scores, kind="stable")]
