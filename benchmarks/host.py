"""The line from file to file on one thread, with the encoder's time taken out: python benchmarks/host.py DATA"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from measure import seconds
from mhscore import Scorer
from mhscore.batch.plan import Options, plan
from mhscore.batch.run import run_jobs
from mhscore.encoder import Encoded, Encoder
from mhscore.readers.fields import Fields
from mhscore.windows import Window
from workloads import workloads, write_texts


class Remembering:
    """Once it has seen a window, it costs only a look-up."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._outputs: dict[tuple[int, ...], Encoded] = {}

    def encode(self, windows: Sequence[Window]) -> list[Encoded]:
        keys = [(*window.ids, *window.bounds) for window in windows]
        for key, window in zip(keys, windows, strict=True):
            if key not in self._outputs:
                [self._outputs[key]] = self._encoder.encode([window])
        return [self._outputs[key] for key in keys]


def main(data: Path, folder: Path) -> None:
    posts = workloads(data)["Posts"]
    options = Options(Fields(), overwrite=True)
    file = write_texts(folder / "posts.jsonl", posts)
    encoder = Remembering(Scorer.load(device="cpu").pipeline.encoder)

    def run(threads: int | None) -> float:
        scorer = Scorer.load(device="cpu", threads=threads)
        scorer.pipeline.encoder = encoder
        return seconds(
            lambda: list(run_jobs(plan([str(file)], None, options), options, lambda: scorer, lambda results, *_: results))
        )

    run(None)
    print(f"{len(posts) / sorted(run(1) for _ in range(3))[1]:,.0f} posts a second, the median of three rounds")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
