"""Show the results of `mhscore evidence` in the worklist."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mhscore.errors import MhscoreError
from mhscore.people.results import SCHEMA_VERSION, Highlight, Person, decode_person, full_text
from mhscore.readers.decoding import open_bytes
from mhscore.report.highlights import Piece
from mhscore.report.page import Table, worklist_page
from mhscore.scheme import FINDINGS


def holds_people(path: Path) -> bool:
    try:
        return bool(next(_read_people(path), None))
    except MhscoreError:
        return False


def build_people_report(path: Path) -> bytes:
    rows, sources, counts, bundles = [], Table(), Counter[str](), set()
    for person in _read_people(path):
        if person["schema"] > SCHEMA_VERSION:
            raise MhscoreError(f"{path} has evidence format {person['schema']}, which needs a newer mhscore.")
        rows.append(_row(person, sources))
        counts.update(records=person["records"], unread=person["unread_records"])
        bundles.add(person["bundle"])
    data = {"records": rows, "sources": [*sources], "unit": ["person", "people"]}
    heading = f"{len(rows):,} people, from {counts['records']:,} records in {', '.join(filter(None, sources)) or path.name}"
    return worklist_page(data, heading, bundles, counts["unread"], markable=False)


def _read_people(path: Path) -> Iterator[Person]:
    with open_bytes(path) as file:
        for number, line in enumerate(file, 1):
            try:
                yield from [decode_person(line)] if line.strip() else []
            except (ValueError, RecursionError):
                raise MhscoreError(f"Line {number} of {path} is not a result of mhscore evidence.") from None


def _row(person: Person, sources: Table) -> dict[str, Any]:
    first, risk, unread = person["first"], person["suicide_risk"], person["unread_records"]
    findings = {finding for highlight in person["highlights"] for finding in highlight["findings"]}
    written = "Written by a language model: check it against the quotes." if person["summary_by"] == "language_model" else None
    row = {
        "id": f"Record {first['record'] or 'with no id'}, with no person"
        if person["person"] is None
        else f"Person {person['person']}",
        "source": sources[first["source"]],
        "line": first["line"],
        "review": person["review"],
        "priority": person["priority"],
        "fields": {"records": person["records"]},
        "labels": risk and {"suicide_risk": risk["label"]},
        "summary": person["summary"],
        "caution": written,
        "findings": sorted(FINDINGS.index(finding) for finding in findings if finding in FINDINGS),
        "unread": f"Not read, or only in part: {unread:,} of {person['records']:,}." if unread else None,
        "text": [piece for highlight in person["highlights"] for piece in (_piece(highlight), "\n")][:-1] or None,
    }
    return {name: value for name, value in row.items() if value is not None}


def _piece(highlight: Highlight) -> Piece:
    where = f"{highlight['source']}, line {highlight['line']}" if highlight["record"] is None else highlight["record"]
    assertion = highlight["assertion"]
    what = ", ".join(highlight["findings"]).replace("_", " ") or ("evidence" if assertion else "chosen by a language model")
    quote = full_text(highlight) or f"characters {highlight['start']} to {highlight['end']}"
    return quote, assertion or "hypothetical", f"{where}: {'past: ' * (assertion == 'past')}{what}"
