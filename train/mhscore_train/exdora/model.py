"""The frozen backbone with its soft tokens, a retriever, a soft verbalizer and the two heads."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mhscore.explain.prompts import CANDIDATES
from mhscore_train.exdora.backbone import UNSEEN, Backbone, Inputs, Memory, Reading, head

SLOTS = 2 + CANDIDATES  # a demonstration's text, its label, and its explanations
LABEL_WORDS = (("normal", "fine", "well", "content"), ("depressed", "hopeless", "miserable", "empty"))


class Shown(NamedTuple):
    """What a mask token may see of the demonstrations."""

    memories: list[Memory]
    slots: int  # for each demonstration
    shots: int


class Classifier(nn.Module):
    tower: Tensor
    keys: Tensor

    def __init__(self, backbone: Backbone, demonstrations: int) -> None:
        super().__init__()
        width = backbone.width
        self.backbone = backbone.requires_grad_(False)
        backbone.soft.requires_grad_(True)
        self.template = nn.Parameter(torch.zeros(len(backbone.layers), 1, SLOTS, width))  # marks each slot's part
        self.utterance_head = head(width)
        self.verbalizer = nn.Linear(width, len(LABEL_WORDS), bias=False)
        self.speaker_head = nn.Sequential(head(width), nn.Linear(width, 1))
        self.register_buffer("tower", torch.eye(width))
        self.register_buffer("keys", torch.zeros(demonstrations, width))

    def relevances(self, inputs: Inputs) -> Tensor:
        """The retriever's scores: utterances by demonstrations."""
        vectors = self.backbone.alone(inputs)
        with torch.autocast(vectors.device.type, enabled=False):
            return vectors @ self.tower @ self.keys.T

    def shown(self, bank: Tensor, shots: int) -> Shown:
        """`bank` is layers by demonstrations by slots by width."""
        marked = (bank + self.template[:, :, : bank.shape[2]]).flatten(1, 2)
        return Shown(
            [self.backbone.memory(*pair) for pair in zip(self.backbone.layers, marked, strict=True)], bank.shape[2], shots
        )

    def forward(self, reading: Reading, relevances: Tensor, shown: Shown) -> tuple[Tensor, Tensor]:
        """Two logits for each utterance: that it is depressed, and that its speaker is, given their turns so far."""
        better = (relevances[:, None] > relevances[:, :, None]).long().sum(-1)
        bias = ((better >= shown.shots) * UNSEEN)[:, :, None].expand(-1, -1, shown.slots).flatten(1)
        states = self.backbone.masks(reading, shown.memories, bias) + reading.means
        speakers, places = reading.inputs.speakers, reading.inputs.places
        numbers = torch.arange(places.shape[0], device=places.device)
        own = (((speakers[:, None] == speakers) & (places[:, None] > places)) | (numbers[:, None] == numbers)).float()
        with torch.autocast(states.device.type, enabled=False):
            normal, depressed = self.verbalizer(self.utterance_head(states)).unbind(-1)
            return depressed - normal, self.speaker_head(own / own.sum(1, keepdim=True) @ states)[:, 0]


def by_speaker(probabilities: Tensor, speakers: Sequence[int]) -> Tensor:
    """The mean over each speaker's turns, in order of their numbers."""
    numbers = torch.tensor(speakers, device=probabilities.device)
    own = numbers.unique()[:, None] == numbers
    means: Tensor = (own * probabilities).sum(1) / own.sum(1)
    return means


class Compiled(nn.Module):
    """What a bundle holds: one head's probabilities, under one choice of demonstrations."""

    bank: Tensor

    def __init__(self, classifier: Classifier, bank: Tensor, shots: int, head: str) -> None:
        super().__init__()
        self.classifier = classifier
        self.register_buffer("bank", bank)
        self._shots, self._head = shots, ("utterance", "speaker").index(head)

    def forward(self, ids: Tensor, positions: Tensor, owners: Tensor, speakers: Tensor, places: Tensor) -> Tensor:
        inputs, model = Inputs(ids, positions, owners, speakers, places), self.classifier
        logits = model.forward(model.backbone.read(inputs), model.relevances(inputs), model.shown(self.bank, self._shots))
        return logits[self._head].sigmoid()
