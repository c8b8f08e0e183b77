"""The baseline: the same encoder fine-tuned whole on the same turns, each read alone."""

import torch
from torch import Tensor, nn

from mhscore_train.exdora.backbone import Inputs
from mhscore_train.exdora.conversations import Conversation
from mhscore_train.exdora.loop import optimise
from mhscore_train.exdora.trainer import Trainer
from mhscore_train.exdora.tuning import utterances


class PlainEncoder(nn.Module):
    def __init__(self, trainer: Trainer) -> None:
        super().__init__()
        self.backbone = trainer.backbone(1)  # reading alone uses no soft token or speaker
        self.head = nn.Sequential(nn.LayerNorm(self.backbone.width), nn.Linear(self.backbone.width, 1))
        self._tokenise = trainer.tokenise
        stage = trainer.recipe.tuning
        optimise(self, trainer.conversations, self._loss, stage, trainer.state("plain", stage, trainer.conversations))

    def forward(self, conversation: Conversation) -> Tensor:
        vectors = self.backbone.alone(Inputs.of(utterances(conversation, self._tokenise)))
        with torch.autocast(vectors.device.type, enabled=False):
            logits: Tensor = self.head(vectors)[:, 0]
        return logits

    def _loss(self, conversation: Conversation) -> Tensor:
        logits = self.forward(conversation)
        return nn.functional.binary_cross_entropy_with_logits(
            logits, logits.new_tensor([one.depressed for one in conversation.turns])
        )
