"""The fp16 graph, fed in batches of windows of similar length. It is meant for a GPU, and runs on any provider."""

import re
from collections.abc import Sequence
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mhscore.backends.sessions import first_line
from mhscore.encoder import Encoded
from mhscore.errors import MhscoreError
from mhscore.windows import Window, WindowSpec

BATCH_TOKENS = 16_384
_MOST_WINDOWS = 256
# Sizes are rounded up to this, since TensorRT compiles kernels for each shape that it meets.
_STEP = 16
_OUT_OF_MEMORY = re.compile(r"out ?of ?memory|failed to allocate|allocation failed|smaller than requested bytes", re.I)


class ShapeRange(NamedTuple):
    least: tuple[int, ...]
    usual: tuple[int, ...]
    most: tuple[int, ...]


def input_shapes(spec: WindowSpec) -> dict[str, ShapeRange]:
    """Every shape that a batch can take, which TensorRT must know beforehand."""
    longest = _rounded(spec.longest)
    rows, tokens, bounds = (1, BATCH_TOKENS // 128, _MOST_WINDOWS), (_STEP, 128, longest), (_STEP, _STEP, longest)
    axes = {"ids": (rows, tokens), "positions": (tokens,), "lengths": (rows,), "starts": (rows, bounds), "ends": (rows, bounds)}
    return {name: ShapeRange(*zip(*sizes, strict=True)) for name, sizes in axes.items()}


class BatchedEncoder:
    def __init__(self, session: Any) -> None:
        self.batch_tokens = BATCH_TOKENS
        self._session = session
        # One batch at a time is on the card; other threads meanwhile prepare and unpack theirs.
        self._card = Lock()

    def encode(self, windows: Sequence[Window]) -> list[Encoded]:
        pending = sorted(range(len(windows)), key=lambda index: -len(windows[index].ids))
        encoded: dict[int, Encoded] = {}
        while len(encoded) < len(windows):
            tokens = _rounded(len(windows[pending[len(encoded)]].ids))
            batch = pending[len(encoded) : len(encoded) + min(max(self.batch_tokens // tokens, 1), _MOST_WINDOWS)]
            try:
                probabilities, vectors = self._run(_padded([windows[index] for index in batch], tokens))
            except Exception as error:  # ONNX Runtime's exceptions share no narrower base
                if len(batch) == 1 or not _OUT_OF_MEMORY.search(str(error)):
                    raise MhscoreError(f"The GPU failed: {first_line(error)}") from None
                self.batch_tokens = len(batch) // 2 * tokens
                continue
            for row, index in enumerate(batch):
                sentences = len(windows[index].bounds) - 1
                encoded[index] = Encoded(probabilities[row, :sentences], vectors[row, :sentences])
        return [encoded[index] for index in range(len(windows))]

    def _run(self, inputs: dict[str, NDArray[np.int32]]) -> Any:
        binding = self._session.io_binding()
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        for name in Encoded._fields:
            binding.bind_output(name)
        with self._card:
            binding.synchronize_inputs()
            self._session.run_with_iobinding(binding)
            binding.synchronize_outputs()
        return binding.copy_outputs_to_cpu()


def _padded(windows: Sequence[Window], tokens: int) -> dict[str, NDArray[np.int32]]:
    """A sentence that only pads its row starts and ends at zero."""
    ids = np.zeros((len(windows), tokens), np.int32)
    starts, ends = np.zeros((2, len(windows), _rounded(max(len(window.bounds) for window in windows) - 1)), np.int32)
    for row, window in enumerate(windows):
        ids[row, : len(window.ids)] = window.ids
        starts[row, : len(window.bounds) - 1] = window.bounds[:-1]
        ends[row, : len(window.bounds) - 1] = window.bounds[1:]
    lengths = np.array([len(window.ids) for window in windows], np.int32)
    return {"ids": ids, "positions": np.arange(tokens, dtype=np.int32), "lengths": lengths, "starts": starts, "ends": ends}


def _rounded(size: int) -> int:
    return -(-size // _STEP) * _STEP
