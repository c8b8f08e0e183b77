"""The layout of a comparison's JSON."""

from typing import Literal

from msgspec import Struct

from mhscore.plans.gaps import Gap
from mhscore.plans.pairs import LeftOut
from mhscore.plans.statistics import Comparison, Mix, Shift

Verdict = Literal["higher", "lower", "unsteady", "not_shown"]


class Entropy(Struct, frozen=True):
    verdict: Verdict
    comparison: Comparison  # under the first seed
    seeds: list[Shift]
    topic_mix: list[Mix]  # by seed


class Topic(Struct, frozen=True):
    words: dict[str, float]
    reference_share: float
    candidate_share: float


class WordCount(Struct, frozen=True):
    word: str
    reference: int
    candidate: int
    by_topic: list[float]


class TermCount(Struct, frozen=True):
    """Counts of plans. A plan that proposes sertraline counts for SSRI too."""

    term: str
    kind: str
    reference: int
    candidate: int
    only_reference: int
    only_candidate: int
    adjusted_p: float


class Side(Struct, frozen=True):
    words: int
    content_words: int
    entropy: float
    matched_entropy: float
    topics: list[float]


class Draft(Struct, frozen=True):
    text: str
    finished: bool
    notice: str = "Draft for evaluation only. Not for patient care."


class Case(Struct, frozen=True):
    id: str | int | None
    line: int | None
    reference: Side
    candidate: Side
    omitted: list[Gap]
    added: list[Gap]
    cautions_omitted: list[Gap]
    draft: Draft | None

    @property
    def name(self) -> str:
        return f"line {self.line}" if self.id is None else str(self.id)

    @property
    def omits_safety(self) -> bool:
        return any(gap.kind == "safety" for gap in self.omitted)

    @property
    def clashes(self) -> bool:
        return any(gap.ruled_out_by_other for gap in (*self.omitted, *self.added))


class Figures(Struct, frozen=True, kw_only=True):
    schema: int = 1
    conclusion: list[str]
    drafted_by: str | None
    pairs: int
    left_out: list[LeftOut]
    length: Comparison
    entropy: Entropy
    length_matched: Entropy
    coherence: dict[int, float]  # by topic count
    topics: list[Topic]
    words: list[WordCount]
    terms: list[TermCount]
    cases: list[Case]
