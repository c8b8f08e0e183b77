"""The int8 graph on the CPU."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np

from mhscore.backends.sessions import open_session
from mhscore.encoder import Encoded
from mhscore.windows import Window

_BATCH_TOKENS = 256
_MANY_TOKENS = 10_000


class CpuEncoder:
    """Batches only windows of one shape, on one thread a call. With fixed scales, no result depends on its neighbours."""

    def __init__(self, graph: Path, threads: int = 1) -> None:
        self._session = open_session(graph)
        self._threads = threads
        # A graph whose scales follow its input takes one window a call, with no axis for the batch.
        self._batched = len(self._session.get_inputs()[1].shape) == 3

    def encode(self, windows: Sequence[Window]) -> list[Encoded]:
        alike: dict[tuple[int, int], list[int]] = {}
        for index, window in enumerate(windows):
            alike.setdefault((len(window.ids), len(window.bounds)), []).append(index)
        order, batches = list(chain.from_iterable(alike.values())), []
        for (tokens, _), indices in alike.items():
            size = max(_BATCH_TOKENS // tokens, 1) if self._batched else 1
            batches += [[windows[index] for index in indices[start : start + size]] for start in range(0, len(indices), size)]
        if self._threads > 1 and sum(len(window.ids) for window in windows) > _MANY_TOKENS:
            with ThreadPoolExecutor(self._threads) as pool:  # or one very long record would leave the other cores idle
                outputs = list(pool.map(self._run, batches))
        else:
            outputs = list(map(self._run, batches))
        encoded = dict(zip(order, chain.from_iterable(outputs), strict=True))
        return [encoded[index] for index in range(len(windows))]

    def _run(self, batch: Sequence[Window]) -> list[Encoded]:
        ids, pooling = np.array([window.ids for window in batch], np.int64), np.array([window.pooling() for window in batch])
        if not self._batched:
            return [Encoded(*self._session.run(None, {"ids": ids, "pooling": pooling[0]}))]
        return list(map(Encoded, *self._session.run(None, {"ids": ids, "pooling": pooling})))
