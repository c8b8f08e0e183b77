"""A step's gradient. On a CPU its groups run side by side, which keeps cores busier than sharing each small product."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.amp import GradScaler
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

GROUPS_A_STEP = 2
_OWN = threading.local()

Group = TypeVar("Group")


class _Dropout(nn.Dropout):
    """Draws from its own thread's generator, so that training is repeatable however the threads interleave."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.p:
            return values
        cut = round(256 * self.p)
        kept = torch.from_numpy(np.frombuffer(_OWN.rng.bytes(values.numel()), np.uint8) >= cut).view(values.shape)
        return values * (kept.to(values.dtype) * (256 / (256 - cut)))


@contextmanager
def side_by_side(model: nn.Module) -> Iterator[ThreadPoolExecutor]:
    threads = torch.get_num_threads()
    workers = min(GROUPS_A_STEP, threads) if next(model.parameters()).is_cpu else 1
    for module in list(model.modules()) if workers > 1 else ():
        for name, child in module.named_children():
            if isinstance(child, nn.Dropout):
                setattr(module, name, _Dropout(child.p))
    torch.set_num_threads(threads // workers)
    try:
        with ThreadPoolExecutor(workers) as pool:
            yield pool
    finally:
        torch.set_num_threads(threads)


def set_gradients(
    pool: ThreadPoolExecutor, parameters: Sequence[Tensor], loss_of: Callable[[Group], Tensor], groups: Sequence[Group], seed: int
) -> float:
    """Give each parameter the gradient of the groups' summed loss, and return that loss."""

    def one(place: int, group: Group) -> tuple[float, Sequence[Tensor]]:
        _OWN.rng = np.random.default_rng([seed, place])
        loss = loss_of(group)
        return loss.item(), torch.autograd.grad(loss, parameters, materialize_grads=True)

    torch.manual_seed(seed)
    losses, gradients = zip(*pool.map(one, range(len(groups)), groups), strict=True)
    for parameter, first, *others in zip(parameters, *gradients, strict=True):
        parameter.grad = sum(others, first).contiguous()
    return float(sum(losses))


def descend(loss: Tensor, weights: Iterable[Tensor], optimizer: Optimizer, schedule: LRScheduler, scaler: GradScaler) -> None:
    """A whole step, for a loss that comes in one piece."""
    scaler.scale(loss).backward()
    scaler.unscale_(optimizer)
    nn.utils.clip_grad_norm_(weights, 1.0)
    scaler.step(optimizer)
    scaler.update()
    schedule.step()
    optimizer.zero_grad()
