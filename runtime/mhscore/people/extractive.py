"""A summary made of fixed wording and the person's own words."""

from collections.abc import Sequence

from mhscore.explain.wording import PHRASES
from mhscore.people.results import Highlight, full_text
from mhscore.results import UNPLACED_RISK
from mhscore.scheme import FINDINGS, RUNGS

MOST_WORDS = 99
_RISK_FACTORS = ("self_harm", "hopelessness", "burden", "isolation", "worthlessness")
WEIGHTIEST_FIRST = tuple(dict.fromkeys((*RUNGS[::-1], *_RISK_FACTORS, *FINDINGS)))
_MOST_NAMED = 4


def extractive_summary(label: str | None, highlights: Sequence[Highlight], records: int, unread: int, quotes: bool) -> str:
    """`highlights` come weightiest first. A quote is used whole or not at all, since half of one can mislead."""
    closing = unread_notice(records, unread)
    if label is None:
        return f"Suicide risk was not assessed. {closing}".strip()
    found = "No suicide risk was detected in the text that was read" if unread else "No suicide risk was detected"
    sentences = [f"{found}." if label == "not_detected" else f"Suicide risk is {label}."]
    sentences += [UNPLACED_RISK] * any(one["assertion"] == "other_person" for one in highlights)
    for assertion, start in (("present", "The text describes"), ("past", "In the past, it describes")):
        findings = {finding for one in highlights if one["assertion"] == assertion for finding in one["findings"]}
        if named := [PHRASES[finding] for finding in WEIGHTIEST_FIRST if finding in findings][:_MOST_NAMED]:
            sentences.append(f"{start} {' and '.join(filter(None, (', '.join(named[:-1]), named[-1])))}.")
    room = MOST_WORDS - len(" ".join((*sentences, closing)).split())
    for quote in dict.fromkeys(" ".join(full_text(one).split()) for one in highlights if quotes):
        if (room := room - len(quote.split())) < 0:
            break
        sentences.append(f"“{quote}”")
    return " ".join((*sentences, closing)).strip()


def unread_notice(records: int, unread: int) -> str:
    return f"{unread:,} of {records:,} record{'s' * (records > 1)} could not be read in full." if unread else ""
