"""JSON Lines, from a file or a stream."""

import io
import json
from collections.abc import Iterator
from typing import IO, Any

from mhscore.readers.rows import MAX_ROW_CHARACTERS, Row
from mhscore.records import Problem


class _RepeatsAKey(dict[str, Any]):
    """Parsers keep one of two texts and drop the other unread."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    return values if len(values) == len(pairs) else _RepeatsAKey(values)


DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None, strict=False)


def as_text(file: io.BufferedReader) -> IO[str]:
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), "surrogateescape")


def row_of(line: int, value: object) -> Row:
    if isinstance(value, _RepeatsAKey):
        return Row(line, {}, Problem("malformed", "The row repeats a key."))
    return Row(line, value) if isinstance(value, dict) else Row(line, {}, Problem("malformed", "The row is not an object."))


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
        return row_of(number, DECODER.decode(line))
    except (ValueError, RecursionError):
        return Row(number, {}, Problem("malformed", "The line is not valid JSON."))
