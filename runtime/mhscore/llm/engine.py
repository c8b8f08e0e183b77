"""A GGUF model that answers many prompts together. It serves one thread at a time."""

import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mhscore.bundle import Bundle
from mhscore.encoder import Floats
from mhscore.errors import MhscoreError
from mhscore.llm.library import llama
from mhscore.llm.sequences import BATCH_TOKENS, SEQUENCES, Sequences, Tokens, shared_length
from mhscore.llm.vocabulary import Vocabulary

CONTEXT_TOKENS = 8192
_LEAST_CONTEXT = 4096
_ALL_LAYERS = 999
_LIKELIEST = 40  # tokens that sampling draws from


class Reply(NamedTuple):
    text: str
    finished: bool  # false if it ran out of room


def uses_gpu() -> bool:
    return bool(llama.llama_supports_gpu_offload())


class LanguageModel:
    def __init__(self, path: Path, threads: int, on_gpu: bool = True) -> None:
        owned = ExitStack()
        weakref.finalize(self, owned.close)
        settings = llama.llama_model_default_params()
        settings.n_gpu_layers = _ALL_LAYERS if on_gpu else 0
        if not (model := llama.llama_model_load_from_file(bytes(path), settings)):
            raise MhscoreError(f"{path} is damaged, is not a GGUF model, or does not fit in memory; export the model again.")
        owned.callback(llama.llama_model_free, model)
        self.vocabulary = Vocabulary(model)
        self.device = "gpu" if on_gpu and uses_gpu() else "cpu"
        self.context_tokens: int = min(CONTEXT_TOKENS, llama.llama_model_n_ctx_train(model))
        if self.context_tokens < _LEAST_CONTEXT or llama.llama_model_is_hybrid(model) or llama.llama_model_is_recurrent(model):
            raise MhscoreError(f"{path} cannot be used; choose a plain transformer with a context of {_LEAST_CONTEXT:,} or more.")

        options = llama.llama_context_default_params()
        options.n_ctx, options.n_batch, options.n_seq_max = self.context_tokens, BATCH_TOKENS, SEQUENCES
        options.n_threads = options.n_threads_batch = threads
        options.kv_unified = True  # so that sequences can share a prefix
        options.op_offload = on_gpu
        if not (context := llama.llama_init_from_model(model, options)):
            raise MhscoreError(f"There is not enough memory to run {path}; free some, or export a smaller model.")
        owned.callback(llama.llama_free, context)
        self._context = context
        self._sequences = Sequences(context)

    def forget(self) -> None:
        """Rounding depends on what is cached, so call this wherever a result must not depend on earlier work."""
        self._sequences.clear()

    def keep_only(self, prefix: Tokens) -> None:
        """Cache this start of the prompts to come, and forget the rest."""
        self._sequences.start([[*prefix, 0]])

    def generate(
        self, prompts: Sequence[Tokens], most_tokens: int, grammar: str = "", seed: int | None = None, temperature: float = 1.0
    ) -> list[Reply]:
        """Take the likeliest token each time; or, given a seed, sample. `grammar` is in GBNF."""
        replies: list[Reply] = []
        for wave in self._waves(prompts, most_tokens):
            with ExitStack() as stack:
                seeds = (None if seed is None else seed + len(replies) + at for at in range(len(wave)))
                replies += self._generate(wave, [self._sampler(grammar, own, temperature, stack) for own in seeds], most_tokens)
        return replies

    def next_logits(self, prompts: Iterable[Tokens]) -> Iterator[Floats]:
        for wave in self._waves(prompts, 0):
            self._sequences.start(wave)
            self._sequences.step((sequence, prompt[-1]) for sequence, prompt in enumerate(wave))
            rows = (llama.llama_get_logits_ith(self._context, row) for row in range(len(wave)))
            yield from [np.ctypeslib.as_array(row, (self.vocabulary.size,)).copy() for row in rows]

    def choose(self, prompts: Iterable[Tokens], choices: Sequence[str]) -> Floats:
        """A row of probabilities for each prompt, read from each choice's first token. A model cannot refuse this."""
        firsts = [self.vocabulary.first_token(choice) for choice in choices]
        if len(set(firsts)) < len(firsts):
            raise MhscoreError("This language model's vocabulary does not tell the answers apart; use another model.")
        logits = np.stack([row[firsts] for row in self.next_logits(prompts)])
        odds = np.exp(logits - logits.max(1, keepdims=True))
        probabilities: Floats = odds / odds.sum(1, keepdims=True)
        return probabilities

    def _generate(self, prompts: Sequence[Tokens], samplers: Sequence[Any], most_tokens: int) -> list[Reply]:
        self._sequences.start(prompts)
        written: list[Tokens] = [[] for _ in prompts]
        going = {sequence: prompt[-1] for sequence, prompt in enumerate(prompts)}
        for _ in range(most_tokens):
            if not going:
                break
            self._sequences.step(going.items())
            drawn = {one: llama.llama_sampler_sample(samplers[one], self._context, row) for row, one in enumerate(going)}
            going = {sequence: token for sequence, token in drawn.items() if not self.vocabulary.ends_reply(token)}
            for sequence, token in going.items():
                written[sequence].append(token)
        return [Reply(self.vocabulary.text(tokens), sequence not in going) for sequence, tokens in enumerate(written)]

    def _sampler(self, grammar: str, seed: int | None, temperature: float, stack: ExitStack) -> Any:
        chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
        stack.callback(llama.llama_sampler_free, chain)
        if grammar:
            if not (allowed := llama.llama_sampler_init_grammar(self.vocabulary.native, grammar.encode(), b"root")):
                raise ValueError("the grammar is not valid")
            llama.llama_sampler_chain_add(chain, allowed)
        if seed is None:
            llama.llama_sampler_chain_add(chain, llama.llama_sampler_init_greedy())
        else:
            llama.llama_sampler_chain_add(chain, llama.llama_sampler_init_top_k(_LIKELIEST))
            llama.llama_sampler_chain_add(chain, llama.llama_sampler_init_temp(temperature))
            llama.llama_sampler_chain_add(chain, llama.llama_sampler_init_dist(seed))
        return chain

    def _waves(self, prompts: Iterable[Tokens], most_tokens: int) -> Iterator[list[Tokens]]:
        """Runs of prompts that fit in the cache together, with their replies."""
        wave: list[Tokens] = []
        used = 0
        for prompt in prompts:
            whole = len(prompt) + most_tokens
            if whole > self.context_tokens:
                raise MhscoreError(
                    f"The language model's context of {self.context_tokens} tokens is too short; use another model."
                )
            added = whole - max((shared_length(prompt[:-1], other[:-1]) for other in wave), default=0)
            if len(wave) == SEQUENCES or used + added > self.context_tokens:
                yield wave
                wave, used, added = [], 0, whole
            wave.append(prompt)
            used += added
        if wave:
            yield wave


def load_model(bundle: Bundle, threads: int, on_gpu: bool) -> LanguageModel:
    component = bundle.language_model
    return LanguageModel(bundle.verified(component.file), threads, on_gpu)
