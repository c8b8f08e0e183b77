"""Gather the wheels for the workstation's platform, whatever the build host's is."""

import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator, Sequence
from email.message import Message
from email.parser import HeaderParser
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from carried_python import VERSION
from mhscore.bundle import file_sha256
from parts import Part

ROOT = Path(__file__).parent.parent
GLIBC_MINOR = 28
_PLATFORMS = [f"manylinux_2_{minor}" for minor in range(GLIBC_MINOR, 4, -1)] + ["manylinux2014", "linux"]
_GPU_RUNTIME = "onnxruntime-gpu[cuda,cudnn]"
# tokenizers needs the hub's client only to download, and the appliance is better without one.
_UNUSED_NEEDS = {("tokenizers", "huggingface-hub")}
_NOTICE = re.compile(r"(?!.*\.(py|pyi|h|so)$).*(licen[cs]e|copying|notice|acknowledgements|eula)", re.I)


def project() -> dict[str, Any]:
    return dict(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"])


def llama_flags(gpu: bool) -> list[str]:
    """x86-64-v3. Each extension is named, since SOURCE_DATE_EPOCH would otherwise turn them all off."""
    on = ["GGML_SSE42", "GGML_AVX", "GGML_AVX2", "GGML_BMI2", "GGML_FMA", "GGML_F16C"]
    off = ["GGML_NATIVE", "LLAMA_OPENSSL", "LLAVA_BUILD"]
    if gpu:  # With VMM it would link to the driver, and fail to load where there is none.
        on, off = [*on, "GGML_CUDA", "GGML_CUDA_NO_VMM"], [*off, "GGML_CUDA_NCCL"]
    return [f"-D{name}=ON" for name in on] + [f"-D{name}=OFF" for name in off]


def gather_wheels(python: Path, folder: Path, scratch: Path, gpu: bool, extras: Sequence[str]) -> list[Part]:
    """Fill the folder with mhscore, all that it needs, and pip to install them."""
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", str(scratch)]
    subprocess.run([*build, str(ROOT)], check=True)
    if "llm" in extras:  # A cached wheel may have been compiled for this host.
        flags = {"CMAKE_ARGS": " ".join(llama_flags(gpu)), "CFLAGS": "", "CXXFLAGS": ""}
        afresh = ["--no-cache-dir", "--no-binary", "llama-cpp-python", *project()["optional-dependencies"]["llm"]]
        subprocess.run([*build, *afresh], check=True, env=os.environ | flags)

    chosen = f"[{','.join([*extras, *['gpu'] * gpu])}]".replace("[]", "")
    built = [f"{wheel}{chosen * wheel.name.startswith('mhscore-')}" for wheel in scratch.glob("*.whl")]
    # The carried Python cannot find the system's time zones, which Parquet files name.
    others = ["pip", "tzdata", *[_GPU_RUNTIME] * gpu]
    platforms = [f"--platform={name}_x86_64" for name in _PLATFORMS]
    download = [str(python), "-I", "-m", "pip", "download", "--quiet", "--only-binary=:all:", *platforms, "--dest", str(folder)]
    subprocess.run([*download, *built, *others], check=True)

    wheels: dict[str, Path] = {parse_wheel_filename(path.name)[0]: path for path in sorted(folder.iterdir())}
    needs = _needs(wheels, [f"mhscore{chosen}", *others], gpu)
    for name in wheels.keys() - needs.keys():
        wheels[name].unlink()
    return [_describe(name, wheels[name], needs[name]) for name in sorted(needs)]


def _needs(wheels: dict[str, Path], roots: list[str], gpu: bool) -> dict[str, set[str]]:
    """What each wheel needs, for those that the roots reach."""
    needs: dict[str, set[str]] = {}
    waiting, seen = [Requirement(root) for root in roots], set()
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        own = needs.setdefault(name, set())
        for extra in {"", *wanted.extras}:
            if (name, extra) in seen:
                continue
            seen.add((name, extra))
            for need in _requirements(wheels[name], extra):
                if gpu and need.name == "onnxruntime":  # the two overwrite each other
                    need = Requirement(_GPU_RUNTIME)
                if (name, other := canonicalize_name(need.name)) not in _UNUSED_NEEDS:
                    own.add(other)
                    waiting.append(need)
        own.discard(name)
    return needs


def _requirements(wheel: Path, extra: str) -> Iterator[Requirement]:
    target = {"extra": extra, "python_version": VERSION, "python_full_version": f"{VERSION}.99"}
    for need in map(Requirement, _metadata(wheel).get_all("Requires-Dist", [])):
        if not need.marker or need.marker.evaluate(target):
            yield need


def _metadata(wheel: Path) -> Message:
    with ZipFile(wheel) as archive:
        [name] = (name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
        return HeaderParser().parsestr(archive.read(name).decode())


def _describe(name: str, wheel: Path, needs: set[str]) -> Part:
    metadata = _metadata(wheel)
    classified = [line.rpartition(" :: ")[2] for line in metadata.get_all("Classifier", []) if line.startswith("License ::")]
    stated = metadata.get("License", "").strip()  # sometimes the whole text
    licence = metadata["License-Expression"] or ("\n" not in stated and stated) or ", ".join(classified) or "See its notices"
    with ZipFile(wheel) as archive:
        files = (name for name in archive.namelist() if not name.endswith("/") and _NOTICE.match(name))
        notices = {name.replace("/", "_"): archive.read(name) for name in files}
    return Part("pypi", name, metadata["Version"], file_sha256(wheel), licence, notices, needs)
