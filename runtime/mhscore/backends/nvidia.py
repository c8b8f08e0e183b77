"""Open the fp16 graph on an NVIDIA card, through CUDA or TensorRT for RTX."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from mhscore.backends.batched import input_shapes
from mhscore.backends.sessions import first_line, onnxruntime, open_session, session_options
from mhscore.bundle import Bundle
from mhscore.errors import MhscoreError

CUDA = "CUDAExecutionProvider"
TENSORRT = "NvTensorRTRTXExecutionProvider"
_PLUG_IN = "onnxruntime_ep_nv_tensorrt_rtx"
_INSTALL = 'in the mhscore folder, run: pip install ".[gpu]"'


class Cards(NamedTuple):
    names: tuple[str, ...]
    driver: str


def find_cards() -> Cards:
    if not find_spec("pynvml"):
        raise MhscoreError(f"GPU support is not installed; {_INSTALL}")
    import pynvml

    try:
        pynvml.nvmlInit()
        handles = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
        cards = Cards(tuple(map(pynvml.nvmlDeviceGetName, handles)), pynvml.nvmlSystemGetDriverVersion())
    except pynvml.NVMLError as error:
        raise MhscoreError(f"No NVIDIA driver answers ({error}).") from None
    if not cards.names:
        raise MhscoreError("The NVIDIA driver sees no card.")
    return cards


def cache_folder(cards: Cards, bundle: Bundle, library: str) -> Path:
    """Compiled kernels hold for one card, driver, bundle and release of TensorRT. They hold no text."""
    key = hashlib.sha256(repr((cards, bundle.sha256, library)).encode()).hexdigest()[:16]
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mhscore", "tensorrt", key)


def open_cuda(bundle: Bundle) -> Any:
    graph = _gpu_graph(bundle)
    find_cards()
    if CUDA not in onnxruntime.get_available_providers():
        raise MhscoreError("CUDA needs onnxruntime-gpu[cuda,cudnn] installed in place of onnxruntime.")
    with redirect_stdout(io.StringIO()):  # it prints its complaints, and standard output may carry results
        onnxruntime.preload_dlls()
    return open_session(graph, CUDA)


def open_tensorrt(bundle: Bundle) -> Any:
    graph, cards = _gpu_graph(bundle), find_cards()
    device = _tensorrt_device()
    settings = {**profile_settings(bundle), "enable_cuda_graph": "0"}  # a captured graph needs fixed shapes
    with suppress(OSError, RuntimeError):  # with a read-only home, or none, it only starts more slowly
        folder = cache_folder(cards, bundle, import_module(_PLUG_IN).__version__)
        folder.mkdir(parents=True, exist_ok=True)
        settings["nv_runtime_cache_path"] = str(folder)

    def opened(model: Path) -> Any:
        options = session_options()
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        with _starting_tensorrt():
            options.add_provider_for_devices([device], settings)
        return open_session(model, TENSORRT, options)

    if engine := bundle.encoder.engine:
        with suppress(MhscoreError):  # another release of TensorRT built it, so build one afresh
            return opened(bundle.folder / engine)
    return opened(graph)


def profile_settings(bundle: Bundle) -> dict[str, str]:
    shapes = input_shapes(bundle.manifest.model.window)
    return {
        f"nv_profile_{end}_shapes": ",".join(f"{name}:{'x'.join(map(str, sizes[at]))}" for name, sizes in shapes.items())
        for at, end in enumerate(("min", "opt", "max"))
    }


@cache
def _tensorrt_device() -> Any:
    if not find_spec(_PLUG_IN):
        raise MhscoreError(f"TensorRT is not installed; {_INSTALL}")
    with _starting_tensorrt():
        onnxruntime.register_execution_provider_library(TENSORRT, import_module(_PLUG_IN).get_library_path())
    for device in onnxruntime.get_ep_devices():
        if device.ep_name == TENSORRT:
            return device
    raise MhscoreError("TensorRT needs an RTX card of the Ampere generation or later.")


@contextmanager
def _starting_tensorrt() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's exceptions share no narrower base
        raise MhscoreError(f"TensorRT cannot start: {first_line(error)}") from None


def _gpu_graph(bundle: Bundle) -> Path:
    if not bundle.encoder.gpu_graph:
        raise MhscoreError(f"The bundle {bundle.id} has no GPU graph; add one with: mhscore export {bundle.folder} -o NEW")
    return bundle.folder / bundle.encoder.gpu_graph
