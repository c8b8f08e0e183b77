"""Read a results file back."""

from collections.abc import Iterator
from pathlib import Path

from mhscore.errors import MhscoreError, UsageError
from mhscore.readers.decoding import open_bytes, suffix
from mhscore.results import SCHEMA_VERSION, Result, decode_result


def read_results(path: Path) -> Iterator[Result]:
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        try:
            result = decode_result(line)
        except (ValueError, RecursionError):
            raise MhscoreError(f"Line {number} of {path} is not a result of mhscore batch.") from None
        if result["schema"] > SCHEMA_VERSION:
            raise MhscoreError(f"{path} has result format {result['schema']}, which needs a newer mhscore.")
        yield result


def _lines(path: Path) -> Iterator[str | bytes]:
    if suffix(path) == ".csv":
        raise UsageError(f"{path} is a summary for spreadsheets; score to a .jsonl or .parquet file, which keeps the evidence.")
    if suffix(path) == ".parquet":
        from mhscore.readers.fields import Fields
        from mhscore.readers.parquet import read_parquet

        yield from (row.values.get("result", "?") for row in read_parquet(path, Fields()))
    else:
        with open_bytes(path) as file:
            yield from file
