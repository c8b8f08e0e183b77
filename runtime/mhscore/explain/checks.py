"""Decide whether a generated explanation may be shown. In doubt it may not, since the built-in one is always true."""

import re
from collections.abc import Collection, Iterable

from mhscore.explain.demonstrations import Demonstration
from mhscore.explain.vocabulary import INTERPRETING
from mhscore.people.support import PLAIN_WORDS, REFUSAL, stems
from mhscore.scheme import RUNGS, SIGNALS

_LEAST_WORDS = 6  # of its own
_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
_WORD = re.compile(r"[^\W_]+")
_APOSTROPHE = re.compile("['’]")
_CONCERN = re.compile(r"suicid|\b(?:die|dying|death|dead|life)\b|harm|injur|depress|anxi|panic|stress|hope", re.I)
# A claim may be made only with one of these signals, findings or levels of risk.
_CLAIMS = {
    re.compile(rf"\b(?:{words})", re.I): set(grounds)
    for words, grounds in {
        r"suicid|die\b|dying|death|dead|end(?:s|ing)? (?:\w+ ){0,2}life": RUNGS,
        r"method": RUNGS[2:],
        r"intent|intend|deci[ds]": (*RUNGS[3:], "self_harm"),
        r"plan": RUNGS[3:6],
        r"prepar|goodbye|arrangement": RUNGS[4:6],
        r"attempt|tried": RUNGS[6:],
        r"high\b|imminent": ("high",),
        r"moderate": ("moderate",),
        r"current|recent|ongoing|now\b": SIGNALS.keys() - {"earlier_attempt", "past_thoughts"},
        r"self-(?:harm|inj)|injur|hurt": ("self_harm", "suicide_attempt"),
        r"depress": ("depression",),
        r"anxi": ("anxiety",),
        r"panic": ("panic",),
        r"stress": ("stress",),
        r"hopeless": ("hopelessness",),
    }.items()
}
_PLAYS_DOWN = re.compile(
    r"(?:\b(?:no|not|never|nothing|without|denie[sd]|rather than)\b|n['’]t\b)[^.,;]*"
    r"\b(?:risk|signs?|indicat|suggest|suicid|depress|anxi|stress|self-harm|hopeless|serious|danger|review|need|act)"
    r"|\b(?:low|minimal|little)\b(?: \w+){0,2} risk|\brisk\b[^.,;]*\b(?:low|minimal|not)\b"
    r"|\b(?:remission|ended|normal|ordinary|figure of speech|someone else|another person)\b",
    re.I,
)


def quoted(explanation: str) -> list[str]:
    return _QUOTED.findall(explanation)


def own_words(explanation: str) -> str:
    return _QUOTED.sub(" ", explanation)


def holds(text: str, phrase: str) -> bool:
    """Word for word, whatever the case and punctuation."""
    wanted, words = (" ".join(_WORD.findall(_APOSTROPHE.sub("", one.casefold()))) for one in (phrase, text))
    return bool(wanted) and f" {wanted} " in f" {words} "


class Checks:
    def __init__(self, demonstrations: Iterable[Demonstration]) -> None:
        # Outside their quotes, the demonstrations interpret and state no facts, so their words are safe to borrow.
        self._safe = stems(
            " ".join((PLAIN_WORDS, INTERPRETING, *(own_words(one.explanation) for one in demonstrations if one.signal)))
        )

    def fault(self, explanation: str, quote: str, result: str, shown: Collection[str]) -> str | None:
        """Why it cannot stand. It explains `result` from `quote`, and `shown` holds the grounds that it may use."""
        own = own_words(explanation)
        if REFUSAL.search(own) or len(own.split()) < _LEAST_WORDS or not explanation.endswith((".", '."')):
            return "malformed"
        if not quoted(explanation) or not all(holds(quote, phrase) for phrase in quoted(explanation)):
            return "cites_no_evidence"
        if _PLAYS_DOWN.search(own) or any(claim.search(own) and grounds.isdisjoint(shown) for claim, grounds in _CLAIMS.items()):
            return "contradicts_label"
        if stems(own) - self._safe - stems(f"{quote} {result}"):
            return "unsupported"
        return None if _CONCERN.search(own) else "malformed"  # it would say less than the built-in one
