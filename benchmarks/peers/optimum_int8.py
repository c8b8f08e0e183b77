"""optimum's export, graph optimisation and dynamic int8, run on ONNX Runtime with no wrapper."""

from pathlib import Path

import numpy as np
import onnxruntime
from harness import Batch, Peer, Run, Setting, padded, serve


def build(model: str, folder: Path, samples: Batch) -> None:
    from onnx import TensorProto
    from onnxruntime.quantization import quantize_dynamic
    from optimum.onnxruntime import OptimizationConfig, ORTModelForSequenceClassification, ORTOptimizer
    from transformers import AutoModelForSequenceClassification

    # The optimiser fuses only the plain form of attention.
    AutoModelForSequenceClassification.from_pretrained(model, attn_implementation="eager").save_pretrained(folder / "torch")
    exported = ORTModelForSequenceClassification.from_pretrained(folder / "torch", export=True)
    ORTOptimizer.from_pretrained(exported).optimize(OptimizationConfig(optimization_level=2), folder)
    options = {"DefaultTensorType": TensorProto.FLOAT}
    quantize_dynamic(folder / "model_optimized.onnx", folder / "int8.onnx", per_channel=True, extra_options=options)


def load(folder: Path, setting: Setting) -> Run:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = setting.threads
    session = onnxruntime.InferenceSession(folder / "int8.onnx", options)
    names = [given.name for given in session.get_inputs()]

    def run(batch: Batch) -> object:
        inputs = padded(batch)
        return session.run(None, {name: inputs.get(name, np.zeros_like(inputs["input_ids"])) for name in names})

    return run


if __name__ == "__main__":
    serve(Peer(build, load))
