"""A labelled text, and the split that it falls in."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mhscore.records import Turn
from mhscore.scheme import CONDITIONS, RISK_LEVELS, SIGNALS
from mhscore.scoring.labels import risk_level

Split = Literal["train", "dev", "test"]
SPLITS: tuple[Split, ...] = ("train", "dev", "test")


@dataclass(frozen=True)
class Tag:
    """A finding in the sentence that holds the character before `position`."""

    position: int
    finding: str
    assertion: str
    frequency: int = 1  # 0 for a diagnosis that describes no symptom

    def signals(self) -> list[str]:
        return [name for name, s in SIGNALS.items() if self.finding in s.findings and self.assertion == s.assertion]


@dataclass(frozen=True)
class Example:
    text: str
    split: Split
    tags: tuple[Tag, ...] | None = None  # None: not labelled by sentence. Empty: labelled, with no finding.
    labels: Mapping[str, str] = field(default_factory=dict)  # whole-record labels, by head
    kind: str = ""
    turns: tuple[Turn, ...] | None = None  # of a conversation, whose text is these, one a line

    def record_labels(self) -> dict[str, str]:
        """Its own labels, or else those that its tags imply."""
        if self.labels or self.tags is None:
            return dict(self.labels)
        fired = {name for tag in self.tags for name in tag.signals()}
        conditions = {head: "detected" if head in fired else "not_detected" for head in CONDITIONS}
        return {"suicide_risk": RISK_LEVELS[risk_level(fired)], **conditions}


def text_key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def split_of(person: str, dev: float = 0.1, test: float = 0.2) -> Split:
    """Place a person by hash, so that no seed, order or added row moves anyone across a split."""
    place = int(text_key(person), 16) / 16**12
    return "test" if place < test else "dev" if place < test + dev else "train"
