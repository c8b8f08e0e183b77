"""The share of a run that each reader and writer takes, and the worklist's speed: python benchmarks/plumbing.py DATA"""

import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
from playwright.sync_api import sync_playwright

from data_folder import dreaddit
from forms import FORMS
from measure import MHSCORE, measured, seconds
from mhscore import Scorer
from mhscore.batch.spool import Spool
from mhscore.readers.fields import Fields
from mhscore.readers.inputs import open_inputs
from mhscore.results import Result
from mhscore.writers.delimited import write_csv
from mhscore.writers.note_nlp import write_note_nlp
from mhscore.writers.parquet import write_parquet

COPIES = 5
PAGE_RESULTS = 100_000


def read_as_a_run_does(path: Path) -> None:
    [source] = open_inputs([str(path)], Fields())
    source.survey()
    source.sha256()
    deque(source.records(), 0)
    source.sha256()


def writer_seconds(results: list[Result], folder: Path) -> dict[str, float]:
    with Spool(folder / "out.jsonl") as spool, (folder / "table").open("wb") as file:

        def grow() -> None:
            with spool.filling({}, overwrite=True, resumable=False):
                for result in results:
                    spool.add(msgspec.json.encode(result) + b"\n")

        conversions: dict[str, Callable[[], None]] = {
            "JSON Lines": lambda: None,
            "CSV": lambda: write_csv(file, spool.results(), ()),
            "Parquet": lambda: write_parquet(file, spool.results(), ()),
            "NOTE_NLP": lambda: write_note_nlp(file, spool.results(), "2026-01-01"),
        }
        growing = seconds(grow)
        return {name: growing + seconds(convert) for name, convert in conversions.items()}


def time_the_page(results: list[Result], folder: Path) -> None:
    with (folder / "many.jsonl").open("wb") as file:
        file.writelines(
            msgspec.json.encode(results[at % len(results)] | {"id": at, "line": at, "person": at // 5}) + b"\n"
            for at in range(PAGE_RESULTS)
        )
    built = measured(MHSCORE, "report", folder / "many.jsonl")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        opening = seconds(lambda: page.goto((folder / "many.html").as_uri()))
        first, later = (seconds(partial(page.fill, "#search", word)) for word in ("panic", "rent"))
    size = (folder / "many.html").stat().st_size
    print(f"\nWorklist of {PAGE_RESULTS:,} results: {size / 1e6:.0f} MB, built in {built.seconds:.1f} s")
    print(f"It opens in {opening:.1f} s; the first search takes {first:.2f} s and the next {later:.2f} s")


def main(data: Path, folder: Path) -> None:
    texts = [row["text"] for row in dreaddit(data)] * COPIES
    scorer = Scorer.load()
    results: list[Result] = []
    scoring = seconds(lambda: results.extend(scorer.score(texts)))
    costs = {}
    for form, write in FORMS.items():
        write(folder / form, texts)
        costs[f"Read {form}"] = seconds(partial(read_as_a_run_does, folder / form))
    costs |= {f"Write {name}": taken for name, taken in writer_seconds(results, folder).items()}
    print(f"{len(texts):,} posts, scored in {scoring:.1f} s\n\n| Step | Share of the run |\n|---|---|")
    for step, taken in costs.items():
        print(f"| {step} | {taken / (scoring + taken):.1%} |")
    time_the_page(results, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
