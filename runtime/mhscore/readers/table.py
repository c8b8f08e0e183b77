"""Grids of cells, from CSV or a spreadsheet: find the header, then name each row's cells."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from mhscore.readers.fields import Fields, is_certain, is_usual, is_value, text_fields
from mhscore.readers.rows import Row, is_blank
from mhscore.records import Problem

Cells = tuple[int, Sequence[Any] | Problem]
Rank = tuple[int, int]  # usual names, then filled cells

HEADER_SEARCH_ROWS = 30
_PLAIN_NAME = re.compile(r"[^\d\s.!?]+(?: [^\d\s.!?]+){0,2}")
_SPILLED = Problem("malformed", "The row has more cells than the header; its text may hold an unquoted separator.")


def find_header(rows: Sequence[Sequence[Any]], fields: Fields) -> tuple[int, Rank]:
    """The row that best serves as a header, and its rank, which starts with 0 if it names no text field."""
    ranks: list[Rank] = []
    widest = 0
    for cells in rows:
        names = [str(cell).strip() for cell in cells if not is_blank([cell])]
        usual = _usual_names(names, fields, len(names) > widest)
        ranks.append((usual, len(names) if usual else min(len(names), 2)))
        widest = max(widest, len(names))
    return max(enumerate(ranks), key=lambda item: item[1], default=(0, (0, 0)))


def _usual_names(names: Sequence[str], fields: Fields, widest_yet: bool) -> int:
    """A title may be "Report", and a cell of data may be "text", so one name alone does not make a header."""
    if not (texts := text_fields(names, fields.text)):
        return 0
    usual = sum(is_usual(name) or name in texts for name in names)
    if usual > 1 or (widest_yet and (fields.text or is_certain(texts[0]))):
        return usual
    if any(is_value(name) or name.endswith(":") for name in names):
        return 0
    return usual if widest_yet or all(map(_PLAIN_NAME.fullmatch, names)) else 0


def read_table(grid: Iterable[Cells], fields: Fields) -> Iterator[Row]:
    filled = ((line, cells) for line, cells in grid if isinstance(cells, Problem) or not is_blank(cells))
    top = list(islice(filled, HEADER_SEARCH_ROWS))
    candidates = [() if isinstance(cells, Problem) else cells for _, cells in top]
    if not any(candidates):
        return
    at, _ = find_header(candidates, fields)
    header = candidates[at]
    names = _distinct(header)
    text_at = next((names.index(name) for name in text_fields(names, fields.text)), len(names) - 1)
    # Some exports end every row but the header with a separator.
    width = max(len(header), min(map(len, filter(None, candidates[at + 1 :])), default=0))
    for line, cells in chain(top[at + 1 :], filled):
        if isinstance(cells, Problem):
            yield Row(line, {}, cells)
        elif not is_blank(cells[len(names) :]) or (len(cells) > width and text_at < len(names) - 1):
            # Cells after the text may hold pieces of it.
            yield Row(line, dict.fromkeys(names) | dict(zip(names[:text_at], cells, strict=False)), _SPILLED)
        elif cells != header or len(header) == 1:  # joined exports repeat their header
            yield Row(line, dict(zip(names, cells, strict=False)))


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
