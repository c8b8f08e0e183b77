"""OpenVINO with static int8 scales from NNCF."""

import threading
from pathlib import Path

import openvino
from harness import CORES, Batch, Peer, Run, Setting, padded, serve


def build(model: str, folder: Path, samples: Batch) -> None:
    import nncf
    import torch
    from transformers import AutoModelForSequenceClassification

    source = AutoModelForSequenceClassification.from_pretrained(model, return_dict=False)
    example = {name: torch.from_numpy(array) for name, array in padded([samples[0], samples[1][:3]]).items()}
    converted = openvino.convert_model(source, example_input=example)
    calibration = nncf.Dataset([padded([piece]) for piece in samples[:64]])
    quantised = nncf.quantize(converted, calibration, model_type=nncf.ModelType.TRANSFORMER, subset_size=64)
    openvino.save_model(quantised, folder / "int8.xml")


def load(folder: Path, setting: Setting) -> Run:
    options = {"NUM_STREAMS": setting.streams, "INFERENCE_NUM_THREADS": CORES}
    compiled = openvino.Core().compile_model(folder / "int8.xml", "CPU", options)
    own = threading.local()

    def run(batch: Batch) -> object:
        if not hasattr(own, "request"):
            own.request = compiled.create_infer_request()
        return own.request.infer(padded(batch))

    return run


if __name__ == "__main__":
    serve(Peer(build, load))
