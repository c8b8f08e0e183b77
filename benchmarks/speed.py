"""mhscore beside transformers' pipeline on DistilRoBERTa, on Dreaddit's test posts: python benchmarks/speed.py DATA"""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import transformers

from data_folder import dreaddit
from measure import MHSCORE, measured, seconds
from mhscore import Scorer

ROUNDS = 3
PEER = "transformers pipeline, DistilRoBERTa, warm"


def first_result_seconds(notes: Path) -> float:
    began = time.perf_counter()
    with subprocess.Popen([MHSCORE, "batch", notes, "-o", "-"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout and process.stdout.readline()
        process.kill()
        return time.perf_counter() - began


def main(data: Path, notes: Path) -> None:
    texts = [row["text"] for row in dreaddit(data)]
    notes.write_text("".join(json.dumps({"id": at, "text": text}) + "\n" for at, text in enumerate(texts)))
    transformers.logging.set_verbosity_error()
    # Its classification head is untrained, which does not change its speed.
    peer = transformers.pipeline("text-classification", "distilbert/distilroberta-base", device="cpu", truncation=True)
    scorer = Scorer.load()
    peer(texts[:10])
    list(scorer.score(texts[:10]))

    timings, memory, first = defaultdict(list), [], []
    for _ in range(ROUNDS):
        timings[PEER].append(seconds(lambda: peer(texts)))
        timings["mhscore, Python, warm"].append(seconds(lambda: list(scorer.score(texts))))
        run = measured(MHSCORE, "batch", notes, "--overwrite")
        timings["mhscore batch, start-up included"].append(run.seconds)
        memory.append(run.megabytes)
        first.append(first_result_seconds(notes))
    print(f"{len(texts)} posts, {scorer.threads} cores, median of {ROUNDS} rounds\n")
    print("| Engine | Records a second | Times the pipeline |\n|---|---|---|")
    for name, taken in timings.items():
        print(f"| {name} | {len(texts) / median(taken):.0f} | {median(timings[PEER]) / median(taken):.1f} |")
    print(f"\nPeak memory {max(memory):.0f} MB; first result after {median(first):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch, "posts.jsonl"))
