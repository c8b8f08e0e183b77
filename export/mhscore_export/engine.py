"""Compile the GPU graph into a TensorRT engine. This needs no card, and suits every RTX card."""

from importlib import import_module
from pathlib import Path

import onnx
from onnx import helper, numpy_helper

from mhscore.backends.batched import input_shapes
from mhscore.backends.nvidia import TENSORRT
from mhscore.errors import MhscoreError
from mhscore.windows import WindowSpec
from mhscore_export.builder import MICROSOFT


def build_engine(graph: Path, window: WindowSpec) -> onnx.ModelProto:
    """Return the engine inside the one-node model that ONNX Runtime loads in place of the graph."""
    import_module("tensorrt_rtx_libs")  # loads the native libraries
    tensorrt = import_module("tensorrt_rtx_bindings")
    logger = tensorrt.Logger(tensorrt.Logger.INTERNAL_ERROR)
    builder = tensorrt.Builder(logger)
    network = builder.create_network(1 << int(tensorrt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = tensorrt.OnnxParser(network, logger)
    source = onnx.load(graph)
    # TensorRT takes int8 constants for its own quantisation. ONNX Runtime folds them away before handing a graph over.
    for tensor in source.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype("float32"), tensor.name))
    if not parser.parse(source.SerializeToString()):
        raise MhscoreError(f"TensorRT cannot read the GPU graph: {parser.get_error(0).desc()}")
    profile = builder.create_optimization_profile()
    for name, sizes in input_shapes(window).items():
        profile.set_shape(name, *sizes)
    config = builder.create_builder_config()
    config.add_optimization_profile(profile)
    if (engine := builder.build_serialized_network(network, config)) is None:
        raise MhscoreError("TensorRT could not build an engine from the GPU graph.")

    inputs, outputs = source.graph.input, source.graph.output
    names = [port.name for port in inputs], [port.name for port in outputs]
    node = helper.make_node(
        "EPContext", *names, name="engine", domain=MICROSOFT, embed_mode=1, ep_cache_context=bytes(engine), source=TENSORRT
    )
    opsets = [*source.opset_import, helper.make_opsetid(MICROSOFT, 1)]
    return helper.make_model(
        helper.make_graph([node], "mhscore", inputs, outputs), opset_imports=opsets, ir_version=source.ir_version
    )
