"""A JSON document: a list of records, an object that wraps such a list, or one record."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from mhscore.errors import MhscoreError
from mhscore.readers.decoding import open_bytes
from mhscore.readers.fields import TURNS, Fields, find, is_certain, text_fields
from mhscore.readers.json_lines import DECODER, as_text, parse_line, row_of
from mhscore.readers.rows import Row

_BLOCK = 1 << 16
_NEXT = re.compile(r"\s*+(.?)", re.S)
_LONGEST_ESCAPE = 12


class _Values:
    """The standard parser over a sliding buffer. Streaming parsers reject a whole file for one NaN or lone surrogate."""

    def __init__(self, text: IO[str]) -> None:
        self._text, self._buffer, self._at = text, "", 0

    def peek(self) -> str:
        while (found := _NEXT.match(self._buffer, self._at)) and not found[1]:
            if not self._extend():
                return ""
        assert found
        self._at = found.start(1)
        return found[1]

    def mark(self) -> str:
        found = self.peek()
        self._at += len(found)
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or error.pos >= len(self._buffer) - _LONGEST_ESCAPE
                if not (cut_short and self._extend()):
                    raise
            else:
                if end < len(self._buffer) or not self._extend():  # a number may go on
                    self._at = end
                    return value

    def items(self) -> Iterator[Any]:
        self.mark()
        while self.peek() != "]":
            yield self.value()
            if self.peek() != "]" and self.mark() != ",":
                raise ValueError
        self.mark()

    def _extend(self) -> bool:
        if more := self._text.read(max(_BLOCK, len(self._buffer) - self._at)):
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)


def read_json(path: Path, fields: Fields) -> Iterator[Row]:
    number = 0
    with as_text(open_bytes(path)) as text:
        values = _Values(text)
        try:
            while start := values.peek():
                for item in values.items() if start == "[" else _unwrapped(values.value(), path, fields):
                    yield row_of(number := number + 1, item)
        except (ValueError, RecursionError):
            raise MhscoreError(f"{path} is not valid JSON; the fault follows record {number}.") from None


def is_one_list(path: Path) -> bool:
    with as_text(open_bytes(path)) as text:
        values = _Values(text)
        try:
            return values.peek() == "[" and all(isinstance(item, dict) for item in values.items()) and not values.peek()
        except (ValueError, RecursionError):
            return False


def holds_lines(path: Path) -> bool:
    with as_text(open_bytes(path)) as text:
        first = parse_line(1, text.readline(_BLOCK * 16))
        return first.problem is None and bool(text.read(100).strip())


def _unwrapped(value: Any, path: Path, fields: Fields) -> list[Any]:
    if not isinstance(value, dict):
        return [value]
    if value.get("resourceType") == "Bundle" and isinstance(entries := value.get("entry", []), list):
        return [entry.get("resource") if isinstance(entry, dict) else entry for entry in entries]
    named = find(fields.text or TURNS, [*value])
    # One conversation, unless the list holds notes whose text field shares its name.
    if (
        named
        and isinstance(turns := value[named], list)
        and not any(isinstance(one, dict) and find(named, [*one]) for one in turns)
    ):
        return [value]
    lists = [member for member in value.values() if isinstance(member, list) and member and isinstance(member[0], dict)]
    own = text_fields([name for name, member in value.items() if isinstance(member, str)], fields.text)
    if not lists or "resourceType" in value or (own and (fields.text or is_certain(own[0]))):
        return [value]
    with_text = [member for member in lists if text_fields([*member[0]], fields.text)]
    if own and not with_text:
        return [value]
    # {"message": "success", ...} wraps its list, but a longer message may be the note.
    if len(with_text) > 1 or any(len(value[name].split()) > 2 for name in own):
        raise MhscoreError(f"{path} holds text in more than one place; save the list of notes alone.")
    return list((with_text or lists)[0])
