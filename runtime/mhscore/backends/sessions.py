"""The only place that imports ONNX Runtime or opens a session."""

import os
from pathlib import Path
from typing import Any

from mhscore.errors import MhscoreError

# The Linux wheel holds a telemetry uploader, and reads this when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

__all__ = ["CPU", "first_line", "onnxruntime", "open_session", "session_options"]

CPU = "CPUExecutionProvider"
_ONLY_FATAL = 4
onnxruntime.set_default_logger_severity(_ONLY_FATAL)


def session_options() -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every shape
    options.log_severity_level = _ONLY_FATAL
    return options


def open_session(graph: Path, provider: str = CPU, options: Any = None) -> Any:
    """Open on that provider or fail. Left alone, ONNX Runtime would move to the CPU, at load or mid-run."""
    options = options or session_options()
    try:
        session = onnxruntime.InferenceSession(
            graph,
            options,
            providers=None if options.has_providers() else [provider],
            # On a CPU, the fused kernel is slower than Add and LayerNormalization.
            disabled_optimizers=["SkipLayerNormFusion"] if provider == CPU else [],
            enable_fallback=False,
        )
    except Exception as error:  # its exceptions share no narrower base
        raise MhscoreError(f"ONNX Runtime cannot load {graph}: {first_line(error)}") from None
    if session.get_providers()[0] != provider:
        raise MhscoreError(f"ONNX Runtime cannot start {provider}; check that its libraries are installed.")
    return session


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
