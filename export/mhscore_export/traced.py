"""ONNX through torch's exporter, for what the tuned graph does not cover. optimum's would pin an old transformers."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from mhscore.backends.sessions import first_line
from mhscore.errors import MhscoreError


def write_traced(
    module: torch.nn.Module, inputs: Mapping[str, torch.Tensor], free_axes: Mapping[str, Sequence[int]], path: Path
) -> None:
    """`inputs` are examples, in the order that `forward` takes them; none may have size 1 along an axis that is free."""
    shapes = tuple(dict.fromkeys(free_axes.get(name, ()), torch.export.Dim.DYNAMIC) for name in inputs)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                module.eval(), tuple(inputs.values()), input_names=[*inputs], dynamic_shapes=shapes, verbose=False
            )
    except torch.onnx.OnnxExporterError as error:
        raise MhscoreError(f"torch cannot export this model to ONNX: {first_line(error)}") from None
    assert program
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, which hold this machine's paths
    program.save(path)
