"""Counts over a run's results. They hold no patient text."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from mhscore.results import Result
from mhscore.scheme import REVIEW_LEVELS

FLAGGED = ("urgent", "same_day", "history", "routine")


@dataclass
class Tally:
    records: int = 0
    scored: int = 0
    partly_read: int = 0
    missing_ids: int = 0
    repeated_ids: int = 0
    by_review: dict[str, int] = field(default_factory=lambda: dict.fromkeys(REVIEW_LEVELS, 0))
    not_scored: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, results: Iterable[Result]) -> "Tally":
        tally = cls()
        for result in results:
            tally.add(result)
        return tally

    def add(self, result: Result) -> None:
        self.records += 1
        self.by_review[result["review"]] += 1
        self.partly_read += "unread" in result
        self.missing_ids += result["id"] is None
        if result["status"] == "scored":
            self.scored += 1
        else:
            self.not_scored[result["reason"]] = self.not_scored.get(result["reason"], 0) + 1

    def rates(self) -> dict[str, float]:
        if not self.records:
            return {}
        counts = {
            "flagged": sum(self.by_review[level] for level in FLAGGED),
            "unread": self.records - self.scored + self.partly_read,
        }
        return {name: round(count / self.records, 4) for name, count in counts.items()}
