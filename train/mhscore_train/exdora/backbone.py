"""A BERT or RoBERTa encoder that reads a conversation, with speaker embeddings and soft tokens.

Attention runs one way: from a turn to the soft tokens and to earlier turns, and from a turn's mask token to the demonstrations.
So a prefix never passes through the layers with the text, and one reading serves any choice of demonstrations.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from mhscore.classifiers.utterances import SPEAKERS, Utterance, arrays
from mhscore.errors import MhscoreError
from mhscore_train.model import best_device

UNSEEN = -1e4  # an attention bias
_FADING = 3.0  # attention to another turn falls as this power of its distance, so the pretrained reading of each survives
_SOFT_BIAS = -3.0

Memory = tuple[Tensor, Tensor]  # one layer's keys and values


class Inputs(NamedTuple):
    ids: Tensor
    positions: Tensor
    owners: Tensor
    speakers: Tensor
    places: Tensor

    @classmethod
    def of(cls, utterances: Sequence[Utterance]) -> "Inputs":
        return cls(**{name: torch.from_numpy(array).to(best_device()) for name, array in arrays(utterances).items()})

    def membership(self) -> Tensor:
        """Utterances by tokens."""
        return torch.arange(self.places.shape[0], device=self.places.device)[:, None] == self.owners

    def means(self, states: Tensor) -> Tensor:
        weights = self.membership().float()
        return (weights / weights.sum(1, keepdim=True) @ states).float()


class Reading(NamedTuple):
    inputs: Inputs
    means: Tensor  # a row for each utterance
    memories: list[Memory]  # of the soft tokens and then the text
    bias: Tensor  # utterances by those tokens


class Backbone(nn.Module):
    mask_token: Tensor

    def __init__(self, encoder: Any, mask_token: int, soft_tokens: int) -> None:
        super().__init__()
        config = encoder.config
        if config.model_type not in ("bert", "roberta"):
            raise MhscoreError(f"This classifier needs a BERT or RoBERTa backbone, and this is {config.model_type}.")
        self.embeddings, self.layers = encoder.embeddings, encoder.encoder.layer
        self.width: int = config.hidden_size
        self._heads: int = config.num_attention_heads
        self._first_position: int = config.pad_token_id + 1 if config.model_type == "roberta" else 0
        self.register_buffer("mask_token", torch.tensor(mask_token))
        self.speakers = nn.Parameter(torch.zeros(SPEAKERS, self.width))
        # Each soft token has a vector at every layer, and starts as an ordinary word.
        words = torch.randint(config.vocab_size // 10, config.vocab_size // 4, (soft_tokens,), device=best_device())
        with torch.no_grad():
            self.soft = nn.Parameter(self.to(best_device()).eval().layer_inputs(words))

    def layer_inputs(self, ids: Tensor) -> Tensor:
        """Layers by tokens by width, for one plain text."""
        states = [self._embedded(ids, torch.arange(len(ids), device=ids.device))]
        for layer in self.layers[:-1]:
            states.append(self._through(layer, states[-1], [self.memory(layer, states[-1])], ids.new_zeros(())))
        return torch.stack(states).float()

    def alone(self, inputs: Inputs) -> Tensor:
        """A unit vector for each utterance, read with no context, speaker or soft token."""
        x, bias = self._embedded(inputs.ids, inputs.positions), (inputs.owners[:, None] != inputs.owners) * UNSEEN
        for layer in self.layers:
            x = self._through(layer, x, [self.memory(layer, x)], bias)
        return normalize(inputs.means(x), dim=-1)

    def read(self, inputs: Inputs) -> Reading:
        distance = inputs.places[:, None] - inputs.places[inputs.owners]
        earlier = torch.where(distance > 0, -_FADING * (distance.clamp(min=0) + 1).float().log(), UNSEEN)
        soft = earlier.new_full((earlier.shape[0], self.soft.shape[1]), _SOFT_BIAS)
        bias = torch.cat((soft, torch.where(inputs.membership(), 0.0, earlier)), 1)
        x = self._embedded(inputs.ids, inputs.positions) + self.speakers[inputs.speakers[inputs.owners]]
        memories, token_bias = [], bias[inputs.owners]
        for layer, prefix in zip(self.layers, self.soft, strict=True):
            memories.append(self.memory(layer, torch.cat((prefix, x))))
            x = self._through(layer, x, memories[-1:], token_bias)
        return Reading(inputs, inputs.means(x), memories, bias)

    def masks(self, reading: Reading, shown: Sequence[Memory], shown_bias: Tensor) -> Tensor:
        """The last state of a mask token after each utterance. It also sees `shown`, as far as `shown_bias` lets it."""
        inputs, bias = reading.inputs, torch.cat((reading.bias, shown_bias), 1)
        x = self._embedded(self.mask_token.expand_as(inputs.places), inputs.membership().long().sum(1))
        x = x + self.speakers[inputs.speakers]
        for layer, *memories in zip(self.layers, reading.memories, shown, strict=True):
            x = self._through(layer, x, memories, bias)
        return x.float()

    def memory(self, layer: Any, states: Tensor) -> Memory:
        return layer.attention.self.key(states), layer.attention.self.value(states)

    def _embedded(self, ids: Tensor, positions: Tensor) -> Tensor:
        tables = self.embeddings
        placed = tables.position_embeddings(positions + self._first_position) + tables.token_type_embeddings.weight[0]
        x: Tensor = tables.LayerNorm(tables.word_embeddings(ids) + placed)
        return x

    def _through(self, layer: Any, x: Tensor, memories: Sequence[Memory], bias: Tensor) -> Tensor:
        parts = layer.attention.self.query(x), *(torch.cat(part) for part in zip(*memories, strict=True))
        query, key, value = (part.reshape(1, -1, self._heads, self.width // self._heads).transpose(1, 2) for part in parts)
        # On a CPU this trains faster than the fused kernel.
        weights = ((query * query.shape[-1] ** -0.5) @ key.transpose(2, 3) + bias.to(query.dtype)).softmax(-1)
        mixed = (weights @ value).transpose(1, 2).reshape(-1, self.width)
        x = layer.attention.output(mixed, x)
        passed: Tensor = layer.output(layer.intermediate(x), x)
        return passed


def head(width: int) -> nn.Module:
    """Dense, GELU and LayerNorm. It starts near the identity, so that pretrained vectors keep their meaning."""
    dense = nn.Linear(width, width)
    nn.init.eye_(dense.weight)
    return nn.Sequential(dense, nn.GELU(), nn.LayerNorm(width))
