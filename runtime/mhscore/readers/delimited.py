"""CSV and TSV, with any usual separator."""

import csv
import io
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from mhscore.errors import MhscoreError
from mhscore.readers.broken_lines import without_strays
from mhscore.readers.decoding import open_text, suffix
from mhscore.readers.fields import Fields
from mhscore.readers.rows import MAX_ROW_CHARACTERS, Row
from mhscore.readers.table import HEADER_SEARCH_ROWS, Cells, Rank, find_header, read_table
from mhscore.records import Problem

_SAMPLE_CHARACTERS = 1 << 16


class _Oversized(Exception):
    pass


class _Lines:
    """Feeds the parser, and gives up on a row before it can fill memory."""

    def __init__(self, file: IO[str]) -> None:
        self.file = file
        self.number = self.row_size = self.row_quotes = 0
        self.last = ""

    def __iter__(self) -> Iterator[str]:
        while self._advance():
            if self.row_size >= MAX_ROW_CHARACTERS:
                raise _Oversized
            yield self.last

    def skip_row(self) -> None:
        while self.row_quotes % 2 or not self.last.endswith(("\n", "\r")):
            if not self._advance():
                if self.row_quotes % 2:
                    raise csv.Error
                return

    def _advance(self) -> str:
        self.last = self.file.readline(MAX_ROW_CHARACTERS)
        self.number += self.last.endswith(("\n", "\r"))
        self.row_size += len(self.last)
        self.row_quotes += self.last.count('"')
        return self.last


def read_delimited(path: Path, fields: Fields) -> Iterator[Row]:
    separator, _ = find_separator(path, fields, "\t,;|" if suffix(path) in (".tsv", ".tab") else ",\t;|")
    grid = _line_grid if separator in "\t|" and _one_row_a_line(path, separator) else _grid
    return without_strays(read_table(grid(path, separator), fields), fields)


def find_separator(path: Path, fields: Fields, separators: str) -> tuple[str, Rank]:
    """The separator that gives the best header, and that header's rank. Prose misleads a count of separators."""
    with open_text(path) as file:
        sample = file.read(_SAMPLE_CHARACTERS)
    csv.field_size_limit(MAX_ROW_CHARACTERS)

    def fit(separator: str) -> Rank:
        parsed = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
        rows = list(islice(filter(any, parsed), HEADER_SEARCH_ROWS))
        _, rank = find_header(rows, fields)
        return rank if rank[0] or not rows else (0, len(rows[0]))

    return max(((separator, fit(separator)) for separator in separators), key=lambda pair: pair[1])


def _one_row_a_line(path: Path, separator: str) -> bool:
    with open_text(path) as file:
        lines = iter(partial(file.readline, MAX_ROW_CHARACTERS), "")
        counts = (line.count(separator) if len(line) < MAX_ROW_CHARACTERS else 0 for line in lines if line.strip())
        first = next(counts, 0)
        return first > 0 and all(count == first for count in counts)


def _line_grid(path: Path, separator: str) -> Iterator[Cells]:
    """Database tools write tabs with no quoting at all, so a quote that does not close is the note's own."""
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            try:
                yield number, next(csv.reader([line], delimiter=separator, strict=True))
            except csv.Error:
                yield number, line.rstrip("\r\n").split(separator)


def _grid(path: Path, separator: str) -> Iterator[Cells]:
    with open_text(path) as file:
        lines = _Lines(file)
        start = 1
        try:
            while True:
                try:
                    for cells in csv.reader(lines, delimiter=separator, strict=True):
                        yield start, cells
                        start, lines.row_size, lines.row_quotes = lines.number + 1, 0, 0
                    return
                except _Oversized:
                    lines.skip_row()
                    yield start, Problem("too_large")
                    start, lines.row_size, lines.row_quotes = lines.number + 1, 0, 0
        except csv.Error:
            raise MhscoreError(
                f"{path} has broken quoting in the row that starts on line {start}, so its rows cannot be told apart."
            ) from None
