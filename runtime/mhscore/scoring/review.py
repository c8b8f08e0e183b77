"""A record's review level, and its place in the worklist."""

from collections.abc import Collection, Mapping

from mhscore.results import rounded
from mhscore.scheme import CONDITIONS, REVIEW_LEVELS, RISK_LEVELS
from mhscore.scoring.labels import risk_level
from mhscore.spec import ModelSpec


def most_urgent(*levels: str) -> str:
    return min(levels, key=REVIEW_LEVELS.index)


def review(
    spec: ModelSpec, peaks: Mapping[str, float], fired: Collection[str], partly_unread: bool, flagged: bool = False
) -> tuple[str, float]:
    strengths = {
        level: max(min(peaks[signal] for signal in rule) for rule in met)
        for level, rules in spec.review.items()
        if fired and (met := [rule for rule in rules if all(signal in fired for signal in rule)])
    }
    found = most_urgent("routine" if flagged else "none", *strengths)
    level = most_urgent(found, "manual" if partly_unread else _floor(spec))
    strength = strengths.get(found, max(peaks.values()))
    return level, priority(level, (risk_level(fired) + strength) / len(RISK_LEVELS))


def priority(level: str, place: float = 0.5) -> float:
    """Each level has its own band, so sorting by priority never contradicts `review`."""
    return rounded((REVIEW_LEVELS[::-1].index(level) + 0.99 * place) / len(REVIEW_LEVELS))


def _floor(spec: ModelSpec) -> str:
    """A bundle cannot clear a record of a risk that it does not look for."""
    if "suicide_risk" not in spec.heads:
        return "manual"
    return "none" if all(head in spec.heads for head in CONDITIONS) else "routine"
