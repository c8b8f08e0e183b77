"""Install, convert and time the peers, each in an environment of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import Measured, measured

_SCRIPTS = Path(__file__).with_name("peers")
# Each script, its name in the table, and what it needs beside torch.
_CPU_PEERS = {
    "transformers_pipeline": ("transformers pipeline", ["transformers"]),
    "optimum_int8": ("optimum, ONNX Runtime int8", ["optimum-onnx[onnxruntime]"]),
    "ctranslate2_int8": ("CTranslate2 int8", ["ctranslate2", "transformers"]),
    "openvino_int8": ("OpenVINO static int8", ["openvino", "nncf", "transformers"]),
}
_GPU_PEERS = {"torch_fp16": ("torch fp16 loop", ["transformers"])}
# Each model's source and width. Both have six layers, and an untrained head, which does not change the speed.
_MODELS = {"DistilRoBERTa": ("distilbert/distilroberta-base", 768), "MiniLM-L6": ("sentence-transformers/all-MiniLM-L6-v2", 384)}
os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1", HF_HUB_DISABLE_TELEMETRY="1")


@dataclass(frozen=True)
class Rival:
    name: str
    command: tuple[Path, Path]
    folder: Path
    operations_a_token: int  # in its linear layers

    def run(self, job: str, texts: Path, *rest: str) -> Measured:
        return measured(*self.command, job, self.folder, texts, *rest)

    def timed(self, texts: Path, seconds: float) -> tuple[float, float, float]:
        """Records a second, tokens a second and peak megabytes, at the setting that is fastest on these texts."""
        setting = self.run("tune", texts).output.splitlines()[-1]
        run = self.run("time", texts, setting, str(seconds))
        done = json.loads(run.output.splitlines()[-1])
        return 1e6 * done["records"] / done["microseconds"], 1e6 * done["tokens"] / done["microseconds"], run.megabytes


def rivals(work: Path, samples: Path, on_gpu: bool) -> Iterator[Rival]:
    """What is already in `work` is used again."""
    for script, (title, packages) in (_GPU_PEERS if on_gpu else _CPU_PEERS).items():
        environment = work / script
        python = environment / "bin/python"
        if not (environment / "installed").exists():
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
            subprocess.run([python, "-m", "pip", "install", "-q", "torch==2.13.0", *packages], check=True)
            (environment / "installed").touch()
        for model, (source, width) in _MODELS.items():
            rival = Rival(f"{title}, {model}", (python, _SCRIPTS / f"{script}.py"), environment / model, 2 * 6 * 12 * width**2)
            if not (rival.folder / "pieces.json").exists():
                rival.folder.mkdir(exist_ok=True)
                rival.run("build", samples, source)
            yield rival
