"""The int8 graph, for unpadded windows of one shape. It is written directly, since traced exports leave attention unfused."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper

from mhscore.backends.sessions import open_session
from mhscore.layout import SCALE
from mhscore.scheme import COLUMNS
from mhscore.windows import Window
from mhscore_export.architecture import EncoderBuilder
from mhscore_export.builder import MICROSOFT, Port

# A product's input range covers the extremes of this share of windows. Wider would waste steps on the rarest values.
_COVERED = 0.9
_BLOCK = 128
_PARTS = (".weight", f".weight{SCALE}", ".bias")
_IDS: Port = ("ids", TensorProto.INT64, ["windows", "tokens"])


class _Int8(EncoderBuilder):
    """With no ranges it finds its scales as it runs, and notes what each product reads."""

    def __init__(self, weights: Path, config: dict[str, Any], ranges: Mapping[str, tuple[float, float]] | None) -> None:
        super().__init__(weights, config)
        self.ranges = ranges
        self.product_inputs: dict[str, str] = {}
        length = self.op("Gather", self.op("Shape", "ids"), self.constant(1))
        self.states = self.token_states("ids", self.op("Range", self.constant(0), length, self.constant(1)))

    def narrowed(self, x: str) -> str:
        return x

    def looked_up(self, table: str, ids: str) -> str:
        scales = self.unsqueezed(self.op("Gather", table + SCALE, ids), -1)
        return self.op("Mul", self.floats(self.op("Gather", table, ids)), scales)

    def joined(self, layers: Sequence[str], part: str) -> str:
        """Several layers become one product. ONNX Runtime folds the rearranging once, at load."""
        return self.op("Concat", *(layer + part for layer in layers), axis=0)

    def linear(self, x: str, *layers: str) -> str:
        weight, scale, bias = (self.joined(layers, part) for part in _PARTS)
        weight = self.op("Transpose", weight)
        if self.ranges is None:
            self.product_inputs[layers[0]] = x
            return self.op("DynamicQuantizeMatMul", x, weight, scale, "", bias, domain=MICROSOFT)
        low, high = self.ranges[layers[0]]
        step = max(high - low, 1e-6) / 255
        size, zero = self.constant(step, np.float32), self.constant(round(-low / step), np.uint8)
        steps = self.op("QuantizeLinear", x, size, zero)
        return self.op("MatMulIntegerToFloat", steps, weight, size, scale, zero, "", bias, domain=MICROSOFT)

    def attention(self, x: str, projections: list[str], heads: int) -> str:
        packed = self.linear(x, *projections)
        parts = [f"{packed}_{part}" for part in "qkv"]
        self.nodes.append(helper.make_node("Split", [packed], parts, axis=-1, num_outputs=3))
        return self.op("MultiHeadAttention", *parts, num_heads=heads, domain=MICROSOFT)


class _Blockwise(_Int8):
    """Each block of each token's values has its own scale. With one for all, RoBERTa's few huge values drown the rest."""

    def linear(self, x: str, *layers: str) -> str:
        weight, scale, bias = (self.joined(layers, part) for part in _PARTS)
        outputs = sum(self.tensors[f"{layer}.weight"].dims[0] for layer in layers)
        inputs = self.tensors[f"{layers[0]}.weight"].dims[1]
        block = math.gcd(inputs, _BLOCK)
        shifted = self.op("Add", self.op("Cast", weight, to=TensorProto.INT32), self.constant(128, np.int32))
        blocks = self.op("Reshape", self.op("Cast", shifted, to=TensorProto.UINT8), self.constant([outputs, -1, block]))
        scales = self.op("Expand", self.unsqueezed(scale, 1), self.constant([outputs, inputs // block]))
        sizes = {"K": inputs, "N": outputs, "bits": 8, "block_size": block, "accuracy_level": 4}  # the level means int8 products
        return self.op("MatMulNBits", x, blocks, scales, "", "", bias, domain=MICROSOFT, output="", **sizes)


class _Float(_Int8):
    def looked_up(self, table: str, ids: str) -> str:
        return self.op("Gather", table, ids)

    def linear(self, x: str, *layers: str) -> str:
        weight, bias = (self.joined(layers, part) for part in (".weight", ".bias"))
        return self.op("Add", self.op("MatMul", x, self.op("Transpose", weight)), bias)


def cpu_graph(weights: Path, config: dict[str, Any], samples: Sequence[Window]) -> onnx.ModelProto:
    graph = _Int8(weights, config, _measured_ranges(weights, config, samples))
    graph.outputs(graph.states, "pooling")
    return graph.model(
        [_IDS, ("pooling", TensorProto.FLOAT, ["windows", "sentences", "tokens"])],
        [
            ("probabilities", TensorProto.FLOAT, ["windows", "sentences", len(COLUMNS)]),
            ("vectors", TensorProto.FLOAT, ["windows", "sentences", config["hidden_size"]]),
        ],
    )


def pooled_graph(weights: Path, config: dict[str, Any], quantised: bool) -> onnx.ModelProto:
    """Each text's mean token state, through the head if the weights hold one. It needs no text to measure ranges on."""
    graph = (_Blockwise if quantised else _Float)(weights, config, None)
    output = graph.op("ReduceMean", graph.states, graph.constant([1]), keepdims=0)
    if "head.weight" in graph.tensors:
        output = graph.op("Gemm", output, "head.weight", "head.bias", transB=1)
    return graph.model([_IDS], [(output, TensorProto.FLOAT, ["windows", "width"])])


def _measured_ranges(weights: Path, config: dict[str, Any], samples: Sequence[Window]) -> dict[str, tuple[float, float]]:
    graph, path = _Int8(weights, config, None), weights.with_name("measuring.onnx")
    outputs: list[Port] = [
        (name, TensorProto.FLOAT, ["windows", "tokens", layer]) for layer, name in graph.product_inputs.items()
    ]
    path.write_bytes(graph.model([_IDS], outputs).SerializeToString())
    session = open_session(path)
    path.unlink()
    runs = (session.run(None, {"ids": np.array([window.ids], np.int64)}) for window in samples)
    extremes = np.quantile([[(-values.min(), values.max()) for values in run] for run in runs], _COVERED, axis=0).clip(0)
    return {layer: (-float(low), float(high)) for layer, (low, high) in zip(graph.product_inputs, extremes, strict=True)}
