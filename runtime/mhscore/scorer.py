"""The Python interface: score a stream of texts, in order, on every core."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from mhscore import layout
from mhscore.backends.choice import Pace, choose
from mhscore.bundle import Bundle
from mhscore.classifiers.load import load_classifier
from mhscore.readers.markup import extracted
from mhscore.readers.turns import with_turns, with_unread_turns
from mhscore.records import Problem, Record, Turn
from mhscore.results import Result

if TYPE_CHECKING:
    from mhscore.explain.generated import GeneratedExplainer

_TASKS_AHEAD_A_THREAD = 2
_FIRST_TASK = 1_000  # characters
_RECORD_OVERHEAD = 20  # in characters of text
# A language model uses every core itself, and a long task would keep a stop, and a checkpoint, waiting for minutes.
_PROMPTED_PACE = Pace(1, _FIRST_TASK)


class Scorer:
    """Scores text with one bundle. It may be shared between threads."""

    def __init__(self, bundle: Bundle, device: str = "auto", threads: int | None = None, llm: bool = False) -> None:
        self.bundle = bundle
        self.threads = threads or usable_cores()
        self.back_end = choose(bundle, device, self.threads)
        self.pipeline = self.back_end.pipeline.with_classifier(load_classifier(bundle, self.threads, on_gpu=device != "cpu"))
        self.device = self.back_end.device
        self.explainer: GeneratedExplainer | None = None
        if llm:
            from mhscore.explain import generated  # it needs the llm extra

            self.explainer = generated.GeneratedExplainer(bundle, self.pipeline, self.threads, device != "cpu")

    @classmethod
    def load(
        cls, bundle: str | os.PathLike[str] | None = None, device: str = "auto", threads: int | None = None, llm: bool = False
    ) -> "Scorer":
        """Open a bundle's folder, or the starter. Raises `MhscoreError` if it is damaged or cannot run here.

        With `llm`, the bundle's language model writes the explanations of flagged texts.
        """
        return cls(Bundle.open(bundle), device, threads, llm)

    def score(self, texts: Iterable[str | Record] | str) -> Iterator[Result]:
        """Yield one result for each text, in order. A text that cannot be read gives a `not_scored` result."""
        results = self._labelled(texts)
        yield from map(self.explainer.improved, results) if self.explainer else results

    def _labelled(self, texts: Iterable[str | Record] | str) -> Iterator[Result]:
        records = (_as_record(text, line) for line, text in enumerate([texts] if isinstance(texts, str) else texts, 1))
        workers, characters = _PROMPTED_PACE if layout.CLASSIFIER_GGUF in self.bundle.manifest.files else self.back_end.pace
        tasks = _tasks(records, characters)
        first, second = next(tasks, []), next(tasks, None)
        if second is None:  # too little to be worth a thread
            yield from self.pipeline.score_all(first)
            return
        pool = ThreadPoolExecutor(workers)
        running: deque[tuple[Future[list[Result]], int]] = deque()
        ahead = 0
        try:
            for task in chain((first, second), tasks):
                # A very long record counts as many tasks, so that memory holds only a few of them at once.
                weight = max(sum(record.size for record in task) // characters, 1)
                running.append((pool.submit(self.pipeline.score_all, task), weight))
                ahead += weight
                while running and (running[0][0].done() or (len(running) > 1 and ahead > _TASKS_AHEAD_A_THREAD * workers)):
                    future, weight = running.popleft()
                    ahead -= weight
                    yield from future.result()
            for future, _ in running:
                yield from future.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _tasks(records: Iterable[Record], most_characters: int) -> Iterator[list[Record]]:
    """Tasks start small, so that the first result comes soon and a short input still uses every core."""
    task: list[Record] = []
    size, wanted = 0, _FIRST_TASK
    for record in records:
        task.append(record)
        if (size := size + record.size + _RECORD_OVERHEAD) >= wanted:
            yield task
            task, size, wanted = [], 0, min(wanted * 5 // 4, most_characters)
    if task:
        yield task


def _as_record(text: object, line: int) -> Record:
    if isinstance(text, Record):
        return text if text.turns is None else _as_conversation(text)
    if isinstance(text, str):
        return extracted(Record(text, line=line))
    return Record(line=line, problem=Problem("empty" if text is None else "not_text"))


def _as_conversation(record: Record) -> Record:
    """A caller's turns may be pairs, dictionaries or strings, as a file's may."""
    if record.text.strip():
        return with_unread_turns(record) if record.turns else replace(record, turns=None)
    if isinstance(record.turns, list) and all(map(_is_typed, record.turns)):
        return record
    items = record.turns if isinstance(record.turns, Iterable) and not isinstance(record.turns, str | dict) else None
    return with_turns(replace(record, turns=None), items)


def _is_typed(turn: object) -> bool:
    return isinstance(turn, Turn) and isinstance(turn.text, str) and isinstance(turn.speaker, str | None)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
