"""The first pass's graph, which shares the encoder's word vectors."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto

from mhscore.layout import FIRST_PASS_PREFIX
from mhscore_export.builder import Builder

_LARGEST_LOGIT = 60  # so that the sum stays finite


def first_pass_graph(weights: Path) -> onnx.ModelProto | None:
    graph = Builder(weights)

    def parameters(layer: str) -> tuple[str, str]:
        return f"{FIRST_PASS_PREFIX}{layer}.weight", f"{FIRST_PASS_PREFIX}{layer}.bias"

    def linear(x: str, layer: str) -> str:
        weight, bias = parameters(layer)
        return graph.op("Add", graph.op("MatMul", x, graph.op("Transpose", weight)), bias)

    if parameters("out")[0] not in graph.tensors:
        return None
    x = graph.op("Transpose", linear(graph.word_vectors("ids"), "narrow"), perm=[0, 2, 1])
    for number, reach in enumerate((1, 2)):
        mixed = graph.op("Conv", x, *parameters(f"mix.{number}"), dilations=[reach], pads=[reach, reach])
        x = graph.op("Add", x, graph.op("Relu", mixed))
    logits = linear(graph.op("Transpose", x, perm=[0, 2, 1]), "out")
    odds = graph.op("Exp", graph.op("Min", logits, graph.constant(_LARGEST_LOGIT, np.float32)))
    graph.op("ReduceSum", odds, keepdims=0, output="relevance")
    return graph.model([("ids", TensorProto.INT64, [1, "tokens"])], [("relevance", TensorProto.FLOAT, [])])
