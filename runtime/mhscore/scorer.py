"""The Python interface: score a stream of texts, in order, on every core."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain

from mhscore.backends.choice import choose
from mhscore.bundle import Bundle
from mhscore.readers.markup import extracted
from mhscore.records import Problem, Record
from mhscore.results import Result

_TASKS_AHEAD_A_THREAD = 4
_RECORD_OVERHEAD = 60  # in characters of text


class Scorer:
    """Scores text with one bundle. It may be shared between threads."""

    def __init__(self, bundle: Bundle, device: str = "auto", threads: int | None = None, full_pass: bool = False) -> None:
        self.bundle = bundle
        self.back_end = choose(bundle, device, threads or usable_cores(), full_pass)
        self.pipeline = self.back_end.pipeline
        self.device = self.back_end.device
        self.threads = self.back_end.pace.threads

    @classmethod
    def load(
        cls,
        bundle: str | os.PathLike[str] | None = None,
        device: str = "auto",
        threads: int | None = None,
        full_pass: bool = False,
    ) -> "Scorer":
        """Open a bundle's folder, or the starter. Raises `MhscoreError` if it is damaged or cannot run here."""
        return cls(Bundle.open(bundle), device, threads, full_pass)

    def score(self, texts: Iterable[str | Record] | str) -> Iterator[Result]:
        """Yield one result for each text, in order. A text that cannot be read gives a `not_scored` result."""
        records = (_as_record(text, line) for line, text in enumerate([texts] if isinstance(texts, str) else texts, 1))
        tasks = _tasks(records, self.back_end.pace.task_characters)
        first, second = next(tasks, []), next(tasks, None)
        if second is None:  # too little to be worth a thread
            yield from self.pipeline.score_all(first)
            return
        pool = ThreadPoolExecutor(self.threads)
        running: deque[Future[list[Result]]] = deque()
        try:
            for task in chain((first, second), tasks):
                running.append(pool.submit(self.pipeline.score_all, task))
                while running and (running[0].done() or len(running) > _TASKS_AHEAD_A_THREAD * self.threads):
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def _tasks(records: Iterable[Record], characters: int) -> Iterator[list[Record]]:
    task: list[Record] = []
    size = 0
    for record in records:
        task.append(record)
        if (size := size + len(record.text) + _RECORD_OVERHEAD) >= characters:
            yield task
            task, size = [], 0
    if task:
        yield task


def _as_record(text: object, line: int) -> Record:
    if isinstance(text, Record):
        return text
    if isinstance(text, str):
        return extracted(Record(text, line=line))
    return Record(line=line, problem=Problem("empty" if text is None else "not_text"))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
