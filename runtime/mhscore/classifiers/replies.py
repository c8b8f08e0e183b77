"""Read a level from a reply as the paper does: its first digit, or else its first number word."""

import re
from collections.abc import Sequence

_NUMBERS = ("zero", "one", "two", "three")
# Unlike the paper, a scale that the reply repeats is not taken for its answer.
_SCALE = re.compile(r"\b(?:0|zero)(?: ?[-–] ?| to | and | or )(?:[13]|one|three)\b|(?:\bout of |/)(?:3|three)\b", re.I)
_DIGITS = re.compile(r"[0-9]{1,9}")


def parse_reply(reply: str, answers: Sequence[str]) -> int | None:
    """None if it gives no level, or one that is off the scale."""
    reply = _SCALE.sub(" ", reply)
    levels = {word.casefold(): level for words in (_NUMBERS, answers) for level, word in enumerate(words)}
    named = (levels[word] for word in re.findall(r"\w+", reply.casefold()) if word in levels)
    level = int(digits[0]) if (digits := _DIGITS.search(reply)) else next(named, None)
    return level if level is not None and level < len(answers) else None
