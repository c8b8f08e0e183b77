"""Compile a trained demonstration retriever. It reads the vectors of the bundle's own encoder."""

from pathlib import Path

import msgspec
from onnx import TensorProto, helper, numpy_helper

from mhscore import layout
from mhscore.bundle import RetrieverComponent
from mhscore.encoder import Floats
from mhscore.explain.demonstrations import Library


def write_retriever(folder: Path, library: Library, matrix: Floats, keys: Floats) -> RetrieverComponent:
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["queries", "tower"], ["asked"]), helper.make_node("MatMul", ["asked", "keys"], ["scores"])],
        "retriever",
        [helper.make_tensor_value_info("queries", TensorProto.FLOAT, ["queries", len(matrix)])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["queries", len(keys)])],
        [numpy_helper.from_array(matrix, "tower"), numpy_helper.from_array(keys.T, "keys")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9, producer_name="mhscore")
    (folder / layout.RETRIEVER).write_bytes(model.SerializeToString())
    (folder / layout.DEMONSTRATIONS).write_bytes(msgspec.json.encode(library))
    return RetrieverComponent(layout.RETRIEVER, layout.DEMONSTRATIONS)
