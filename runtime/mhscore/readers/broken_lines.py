"""Database tools write line breaks unquoted, so the rest of a note can pose as a row of its own."""

import re
from collections.abc import Iterable, Iterator

from mhscore.readers.fields import FieldError, Fields, resolver
from mhscore.readers.rows import Row
from mhscore.records import Problem

_STRAY = Problem("malformed", "The line seems to continue the row above; the export must quote text that has line breaks.")
_ROW_COUNT = re.compile(r"\(\d+ rows?( affected)?\)")
_KEY = re.compile(r"\S*\d\S*")
_WORDS = re.compile(r"[A-Za-z:] [A-Za-z]")


def without_strays(rows: Iterable[Row], request: Fields) -> Iterator[Row]:
    """A stray line is not scored and keeps no cell, and the row above it is marked as incomplete."""
    resolve = resolver(request)
    held: Row | None = None
    text_field = None
    for row in rows:
        first = next(iter(row.values.values()), None) or ""
        if len(row.values) == 1 and _ROW_COUNT.fullmatch(first):
            continue
        try:
            fields = resolve(tuple(row.values))
        except FieldError:
            fields = Fields()  # the census reports it
        text_field = text_field or fields.text
        key = fields.id or fields.person or ""
        if held and text_field and first and (_has_words_for_a_key(row, held, key) or _is_short(row, text_field, first)):
            row = Row(row.line, {}, _STRAY)
            held = held._replace(gaps=((len(held.values.get(text_field) or ""), Problem("missing_part")),))
        if held:
            yield held
        held = row
    if held:
        yield held


def _has_words_for_a_key(row: Row, above: Row, key: str) -> bool:
    follows_a_key = above.problem is _STRAY or _KEY.fullmatch((above.values.get(key) or "")[:100])
    return bool(follows_a_key and _WORDS.search(row.values.get(key) or ""))


def _is_short(row: Row, text_field: str, first: str) -> bool:
    return text_field not in row.values and not _KEY.fullmatch(first[:100])
