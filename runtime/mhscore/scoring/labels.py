"""A record's scores."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import Any

from mhscore.results import rounded
from mhscore.scheme import COLUMN, CONDITIONS, FREQUENCIES, PHQ4_BANDS, PHQ4_ITEMS, RISK_LADDER, RISK_LEVELS
from mhscore.scoring.evidence import Cited
from mhscore.scoring.signals import Signals

_ITEM_OF = {finding: item for item, finding in PHQ4_ITEMS.items()}


def risk_level(fired: Collection[str]) -> int:
    """An index into `RISK_LEVELS`."""
    return max(sum(rung in fired for rung in RISK_LADDER), 2 * ("earlier_attempt" in fired))


def risk_or_above(peaks: Mapping[str, float]) -> list[float]:
    """The probabilities of at least low, at least moderate, and high."""
    earlier = peaks["earlier_attempt"]
    return [max(peaks["risk_low"], earlier), max(peaks["risk_moderate"], earlier), peaks["risk_high"]]


def suicide_risk(peaks: Mapping[str, float], label: str) -> dict[str, Any]:
    above = risk_or_above(peaks)
    shares = (rounded(upper - lower) for upper, lower in pairwise([1.0, *above, 0.0]))
    return {"label": label, "p_detected": rounded(above[0]), "probabilities": dict(zip(RISK_LEVELS, shares, strict=True))}


def score_heads(signals: Signals, cited: Sequence[Cited], heads: Collection[str]) -> dict[str, dict[str, Any]]:
    scores: dict[str, dict[str, Any]] = {}
    if "suicide_risk" in heads:
        scores["suicide_risk"] = suicide_risk(signals.peaks, RISK_LEVELS[risk_level(signals.fired)])
    for head in CONDITIONS:
        if head in heads:
            label = "detected" if head in signals.fired else "not_detected"
            scores[head] = {"label": label, "p_detected": rounded(signals.peaks[head])}
    if "phq4_estimate" in heads:
        scores["phq4_estimate"] = phq4_estimate(_rate_items(signals, cited))
    return scores


def phq4_estimate(items: dict[str, int | None]) -> dict[str, Any]:
    at_least = sum(value or 0 for value in items.values())
    at_most = sum(3 if value is None else value for value in items.values())
    lowest, highest = (PHQ4_BANDS[min(total // 3, 3)] for total in (at_least, at_most))
    return {"label": lowest if lowest == highest else None, "at_least": at_least, "items": items}


def _rate_items(signals: Signals, cited: Sequence[Cited]) -> dict[str, int | None]:
    """Rate each item by its most frequent mention, and mark the evidence that did so."""
    items: dict[str, int | None] = dict.fromkeys(PHQ4_ITEMS)
    for sentence, _, _, evidence in cited:
        if (item := _ITEM_OF.get(evidence["finding"] or "")) is None:
            continue
        value = 0
        if evidence["assertion"] == "present":
            odds = (signals.probabilities[sentence, COLUMN[f"{item}>={frequency}"]] for frequency in FREQUENCIES)
            value = len(list(takewhile(lambda probability: probability >= 0.5, odds)))
        if value or evidence["assertion"] == "denied":
            items[item] = max(items[item] or 0, value)
            evidence["supports"].append("phq4_estimate")
    return items
