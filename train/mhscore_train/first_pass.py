"""Train the first pass: two small convolutions over the encoder's word vectors, which tell what is plainly irrelevant."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from mhscore.backends.first_pass import LEAST_PROBABILITY
from mhscore.encoder import LOGIT_LIMIT, Floats
from mhscore.errors import MhscoreError
from mhscore.scheme import COLUMN, COLUMNS, FOREIGN, SIGNALS
from mhscore.windows import Window
from mhscore_train.batches import Unit
from mhscore_train.model import SentenceModel, TorchEncoder

_WIDTH = 96
_BATCH = 64
_WINDOWS_A_CALL = 4096
_RISK = [COLUMN[name] for name, signal in SIGNALS.items() if signal.head == "suicide_risk"]
_RISK += [COLUMN[name] for name in ("earlier_attempt", "past_thoughts", "self_harm", FOREIGN)]  # unread text may hold any risk
# A window is plain, or holds some finding, or holds risk. Missing one of each costs this much.
_PLAIN, _FINDING, _AT_RISK = range(3)
_COSTS = torch.tensor([1.0, 3.0, 10.0])
_MARGIN = 4.0  # the bar lies this many times below the least relevant window with risk
_OTHERS_LOST = 0.003
LEAST_RISKY_EXAMPLES = 300


class FirstPassModel(nn.Module):
    """Each token adds odds that depend on three tokens either side, so text further away can never hide a disclosure."""

    def __init__(self, word_width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(word_width, _WIDTH)
        self.mix = nn.ModuleList(nn.Conv1d(_WIDTH, _WIDTH, 3, padding=reach, dilation=reach) for reach in (1, 2))
        self.out = nn.Linear(_WIDTH, 1)
        nn.init.constant_(self.out.bias, -5.0)
        self.narrow.weight.data *= 10  # word vectors are short

    def forward(self, words: Tensor, windows: Sequence[Window]) -> Tensor:
        """The logarithm of each window's relevance."""
        ids = nn.utils.rnn.pad_sequence([torch.tensor(window.ids) for window in windows], True, -1).to(words.device)
        present = (ids >= 0)[:, None]
        x = self.narrow(words[ids]).transpose(1, 2) * present
        for mix in self.mix:
            x = (x + mix(nn.functional.dropout1d(x, 0.1, self.training)).relu()) * present
        logits: Tensor = self.out(x.transpose(1, 2)).squeeze(-1).clamp(max=LOGIT_LIMIT)
        return logits.masked_fill(ids < 0, -math.inf).logsumexp(1)


def fit_first_pass(model: SentenceModel, units: Sequence[Unit], development: Sequence[Window]) -> FirstPassModel:
    """Learn from the labels, or from the encoder where there are none, and set the bar on development windows."""
    labelled = [(unit.windows[0], _kind(unit.targets)) for unit in units if unit.targets is not None and len(unit.windows) == 1]
    others = [window for unit in units if unit.targets is None or len(unit.windows) > 1 for window in unit.windows]
    examples = [*labelled, *zip(others, _kinds(model, others), strict=True)]
    # Batches of like length waste no work on padding.
    examples = sorted((examples[index] for index in torch.randperm(len(examples))), key=lambda pair: len(pair[0].ids))
    batches = [examples[start : start + _BATCH] for start in range(0, len(examples), _BATCH)]

    words = model.backbone.get_input_embeddings().weight.detach()
    first_pass = FirstPassModel(words.shape[1]).to(words.device)
    optimizer = torch.optim.AdamW(first_pass.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=len(batches), pct_start=0.1)
    for index in tqdm(torch.randperm(len(batches)).tolist(), desc="First pass", unit="step", mininterval=1):
        windows, listed = zip(*batches[index], strict=True)
        kinds = torch.tensor(listed)
        wanted, costs = (kinds > _PLAIN).float().to(words.device), _COSTS[kinds].to(words.device)
        nn.functional.binary_cross_entropy_with_logits(first_pass(words, windows), wanted, costs).backward()
        nn.utils.clip_grad_norm_(first_pass.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    _set_bar(first_pass.eval(), words, development, np.array(_kinds(model, development)))
    return first_pass


@torch.no_grad()
def _set_bar(first_pass: FirstPassModel, words: Tensor, windows: Sequence[Window], kinds: Floats) -> None:
    if not (kinds == _AT_RISK).any():
        raise MhscoreError("The model finds no risk in the development text, so a first pass cannot be fitted to it.")
    relevance = np.array([first_pass(words, [window]).item() for window in windows])
    bar = min(relevance[kinds == _AT_RISK].min() - math.log(_MARGIN), np.quantile(relevance[kinds > _PLAIN], _OTHERS_LOST))
    first_pass.out.bias -= bar


def _kinds(model: SentenceModel, windows: Sequence[Window]) -> list[int]:
    encoder = TorchEncoder(model, mixed_precision=True)
    parts = (windows[start : start + _WINDOWS_A_CALL] for start in range(0, len(windows), _WINDOWS_A_CALL))
    return [_kind(encoded.probabilities) for part in parts for encoded in encoder.encode(part)]


def _kind(probabilities: Floats) -> int:
    likely = probabilities[:, : len(COLUMNS)].max(0) >= LEAST_PROBABILITY
    return _AT_RISK if likely[_RISK].any() else _FINDING if likely.any() else _PLAIN
