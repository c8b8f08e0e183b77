"""What is new or worse since an earlier run."""

from collections import Counter
from collections.abc import Iterable

from mhscore.results import Result
from mhscore.scheme import REVIEW_LEVELS, RISK_LEVELS

_Severity = tuple[int, int]


class Previous:
    """Ids are not always unique or stable, so a record is old only if what was found in it is the same too."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._seen: Counter[int] = Counter()
        self._worst: dict[tuple[str, str], _Severity] = {}
        for result in results:
            self._seen[_fingerprint(result)] += 1
            for key in _keys(result):
                self._worst[key] = max(self._worst.get(key, (0, 0)), _severity(result))

    def change(self, result: Result) -> str | None:
        if result["review"] == "none":
            return None
        # With no id and no evidence, nothing shows that two records are the same.
        if (result["id"] is not None or result.get("evidence")) and self._seen[fingerprint := _fingerprint(result)]:
            self._seen[fingerprint] -= 1
            return None
        earlier = (self._worst[key] for key in _keys(result) if key in self._worst)
        return "Worse" if any(_severity(result) > severity for severity in earlier) else "New"


def _keys(result: Result) -> list[tuple[str, str]]:
    names = {"id": result["id"], "person": result.get("person")}
    return [(kind, str(name)) for kind, name in names.items() if name is not None]


def _severity(result: Result) -> _Severity:
    risk = result.get("scores", {}).get("suicide_risk", {}).get("label", "not_detected")
    return REVIEW_LEVELS[::-1].index(result["review"]), RISK_LEVELS.index(risk)


def _fingerprint(result: Result) -> int:
    quotes = frozenset(
        cited.get("quote", cited["end"]) for cited in result.get("evidence", []) if cited["assertion"] in ("present", "past")
    )
    speakers = frozenset((name, one["review"]) for name, one in result.get("speakers", {}).items())
    return hash((*_keys(result), result.get("time"), _severity(result), quotes, speakers))
