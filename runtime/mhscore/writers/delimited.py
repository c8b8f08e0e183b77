"""CSV that is safe to open in a spreadsheet."""

import codecs
import csv
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from mhscore.results import Result
from mhscore.writers.flat import COLUMN_TYPES, flatten, kept_columns


def as_text(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    if isinstance(cell, str) and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))):
        return f"'{cell}"
    return cell


def write_rows(file: BinaryIO, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(file))
    writer.writerow(map(as_text, header))
    writer.writerows(map(as_text, row) for row in rows)


def write_csv(file: BinaryIO, results: Iterable[Result], kept: Sequence[str], extra: Sequence[str] = ()) -> None:
    columns = kept_columns(kept, extra)
    file.write(codecs.BOM_UTF8)  # without it Excel assumes a legacy code page
    rows = (flatten(result, columns, extra) for result in results)
    write_rows(file, [*COLUMN_TYPES, *columns.values(), *extra], ((row | _ids_as_text(row)).values() for row in rows))


def _ids_as_text(row: dict[str, Any]) -> dict[str, str]:
    return {name: str(row[name]) for name in ("id", "person") if row[name] is not None}
