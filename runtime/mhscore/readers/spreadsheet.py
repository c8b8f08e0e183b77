"""Excel and OpenDocument workbooks. Every sheet is read."""

from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from mhscore.errors import MhscoreError
from mhscore.readers.decoding import open_bytes
from mhscore.readers.fields import Fields, text_fields
from mhscore.readers.rows import Row
from mhscore.readers.table import read_table
from mhscore.records import Problem


def read_spreadsheet(path: Path, fields: Fields) -> Iterator[Row]:
    """Line numbers run on from one sheet to the next, so that each names one row."""
    try:
        with open_bytes(path) as file:
            workbook = CalamineWorkbook.from_filelike(file)
        first_line = 1
        for number, name in enumerate(workbook.sheet_names, 1):
            cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            rows = list(read_table(enumerate(cells, first_line), fields))
            if rows and not text_fields([*rows[0].values], fields.text):
                rows = [rows[0]._replace(problem=Problem("missing_text", f"Sheet {number} has no text column and was not read."))]
            yield from rows
            first_line += len(cells)
    except CalamineError:
        raise MhscoreError(f"{path} is not a readable workbook; it may be damaged or need a password.") from None
