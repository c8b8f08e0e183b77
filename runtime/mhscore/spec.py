"""The description of a model that a checkpoint and its bundle share."""

from dataclasses import dataclass, field

from mhscore.scheme import HEADS, REVIEW_LEVELS, SIGNALS
from mhscore.sentences import SEGMENTER_VERSION
from mhscore.windows import WindowSpec

# A level applies when every signal in any one of its lists fires.
ReviewRules = dict[str, list[list[str]]]

DEFAULT_REVIEW: ReviewRules = {
    "urgent": [["risk_moderate"], ["risk_low", "earlier_attempt"]],
    "same_day": [["risk_low"], ["self_harm"]],
    "history": [["earlier_attempt"], ["past_thoughts"]],
    "routine": [["depression"], ["anxiety"], ["stress"], ["hopelessness"]],
}


@dataclass(frozen=True)
class Source:
    """One corpus that a model learnt from."""

    name: str
    credit: str
    records: int


@dataclass(frozen=True)
class ModelSpec:
    name: str
    base_model: str
    heads: tuple[str, ...]
    window: WindowSpec
    sources: tuple[Source, ...] = ()
    thresholds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(SIGNALS, 0.5))
    review: ReviewRules = field(default_factory=lambda: DEFAULT_REVIEW)
    segmenter_version: int = SEGMENTER_VERSION

    def __post_init__(self) -> None:
        if self.segmenter_version != SEGMENTER_VERSION:
            raise ValueError(f"it needs segmenter {self.segmenter_version} and this release has {SEGMENTER_VERSION}")
        if not self.heads or not set(self.heads) <= set(HEADS):
            raise ValueError(f"heads must be among {', '.join(HEADS)}")
        if set(self.thresholds) != set(SIGNALS) or not all(0 < value < 1 for value in self.thresholds.values()):
            raise ValueError(f"thresholds must lie between 0 and 1, one for each of {', '.join(SIGNALS)}")
        named = {signal for rules in self.review.values() for rule in rules for signal in rule}
        if not named <= set(SIGNALS) or not set(self.review) <= set(REVIEW_LEVELS):
            raise ValueError("a review rule names an unknown level or signal")
