"""Which records have another review level in one results file than in another."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mhscore.errors import MhscoreError
from mhscore.scheme import REVIEW_LEVELS
from mhscore.stored_results import read_results

CHANGES = ("lowered", "raised", "only_in_old", "only_in_new")  # a lost flag matters most


class Difference(NamedTuple):
    change: str
    old_review: str | None
    new_review: str | None
    id: str | None
    source: str | None
    line: int | None


@dataclass(frozen=True)
class Comparison:
    shared: int
    differences: list[Difference]


class _Seen(NamedTuple):
    review: str
    id: str | None
    source: str | None
    line: int | None


def compare(old: Path, new: Path) -> Comparison:
    earlier, differences, shared = dict(_keyed(old)), [], 0
    for key, (review, *where) in _keyed(new):
        before = earlier.pop(key, None)
        shared += before is not None
        if before is None:
            differences.append(Difference._make(("only_in_new", None, review, *where)))
        elif before.review != review:
            change = "lowered" if _rank(review) > _rank(before.review) else "raised"
            differences.append(Difference._make((change, before.review, review, *where)))
    if not shared:
        raise MhscoreError(f"{old} and {new} have no record in common; score the same input with each version.")
    differences += (Difference._make(("only_in_old", review, None, *where)) for review, *where in earlier.values())
    return Comparison(shared, sorted(differences, key=_importance))


def _keyed(path: Path) -> Iterator[tuple[object, _Seen]]:
    """A record is known by its id, or with none by its source and line. Repeats pair up in order."""
    repeats = Counter[object]()
    for result in read_results(path):
        if result["review"] not in REVIEW_LEVELS:
            raise MhscoreError(f"{path} has a review level that this version of mhscore does not know.")
        seen = _Seen(result["review"], None if result["id"] is None else str(result["id"]), result["source"], result["line"])
        name = (seen.source, seen.line) if seen.id is None else seen.id
        repeats[name] += 1
        yield (name, repeats[name]), seen


def _rank(review: str | None) -> int:
    return REVIEW_LEVELS.index(review) if review else len(REVIEW_LEVELS)


def _importance(difference: Difference) -> tuple[int, int, int]:
    higher, lower = sorted((_rank(difference.old_review), _rank(difference.new_review)))
    return CHANGES.index(difference.change), higher, -lower
