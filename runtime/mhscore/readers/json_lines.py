"""JSON Lines, from a file or a stream."""

import io
import json
from collections.abc import Iterator
from typing import IO, Any

from mhscore.readers.rows import MAX_ROW_CHARACTERS, Row, row_of
from mhscore.records import Problem


class _RepeatedKey(ValueError):
    pass


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Parsers keep one of two texts and drop the other unread.
    if len(values := dict(pairs)) < len(pairs):
        raise _RepeatedKey
    return values


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_constant=lambda _: None, strict=False)
REPEATED_KEY = Problem("malformed", "The row repeats a key.")


def as_text(file: io.BufferedReader) -> IO[str]:
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), "surrogateescape")


def read_json_lines(file: io.BufferedReader) -> Iterator[Row]:
    with as_text(file) as text:
        number = 0
        while line := text.readline(MAX_ROW_CHARACTERS):
            number += 1
            if len(line) == MAX_ROW_CHARACTERS:
                while line and not line.endswith("\n"):
                    line = text.readline(1 << 20)
                yield Row(number, {}, Problem("too_large"))
            elif line := line.lstrip("\ufeff").strip():  # joined files each bring a byte-order mark
                yield parse_line(number, line)


def parse_line(number: int, line: str) -> Row:
    try:
        return row_of(number, _DECODER.decode(line))
    except _RepeatedKey:
        return Row(number, {}, REPEATED_KEY)
    except (ValueError, RecursionError):
        return Row(number, {}, Problem("malformed", "The line is not valid JSON."))
