"""The ONNX Runtime back end. This is the only place that opens a session."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mhscore.encoder import Encoded
from mhscore.errors import MhscoreError
from mhscore.windows import Window

# The Linux wheel holds a telemetry uploader, and reads this when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime


def available_providers() -> list[str]:
    return list(onnxruntime.get_available_providers())


class OnnxEncoder:
    """Runs one window a call on the calling thread, so a result cannot depend on neighbours or thread count."""

    device = "cpu"

    def __init__(self, graph: Path, device: str = "auto") -> None:
        if device not in ("auto", self.device):
            raise MhscoreError(f"The device {device} is not available: this release scores on the CPU only.")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every window shape
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                graph,
                options,
                providers=["CPUExecutionProvider"],
                # The fused CPU kernel is slower than Add and LayerNormalization.
                disabled_optimizers=["SkipLayerNormFusion"],
            )
        except Exception as error:  # its exceptions share no narrower base
            raise MhscoreError(f"ONNX Runtime cannot load {graph}: {str(error).splitlines()[0]}") from None
        self._session.disable_fallback()

    def encode(self, windows: Sequence[Window]) -> list[Encoded]:
        return [
            Encoded(*self._session.run(None, {"ids": np.array([window.ids], np.int64), "pooling": window.pooling()}))
            for window in windows
        ]
