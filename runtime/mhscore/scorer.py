"""The Python interface: score a stream of texts, in order, on every core."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from mhscore.bundle import Bundle, EncoderComponent
from mhscore.encoder import Encoded
from mhscore.errors import MhscoreError
from mhscore.onnx_encoder import OnnxEncoder
from mhscore.readers.markup import extracted
from mhscore.records import Problem, Record
from mhscore.reference import replay_reference
from mhscore.results import Result
from mhscore.scoring.pipeline import Pipeline, Prepared
from mhscore.spec import ModelSpec
from mhscore.windows import Windower

_TASKS_AHEAD_A_THREAD = 16


def open_pipeline(folder: Path, component: EncoderComponent, spec: ModelSpec, bundle_id: str, device: str = "cpu") -> Pipeline:
    windower = Windower(Tokenizer.from_file(str(folder / component.tokenizer)), spec.window)
    return Pipeline(spec, windower, OnnxEncoder(folder / component.graph, device), bundle_id)


class _Running(NamedTuple):
    prepared: Prepared
    tasks: list[Future[list[Encoded]]]


class Scorer:
    """Scores text with one bundle. It may be shared between threads."""

    def __init__(self, bundle: Bundle, device: str = "auto", threads: int | None = None) -> None:
        [component] = bundle.manifest.components
        self.bundle = bundle
        self.threads = threads or usable_cores()
        self.pipeline = open_pipeline(bundle.folder, component, bundle.manifest.model, bundle.id, device)
        self.device = OnnxEncoder.device
        self.reference_error = replay_reference(bundle.folder, self.pipeline)
        if not self.reference_error <= component.tolerance:
            raise MhscoreError(
                f"This machine does not reproduce the reference outputs of {bundle.id}: "
                f"they differ by {self.reference_error:.3f}, and {component.tolerance} is allowed."
            )

    @classmethod
    def load(cls, bundle: str | os.PathLike[str] | None = None, device: str = "auto", threads: int | None = None) -> "Scorer":
        """Open a bundle's folder, or the starter. Raises `MhscoreError` if it is damaged or cannot run here."""
        return cls(Bundle.open(bundle), device, threads)

    def score(self, texts: Iterable[str | Record] | str) -> Iterator[Result]:
        """Yield one result for each text, in order. A text that cannot be read gives a `not_scored` result."""
        pool = ThreadPoolExecutor(self.threads)
        running: deque[_Running] = deque()
        ahead = 0
        try:
            for number, text in enumerate([texts] if isinstance(texts, str) else texts, 1):
                prepared = self.pipeline.prepare(_as_record(text, number))
                tasks = [pool.submit(self.pipeline.encoder.encode, [window]) for window in prepared.windows]
                running.append(_Running(prepared, tasks))
                ahead += len(tasks) + 1
                while ahead > _TASKS_AHEAD_A_THREAD * self.threads and len(running) > 1:
                    ahead -= len(running[0].tasks) + 1
                    yield self._finish(running.popleft())
            while running:
                yield self._finish(running.popleft())
        finally:
            pool.shutdown(cancel_futures=True)

    def _finish(self, running: _Running) -> Result:
        return self.pipeline.finish(running.prepared, [part for task in running.tasks for part in task.result()])


def _as_record(text: object, line: int) -> Record:
    if isinstance(text, Record):
        return text
    if isinstance(text, str):
        return extracted(Record(text, line=line))
    return Record(line=line, problem=Problem("empty" if text is None else "not_text"))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
