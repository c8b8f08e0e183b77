"""Decide whether a generated summary may be shown. In doubt it may not, since the extractive one is always true to the text."""

import re
from collections.abc import Sequence

from mhscore.explain.wording import PHRASES
from mhscore.people.results import Highlight
from mhscore.records import Record
from mhscore.results import Result
from mhscore.scheme import RUNGS
from mhscore.scoring.pipeline import Pipeline

_LEAST_WORDS = 6
_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ness|ing|ed|es|ly|s|e|y)$")
REFUSAL = re.compile(
    r"\bI(?:['’]m| am| cannot| can['’]t| won['’]t) (?:sorry|unable|not able|help|provide|assist)|\bas an AI\b", re.I
)
_STATED_RISK = re.compile(
    r"\b(no|not|low|minimal|moderate|high)\b(?: (?:at|a|any|level|of|suicide|suicidal))* risk"
    r"|\brisk(?: of suicide| level)?(?: is|:)? (none|not|low|minimal|moderate|high)\b",
    re.I,
)
# Words that report a statement without adding a fact.
PLAIN_WORDS = """a about according additionally after again also although am an and another any appears are as at be because been
before being believes both but by can cannot considering contemplating could currently describes did do does due during each even
evidence experiencing expresses feel feeling felt for from further furthermore had has have having he her hers herself him himself
his how however if in including indicates individual into is it its life like made may mentions moreover no not notes of on or out
over own past patient person previously records regarding reports risk s said say seems sense sentences she should shows signs so
states still struggling such suggests t talks text than that the their them themselves then there these they thinking this those
thought thoughts to told too up ve very want was were what when where which while who will wish with would writes wrote
acknowledges adds admits disclosed explained indicating reveals shared specifically stated suggesting telling writing written
low moderate high level suicide suicidal ideation end ending die death dead"""


def stems(text: str) -> set[str]:
    return {word if word.isdigit() else _ENDING.sub("", word)[:6] for word in _WORD.findall(text.lower())}


_REPORTING = stems(PLAIN_WORDS)


def fault(summary: str, most_words: int, label: str, highlights: Sequence[Highlight], pipeline: Pipeline) -> str | None:
    """Why the summary cannot stand: `refused`, `malformed`, `contradicts_label` or `unsupported`."""
    if REFUSAL.search(summary):
        return "refused"
    quotes = [highlight["quote"] for highlight in highlights]
    read, *sources = pipeline.score_all(map(Record, (summary, *quotes)))
    if not _LEAST_WORDS <= len(summary.split()) <= most_words or read["status"] != "scored" or "unread" in read:
        return "malformed"
    stated = {(first or second).lower() for first, second in _STATED_RISK.findall(summary)}
    if read["scores"]["suicide_risk"]["label"] != label or (label != "not_detected" and stated - {label}):
        return "contradicts_label"
    supported = {_claim(finding, one["assertion"]) for one in highlights for finding in one["findings"]}
    supported.update(*map(_claims, sources))
    named = (PHRASES[finding] for finding, assertion in supported if finding and assertion in ("present", "past"))
    if _claims(read) - supported or stems(summary) - _REPORTING - stems(" ".join((*quotes, *named))):
        return "unsupported"
    return None


def _claims(result: Result) -> set[tuple[str | None, str | None]]:
    evidence = result.get("evidence", [])
    return {_claim(cited["finding"], cited["assertion"]) for cited in evidence if cited["assertion"] != "hypothetical"}


def _claim(finding: str | None, assertion: str | None) -> tuple[str | None, str | None]:
    """A paraphrase may turn a wish to die into thoughts of suicide, or intent into a plan, but nothing into an act."""
    return {RUNGS[0]: RUNGS[1], RUNGS[3]: RUNGS[4]}.get(finding or "", finding), assertion
