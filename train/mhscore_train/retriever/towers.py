"""Two small towers over an encoder's vectors, one for queries and one for demonstrations, and UDR's loss."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, softplus

from mhscore.encoder import Floats

_RANK_WEIGHT = 0.8  # against the loss on in-batch negatives
_SHARPNESS = 10.0
_STEPS, _LEARNING_RATE, _PULL = 100, 1e-3, 0.02


def fit_towers(vectors: Floats, rankings: Mapping[int, Sequence[int]]) -> tuple[Floats, Floats]:
    """Return the query tower's matrix and each demonstration's key: scores are `queries @ matrix @ keys.T`."""
    rows = torch.from_numpy(vectors)
    same = torch.eye(rows.shape[1])
    changes = nn.Parameter(torch.zeros(2, *same.shape))
    queries, ranked = torch.tensor([*rankings]), torch.tensor([*rankings.values()])
    optimizer = torch.optim.Adam([changes], _LEARNING_RATE)
    with torch.enable_grad():
        for _ in range(_STEPS):
            asked, keys = normalize(rows @ (same + changes), dim=-1)
            # With so few rankings, the towers must stay near the encoder's own geometry.
            loss = _loss(_SHARPNESS * asked[queries] @ keys.T, queries, ranked) + _PULL * changes.square().sum()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    matrices = same + changes.detach()
    return matrices[0].numpy(), normalize(rows @ matrices[1], dim=-1).numpy()


def _loss(scores: Tensor, queries: Tensor, ranked: Tensor) -> Tensor:
    own = scores.gather(1, ranked)
    reciprocal = 1 / torch.arange(1, ranked.shape[1] + 1)
    weights = (reciprocal[:, None] - reciprocal).clamp(min=0)
    listwise = (weights * softplus(own[:, None] - own[:, :, None])).sum((1, 2)).mean()
    in_batch = cross_entropy(scores.scatter(1, queries[:, None], -torch.inf), ranked[:, 0])
    return _RANK_WEIGHT * listwise + (1 - _RANK_WEIGHT) * in_batch
