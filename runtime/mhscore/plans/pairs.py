"""Read pairs of plans, and set aside those that cannot be compared."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct

from mhscore.errors import MhscoreError
from mhscore.readers.fields import FieldError, Fields
from mhscore.readers.inputs import read_records
from mhscore.readers.markup import extracted
from mhscore.records import Record
from mhscore.scoring.legibility import unreadable

FEWEST_PAIRS = 6  # with fewer, the paired test cannot reach p < 0.05
MAX_CHARACTERS = 50_000

_PLACEHOLDER = re.compile(r"(?:plan)?(?:na|nil|none|tbd|notapplicable|notavailable|notdocumented|noplan|missing)")


class Columns(NamedTuple):
    reference: str = "reference"
    other: str = "candidate"  # or the case that a candidate is to be drafted from
    id: str | None = None


@dataclass(frozen=True)
class Pair:
    id: str | int | None
    line: int | None
    reference: str
    candidate: str
    draft_finished: bool | None = None  # None unless the candidate was drafted here


class LeftOut(Struct, frozen=True):
    id: str | int | None
    line: int | None
    reason: str


Entry = Pair | LeftOut


def read_pairs(name: str, columns: Columns, other_role: str = "candidate") -> list[Entry]:
    try:
        records = read_records([name], Fields(columns.reference, columns.id, keep=(columns.other,)))
        return [_entry(record, record.kept.get(columns.other), other_role) for record in records]
    except FieldError as error:
        raise FieldError(str(error).replace("--text-field", "--reference-field")) from None


def _entry(record: Record, cell: object, other_role: str) -> Entry:
    other = extracted(Record(cell if isinstance(cell, str) else ""))
    for role, side in (("reference", record), (other_role, other)):
        if (problem := side.problem) and problem.reason not in ("empty", "missing_text"):
            return LeftOut(record.id, record.line, f"The {role} was not read. {problem.message}")
    if record.gaps or other.gaps:
        return LeftOut(record.id, record.line, "A part of the row is missing from the export.")
    return checked(Pair(record.id, record.line, record.text, other.text), other_role)


def checked(pair: Pair, other_role: str = "candidate") -> Entry:
    sides = {"reference": pair.reference, other_role: pair.candidate}
    faults = [f"The {role} {fault}" for role, text in sides.items() if (fault := _fault(text))]
    return LeftOut(pair.id, pair.line, " ".join(faults)) if faults else pair


def _fault(text: str) -> str | None:
    if len(text) > MAX_CHARACTERS:
        return f"is over the limit of {MAX_CHARACTERS:,} characters."
    if not (letters := re.sub(r"[\W_]+", "", text).casefold()):
        return "is missing or empty."
    problem = unreadable(text)
    if _PLACEHOLDER.fullmatch(letters) or (problem and problem.reason == "empty"):
        return "is a placeholder, such as N/A."
    return f"was not read. {problem.message}" if problem else None


def require_enough(entries: Sequence[object]) -> None:
    reasons = Counter(entry.reason for entry in entries if isinstance(entry, LeftOut))
    if (usable := len(entries) - reasons.total()) < FEWEST_PAIRS:
        why = "".join(f" Commonest fault: {reason}" for reason, _ in reasons.most_common(1))
        raise MhscoreError(f"Too few pairs: {usable} of {len(entries):,} can be compared, and {FEWEST_PAIRS} are needed.{why}")
