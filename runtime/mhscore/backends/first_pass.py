"""A small model that reads every window, and passes to the encoder all but the plainly irrelevant."""

from pathlib import Path

import numpy as np

from mhscore.backends.sessions import open_session
from mhscore.windows import Window

# It is trained to pass on whatever the encoder would give this much, so it is not used under any lower threshold.
LEAST_PROBABILITY = 0.2


class FirstPass:
    def __init__(self, graph: Path) -> None:
        self._session = open_session(graph)

    def clears(self, window: Window) -> bool:
        """Relevance is scaled so that 1 is the bar. NaN clears nothing."""
        [relevance] = self._session.run(None, {"ids": np.array([window.ids], np.int64)})
        return bool(relevance < 1)
