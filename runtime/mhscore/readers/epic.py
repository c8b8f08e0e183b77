"""Epic Clarity's `HNO_NOTE_TEXT`, where a note spans numbered rows that are cut mid-word and come in any order."""

import re
from array import array
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from mhscore.readers.fields import find
from mhscore.readers.rows import Row, Rows
from mhscore.readers.values import identifier
from mhscore.records import MAX_CHARACTERS, Problem


class _Columns(NamedTuple):
    note: str
    number: str
    text: str
    version: str | None


@lru_cache(64)
def split_columns(names: tuple[str, ...]) -> _Columns | None:
    note = find("NOTE_ID", names) or find("NOTE_CSN_ID", names)
    text = find("NOTE_TEXT", names) or find("NOTE_TXT", names)
    number = find("LINE", names) or find("NOTE_LINE", names) or find("LINE_NUM", names)
    version = find("NOTE_CSN_ID", names) or find("CONTACT_DATE_REAL", names)
    return _Columns(note, number, text, version) if note and number and text else None


@dataclass
class _Note:
    first: Row
    pieces: dict[tuple[int, str], None] = field(default_factory=dict)  # ordered, and without exact repeats
    size: int = 0
    damaged: bool = False
    complete: bool = False

    def add(self, row: Row, columns: _Columns) -> None:
        number, text = str(identifier(row.values[columns.number])), row.values[columns.text]
        if type(text) in (int, float):  # a spreadsheet reads a piece made of digits as a number
            text = str(identifier(text))
        elif text in ("NULL", "\\N"):
            text = None
        number = re.sub(r"\.0+$", "", number[:40])
        numbered = number.isdecimal() and len(number) < 9
        self.damaged |= not numbered or bool(row.problem or row.gaps) or not isinstance(text, str)
        if isinstance(text, str) and self.size <= MAX_CHARACTERS:
            piece = int(number) if numbered else -1, text
            self.size += len(text) * (piece not in self.pieces)
            self.pieces[piece] = None

    def joined(self) -> Row:
        if (columns := _columns(self.first)) is None:
            return self.first
        pieces: list[str] = []
        gaps, length, expected = [], 0, 1
        for number, versions in groupby(sorted(self.pieces, key=lambda piece: piece[0]), key=lambda piece: piece[0]):
            for index, (_, text) in enumerate(versions):
                if index or number > expected:
                    gaps.append(length)
                    text = "\n\n" * bool(length) + text  # so that a denial cannot reach across the gap
                pieces.append(text)
                length += len(text)
            expected = max(number + 1, 1)
        values: dict[str, Any] = {**self.first.values, columns.text: "".join(pieces)}
        gaps += [length] * (self.damaged and not gaps)
        return Row(self.first.line, values, gaps=tuple((at, Problem("missing_part")) for at in gaps))


def join_notes(rows: Rows) -> Iterator[Row]:
    """Yield notes in the order of their first rows. A first pass finds where each ends, so few are held at once."""
    keys = np.frombuffer(array("q", (hash(_key(row)) for row in rows())), np.int64)
    is_last = np.zeros(len(keys), bool)
    is_last[len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]] = True
    del keys
    notes: OrderedDict[object, _Note] = OrderedDict()
    for row, last in zip(rows(), is_last, strict=False):
        note = notes.setdefault(_key(row), _Note(row))
        if columns := _columns(row):
            note.add(row, columns)
        note.complete = last
        while notes and next(iter(notes.values())).complete:
            yield notes.popitem(last=False)[1].joined()
    yield from (note.joined() for note in notes.values())


def _columns(row: Row) -> _Columns | None:
    return split_columns(tuple(row.values))


def _key(row: Row) -> object:
    columns = _columns(row)
    note = columns and identifier(row.values[columns.note])
    if columns is None or note is None:
        return row.line
    return str(note), str(identifier(row.values.get(columns.version or "")))
