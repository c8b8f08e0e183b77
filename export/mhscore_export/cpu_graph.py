"""The int8 graph, which takes one unpadded window. It is written directly, since traced exports leave attention unfused."""

from pathlib import Path
from typing import Any

import onnx
from onnx import TensorProto, helper

from mhscore.layout import SCALE
from mhscore.scheme import COLUMNS
from mhscore_export.architecture import EncoderBuilder
from mhscore_export.builder import MICROSOFT


class _Int8(EncoderBuilder):
    def narrowed(self, x: str) -> str:
        return x

    def linear(self, x: str, *layers: str) -> str:
        """Several layers become one product. ONNX Runtime folds the rearranging once, at load."""
        weight, scale, bias = (
            self.op("Concat", *(layer + part for layer in layers), axis=0) for part in (".weight", f".weight{SCALE}", ".bias")
        )
        return self.op("DynamicQuantizeMatMul", x, self.op("Transpose", weight), scale, "", bias, domain=MICROSOFT)

    def attention(self, x: str, projections: list[str], heads: int) -> str:
        packed = self.linear(x, *projections)
        parts = [f"{packed}_{part}" for part in "qkv"]
        self.nodes.append(helper.make_node("Split", [packed], parts, axis=-1, num_outputs=3))
        return self.op("MultiHeadAttention", *parts, num_heads=heads, domain=MICROSOFT)


def cpu_graph(weights: Path, config: dict[str, Any]) -> onnx.ModelProto:
    graph = _Int8(weights, config)
    length = graph.op("Gather", graph.op("Shape", "ids"), graph.constant(1))
    states = graph.token_states("ids", graph.op("Range", graph.constant(0), length, graph.constant(1)))
    graph.outputs(graph.op("Squeeze", states, graph.constant([0])), "pooling")
    return graph.model(
        [("ids", TensorProto.INT64, [1, "tokens"]), ("pooling", TensorProto.FLOAT, ["sentences", "tokens"])],
        [
            ("probabilities", TensorProto.FLOAT, ["sentences", len(COLUMNS)]),
            ("vectors", TensorProto.FLOAT, ["sentences", config["hidden_size"]]),
        ],
    )
