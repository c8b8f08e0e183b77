"""The account of a run that is kept beside its results. It holds no patient text."""

import platform
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from mhscore import __version__
from mhscore.bundle import file_sha256
from mhscore.private_files import beside, replacing
from mhscore.tally import Tally

if TYPE_CHECKING:
    from mhscore.batch.plan import Job, Options
    from mhscore.scorer import Scorer

RUN_RECORD_VERSION = 1
_LEAST_RECORDS = 50
_FAR = 3.0  # times the reference share, either way
_MARGIN = 0.05


class RunRecord(msgspec.Struct, frozen=True):
    schema: int
    identity: dict[str, Any]  # inputs, bundle, versions, device and options
    results_sha256: str
    counts: dict[str, Any]
    rates: dict[str, float]
    reference_rates: dict[str, float]
    warnings: list[str]
    started: str
    finished: str
    seconds: float
    records_per_second: float


def versions() -> dict[str, str]:
    # Asked of the module, since the wheel for CUDA has another name.
    from mhscore.backends.sessions import onnxruntime

    libraries = {"onnxruntime": onnxruntime.__version__, **{name: version(name) for name in ("tokenizers", "numpy")}}
    return {"mhscore": __version__, "python": platform.python_version(), **libraries}


def identify(job: "Job", options: "Options", scorer: "Scorer") -> dict[str, Any]:
    """All that the results depend on, in the form that JSON gives back."""
    identity = {
        "inputs": job.hashes(),
        "bundle": {"id": scorer.bundle.id, "sha256": scorer.bundle.sha256},
        "versions": versions(),
        "device": scorer.device,
        "language model": scorer.explainer and [scorer.explainer.model.device, version("llama-cpp-python")],
        "options": {
            "order": [one.source for one in job.inputs],
            "fields": options.fields,
            "quotes": options.quotes,
            "format": job.format,
        },
    }
    decoded: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(identity))
    return decoded


def drift_warnings(tally: Tally, reference: dict[str, float]) -> list[str]:
    warnings = []
    for name, share in tally.rates().items():
        if (usual := reference.get(name)) is None or tally.records < _LEAST_RECORDS:
            continue
        # Few flags are alarming only when enough were expected.
        too_few = name == "flagged" and share < usual / _FAR and usual * tally.records >= 10
        if too_few or share > max(usual * _FAR, usual + _MARGIN):
            warnings.append(
                f"{share:.1%} of records are {name}, against {usual:.1%} in the bundle's reference notes; "
                "check that the export and its text field are right."
            )
    return warnings


def describe(
    identity: dict[str, Any], results_sha256: str, tally: Tally, reference: dict[str, float], started: str, seconds: float
) -> RunRecord:
    return RunRecord(
        schema=RUN_RECORD_VERSION,
        identity=identity,
        results_sha256=results_sha256,
        counts=asdict(tally),
        rates=tally.rates(),
        reference_rates=reference,
        warnings=drift_warnings(tally, reference),
        started=started,
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(seconds, 3),
        records_per_second=round(tally.records / seconds, 1),
    )


def write_run_record(results: Path, record: RunRecord, mode: int) -> None:
    with replacing(beside(results, ".run.json"), mode) as file:
        file.write(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def read_run_record(results: Path) -> RunRecord | None:
    """None unless a record exists and describes exactly these results."""
    try:
        record = msgspec.json.decode(beside(results, ".run.json").read_bytes(), type=RunRecord)
        return record if record.results_sha256 == file_sha256(results) else None
    except (FileNotFoundError, ValueError):
        return None
