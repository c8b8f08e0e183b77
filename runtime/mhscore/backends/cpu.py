"""The int8 graph on the CPU."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from mhscore.backends.sessions import open_session
from mhscore.encoder import Encoded
from mhscore.windows import Window

_MANY_WINDOWS = 64


class CpuEncoder:
    """Runs one window a call on one thread, so a result cannot depend on its neighbours or on the thread count."""

    def __init__(self, graph: Path, threads: int = 1) -> None:
        self._session = open_session(graph)
        self._threads = threads

    def encode(self, windows: Sequence[Window]) -> list[Encoded]:
        if len(windows) < _MANY_WINDOWS or self._threads == 1:
            return [self._run(window) for window in windows]
        # Or one very long record would leave the other cores idle.
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(self._run, windows))

    def _run(self, window: Window) -> Encoded:
        return Encoded(*self._session.run(None, {"ids": np.array([window.ids], np.int64), "pooling": window.pooling()}))
