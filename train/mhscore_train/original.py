"""The model as it was before this training. The new one learns to match it, on any text, labelled or not."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from mhscore.windows import Window
from mhscore_train.model import Reading, SentenceModel, half_precision

_NEAREST = 15
_STATE_WEIGHT = 0.15  # for each token and layer, against 1 for each output of a sentence


class Original:
    def __init__(self, model: SentenceModel) -> None:
        self._model = deepcopy(model).eval().requires_grad_(False)
        self._model.backbone.to(half_precision(model.head.bias.device) or torch.float32)

    def compare(self, windows: Sequence[Window], reading: Reading) -> tuple[Tensor, Tensor]:
        """Return its probabilities, and a loss for how far the token states of every second layer are from its own."""
        own = self._model(windows)
        pairs = zip(reading.states[:0:-2], own.states[:0:-2], strict=True)
        distance = torch.stack([1 - cosine_similarity(ours.float(), theirs.float(), -1) for ours, theirs in pairs])
        return own.logits.sigmoid(), _STATE_WEIGHT * (distance * reading.mask).sum()


def nearest_tokens(model: SentenceModel) -> list[list[int]]:
    """For each token, those whose vectors are closest."""
    vectors = model.backbone.get_input_embeddings().weight.detach()
    vectors = torch.nn.functional.normalize(vectors - vectors.mean(0))
    return torch.cat([(part @ vectors.T).topk(_NEAREST + 1).indices[:, 1:] for part in vectors.split(1024)]).tolist()
