"""Round weights to integers, with one scale for each output."""

import numpy as np
from numpy.typing import NDArray

from mhscore import layout

# Without VNNI, x86 adds two uint8-by-int8 products in 16 bits: 2 * 255 * 64 is the most that cannot saturate.
PRODUCT_LIMIT = 64
LOOKUP_LIMIT = 127

Weights = dict[str, NDArray[np.generic]]


def quantise(weights: dict[str, NDArray[np.float32]]) -> Weights:
    stored: Weights = {}
    for name, weight in weights.items():
        is_product = weight.ndim == 2 and ".encoder.layer." in name
        if is_product or name.endswith("word_embeddings.weight"):
            peaks = np.maximum(np.abs(weight).max(1), np.float32(1e-8))
            scale = peaks / np.float32(PRODUCT_LIMIT if is_product else LOOKUP_LIMIT)
            stored[name] = np.round(weight / scale[:, None]).astype(np.int8)
            stored[name + layout.SCALE] = scale
        else:
            stored[name] = weight
    return stored
