"""What every back end provides. Batching and threading are the back end's own business."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mhscore.windows import Window

Floats = NDArray[np.float32]

# Token logits are clipped here so that their exponentials stay finite.
LOGIT_LIMIT = 30.0


class Encoded(NamedTuple):
    """One row for each scored sentence: a probability for each of `scheme.COLUMNS`, and a vector."""

    probabilities: Floats
    vectors: Floats


class Encoder(Protocol):
    def encode(self, windows: Sequence[Window]) -> list[Encoded]: ...


def join(parts: Sequence[Encoded]) -> Encoded:
    if len(parts) == 1:
        return parts[0]
    return Encoded(np.concatenate([part.probabilities for part in parts]), np.concatenate([part.vectors for part in parts]))
