"""Parquet: the CSV's columns, and the whole result as JSON."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import BinaryIO

import msgspec
import pyarrow
import pyarrow.parquet

from mhscore.results import Result
from mhscore.writers.flat import COLUMN_TYPES, flatten, kept_columns

_ROWS_A_GROUP = 4096
_ARROW_TYPES = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64()}


def write_parquet(file: BinaryIO, results: Iterable[Result], kept: Sequence[str], extra: Sequence[str] = ()) -> None:
    columns = kept_columns(kept, extra)
    types = COLUMN_TYPES | dict.fromkeys([*columns.values(), *extra, "result"], str)
    schema = pyarrow.schema({name: _ARROW_TYPES[kind] for name, kind in types.items()})
    rows = (flatten(result, columns, extra) | {"result": msgspec.json.encode(result).decode()} for result in results)
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _ROWS_A_GROUP)):
            cells = {name: [None if row[name] is None else kind(row[name]) for row in group] for name, kind in types.items()}
            writer.write_table(pyarrow.table(cells, schema))
