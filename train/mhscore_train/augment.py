"""Changes to a text that must not change its labels."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mhscore.windows import Windower
from mhscore_train.targets import Item

_PAIRS = (
    "he/she himself/herself man/woman male/female mr/ms son/daughter husband/wife father/mother brother/sister dad/mom boy/girl"
)
_SWAPS = {a: b for pair in _PAIRS.split() for a, b in (pair.split("/"), pair.split("/")[::-1])} | {"him": "her", "his": "her"}
_WORD = re.compile(r"[A-Za-z]+")
_HER_AS_OBJECT = re.compile(r"\s*(?:$|[^\w\s]|(?:to|that|a|an|the|and|in|on|at|for|with|about|if|he|she|up|from)\b)", re.I)


def swap_gender(text: str) -> str:
    def swapped(match: re.Match[str]) -> str:
        word = match[0].lower()
        if word == "her":
            other = "him" if _HER_AS_OBJECT.match(text, match.end()) else "his"
        elif word in _SWAPS:
            other = _SWAPS[word]
        else:
            return match[0]
        return other.capitalize() if match[0][0].isupper() else other

    return _WORD.sub(swapped, text)


def _misspell(text: str, rng: random.Random) -> str:
    def slip(match: re.Match[str]) -> str:
        word = match[0]
        if len(word) < 5 or rng.random() > 0.25:
            return word
        at = rng.randrange(1, len(word) - 1)
        return word[:at] + rng.choice((word[at + 1], word[at + 1] + word[at], word[at] * 2 + word[at + 1])) + word[at + 2 :]

    return _WORD.sub(slip, text)


def reword(item: Item, windower: Windower, rng: random.Random) -> Item:
    """Swap gender, add typos, or drop apostrophes and closing marks. Some exports lose line breaks, too."""
    gender, typos, careless, flattened = (rng.random() < chance for chance in (0.6, 0.35, 0.2, 0.15))
    tokens = []
    for index, ((start, end), ids) in enumerate(zip(item.spans, item.tokens, strict=True)):
        text = item.text[start:end]
        text = swap_gender(text) if gender else text
        text = _misspell(text, rng) if typos else text
        if careless:
            text = re.sub("['’]", "", text.rstrip(".") if index == len(item.spans) - 1 else text)
        line_break = [ids[-1]] if ids[-1] == windower.spec.end_token and not flattened else []
        tokens.append((windower.tokenizer.encode(text, add_special_tokens=False).ids or ids) + line_break)
    return replace(item, tokens=tokens)


def surround(item: Item, fillers: Sequence[Item], windower: Windower, rng: random.Random) -> Item:
    """Set a passage among routine sentences, so that its score does not depend on its place in a note."""
    assert item.targets is not None

    def routine() -> list[list[int]]:
        tokens = rng.choice(fillers).tokens
        start = rng.randrange(len(tokens))
        return tokens[start : start + rng.randint(0, 4)]

    before, after = routine(), routine()
    tokens = [*before, *(_closed(item, windower) if after else item.tokens), *after]
    return replace(item, tokens=tokens, targets=np.pad(item.targets, ((len(before), len(after)), (0, 0))))


def combine(first: Item, second: Item, windower: Windower) -> Item:
    """Join two passages, so that a denial in one sentence does not soften a disclosure in the next."""
    assert first.targets is not None and second.targets is not None
    tokens = [*_closed(first, windower), *second.tokens]
    return replace(first, tokens=tokens, targets=np.concatenate([first.targets, second.targets]))


def _closed(item: Item, windower: Windower) -> list[list[int]]:
    """End with a line break where the passage has no closing mark."""
    tokens = item.tokens
    return tokens if item.text.rstrip()[-1] in ".!?" else [*tokens[:-1], [*tokens[-1], windower.spec.end_token]]
