"""Find public corpora in a data folder. Each has a folder of its own, at any depth, in its publisher's layout."""

import csv
import json
from pathlib import Path

csv.field_size_limit(1 << 24)


def locate(data: Path, corpus: str) -> Path:
    for folder in data.glob(f"**/{corpus}"):
        return folder
    raise SystemExit(f"{data} holds no folder named {corpus}.")


def rows(data: Path, corpus: str, file: str) -> list[dict[str, str]]:
    with (locate(data, corpus) / file).open(newline="", encoding="utf-8", errors="replace") as text:
        return list(csv.DictReader(text))


def dreaddit(data: Path) -> list[dict[str, str]]:
    return rows(data, "dreaddit", "dreaddit-test.csv")


def psychiatry_reports(data: Path) -> list[dict[str, str]]:
    [path] = locate(data, "mtsamples_psych").glob("*.jsonl")
    return [json.loads(line) for line in path.read_bytes().splitlines()]
