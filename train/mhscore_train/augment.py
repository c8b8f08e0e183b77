"""Changes to a text. All but `substitute` keep its labels."""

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
_NEIGHBOURS = (0, 1, 1, 2, 2, 3, 5)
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
    ends_turn = [*(ids[0] == windower.spec.turn_token for ids in item.tokens[1:]), False]
    tokens = []
    for index, ((start, end), ids) in enumerate(zip(item.spans, item.tokens, strict=True)):
        text = item.text[start:end]
        text = swap_gender(text) if gender else text
        text = _misspell(text, rng) if typos else text
        if careless:
            text = re.sub("['’]", "", text.rstrip(".") if index == len(item.spans) - 1 else text)
            text = text.rstrip(".?") if ends_turn[index] else text
        mark = ids[:1] if ids[0] == windower.spec.turn_token else []
        line_break = [ids[-1]] if ids[-1] == windower.spec.end_token and not flattened else []
        tokens.append(mark + (windower.token_ids(text) or ids[len(mark) :]) + line_break)
    return replace(item, tokens=tokens)


def surround(item: Item, fillers: Sequence[Item], windower: Windower, rng: random.Random) -> Item:
    """Set a passage among routine sentences, so that its score does not depend on its place in a note."""
    assert item.targets is not None

    def routine(side: int) -> list[list[int]]:
        """Half the time the passage borders a section's edge, where a bare "None." looks most like an answer."""
        tokens = rng.choice(fillers).tokens[::side]
        start = 0 if rng.random() < 0.5 else rng.randrange(len(tokens))
        chosen = tokens[start : start + rng.choice(_NEIGHBOURS)][::side]
        mark = windower.spec.turn_token
        return [[mark, *chosen[0]], *chosen[1:]] if item.spoken and mark and chosen and chosen[0][0] != mark else chosen

    before, after = routine(-1), routine(1)
    own = _closed(item.tokens, windower, rng) if after and not item.spoken else item.tokens
    tokens = [*(_closed(before, windower, rng) if before and not item.spoken else before), *own, *after]
    return replace(item, tokens=tokens, targets=np.pad(item.targets, ((len(before), len(after)), (0, 0))))


def combine(first: Item, second: Item, windower: Windower, rng: random.Random) -> Item:
    """Join two passages, so that a denial in one sentence does not soften a disclosure in the next."""
    assert first.targets is not None and second.targets is not None
    tokens = [*(first.tokens if first.spoken else _closed(first.tokens, windower, rng)), *second.tokens]
    return replace(first, tokens=tokens, targets=np.concatenate([first.targets, second.targets]))


def substitute(item: Item, nearest: Sequence[Sequence[int]], windower: Windower, rng: random.Random) -> Item:
    """Swap words for near ones and drop the labels: this shows a model how its original reads unseen words."""

    def swapped(token: int) -> int:
        return rng.choice(nearest[token]) if rng.random() < 0.2 and _spelling(token, windower).isalpha() else token

    return replace(item, tokens=[[swapped(token) for token in ids] for ids in item.tokens], targets=None)


def _closed(tokens: list[list[int]], windower: Windower, rng: random.Random) -> list[list[int]]:
    """End with a closing mark or a line break, as text that has more after it does. Some lose their full stop."""
    last, line_break = tokens[-1], windower.spec.end_token
    mark = _spelling(last[-1], windower)
    if mark == "." and len(last) > 1 and rng.random() < 0.2:
        return [*tokens[:-1], [*last[:-1], line_break]]
    return tokens if mark[-1] in ".!?" or last[-1] == line_break else [*tokens[:-1], [*last, line_break]]


def _spelling(token: int, windower: Windower) -> str:
    return str(windower.tokenizer.id_to_token(token))
