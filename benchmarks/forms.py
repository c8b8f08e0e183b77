"""Write the same texts in each input form."""

import base64
import csv
import gzip
import html
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow
import pyarrow.parquet

Texts = Sequence[str]


def _rows(texts: Iterable[str]) -> list[dict[str, Any]]:
    return [{"id": f"note-{at}", "text": text} for at, text in enumerate(texts)]


def _lines(rows: Iterable[object]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _csv(path: Path, rows: list[dict[str, Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [*rows[0]])
        writer.writeheader()
        writer.writerows(rows)


def _epic(path: Path, texts: Texts) -> None:
    halves = (enumerate((text[: len(text) // 2], text[len(text) // 2 :]), 1) for text in texts)
    _csv(path, [{"NOTE_ID": at, "LINE": line, "NOTE_TEXT": piece} for at, note in enumerate(halves) for line, piece in note])


def _fhir(text: str) -> dict[str, Any]:
    attachment = {"contentType": "text/plain; charset=utf-8", "data": base64.b64encode(text.encode()).decode()}
    return {"resourceType": "DocumentReference", "status": "current", "content": [{"attachment": attachment}]}


def _rtf(text: str) -> str:
    return r"{\rtf1\ansi " + "".join(f"\\{c}" if c in "\\{}" else c for c in text) + "}"


def _folder(path: Path, texts: Texts) -> None:
    path.mkdir()
    for at, text in enumerate(texts):
        (path / f"{at}.txt").write_text(text, "utf-8")


def _xlsx(path: Path, texts: Texts) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (("id", "text"), *enumerate(texts)):
        sheet.append(row)
    book.save(path)


FORMS: dict[str, Callable[[Path, Texts], object]] = {
    "notes.jsonl": lambda path, texts: path.write_bytes(_lines(_rows(texts))),
    "notes.jsonl.gz": lambda path, texts: path.write_bytes(gzip.compress(_lines(_rows(texts)))),
    "notes.json": lambda path, texts: path.write_text(json.dumps(_rows(texts))),
    "notes.csv": lambda path, texts: _csv(path, _rows(texts)),
    "notes.parquet": lambda path, texts: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(_rows(texts)), path),
    "notes.xlsx": _xlsx,
    "folder": _folder,
    "epic.csv": _epic,
    "fhir.ndjson": lambda path, texts: path.write_bytes(_lines(map(_fhir, texts))),
    "rtf.jsonl": lambda path, texts: path.write_bytes(_lines(_rows(map(_rtf, texts)))),
    "html.jsonl": lambda path, texts: path.write_bytes(_lines(_rows(f"<p>{html.escape(text)}</p>" for text in texts))),
}
