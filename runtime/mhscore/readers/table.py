"""Grids of cells, from CSV or a spreadsheet: find the header, then name each row's cells."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from mhscore.readers.fields import Fields, is_usual, text_fields
from mhscore.readers.rows import Row, is_blank
from mhscore.records import Problem

Cells = tuple[int, Sequence[Any] | Problem]
Rank = tuple[int, int]  # usual names, then filled cells

HEADER_SEARCH_ROWS = 30
_PLAIN_NAME = re.compile(r"[^\d\s.!?]+(?: [^\d\s.!?]+){0,2}")
_SPILLED = Problem("malformed", "The row has more cells than the header; its text may hold an unquoted separator.")


def find_header(rows: Sequence[Sequence[Any]], fields: Fields) -> tuple[int, Rank]:
    """The row that best serves as a header, and its rank, which starts with 0 if it names no text field.

    A title may be "Report", and a cell of data may be "text", so no one name decides.
    """
    ranks: list[Rank] = []
    widest = 0
    for cells in rows:
        names = [str(cell).strip() for cell in cells if not is_blank([cell])]
        may_be_data = len(names) <= widest and not all(map(_PLAIN_NAME.fullmatch, names))
        named = not may_be_data and text_fields(names, fields.text)
        ranks.append((sum(is_usual(name) or name in named for name in names), len(names)) if named else (0, min(len(names), 2)))
        widest = max(widest, len(names))
    return max(enumerate(ranks), key=lambda item: item[1], default=(0, (0, 0)))


def read_table(grid: Iterable[Cells], fields: Fields) -> Iterator[Row]:
    filled = ((line, cells) for line, cells in grid if isinstance(cells, Problem) or not is_blank(cells))
    top = list(islice(filled, HEADER_SEARCH_ROWS))
    candidates = [() if isinstance(cells, Problem) else cells for _, cells in top]
    if not any(candidates):
        return
    at, _ = find_header(candidates, fields)
    header = candidates[at]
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
