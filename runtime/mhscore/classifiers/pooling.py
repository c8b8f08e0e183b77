"""How one speaker's chunks become their score."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Pooling = Literal["max", "mean"]


def pool(rows: NDArray[np.float64], pooling: Pooling) -> list[float]:
    """The mean of the chunks' probabilities, or those of the chunk whose expected level is highest."""
    pooled: list[float] = (rows.mean(0) if pooling == "mean" else rows[(rows @ np.arange(rows.shape[1])).argmax()]).tolist()
    return pooled
