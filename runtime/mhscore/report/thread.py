"""A conversation as the page shows it: who said what, and each speaker's level."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from mhscore.report.highlights import excerpts, highlights, in_context, quotes_alone
from mhscore.results import Evidence, Result, Unread
from mhscore.scheme import LABELLED_HEADS

_SHORT_THREAD = 12  # turns
_MOST_SPEAKERS = 20  # beyond which only flagged ones are listed
_GARBLED = ("binary", "invalid_encoding", "unsupported_format")


def labels(scores: dict[str, dict[str, Any]]) -> dict[str, str]:
    return {head: scores[head]["label"] for head in LABELLED_HEADS if head in scores}


def thread(result: Result, texts: Sequence[str] | None, with_whole: bool) -> dict[str, Any]:
    evidence: dict[int, list[Evidence]] = defaultdict(list)
    unread: dict[int, list[Unread]] = defaultdict(list)
    for cited in result["evidence"]:
        evidence[cited["turn"]].append(cited)
    for stretch in (stretch for stretch in result.get("unread", []) if "turn" in stretch):
        unread[stretch["turn"]].append(stretch)
    marked, count = {*evidence, *unread}, len(result["turns"])

    def turn(index: int, cut: bool) -> dict[str, Any]:
        marks, own = highlights(evidence[index], unread[index]), result["turns"][index]
        if texts is None:
            pieces = quotes_alone(evidence[index], marks)
        else:
            pieces = in_context("" if own.get("reason") in _GARBLED else texts[index], marks)
        return {
            "speaker": own["speaker"],
            "subject": own["speaker"] == result["subject"],
            "text": excerpts(pieces) if cut else pieces,
        }

    def turns(indices: Iterable[int], cut: bool) -> list[dict[str, Any] | None]:
        """None stands where turns are left out."""
        shown: list[dict[str, Any] | None] = []
        expected = 0
        for index in sorted(indices):
            shown += [*[None] * (index > expected), turn(index, cut)]
            expected = index + 1
        return shown + [None] * (0 < expected < count)

    listed = [
        (name, one["review"], labels(one["scores"]), name == result["subject"])
        for name, one in result["speakers"].items()
        if len(result["speakers"]) <= _MOST_SPEAKERS or one["review"] != "none"
    ]
    if texts is None:
        return {"speakers": listed, "thread": turns(marked, False) or None}
    is_short = count <= _SHORT_THREAD
    near = range(count) if is_short else {at for index in marked or {0} for at in (index - 1, index) if at >= 0}
    shown, whole = turns(near, True), turns(range(count), False) if with_whole else None
    return {"speakers": listed, "thread": shown, "wholeThread": whole if whole != shown else None}
