"""Remove the attention heads and feed-forward neurons that the loss misses least, a few at a time during training."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

_NEURONS_A_BLOCK = 32  # whole blocks keep the matrix kernels on their fast path
_ATTENTION_COST = 1.6  # a head's time against that of its four products alone
_MEMORY = 0.98
_CUTS = 24
_FIRST_CUT, _LAST_CUT = 0.02, 0.4  # as shares of the run; the rest is left for recovery


class _Part(NamedTuple):
    """Units that some layers produce and one consumes."""

    producers: list[nn.Linear]
    consumer: nn.Linear
    unit_width: int
    block_units: int
    block_cost: float


def _parts(backbone: Any) -> Iterator[_Part]:
    for layer in backbone.encoder.layer:
        heads = layer.attention.self
        width = heads.attention_head_size
        yield _Part([heads.query, heads.key, heads.value], layer.attention.output.dense, width, 1, 4 * width * _ATTENTION_COST)
        yield _Part([layer.intermediate.dense], layer.output.dense, 1, _NEURONS_A_BLOCK, 2 * _NEURONS_A_BLOCK)


def fit_shapes(model: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Resize a model to take pruned weights, whose sizes its configuration does not record."""
    for name, parameter in model.named_parameters():
        if ".encoder.layer." in name and parameter.shape != weights[name].shape:
            parameter.data = parameter.new_empty(weights[name].shape)


class Pruner:
    def __init__(self, backbone: Any, keep: float, steps: int) -> None:
        self._parts = list(_parts(backbone))
        self._importance = [torch.zeros(part.consumer.weight.shape[1] // part.unit_width) for part in self._parts]
        whole = self._cost()
        # Cuts grow smaller as they go, since each one hurts more.
        self._budgets = {
            max(1, round(steps * (_FIRST_CUT + (_LAST_CUT - _FIRST_CUT) * cut / _CUTS))): (
                whole * (keep + (1 - keep) * (1 - cut / _CUTS) ** 2)
            )
            for cut in range(1, _CUTS + 1)
        }

    def state_dict(self) -> dict[str, Any]:
        return {"importance": self._importance}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._importance = state["importance"]

    @torch.no_grad()
    def observe(self, step: int) -> None:
        """A unit's weights times their gradients estimate what the loss would gain without it."""
        if step <= max(self._budgets):
            for part, importance in zip(self._parts, self._importance, strict=True):
                weight = part.consumer.weight
                assert weight.grad is not None
                change = (weight * weight.grad).sum(0).view(-1, part.unit_width).sum(1)
                importance.mul_(_MEMORY).add_(change.square().nan_to_num(0, 0).cpu())

    @torch.no_grad()
    def cut(self, step: int, optimizer: torch.optim.Optimizer) -> None:
        while step in self._budgets and self._cost() > self._budgets[step]:
            losses = {
                index: importance.sort().values[: part.block_units].sum().item() / part.block_cost
                for index, (part, importance) in enumerate(zip(self._parts, self._importance, strict=True))
                if len(importance) > part.block_units
            }
            if not losses:
                return
            index = min(losses, key=losses.__getitem__)
            part, importance = self._parts[index], self._importance[index]
            kept = importance.argsort(stable=True)[part.block_units :].sort().values
            self._importance[index] = importance[kept]
            rows = (kept[:, None] * part.unit_width + torch.arange(part.unit_width)).flatten()
            _narrow(part.consumer.weight, 1, rows, optimizer)
            for parameter in (parameter for layer in part.producers for parameter in layer.parameters()):
                _narrow(parameter, 0, rows, optimizer)

    def _cost(self) -> float:
        pairs = zip(self._parts, self._importance, strict=True)
        return sum(len(importance) / part.block_units * part.block_cost for part, importance in pairs)


def _narrow(parameter: Tensor, axis: int, kept: Tensor, optimizer: torch.optim.Optimizer) -> None:
    kept = kept.to(parameter.device)
    parameter.set_(parameter.index_select(axis, kept))  # type: ignore[call-overload]
    state = optimizer.state[parameter]
    state.update({name: moment.index_select(axis, kept) for name, moment in state.items() if moment.ndim})
