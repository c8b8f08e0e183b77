"""The knowledge stage, beside one-by-one create_chat_completion: python benchmarks/language_model.py BUNDLE [PIECES]"""

import sys
from typing import Any

from measure import seconds
from mhscore.bundle import Bundle
from mhscore.layout import LANGUAGE_MODEL
from mhscore.llm.engine import CONTEXT_TOKENS, LanguageModel
from mhscore.llm.library import llama
from mhscore.people import prompts
from mhscore.people.knowledge import CUES_TOKENS, STEPS_TOKENS, generate_knowledge
from mhscore.scorer import usable_cores


class Counting(LanguageModel):
    written = 0

    def generate(self, *arguments: Any, **options: Any) -> Any:
        replies = super().generate(*arguments, **options)
        self.written += sum(len(self.vocabulary.tokens(reply.text)) for reply in replies)
        return replies


def one_by_one(peer: Any, pieces: int, lengths: list[int]) -> None:
    """The same two questions, limits and sampling. `Llama` keeps the prefix that a call shares with the last one."""
    for seed in range(pieces):
        messages = []
        for question, most_tokens in ((prompts.KNOWLEDGE_STEPS, STEPS_TOKENS), (prompts.KNOWLEDGE_CUES, CUES_TOKENS)):
            messages.append({"role": "user", "content": question})
            reply = peer.create_chat_completion(messages, temperature=1, top_p=1, min_p=0, seed=seed, max_tokens=most_tokens)
            messages.append(reply["choices"][0]["message"])
            lengths.append(reply["usage"]["completion_tokens"])


def main(bundle: str, pieces: int) -> None:
    path, threads = Bundle.open(bundle).verified(LANGUAGE_MODEL), usable_cores()
    ours = Counting(path, threads)
    peer = llama.Llama(
        str(path), n_ctx=CONTEXT_TOKENS, n_threads=threads, n_threads_batch=threads, n_gpu_layers=-1, verbose=False
    )
    lengths: list[int] = []
    together, alone = seconds(lambda: generate_knowledge(ours, pieces)), seconds(lambda: one_by_one(peer, pieces, lengths))
    print(
        f"{pieces} pieces of knowledge, {threads} threads\n\n| Engine | Seconds | Tokens written | Tokens/s |\n|---|---|---|---|"
    )
    for name, taken, tokens in (("mhscore", together, ours.written), ("create_chat_completion", alone, sum(lengths))):
        print(f"| {name} | {taken:.1f} | {tokens:,} | {tokens / taken:.1f} |")
    print(f"\n{ours.written / together / (sum(lengths) / alone):.1f} times as fast")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 16)
