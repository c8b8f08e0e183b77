"""Choose a back end. None is used until it has reproduced the bundle's reference outputs."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mhscore import layout
from mhscore.backends.batched import BatchedEncoder
from mhscore.backends.cpu import CpuEncoder
from mhscore.backends.nvidia import open_cuda, open_tensorrt
from mhscore.bundle import Bundle
from mhscore.errors import MhscoreError, UsageError
from mhscore.reference import replay_reference
from mhscore.scoring.pipeline import Pipeline
from mhscore.windows import Windower

DEVICES = ("tensorrt", "cuda", "cpu")  # fastest first


class Pace(NamedTuple):
    """How records are shared among threads."""

    threads: int
    task_characters: int


# Large tasks fill the card's batches; while one thread waits for the card, the others do the host's work.
GPU_PACE = Pace(3, 400_000)
_CPU_TASK_CHARACTERS = 24_000


@dataclass(frozen=True)
class BackEnd:
    device: str
    pipeline: Pipeline
    pace: Pace
    reference_error: float
    tolerance: float
    passed_over: dict[str, str] = field(default_factory=dict)  # why each faster device was not used


def choose(bundle: Bundle, device: str, threads: int) -> BackEnd:
    if device not in ("auto", *DEVICES):
        raise UsageError(f"The device must be auto, {', '.join(DEVICES)}.")
    windower = Windower.from_file(bundle.folder / bundle.encoder.tokenizer, bundle.manifest.model.window)
    passed_over: dict[str, str] = {}
    for name in DEVICES[:-1]:
        if device in (name, "auto"):
            try:
                return _on_gpu(bundle, name, windower, passed_over)
            except MhscoreError as error:
                if device == name:
                    raise MhscoreError(f"The device {name} cannot be used. {error}") from None
                passed_over[name] = str(error)
    component = bundle.encoder
    pipeline = Pipeline(bundle.manifest.model, windower, CpuEncoder(bundle.folder / component.graph, threads), bundle.id)
    difference = _checked(bundle, pipeline, layout.REFERENCE, component.tolerance)
    # The extra thread keeps a core busy while another waits for the interpreter.
    pace = Pace(threads + (threads > 1), _CPU_TASK_CHARACTERS)
    return BackEnd("cpu", pipeline, pace, difference, component.tolerance, passed_over)


def _on_gpu(bundle: Bundle, name: str, windower: Windower, passed_over: dict[str, str]) -> BackEnd:
    session = open_tensorrt(bundle) if name == "tensorrt" else open_cuda(bundle)
    pipeline = Pipeline(bundle.manifest.model, windower, BatchedEncoder(session), bundle.id)
    tolerance = bundle.encoder.gpu_tolerance
    return BackEnd(name, pipeline, GPU_PACE, _checked(bundle, pipeline, layout.GPU_REFERENCE, tolerance), tolerance, passed_over)


def _checked(bundle: Bundle, pipeline: Pipeline, reference: str, tolerance: float) -> float:
    difference = replay_reference(bundle.folder / reference, pipeline)
    if not difference <= tolerance:
        raise MhscoreError(
            f"This machine does not reproduce the reference outputs of {bundle.id}: "
            f"they differ by {difference:.3f}, and {tolerance} is allowed."
        )
    return difference
