"""Time and memory of `mhscore compare-plans`: python benchmarks/plans.py DATA"""

import json
import random
import sys
import tempfile
from pathlib import Path

from measure import MHSCORE, Measured, measured
from mhscore.plans.pairs import Pair
from mhscore.sentences import split_sentences
from mhscore_train.reproduce.plans import MODELS, tn_eval

_MOST_SECONDS = 20
# Pairs, and the sentences in each reference and each candidate.
SIZES = {"50 long": (50, 30, 30), "50": (50, 2, 4), "500": (500, 2, 4), "5,000": (5000, 2, 4)}


def shuffled_plans(texts: list[str], count: int, length: int) -> list[str]:
    """Real plans are few, so new ones are drawn from their sentences."""
    sentences = [text[start:end] for text in texts for start, end in split_sentences(text)]
    chance = random.Random(0)
    return [" ".join(chance.sample(sentences, length)) for _ in range(count)]


def run(name: str, references: list[str], candidates: list[str], folder: Path) -> Measured:
    rows = (json.dumps({"reference": first, "candidate": second}) for first, second in zip(references, candidates, strict=True))
    (folder / "pairs.jsonl").write_text("\n".join(rows))
    result = measured(MHSCORE, "compare-plans", folder / "pairs.jsonl", "--overwrite")
    words = len(" ".join(references + candidates).split()) / len(references)
    print(f"| {name} | {words:.0f} | {result.seconds:.1f} | {result.megabytes:.0f} |", flush=True)
    return result


def main(data: Path, folder: Path) -> None:
    pairs = [entry for model in MODELS for entry in tn_eval(data, model) if isinstance(entry, Pair)]
    human, drafted = [pair.reference for pair in pairs], [pair.candidate for pair in pairs]
    print("| Pairs | Words a pair | Seconds | MB |\n|---|---|---|---|")
    results = {
        name: run(name, shuffled_plans(human, count, first), shuffled_plans(drafted, count, second), folder)
        for name, (count, first, second) in SIZES.items()
    }
    small, large = results["500"], results["5,000"]
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    print(f"\nTen times the pairs take {time:.1f} times the time and {memory:.1f} times the memory.")
    if max(time, memory) > 10 or max(results["50"].seconds, results["50 long"].seconds) > _MOST_SECONDS:
        raise SystemExit(f"That is worse than linear, or 50 pairs took over {_MOST_SECONDS} seconds.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
