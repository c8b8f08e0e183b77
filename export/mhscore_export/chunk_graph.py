"""An encoder as a graph from one chunk's token ids to its mean token state, or to its head's logits."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from mhscore import layout
from mhscore_export.architecture import is_covered
from mhscore_export.cpu_graph import pooled_graph
from mhscore_export.quantise import quantise
from mhscore_export.traced import write_traced

FloatWeights = dict[str, NDArray[np.float32]]

# DistilBERT is BERT without token types, under other names.
_BERT_NAMES = {
    "transformer": "encoder",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}


def write_chunk_graph(checkpoint: Path, folder: Path, quantised: bool) -> str:
    """The checkpoint holds a configuration and the weights of `backbone` and, unless it only embeds, `head`."""
    original = load_file(checkpoint / layout.WEIGHTS)
    config, weights = json.loads((checkpoint / layout.CONFIG).read_bytes()), original
    if config["model_type"] == "distilbert":
        config, weights = _as_bert(config, original)
    if is_covered(config):
        (folder / layout.CLASSIFIER_WEIGHTS).write_bytes(save(quantise(weights) if quantised else {**weights}))
        graph = pooled_graph(folder / layout.CLASSIFIER_WEIGHTS, config, quantised)
        (folder / layout.CLASSIFIER_GRAPH).write_bytes(graph.SerializeToString())
        return "int8" if quantised else "float32"
    write_traced(
        _Pooled(checkpoint, original), {"ids": torch.arange(5, 21)[None]}, {"ids": [1]}, folder / layout.CLASSIFIER_GRAPH
    )
    return "float32"


def _as_bert(config: dict[str, Any], weights: FloatWeights) -> tuple[dict[str, Any], FloatWeights]:
    names = re.compile("|".join(map(re.escape, _BERT_NAMES)))
    renamed = {names.sub(lambda match: _BERT_NAMES[match[0]], name): weight for name, weight in weights.items()}
    renamed["backbone.embeddings.token_type_embeddings.weight"] = np.zeros((1, config["dim"]), np.float32)
    sizes = {"hidden_size": config["dim"], "num_attention_heads": config["n_heads"], "num_hidden_layers": config["n_layers"]}
    return {"model_type": "bert", "hidden_act": config["activation"], "layer_norm_eps": 1e-12, **sizes}, renamed


class _Pooled(torch.nn.Module):
    def __init__(self, checkpoint: Path, weights: FloatWeights) -> None:
        super().__init__()
        config = transformers.AutoConfig.from_pretrained(checkpoint)
        self.backbone = transformers.AutoModel.from_config(config, attn_implementation="eager")
        self.backbone.pooler = None
        self.head = torch.nn.Linear(*weights["head.weight"].shape[::-1]) if "head.weight" in weights else torch.nn.Identity()
        self.load_state_dict({name: torch.from_numpy(weight) for name, weight in weights.items()})

    def forward(self, ids: torch.Tensor) -> Any:
        return self.head(self.backbone(input_ids=ids).last_hidden_state.mean(1))
