"""Write the CPU graph directly: traced exports leave attention unfused.

It takes one unpadded window, and reads its weights in place from the bundle's safetensors file.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from mhscore.encoder import LOGIT_LIMIT
from mhscore.errors import MhscoreError
from mhscore.layout import SCALE
from mhscore.scheme import COLUMNS

_MICROSOFT = "com.microsoft"
_TYPES = {"I8": TensorProto.INT8, "F32": TensorProto.FLOAT}


class _Builder:
    def __init__(self, weights: Path, config: dict[str, Any]) -> None:
        self.config = config
        self.nodes: list[onnx.NodeProto] = []
        self.tensors = _external_tensors(weights)

    def op(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def constant(self, value: Any, dtype: type = np.int64) -> str:
        self.tensors.append(numpy_helper.from_array(np.array(value, dtype), f"constant_{len(self.tensors)}"))
        return self.tensors[-1].name

    def linear(self, x: str, *layers: str) -> str:
        """Several layers become one product. ONNX Runtime folds the rearranging once, at load."""
        weight, scale, bias = (
            self.op("Concat", *(layer + part for layer in layers), axis=0) for part in (".weight", f".weight{SCALE}", ".bias")
        )
        return self.op("DynamicQuantizeMatMul", x, self.op("Transpose", weight), scale, "", bias, domain=_MICROSOFT)

    def normalised(self, x: str, residual: str, layer: str) -> str:
        added = self.op("Add", x, residual)
        return self.op("LayerNormalization", added, f"{layer}.weight", f"{layer}.bias", epsilon=self.config["layer_norm_eps"])

    def embeddings(self, ids: str) -> str:
        prefix = "backbone.embeddings"
        words = self.op("Cast", self.op("Gather", f"{prefix}.word_embeddings.weight", ids), to=TensorProto.FLOAT)
        scales = self.op("Gather", f"{prefix}.word_embeddings.weight{SCALE}", ids)
        words = self.op("Mul", words, self.op("Unsqueeze", scales, self.constant([-1])))
        token_type = self.op("Gather", f"{prefix}.token_type_embeddings.weight", self.constant(0))
        first = self.constant([self.config["pad_token_id"] + 1 if self.config["model_type"] == "roberta" else 0])
        last = self.op("Add", first, self.op("Shape", ids, start=1))
        positions = self.op("Slice", self.op("Add", f"{prefix}.position_embeddings.weight", token_type), first, last)
        return self.normalised(words, positions, f"{prefix}.LayerNorm")

    def layer(self, x: str, prefix: str) -> str:
        packed = self.linear(x, *(f"{prefix}.attention.self.{part}" for part in ("query", "key", "value")))
        parts = [f"{packed}_{part}" for part in "qkv"]
        self.nodes.append(helper.make_node("Split", [packed], parts, axis=-1, num_outputs=3))
        attended = self.op("MultiHeadAttention", *parts, num_heads=self.config["num_attention_heads"], domain=_MICROSOFT)
        x = self.normalised(self.linear(attended, f"{prefix}.attention.output.dense"), x, f"{prefix}.attention.output.LayerNorm")
        inner = self.op("Gelu", self.linear(x, f"{prefix}.intermediate.dense"), domain=_MICROSOFT)
        return self.normalised(self.linear(inner, f"{prefix}.output.dense"), x, f"{prefix}.output.LayerNorm")

    def head(self, hidden: str, pooling: str) -> None:
        tokens = self.op("Squeeze", hidden, self.constant([0]))
        logits = self.op("Gemm", tokens, "head.weight", "head.bias", transB=1)
        clipped = self.op("Clip", logits, self.constant(-LOGIT_LIMIT, np.float32), self.constant(LOGIT_LIMIT, np.float32))
        odds = self.op("MatMul", pooling, self.op("Exp", clipped))
        self.op("Div", odds, self.op("Add", odds, self.constant(1, np.float32)), output="probabilities")
        self.op("MatMul", pooling, tokens, output="vectors")


def build_graph(weights: Path, config: dict[str, Any]) -> onnx.ModelProto:
    if config["model_type"] not in ("bert", "roberta") or config["hidden_act"] != "gelu":
        raise MhscoreError(f"Only BERT and RoBERTa encoders with GELU can be exported, and this is {config['model_type']}.")
    builder = _Builder(weights, config)
    hidden = builder.embeddings("ids")
    for number in range(config["num_hidden_layers"]):
        hidden = builder.layer(hidden, f"backbone.encoder.layer.{number}")
    builder.head(hidden, "pooling")
    inputs = [
        helper.make_tensor_value_info("ids", TensorProto.INT64, [1, "tokens"]),
        helper.make_tensor_value_info("pooling", TensorProto.FLOAT, ["sentences", "tokens"]),
    ]
    outputs = [
        helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, ["sentences", len(COLUMNS)]),
        helper.make_tensor_value_info("vectors", TensorProto.FLOAT, ["sentences", config["hidden_size"]]),
    ]
    graph = helper.make_graph(builder.nodes, "encoder", inputs, outputs, builder.tensors)
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_MICROSOFT, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9, producer_name="mhscore")


def _external_tensors(weights: Path) -> list[TensorProto]:
    """A safetensors file is an 8-byte length, a JSON table of that length, then raw little-endian data."""
    with weights.open("rb") as file:
        table_size = int.from_bytes(file.read(8), "little")
        table = json.loads(file.read(table_size))
    tensors = []
    for name, entry in sorted(table.items()):
        tensor = TensorProto(name=name, data_type=_TYPES[entry["dtype"]], dims=entry["shape"], data_location=TensorProto.EXTERNAL)
        start, end = entry["data_offsets"]
        for key, value in {"location": weights.name, "offset": 8 + table_size + start, "length": end - start}.items():
            tensor.external_data.add(key=key, value=str(value))
        tensors.append(tensor)
    return tensors
