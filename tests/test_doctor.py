"""What doctor says of a machine with no card. A stand-in for the driver gets it as far as the real libraries."""

from pathlib import Path

import pynvml
from click.testing import CliRunner

from mhscore.backends import nvidia
from mhscore_cli.main import main
from support import run


def reasons(output):
    assert output.endswith("Ready.\n") and "Device:    cpu" in output
    return dict(
        line.strip().removeprefix("not ").split(": ", 1) for line in output.splitlines() if line.startswith(" " * 11 + "not ")
    )


def test_with_no_driver_it_names_the_driver_and_nothing_else():
    said = reasons(run("doctor").stdout)
    assert said.keys() == {"tensorrt", "cuda"} and all(one.startswith("No NVIDIA driver answers") for one in said.values())


def test_a_device_that_was_asked_for_and_is_missing_is_a_failure():
    done = run("doctor", "--device", "cuda", status=1)
    assert "cuda cannot be used. No NVIDIA driver" in done.stderr and "Ready." not in done.stdout


def test_a_driver_with_no_card(monkeypatch):
    for name, value in {"nvmlInit": None, "nvmlDeviceGetCount": 0, "nvmlSystemGetDriverVersion": "580"}.items():
        monkeypatch.setattr(pynvml, name, lambda value=value: value)
    assert set(reasons(CliRunner().invoke(main, ["doctor"]).output).values()) == {"The NVIDIA driver sees no card."}


def test_with_a_card_it_names_the_library_that_each_back_end_lacks(monkeypatch):
    monkeypatch.setattr(nvidia, "find_cards", lambda: nvidia.Cards(("RTX A4000",), "580"))
    said = reasons(CliRunner().invoke(main, ["doctor"]).output)
    assert "onnxruntime-gpu[cuda,cudnn]" in said["cuda"] and said["tensorrt"].startswith("TensorRT")


def test_two_runtimes_at_once_are_a_failure():
    Path("onnxruntime_gpu-1.0.dist-info").mkdir()
    Path("onnxruntime_gpu-1.0.dist-info/METADATA").write_text("Name: onnxruntime-gpu\nVersion: 1.0\n")
    assert "overwrite each other" in run("doctor", status=1).stderr  # `python -m` puts this folder on the path
