"""Cut text into chunks of a few dozen words. Training and scoring share this, and nothing is truncated."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from tokenizers import Tokenizer

from mhscore.sentences import Span

MOST_TOKENS = 500  # within the 512 positions of BERT and RoBERTa
_WORD = re.compile(r"\S+")

Tokens = list[int]
Tokenise = Callable[[str], Tokens]


def chunks(text: str, most_words: int, tokenise: Tokenise) -> Iterator[tuple[Span, Tokens]]:
    """Chunks are of even length, so that a short tail cannot count for as much as a full one."""
    words = [match.span() for match in _WORD.finditer(text)]
    count = -(-len(words) // most_words)
    for first, last in pairwise(len(words) * at // max(count, 1) for at in range(count + 1)):
        yield from _fitted(text, Span(words[first][0], words[last - 1][1]), tokenise)


def _fitted(text: str, span: Span, tokenise: Tokenise) -> Iterator[tuple[Span, Tokens]]:
    start, end = span
    tokens = tokenise(" ".join(text[start:end].split()))
    if len(tokens) <= MOST_TOKENS:
        yield span, tokens
        return
    middle = (start + end) // 2
    yield from _fitted(text, Span(start, start + len(text[start:middle].rstrip())), tokenise)
    yield from _fitted(text, Span(end - len(text[middle:end].lstrip()), end), tokenise)


def tokeniser(file: Path) -> Tokenise:
    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # "[SEP]" inside a note is ordinary text
    return lambda text: list(tokenizer.encode(text).ids)
