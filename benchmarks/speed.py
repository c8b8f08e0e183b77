"""mhscore beside its peers, in one run: python benchmarks/speed.py DATA [--device cuda|tensorrt]"""

import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click
import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from measure import MHSCORE, measured, seconds
from mhscore import Record, Scorer
from mhscore.backends.sessions import open_session
from mhscore.scorer import usable_cores
from rivals import rivals
from workloads import workloads, write_texts

_MOST_ROUNDS, _ENOUGH_SECONDS = 9, 5.0


class Row(NamedTuple):
    engine: str
    records: float  # these three are by the second
    tokens: float
    operations: float
    megabytes: float | None


def matrix_limit(work: Path) -> float:
    """int8 operations a second, with every core on one feed-forward product."""
    rows, inner, columns, calls, cores = 512, 384, 1536, 1000, usable_cores()
    ports = [
        helper.make_tensor_value_info(name, kind, None) for name, kind in (("x", TensorProto.UINT8), ("y", TensorProto.INT32))
    ]
    weight = numpy_helper.from_array(np.ones((inner, columns), np.int8), "w")
    graph = helper.make_graph([helper.make_node("MatMulInteger", ["x", "w"], ["y"])], "product", ports[:1], ports[1:], [weight])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    (work / "product.onnx").write_bytes(model.SerializeToString())
    session, x = open_session(work / "product.onnx"), np.ones((rows, inner), np.uint8)
    with ThreadPoolExecutor(cores) as pool:
        taken = seconds(
            lambda: list(pool.map(lambda _: sum(len(session.run(None, {"x": x})) for _ in range(calls)), range(cores)))
        )
    return 2 * rows * inner * columns * calls * cores / taken


def typical(timing: Callable[[], float]) -> float:
    """The median of as many rounds as a few seconds allow."""
    rounds = [timing()]
    while len(rounds) < _MOST_ROUNDS and sum(rounds) < _ENOUGH_SECONDS:
        rounds.append(timing())
    return median(rounds)


def ours(texts: list[str], file: Path, device: str, start_up: float) -> Iterator[Row]:
    def in_python() -> float:
        fresh = Scorer.load(device=device)  # so that it remembers no word
        return seconds(lambda: sum(1 for _ in fresh.score(texts)))

    scorer = Scorer.load(device=device)
    windows = [window for text in texts for window in scorer.pipeline.prepare(Record(text)).windows]
    tokens, encoded = sum(w.bounds[-1] - w.bounds[0] for w in windows), sum(len(w.ids) for w in windows)
    weights = load_file(scorer.bundle.folder / scorer.bundle.encoder.weights)
    size = sum(weight.size for name, weight in weights.items() if ".layer." in name and weight.ndim == 2)

    def row(engine: str, taken: float, megabytes: float | None = None) -> Row:
        return Row(engine, len(texts) / taken, tokens / taken, 2 * size * encoded / taken, megabytes)

    runs = []

    def command() -> float:
        runs.append(measured(MHSCORE, "batch", file, "--device", device, "--overwrite"))
        return runs[-1].seconds

    yield row("**mhscore batch**, file to file, less start-up", typical(command) - start_up, megabytes=runs[0].megabytes)
    yield row("mhscore, Python", typical(in_python))


def print_table(title: str, own: list[Row], others: list[Row], limit: float | None) -> None:
    best = max(row.records for row in others)
    print(f"\n{title}\n\n| Engine | Records/s | Tokens/s | Times the best peer | Share of the limit | Peak MB |")
    print("|---|---|---|---|---|---|")
    for row in (*own, *sorted(others, key=lambda row: -row.records)):
        share, memory = f"{row.operations / limit:.0%}" if limit else "", f"{row.megabytes:,.0f}" if row.megabytes else ""
        print(
            f"| {row.engine} | {row.records:,.0f} | {row.tokens:,.0f} | {row.records / best:.2f} | {share} | {memory} |",
            flush=True,
        )


def first_result_seconds(file: Path, device: str) -> float:
    began = time.perf_counter()
    command = [MHSCORE, "batch", str(file), "--device", device, "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout and process.stdout.readline()
        process.kill()
        return time.perf_counter() - began


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--device", type=click.Choice(["cpu", "cuda", "tensorrt"]), default="cpu", show_default=True)
@click.option("--seconds", "limit_seconds", default=60.0, show_default=True, help="The longest that a peer runs on one input.")
@click.option("--work", type=Path, default=Path(".peers"), show_default=True, help="Where the peers are installed and kept.")
def main(data: Path, device: str, limit_seconds: float, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    texts = workloads(data)
    files = {kind: write_texts(work / f"{kind}.jsonl", found) for kind, found in texts.items()}
    one = write_texts(work / "one.jsonl", texts["Posts"][:1])
    scorer = Scorer.load(device=device)
    peers = list(rivals(work.absolute(), files["Posts"], device != "cpu"))
    limit = matrix_limit(work) if device == "cpu" else None
    print(f"{device}, {usable_cores()} cores" + (f", int8 limit {limit / 1e9:,.0f} GOP/s" if limit else ""))

    start_up = typical(lambda: measured(MHSCORE, "batch", one, "--device", device, "--overwrite").seconds)
    print(f"\nOne post\n\n| Engine | Seconds, start-up included |\n|---|---|\n| **mhscore batch** | {start_up:.2f} |")
    for peer in peers:
        print(f"| {peer.name} | {min(peer.run('once', one).seconds for _ in range(2)):.2f} |")
    latency = median(seconds(lambda: list(scorer.score(text))) for text in texts["Posts"][:200])  # noqa: B023
    print(f"\nmhscore in Python, one post a call: {1000 * latency:.1f} ms")
    print(f"First result from the file of posts: {first_result_seconds(files['Posts'], device):.2f} s")

    for kind, file in files.items():
        own, others = list(ours(texts[kind], file, device, start_up)), []
        for peer in peers:
            records, tokens, megabytes = peer.timed(file, limit_seconds)
            others.append(Row(peer.name, records, tokens, tokens * peer.operations_a_token, megabytes))
        print_table(f"{kind}: {len(texts[kind]):,} records of {own[0].tokens / own[0].records:.0f} tokens", own, others, limit)


if __name__ == "__main__":
    main()
