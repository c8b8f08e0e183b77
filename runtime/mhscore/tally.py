"""Counts over a run's results. They hold no patient text."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from mhscore.results import Result
from mhscore.scheme import REVIEW_LEVELS

FLAGGED = ("urgent", "same_day", "history", "routine")


@dataclass
class Tally:
    records: int = 0
    scored: int = 0
    partly_read: int = 0
    patient_absent: int = 0
    missing_ids: int = 0
    repeated_ids: int = 0
    by_review: dict[str, int] = field(default_factory=lambda: dict.fromkeys(REVIEW_LEVELS, 0))
    not_scored: dict[str, int] = field(default_factory=dict)

    @property
    def unread(self) -> int:
        """Records that were not read, or only in part."""
        return self.records - self.scored + self.partly_read

    def rates(self) -> dict[str, float]:
        if not self.records:
            return {}
        counts = {
            "flagged": sum(self.by_review[level] for level in FLAGGED),
            "unread": self.unread,
        }
        return {name: round(number / self.records, 4) for name, number in counts.items()}


class Counting:
    def __init__(self) -> None:
        self.tally = Tally()
        self.parts: set[str] = set()  # the keys that results and their scores have had
        self._ids = array("q")  # hashes: eight bytes a record, however long its id

    def add(self, result: Result) -> None:
        tally = self.tally
        self.parts.update(result, result.get("scores", ()))
        tally.records += 1
        tally.by_review[result["review"]] += 1
        tally.partly_read += "unread" in result
        tally.patient_absent += any(stretch["reason"] == "patient_absent" for stretch in result.get("unread", ()))
        if result["id"] is None:
            tally.missing_ids += 1
        else:
            self._ids.append(hash(str(result["id"])))
        if result["status"] == "scored":
            tally.scored += 1
        else:
            tally.not_scored[result["reason"]] = tally.not_scored.get(result["reason"], 0) + 1

    def finish(self) -> Tally:
        self.tally.repeated_ids = len(self._ids) - len(np.unique(self._ids))
        return self.tally


def count(results: Iterable[Result]) -> Tally:
    counting = Counting()
    for result in results:
        counting.add(result)
    return counting.finish()
