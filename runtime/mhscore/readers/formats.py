"""Choose a reader by a file's name."""

from collections.abc import Iterator
from pathlib import Path

from mhscore.readers.decoding import open_bytes, open_text, suffix
from mhscore.readers.delimited import find_separator, read_delimited
from mhscore.readers.fields import Fields
from mhscore.readers.json_document import holds_lines, is_one_list, read_json
from mhscore.readers.json_lines import read_json_lines
from mhscore.readers.markup import extracted
from mhscore.readers.rows import Row
from mhscore.records import MAX_CHARACTERS, Record

JSON_LINES = (".jsonl", ".ndjson", ".jsonlines")
DELIMITED = (".csv", ".tsv", ".tab", ".psv")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (*JSON_LINES, ".json", *DELIMITED, *WORKBOOKS, ".parquet")
NOTES = (".txt", ".text", ".md", ".rtf", ".html", ".htm")
_HEADER_BYTES = 1 << 16


def is_table(path: Path, fields: Fields) -> bool:
    # Excel saves tab-separated text as .txt.
    return suffix(path) in TABLES or (suffix(path) == ".txt" and _has_header(path, fields))


def _has_header(path: Path, fields: Fields) -> bool:
    """A note may hold a small table with a column of comments, so only sure names count."""
    with open_bytes(path) as file:
        start = file.read(_HEADER_BYTES).replace(b"\0", b"").lower()
    if not (b"\t" in start or b"|" in start) or not (fields.text or b"text" in start):
        return False  # spares nearly every note the search
    ranks = (find_separator(path, Fields(name), "\t|")[1] for name in ([fields.text] if fields.text else ["text", "note_text"]))
    return any(usual > (fields.text is None) and width > 1 for usual, width in ranks)


def read_rows(path: Path, fields: Fields) -> Iterator[Row]:
    """Readers with heavy libraries are imported only when their format turns up."""
    kind = suffix(path)
    if kind in (*JSON_LINES, ".json"):
        # Either name is given to either layout.
        is_document = is_one_list(path) if kind in JSON_LINES else not holds_lines(path)
        return read_json(path, fields) if is_document else read_json_lines(open_bytes(path))
    if kind in WORKBOOKS:
        from mhscore.readers.spreadsheet import read_spreadsheet

        return read_spreadsheet(path, fields)
    if kind == ".parquet":
        from mhscore.readers.parquet import read_parquet

        return read_parquet(path, fields)
    return read_delimited(path, fields)


def read_note(path: Path, name: str, source: str) -> Record:
    """A file that is one note."""
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    return extracted(Record(text, name, source, 1, markup="html" if suffix(path) in (".html", ".htm") else None))
