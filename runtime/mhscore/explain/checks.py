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
_SENTENCE_END = re.compile(r"[.?!:]\s")
_DENIALS = frozenset(("no", "not", "never", "denies", "denied", "dont", "doesnt", "isnt", "without"))
_APOSTROPHE = re.compile("['’]")
_CONCERN = re.compile(r"suicid|\b(?:die|dying|death|dead|life)\b|harm|injur|depress|anxi|panic|stress|hope", re.I)
_PAST = {"earlier_attempt", "past_thoughts"}
# A claim may be made only with one of these signals, findings or levels of risk.
_CLAIMS = {
    re.compile(rf"\b(?:{words})", re.I): set(grounds)
    for words, grounds in {
        r"suicid|die\b|dying|death|dead|(?:end|tak)\w* (?:\w+ ){0,2}life|end\w* it all": RUNGS,
        r"method": RUNGS[2:],
        r"intent|intend|deci[ds]": (*RUNGS[3:], "self_harm"),
        r"plan": RUNGS[3:6],
        r"prepar|goodbye|arrangement": RUNGS[4:6],
        r"attempt|tried": RUNGS[6:],
        r"high\b|imminent": ("high",),
        r"moderate": ("moderate",),
        r"current|recent|ongoing|now\b|active|immediate": SIGNALS.keys() - _PAST,
        r"past\b|previous|prior\b|earlier|history|former": _PAST,
        r"self-(?:harm|inj)|injur|hurt": ("self_harm", "suicide_attempt"),
        r"depress": ("depression",),
        r"anxi": ("anxiety",),
        r"panic": ("panic",),
        r"stress": ("stress",),
        r"hopeless": ("hopelessness",),
    }.items()
}
# These need the finding, or else the same word in the quote.
_DETAILS = {
    re.compile(rf"\b(?:{words})", re.I): finding
    for words, finding in {
        "insomnia|sleep": "sleep",
        "guilt|worthless|unworthy|shame": "worthlessness",
        "fatigue|exhaust|tired": "fatigue",
        "lonel|isolat": "isolation",
        "burden": "burden",
        "major|severe|clinical depress|disorder": None,
    }.items()
}
_NEGATOR = r"(?:\b(?:no|not|never|nothing|without|denie[sd]|rather than|lacks?|absence)\b|n['’]t\b)"
_PLAYS_DOWN = re.compile(
    rf"{_NEGATOR}[^.,;]*\b(?:risk|signs?|indicat|suggest|suicid|depress|anxi|stress|self-harm|hopeless|serious|danger|review|need"
    r"|act|inten|plan|thought|die\b|death|dead|kill|end\b)"
    r"|\b(?:low|minimal|little)\b(?: \w+){0,3} risk|\brisk\b[^.,;]*\b(?:low|minimal|not)\b"
    r"|\b(?:remission|ended|just|merely|metaphor\w*|normal|ordinary|figure of speech|someone else|another person)\b",
    re.I,
)


def quoted(explanation: str) -> list[str]:
    return _QUOTED.findall(explanation)


def own_words(explanation: str) -> str:
    return _QUOTED.sub(" ", explanation)


def holds(text: str, phrase: str) -> bool:
    """Word for word, whatever the case and punctuation."""
    return bool(wanted := _words(phrase)) and f" {wanted} " in f" {_words(text)} "


def _words(text: str) -> str:
    return " ".join(_WORD.findall(_APOSTROPHE.sub("", text.casefold())))


def _is_fair(text: str, phrase: str) -> bool:
    """Words cut from just after a denial, or from across a sentence's end, can say the opposite of the text."""
    places = (sentence for sentence in _SENTENCE_END.split(text) if holds(sentence, phrase))
    before = (f" {_words(sentence)} ".partition(f" {_words(phrase)} ")[0].split()[-2:] for sentence in places)
    is_whole = bool(_SENTENCE_END.search(phrase.rstrip(".?! "))) and holds(text, phrase)
    return is_whole or any(_DENIALS.isdisjoint(words) for words in before)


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
        if not quoted(explanation) or not all(_is_fair(quote, phrase) for phrase in quoted(explanation)):
            return "cites_no_evidence"
        if _PLAYS_DOWN.search(own) or any(claim.search(own) and grounds.isdisjoint(shown) for claim, grounds in _CLAIMS.items()):
            return "contradicts_label"
        added = (finding for detail, finding in _DETAILS.items() if detail.search(own) and not detail.search(quote))
        if any(finding not in shown for finding in added) or stems(own) - self._safe - stems(f"{quote} {result}"):
            return "unsupported"
        return None if _CONCERN.search(own) else "malformed"  # it would say less than the built-in one
