"""Parquet, a few rows at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from mhscore.errors import MhscoreError
from mhscore.readers.decoding import open_bytes
from mhscore.readers.fields import Fields
from mhscore.readers.rows import Row


def read_parquet(path: Path, fields: Fields) -> Iterator[Row]:
    try:
        with open_bytes(path) as file:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            schema = pyarrow.schema(map(_readable, table.schema_arrow))
            batches = table.iter_batches(256, use_threads=False)
            if schema != table.schema_arrow:
                batches = (batch.cast(schema, safe=False) for batch in batches)
            rows = (values for batch in batches for values in batch.to_pylist())
            yield from (Row(number, values) for number, values in enumerate(rows, 1))
    except (pyarrow.ArrowException, UnicodeError):
        raise MhscoreError(f"{path} is not a readable Parquet file.") from None


def _readable(column: Any) -> Any:
    """Python's times stop at microseconds."""
    if pyarrow.types.is_timestamp(column.type) and column.type.unit == "ns":
        return column.with_type(pyarrow.timestamp("us", column.type.tz))
    return column
