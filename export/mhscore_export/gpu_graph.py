"""The fp16 graph, which takes a padded batch. It uses standard operators only, as TensorRT requires."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto

from mhscore.layout import SCALE
from mhscore.scheme import COLUMNS
from mhscore_export.architecture import EncoderBuilder

_IGNORED = -10_000  # an attention score that leaves no weight, and is finite in fp16


class _Half(EncoderBuilder):
    def narrowed(self, x: str) -> str:
        return self.op("Cast", x, to=TensorProto.FLOAT16)

    def looked_up(self, table: str, ids: str) -> str:
        return self.op("Gather", self.narrowed(self._widened(table)), ids)

    def linear(self, x: str, layer: str) -> str:
        weight = self.op("Transpose", self._widened(f"{layer}.weight"))
        return self.op("Add", self.op("MatMul", x, self.narrowed(weight)), self.narrowed(f"{layer}.bias"))

    def attention(self, x: str, projections: list[str], heads: int) -> str:
        by_head = self.constant([0, 0, heads, self.head_width])
        query, key, value = (self.op("Reshape", self.linear(x, layer), by_head) for layer in projections)
        query = self.op("Mul", self._heads_first(query), self.constant(self.head_width**-0.5, np.float16))
        scores = self.op("Add", self.op("MatMul", query, self.op("Transpose", key, perm=[0, 2, 3, 1])), self._padding)
        attended = self.op("MatMul", self.op("Softmax", scores, axis=-1), self._heads_first(value))
        return self.op("Reshape", self._heads_first(attended), self.constant([0, 0, heads * self.head_width]))

    def pooling(self) -> str:
        starts, ends = self.unsqueezed("starts", -1), self.unsqueezed("ends", -1)
        inside = self.op("And", self.op("GreaterOrEqual", "positions", starts), self.op("Less", "positions", ends))
        sizes = self.op("Max", self.floats(self.op("Sub", ends, starts)), self.constant(1, np.float32))
        return self.op("Div", self.floats(inside), sizes)

    def _widened(self, weight: str) -> str:
        """This depends on no input, so it is folded once, at load."""
        return self.op("Mul", self.floats(weight), self.unsqueezed(weight + SCALE, -1))

    def _heads_first(self, x: str) -> str:
        return self.op("Transpose", x, perm=[0, 2, 1, 3])

    @cached_property
    def _padding(self) -> str:
        beyond = self.op("GreaterOrEqual", "positions", self.unsqueezed("lengths", 1, 2, 3))
        return self.op("Mul", self.narrowed(beyond), self.constant(_IGNORED, np.float16))


def gpu_graph(weights: Path, config: dict[str, Any]) -> onnx.ModelProto:
    graph = _Half(weights, config)
    graph.outputs(graph.floats(graph.token_states("ids", "positions")), graph.pooling())
    by_sentence = ["windows", "sentences"]
    inputs = {"ids": ["windows", "tokens"], "positions": ["tokens"], "lengths": ["windows"], "starts": by_sentence}
    return graph.model(
        [(name, TensorProto.INT32, shape) for name, shape in (inputs | {"ends": by_sentence}).items()],
        [
            ("probabilities", TensorProto.FLOAT, [*by_sentence, len(COLUMNS)]),
            ("vectors", TensorProto.FLOAT, [*by_sentence, config["hidden_size"]]),
        ],
    )
