"""The encoder's structure, written once. Each graph supplies its own arithmetic."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np

from mhscore.encoder import LOGIT_LIMIT
from mhscore.errors import MhscoreError
from mhscore_export.builder import Builder

_EMBEDDINGS = "backbone.embeddings"


def is_covered(config: dict[str, Any]) -> bool:
    return config["model_type"] in ("bert", "roberta") and config["hidden_act"] == "gelu"


class EncoderBuilder(Builder, ABC):
    def __init__(self, weights: Path, config: dict[str, Any]) -> None:
        if not is_covered(config):
            raise MhscoreError(f"Only BERT and RoBERTa encoders with GELU can be exported, and this is {config['model_type']}.")
        super().__init__(weights)
        self.config = config
        self.head_width = config["hidden_size"] // config["num_attention_heads"]

    @abstractmethod
    def narrowed(self, x: str) -> str:
        """Turn float32 into the type that the layers work in."""

    @abstractmethod
    def looked_up(self, table: str, ids: str) -> str: ...

    @abstractmethod
    def linear(self, x: str, layer: str, /) -> str: ...

    @abstractmethod
    def attention(self, x: str, projections: list[str], heads: int) -> str: ...

    def token_states(self, ids: str, positions: str) -> str:
        first = self.constant([self.config["pad_token_id"] + 1 if self.config["model_type"] == "roberta" else 0])
        token_type = self.op("Gather", f"{_EMBEDDINGS}.token_type_embeddings.weight", self.constant(0))
        table = self.op("Slice", f"{_EMBEDDINGS}.position_embeddings.weight", first, self.constant([1 << 30]), self.constant([0]))
        placed = self.op("Gather", self.narrowed(self.op("Add", table, token_type)), positions)
        x = self._normalised(self.looked_up(f"{_EMBEDDINGS}.word_embeddings.weight", ids), placed, _EMBEDDINGS)
        for number in range(self.config["num_hidden_layers"]):
            x = self._layer(x, f"backbone.encoder.layer.{number}")
        return x

    def outputs(self, states: str, pooling: str) -> None:
        """In float32, since the odds overflow anything smaller."""
        logits = self.op("Add", self.op("MatMul", states, self.op("Transpose", "head.weight")), "head.bias")
        clipped = self.op("Clip", logits, self.constant(-LOGIT_LIMIT, np.float32), self.constant(LOGIT_LIMIT, np.float32))
        odds = self.op("MatMul", pooling, self.op("Exp", clipped))
        self.op("Div", odds, self.op("Add", odds, self.constant(1, np.float32)), output="probabilities")
        self.op("MatMul", pooling, states, output="vectors")

    def _layer(self, x: str, prefix: str) -> str:
        projections = [f"{prefix}.attention.self.{part}" for part in ("query", "key", "value")]
        # Pruning leaves each layer its own number of heads.
        attended = self.attention(x, projections, self.tensors[f"{projections[0]}.weight"].dims[0] // self.head_width)
        x = self._normalised(self.linear(attended, f"{prefix}.attention.output.dense"), x, f"{prefix}.attention.output")
        inner = self.op("Gelu", self.linear(x, f"{prefix}.intermediate.dense"))
        return self._normalised(self.linear(inner, f"{prefix}.output.dense"), x, f"{prefix}.output")

    def _normalised(self, x: str, residual: str, owner: str) -> str:
        weight, bias = (self.narrowed(f"{owner}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.op("LayerNormalization", self.op("Add", x, residual), weight, bias, epsilon=self.config["layer_norm_eps"])
