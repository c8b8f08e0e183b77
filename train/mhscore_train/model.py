"""The torch model, which is also the reference that a compiled bundle must match."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mhscore.encoder import LOGIT_LIMIT, Encoded
from mhscore.scheme import ASSERTIONS, COLUMN, COLUMNS, FINDINGS, FREQUENCIES, PHQ4_ITEMS, SIGNALS
from mhscore.windows import Window

_RARE = -5.0
_INFERENCE_BATCH = 16


def _sharing() -> Tensor:
    """Which findings and assertions each column is made of."""
    parts = {f"{finding}:{assertion}": ((finding,), assertion) for finding in FINDINGS for assertion in ASSERTIONS}
    members: dict[str, tuple[tuple[str, ...], str]] = {
        **parts,
        **{name: (signal.findings, signal.assertion) for name, signal in SIGNALS.items()},
        **{f"{item}>={n}": ((finding,), "present") for item, finding in PHQ4_ITEMS.items() for n in FREQUENCIES},
    }
    matrix = torch.zeros(len(COLUMNS), len(FINDINGS) + len(ASSERTIONS))
    for name, (findings, assertion) in members.items():
        matrix[COLUMN[name], [FINDINGS.index(finding) for finding in findings]] = 1 / len(findings)
        matrix[COLUMN[name], len(FINDINGS) + ASSERTIONS.index(assertion)] = 1
    return matrix


class Head(nn.Module):
    """One linear layer, trained in parts so that "denied" learnt for one finding carries to a rare one."""

    sharing: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("sharing", _sharing(), persistent=False)
        self.shared = nn.Parameter(torch.zeros(self.sharing.shape[1], width))
        self.weight = nn.Parameter(torch.randn(len(COLUMNS), width) * 0.01)
        self.bias = nn.Parameter(torch.full((len(COLUMNS),), _RARE))

    def folded(self) -> Tensor:
        return self.weight + self.sharing @ self.shared


class Reading(NamedTuple):
    logits: Tensor  # a row for each scored sentence of each window in turn
    vectors: Tensor  # likewise
    states: tuple[Tensor, ...]  # windows by tokens by width, before the first layer and after each
    mask: Tensor  # windows by tokens, zero for padding


class SentenceModel(nn.Module):
    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = Head(backbone.config.hidden_size)

    def forward(self, windows: Sequence[Window]) -> Reading:
        ids, mask, pooling = (torch.from_numpy(array).to(self.head.bias.device) for array in self._padded(windows))
        output = self.backbone(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        hidden = output.last_hidden_state.float()
        scored = pooling.any(-1)
        with torch.autocast(hidden.device.type, enabled=False):
            logits = nn.functional.linear(hidden, self.head.folded(), self.head.bias)
            # Averaging odds, not logits, lets a few words decide a long sentence.
            odds = pooling @ logits.clamp(-LOGIT_LIMIT, LOGIT_LIMIT).exp()
            return Reading(odds[scored].log(), (pooling @ hidden)[scored], output.hidden_states, mask)

    def _padded(self, windows: Sequence[Window]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        # Fewer distinct shapes let the CPU kernels be reused.
        length = -(-max(len(window.ids) for window in windows) // 4) * 4
        ids = np.full((len(windows), length), self.backbone.config.pad_token_id, np.int64)
        mask = np.zeros_like(ids)
        pooling = np.zeros((len(windows), max(len(window.bounds) for window in windows) - 1, length), np.float32)
        for row, window in enumerate(windows):
            ids[row, : len(window.ids)] = window.ids
            mask[row, : len(window.ids)] = 1
            pooling[row, : len(window.bounds) - 1, : len(window.ids)] = window.pooling()
        return ids, mask, pooling


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def half_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that this hardware computes natively, if any."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else None


def autocast(device: torch.device, enabled: bool = True) -> AbstractContextManager[Any]:
    dtype = half_precision(device) if enabled else None
    return torch.autocast(device.type, dtype, enabled=dtype is not None)


class TorchEncoder:
    def __init__(self, model: SentenceModel, mixed_precision: bool = False) -> None:
        self.model = model
        self.mixed_precision = mixed_precision

    def encode(self, windows: Sequence[Window]) -> list[Encoded]:
        self.model.eval()
        by_length = sorted(range(len(windows)), key=lambda index: len(windows[index].ids))
        encoded: dict[int, Encoded] = {}
        for start in range(0, len(windows), _INFERENCE_BATCH):
            batch = by_length[start : start + _INFERENCE_BATCH]
            with torch.no_grad(), autocast(self.model.head.bias.device, self.mixed_precision):
                logits, vectors, *_ = self.model([windows[index] for index in batch])
            sizes = [len(windows[index].bounds) - 1 for index in batch]
            for index, rows, vector_rows in zip(
                batch, logits.sigmoid().cpu().split(sizes), vectors.cpu().split(sizes), strict=True
            ):
                encoded[index] = Encoded(rows.numpy(), vector_rows.numpy())
        return [encoded[index] for index in range(len(windows))]
