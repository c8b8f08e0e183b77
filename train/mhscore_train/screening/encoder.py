"""A pretrained encoder whose mean token state feeds one linear head. With no targets it only embeds."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from mhscore import layout
from mhscore.classifiers.chunks import Tokens, tokeniser
from mhscore.classifiers.protocol import TARGETS
from mhscore.encoder import Floats
from mhscore_train.model import best_device
from mhscore_train.screening.loop import inferred, padded
from mhscore_train.screening.pretrained import pretrained

_LAYER = re.compile(r"\blayer\.(\d+)\.")


class ChunkEncoder(nn.Module):
    def __init__(self, backbone: Any, targets: Sequence[str], folder: Path) -> None:
        super().__init__()
        if hasattr(backbone, "pooler"):
            backbone.pooler = None
        self.backbone = backbone
        self.tokenise = tokeniser(folder / layout.TOKENIZER)
        self.sizes = [len(TARGETS[target]) for target in targets]
        self.head = nn.Linear(backbone.config.hidden_size, sum(self.sizes)) if targets else nn.Identity()
        self.to(best_device()).eval()

    @classmethod
    def start(cls, name: str, targets: Sequence[str], folder: Path) -> "ChunkEncoder":
        """Leaves the model's configuration and vocabulary in `folder`."""
        backbone, tokenizer = pretrained(transformers.AutoModel, name, dtype="float32", attn_implementation="eager")
        backbone.config.to_json_file(folder / layout.CONFIG)
        tokenizer.backend_tokenizer.save(str(folder / layout.TOKENIZER), pretty=False)
        return cls(backbone, targets, folder)

    @classmethod
    def load(cls, folder: Path, targets: Sequence[str]) -> "ChunkEncoder":
        config = transformers.AutoConfig.from_pretrained(folder)
        model = cls(transformers.AutoModel.from_config(config, attn_implementation="eager"), targets, folder)
        model.load_state_dict(load_file(folder / layout.WEIGHTS))
        return model

    def save(self, folder: Path) -> None:
        save_file({name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}, folder / layout.WEIGHTS)

    def freeze(self, layers: int) -> None:
        """Word vectors always stay as they are, so words that training never shows keep in line with their synonyms."""
        for name, weight in self.backbone.named_parameters():
            layer = _LAYER.search(name)
            weight.requires_grad_(int(layer[1]) >= layers if layer else "embedding" not in name)

    def vectors(self, chunks: Sequence[Tokens]) -> Tensor:
        ids, mask = padded(chunks, self.backbone.config.pad_token_id or 0)
        states: Tensor = self.backbone(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    def forward(self, chunks: Sequence[Tokens]) -> Sequence[Tensor]:
        vectors = self.vectors(chunks)
        with torch.autocast(vectors.device.type, enabled=False):
            return list(self.head(vectors).split(self.sizes, -1))

    def probabilities(self, chunks: Sequence[Tokens]) -> list[Floats]:
        return inferred(lambda batch: [logits.softmax(-1) for logits in self(batch)], chunks)
