"""Texts to time: none repeats, and none was trained on."""

import json
import random
from collections.abc import Iterable
from pathlib import Path

from data_folder import locate, rows

_LONG_NOTE_WORDS = 200


def workloads(data: Path) -> dict[str, list[str]]:
    def column(corpus: str, files: str, name: str) -> list[str]:
        return [row[name] for path in sorted(locate(data, corpus).glob(files)) for row in rows(data, corpus, path.name)]

    visits = [*column("aci_bench", "*_test?.csv", "note"), *column("mts_dialog", "*TestSet*.csv", "section_text")]
    kinds = {
        "Messages": [*column("meld", "*.csv", "Utterance"), *column("annomi", "*.csv", "utterance_text")],
        "Posts": [*column("dreaddit", "*.csv", "text"), *column("irf", "*.csv", "text")],
        "Notes": [note for note in visits if len(note.split()) >= _LONG_NOTE_WORDS],
    }
    return {kind: _shuffled(texts) for kind, texts in kinds.items()}


def write_texts(path: Path, texts: Iterable[str]) -> Path:
    path.write_text("".join(json.dumps({"id": at, "text": text}) + "\n" for at, text in enumerate(texts)))
    return path


def _shuffled(texts: list[str]) -> list[str]:
    """An engine that runs out of time has then read a fair sample."""
    unique = [text for text in dict.fromkeys(texts) if any(map(str.isalpha, text))]
    random.Random(0).shuffle(unique)
    return unique
