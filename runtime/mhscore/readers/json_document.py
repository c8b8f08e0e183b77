"""A JSON document: a list of records, an object that wraps such a list, or one record."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson

from mhscore.errors import MhscoreError
from mhscore.readers.decoding import open_bytes
from mhscore.readers.fields import Fields, text_fields
from mhscore.readers.json_lines import REPEATED_KEY, as_text, parse_line
from mhscore.readers.rows import Row, row_of

_LONGEST_FIRST_LINE = 1 << 20


class _Object(dict[str, Any]):
    repeats_a_key = False

    def __setitem__(self, key: str, value: Any) -> None:
        self.repeats_a_key |= key in self
        super().__setitem__(key, value)


def read_json(path: Path, fields: Fields) -> Iterator[Row]:
    number = 0
    try:
        prefix = _records_prefix(path, fields)
        with _as_utf8(path) as file:
            for number, item in enumerate(ijson.items(file, prefix, map_type=_Object, use_float=True, multiple_values=True), 1):
                yield Row(number, {}, REPEATED_KEY) if getattr(item, "repeats_a_key", False) else row_of(number, item)
    except (ijson.JSONError, UnicodeError):
        raise MhscoreError(f"{path} is not valid JSON in a Unicode encoding; the fault follows record {number}.") from None


@contextmanager
def _as_utf8(path: Path) -> Iterator[Any]:
    with as_text(open_bytes(path)) as text:
        yield SimpleNamespace(read=lambda size: text.read(size).encode())


def is_one_list(path: Path) -> bool:
    with _as_utf8(path) as file:
        try:
            events = (event for event, _ in ijson.basic_parse(file))
            return [*islice(events, 2)] == ["start_array", "start_map"] and all(events)
        except (ijson.JSONError, UnicodeError):
            return False


def holds_lines(path: Path) -> bool:
    with as_text(open_bytes(path)) as text:
        first = parse_line(1, text.readline(_LONGEST_FIRST_LINE))
        return first.problem is None and bool(text.read(100).strip())


def _records_prefix(path: Path, fields: Fields) -> str:
    keys: list[str] = []
    lists: dict[str, None] = {}
    with _as_utf8(path) as file:
        for prefix, event, value in ijson.parse(file, multiple_values=True):
            if not prefix and event == "start_array":
                return "item"
            if (prefix, value) == ("resourceType", "Bundle"):
                return "entry.item.resource"
            if not prefix and event == "map_key":
                keys.append(value)
            elif event == "start_map" and keys and prefix == f"{keys[-1]}.item":
                lists[keys[-1]] = None
            elif not prefix and event == "end_map":
                break
    plain_keys = [key for key in keys if key not in lists]
    if not lists or "resourceType" in keys or (text_fields(plain_keys, fields.text) and not text_fields([*lists], None)):
        return ""
    if len(lists) > 1:
        raise MhscoreError(f"{path} holds several lists of objects; save the list of notes alone.")
    return f"{next(iter(lists))}.item"
