"""What every classifier provides."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from mhscore.records import Turn
from mhscore.scheme import CONDITIONS, LABELS, PHQ4_BANDS, PHQ4_ITEMS
from mhscore.sentences import Span

TARGETS: dict[str, tuple[str, ...]] = {
    **{head: LABELS[head] for head in CONDITIONS},
    **dict.fromkeys(PHQ4_ITEMS, ("0", "1", "2", "3")),
    "phq4_binary": ("not_detected", "detected"),  # a total of 6 or more
    "phq4_level": PHQ4_BANDS,
}


class Judged(NamedTuple):
    """One chunk of one turn."""

    turn: int
    span: Span
    probabilities: dict[str, Sequence[float]]  # by target, one for each of its levels


class Classifier(Protocol):
    @property
    def targets(self) -> tuple[str, ...]: ...

    @property
    def pooling(self) -> Literal["max", "mean"]:
        """How one speaker's chunks become their score."""

    def judge(self, conversations: Sequence[Sequence[Turn]]) -> list[list[Judged]]:
        """Cover all the text of each conversation. A turn may be blank, and gets no chunk. Called from several threads."""
