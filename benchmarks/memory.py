"""Peak memory of `mhscore batch` at 10,000 and 100,000 one-line notes, for each format: python benchmarks/memory.py"""

import tempfile
from pathlib import Path

from forms import FORMS
from measure import MHSCORE, measured

SIZES = (10_000, 100_000)
# The model is the slow part, so each output format shares its runs with an input format.
OUTPUTS = {"notes.csv": ("out.csv",), "notes.parquet": ("out.parquet",), "epic.csv": ("nlp.csv", "--note-nlp")}


def peak(form: str, size: int) -> float:
    name, *options = OUTPUTS.get(form, ("out.jsonl",))
    with tempfile.TemporaryDirectory() as scratch:
        FORMS[form](Path(scratch, form), [f"Bed {at}: {'depressed' if at % 4 == 0 else 'well'}." for at in range(size)])
        return measured(MHSCORE, "batch", Path(scratch, form), "-o", Path(scratch, name), *options).megabytes


if __name__ == "__main__":
    print("| Input | Output | MB at 10,000 | MB at 100,000 | Growth |\n|---|---|---|---|---|")
    for form in FORMS:
        small, large = (peak(form, size) for size in SIZES)
        print(
            f"| {form} | {OUTPUTS.get(form, ['out.jsonl'])[0]} | {small:.0f} | {large:.0f} | {large / small - 1:.0%} |",
            flush=True,
        )
