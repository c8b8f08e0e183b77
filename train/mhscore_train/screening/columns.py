"""Named columns of a table, however it was saved."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mhscore.errors import MhscoreError
from mhscore.readers.fields import Fields, find, listing
from mhscore.readers.formats import read_rows
from mhscore.readers.values import scalar


def columns(path: Path, *required: str, optional: Sequence[str] = ()) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each row's place, for messages, and its cells. The first name is what finds the header."""
    if not path.is_file():
        raise MhscoreError(f"{path} does not exist.")
    rows = list(read_rows(path, Fields(text=required[0])))
    names = list({name: None for row in rows for name in row.values})
    if missing := [name for name in required if not find(name, names)]:
        raise MhscoreError(f"{path} has no column {missing[0]}; its columns are {listing(names)}.")
    found = [find(name, names) for name in (*required, *optional)]
    for row in rows:
        where = f"{path}, line {row.line}"
        if row.problem:
            raise MhscoreError(f"{where}: {row.problem.message}")
        cells = (None if name is None else scalar(row.values.get(name)) for name in found)
        yield where, tuple("" if cell is None else str(cell) for cell in cells)


def whole_number(cell: str, most: int, where: str) -> int:
    digits = cell.strip().removesuffix(".0")
    if not (digits.isdecimal() and int(digits) <= most):
        raise MhscoreError(f"{where}: a label is not a whole number from 0 to {most}.")
    return int(digits)
