"""Write an ONNX graph node by node, over weights that stay in the bundle's safetensors file."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

MICROSOFT = "com.microsoft"
_TYPES = {"I8": TensorProto.INT8, "F32": TensorProto.FLOAT}

Port = tuple[str, int, Sequence[str | int]]  # name, type and shape


class Builder:
    def __init__(self, weights: Path) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.tensors = _external_tensors(weights)

    def op(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def constant(self, value: Any, dtype: Any = np.int64) -> str:
        name = f"constant_{len(self.tensors)}"
        self.tensors[name] = numpy_helper.from_array(np.array(value, dtype), name)
        return name

    def floats(self, x: str) -> str:
        return self.op("Cast", x, to=TensorProto.FLOAT)

    def unsqueezed(self, x: str, *axes: int) -> str:
        return self.op("Unsqueeze", x, self.constant(axes))

    def model(self, inputs: Sequence[Port], outputs: Sequence[Port]) -> onnx.ModelProto:
        used = {name for node in self.nodes for name in node.input}
        graph = helper.make_graph(
            self.nodes,
            "mhscore",
            [helper.make_tensor_value_info(*port) for port in inputs],
            [helper.make_tensor_value_info(*port) for port in outputs],
            [tensor for name, tensor in self.tensors.items() if name in used],
        )
        opsets = [helper.make_opsetid(domain, 1 if domain else 20) for domain in sorted({node.domain for node in self.nodes})]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9, producer_name="mhscore")


def _external_tensors(weights: Path) -> dict[str, TensorProto]:
    """A safetensors file is an 8-byte length, a JSON table of that length, then raw little-endian data."""
    with weights.open("rb") as file:
        table_size = int.from_bytes(file.read(8), "little")
        table = json.loads(file.read(table_size))
    tensors = {}
    for name, entry in sorted(table.items()):
        tensor = TensorProto(name=name, data_type=_TYPES[entry["dtype"]], dims=entry["shape"], data_location=TensorProto.EXTERNAL)
        start, end = entry["data_offsets"]
        for key, value in {"location": weights.name, "offset": 8 + table_size + start, "length": end - start}.items():
            tensor.external_data.add(key=key, value=str(value))
        tensors[name] = tensor
    return tensors
