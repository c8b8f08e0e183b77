"""What every format's reader yields."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from mhscore.records import MAX_CHARACTERS, Problem

# Room for text at the limit with every character escaped as \uXXXX. A longer row is skipped unparsed.
MAX_ROW_CHARACTERS = 7 * MAX_CHARACTERS


class Row(NamedTuple):
    line: int
    values: dict[str, Any]
    problem: Problem | None = None
    gaps: tuple[tuple[int, Problem], ...] = ()


# Starts again from the first row at each call.
Rows = Callable[[], Iterator[Row]]


def is_blank(cells: Iterable[object]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)
