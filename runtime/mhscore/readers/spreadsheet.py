"""Excel and OpenDocument workbooks. Every sheet is read."""

from collections.abc import Iterator
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from mhscore.errors import MhscoreError
from mhscore.readers.decoding import open_bytes
from mhscore.readers.fields import Fields
from mhscore.readers.rows import Row, is_blank
from mhscore.readers.table import HEADER_SEARCH_ROWS, find_header, read_table
from mhscore.records import Problem

_CELL_LIMIT = 32_767  # Excel silently cuts longer text


def read_spreadsheet(path: Path, fields: Fields) -> Iterator[Row]:
    """Line numbers run on from one sheet to the next, so that each names one row."""
    try:
        with open_bytes(path) as file:
            workbook = CalamineWorkbook.from_filelike(file)
        first_line = 1
        for number, name in enumerate(workbook.sheet_names, 1):
            cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            yield from _sheet(cells, number, first_line, fields)
            first_line += len(cells)
    except CalamineError:
        raise MhscoreError(f"{path} is not a readable workbook; it may be damaged or need a password.") from None


def _sheet(cells: list[list[Any]], number: int, first_line: int, fields: Fields) -> Iterator[Row]:
    rows = read_table(enumerate(cells, first_line), fields)
    top = list(islice(filterfalse(is_blank, cells), HEADER_SEARCH_ROWS))
    if top and not find_header(top, fields)[1][0]:
        unread = Problem("missing_text", f"Sheet {number} has no text column and was not read.")
        yield Row(first_line, dict.fromkeys(next(rows, Row(0, {})).values), unread)
        return
    for row in rows:
        cut_off = any(isinstance(cell, str) and len(cell) == _CELL_LIMIT for cell in row.values.values())
        yield row._replace(gaps=((_CELL_LIMIT, Problem("missing_part")),)) if cut_off else row
