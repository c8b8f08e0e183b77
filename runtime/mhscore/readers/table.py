"""Grids of cells, from CSV or a spreadsheet: find the header, then name each row's cells."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from mhscore.readers.fields import Fields, text_fields
from mhscore.readers.rows import Row, is_blank
from mhscore.records import Problem

Cells = tuple[int, Sequence[Any] | Problem]

HEADER_SEARCH_ROWS = 30
_SPILLED = Problem("malformed", "The row has more cells than the header; its text may hold an unquoted separator.")


def header_strength(cells: Sequence[Any], fields: Fields) -> int:
    """Zero for a row that is no header. A title such as "Notes" is a weaker one than a row of several names."""
    names = [str(cell) for cell in cells if not is_blank([cell])]
    return min(len(names), 2) if text_fields(names, fields.text) else 0


def read_table(grid: Iterable[Cells], fields: Fields) -> Iterator[Row]:
    filled = ((line, cells) for line, cells in grid if isinstance(cells, Problem) or not is_blank(cells))
    top = list(islice(filled, HEADER_SEARCH_ROWS))
    candidates = [(index, cells) for index, (_, cells) in enumerate(top) if not isinstance(cells, Problem)]
    if not candidates:
        return
    at, header = max(candidates, key=lambda candidate: header_strength(candidate[1], fields))
    if not header_strength(header, fields):  # the widest row gives the best list of fields for the error
        at, header = max(candidates, key=lambda candidate: sum(not is_blank([cell]) for cell in candidate[1]))
    names = _distinct(header)
    for line, cells in chain(top[at + 1 :], filled):
        if isinstance(cells, Problem):
            yield Row(line, {}, cells)
        elif cells != header or len(header) == 1:  # joined exports repeat their header
            spilled = len(cells) > len(names) and not is_blank(cells[len(names) :])
            yield Row(line, dict(zip(names, cells, strict=False)), _SPILLED if spilled else None)


def _distinct(header: Sequence[Any]) -> list[str]:
    """Pad a repeated name, so that both columns survive and two text columns are seen to be ambiguous."""
    names = ["" if cell is None else str(cell).strip() for cell in header]
    while not names[-1]:
        names.pop()
    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        names[index] = name + " " * seen[name]
        seen[name] += 1
    return names
