"""The sequences in llama.cpp's cache. A prefix that several share is computed and stored once."""

import weakref
from collections.abc import Iterable, Sequence
from typing import Any

from mhscore.errors import MhscoreError
from mhscore.llm.library import llama

SEQUENCES = 16
BATCH_TOKENS = 512

Tokens = list[int]


def shared_length(first: Tokens, second: Tokens) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(first), len(second)))


class Sequences:
    def __init__(self, context: Any) -> None:
        self._context = context
        self._memory = llama.llama_get_memory(context)
        self._batch = llama.llama_batch_init(BATCH_TOKENS, 0, 1)
        weakref.finalize(self, llama.llama_batch_free, self._batch)
        self._held: list[Tokens] = [[] for _ in range(SEQUENCES)]
        self._waiting: list[tuple[int, int, int]] = []  # sequence, position and token

    def clear(self) -> None:
        llama.llama_memory_clear(self._memory, False)
        self._held, self._waiting = [[] for _ in range(SEQUENCES)], []

    def start(self, prompts: Sequence[Tokens]) -> None:
        """Make sequence i hold all of prompt i but its last token."""
        stems = [prompt[:-1] for prompt in prompts]
        for sequence, held in enumerate(self._held):
            self._cut(sequence, max(shared_length(held, stem) for stem in stems))
        for sequence, stem in enumerate(stems):
            shared, _, source = max((shared_length(held, stem), at == sequence, at) for at, held in enumerate(self._held))
            if source == sequence:
                self._cut(sequence, shared)
            else:
                if any(waiting == source and position < shared for waiting, position, _ in self._waiting):
                    self._decode()
                self._cut(sequence, 0)
                llama.llama_memory_seq_cp(self._memory, source, sequence, 0, shared)
            self._waiting += [(sequence, position, stem[position]) for position in range(shared, len(stem))]
            self._held[sequence] = stem
        self._decode()

    def step(self, tokens: Iterable[tuple[int, int]]) -> None:
        """Add a token to each of these sequences in one pass. Row i of the logits then follows the i-th."""
        for sequence, token in tokens:
            self._waiting.append((sequence, len(self._held[sequence]), token))
            self._held[sequence].append(token)
        self._decode(logits=True)

    def _cut(self, sequence: int, length: int) -> None:
        llama.llama_memory_seq_rm(self._memory, sequence, length, -1)
        del self._held[sequence][length:]

    def _decode(self, logits: bool = False) -> None:
        batch, waiting, self._waiting = self._batch, self._waiting, []
        for start in range(0, len(waiting), BATCH_TOKENS):
            for row, (sequence, position, token) in enumerate(waiting[start : start + BATCH_TOKENS]):
                batch.token[row], batch.pos[row], batch.logits[row] = token, position, logits
                batch.n_seq_id[row], batch.seq_id[row][0], batch.n_tokens = 1, sequence, row + 1
            if status := llama.llama_decode(self._context, batch):
                self.clear()
                raise MhscoreError(f"The language model failed with llama.cpp status {status}; check that memory is free.")
