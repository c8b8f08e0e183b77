"""Whether a plan proposes each term that it names, rules it out, or only recalls it.

A cue counts only when nothing but known linking words lie between it and the term. A window of words would negate
the treatment in "no side effects from sertraline" and "stop drinking and attend AA".
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from mhscore.plans.lexicon import Found, Term, find_terms
from mhscore.sentences import Span, split_sentences

Stance = Literal["planned", "ruled_out", "past"]


class Mention(NamedTuple):
    term: Term
    stance: Stance
    span: Span
    context: Span  # its sentence, and the next if the cue is there


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


_REACH = 100  # characters before a term in which a cue may start
_LINKS = r"""(?:[\s:*-]+(?:a|an|the|any|all|his|her|their|for|to|of|on|in|with|from|be|at|this|time|yet|currently|current|now
    |longer|needs?|needed|require[sd]?|indications?|role|plans?|wants?|wish|interest|interested|willing|ready|open|keen
    |suitable|appropriate|eligible|good|candidate|recommend\w*|prescrib\w+|start\w*|begin|initiat\w+|offer\w*|consider\w*|pursu\w+
    |use|using|take|try|trial|attend\w*|engage|participate|complete|continue|add|adding|give|refer|referral|abruptly|suddenly
    |psychiatric|formal|regular|routine|further|weekly|daily|oral|prn|immediate|new|individual|kind|form|type|alcohol,?(?:\sand|\sor)?))*[\s:*-]*$"""
_RULES_OUT = _pattern(
    r"""(?:\b(?:no|not|non|never|neither|without|cannot|declin\w+|refus\w+|reject\w*|avoid\w*|against|unwilling|defer\w*
    |stop(?:s|ped|ping)?(?!\s(?:on|with)\b)|discontinu\w+|d/c|cease[sd]?|withhold|(?:hold|taper|wean)\w*(?:\soff)?|com\w+\soff|allergic|allergy
    |den(?:y|ies|ied)(?=\s(?:any\s|the\s)?(?:need|interest))|instead\sof|rather\sthan|(?:switch|chang)\w*\sfrom)|n['’]t)"""
    + _LINKS
)
_SWITCH = _pattern(r"\b(?:switch|change|replace|swap)\s+$")
_SWITCHED = _pattern(r"\s+(?:to|with|for)\s+")
_RECALLS = _pattern(
    r"\b(?:previous(?:ly)?(?:\s(?:took|had|used|received))?|prior(?!\sto)|past|tried|failed|history|was\son|not\srespond)"
    + _LINKS
)
_SUPPOSING = _pattern(r"\b(?:if|unless)\s+(?:[\w'’]+\s+){0,3}\w*$")
_PROPOSES = _pattern(r"\b(?:start|begin|continue|add|increase|recommend)\w*\s+(?:\w+\s+)?$")

_DOSE = r"(?:\s*\d[\d.]*\s*(?:mg|mcg|g)\b(?:\s+(?:daily|nightly|bid|tid|qhs|prn))?)?\)?"
_LABEL = r"(?:\s+(?:recommendations?|plan|options?))?(?:\s*\(if\sapplicable\))?[*\s]*:[*\s-]*"
_ENDS = r"(?=[ \t*]*(?:[.,;:)\r\n]|$)|\s+(?:at|by|due|for\snow|because|as|given|since|today|now|yet|currently|and|but|so|in)\b)"
_REFUSED = r"(?:declin(?:ed|es)|refus(?:ed|es))"
_UNWANTED = (
    r"(?:indicated|recommended|needed|required|necessary|appropriate|warranted|advised|wanted|planned|prescribed|applicable)"
)
_RULED_OUT_AFTER = _pattern(
    rf"""{_DOSE}(?:{_LABEL}(?:none|nil|no|n/a)(?:\s+{_UNWANTED})?{_ENDS}
    |[\s-]free\b(?!\s\w+\sof)
    |(?:{_LABEL}|[\s,(–—-]*)(?:(?:is|are|was|were|has|have|been|be|being|will|should|must|to|currently|now|also|referral|use
        |offered|discussed|considered|suggested|recommended|but|and|which|however|the|patient|client|pt|he|she|they)[\s,]+)*
        (?:{_REFUSED}(?:\s+(?:it|this|both))?|discontinued|stopped|ceased|avoided|contraindicated|deferred|withheld|on\shold
        |unnecessary|ruled\sout|(?:not|no\slonger|\w+n['’]t)\s+(?:(?:be|being|currently|yet)\s+)*
            (?:{_UNWANTED}|used|started|offered|considered|tolerated|interested))
        {_ENDS}
    |(?:\s+(?:was|were))?(?:\s+(?:offered|discussed))?[.;]\s+(?:(?:the\s)?(?:patient|client|pt)|s?he|they)\s+{_REFUSED}
        (?:\s+(?:it|this))?{_ENDS})"""
)
_RECALLED_AFTER = _pattern(rf"{_DOSE}\s+(?:(?:was|were)\s+(?:tried|ineffective|unhelpful)|in\sthe\spast|\w+\syears?\sago)\b")
# "No medication changes" keeps the medication, and "stop lithium if toxic" has not stopped it.
_STILL_ON = _pattern(rf"{_DOSE}\s+(?:changes?|adjustments?|increase|side[\s-]effects?|concerns?|issues?|problems?|if|unless)\b")
_JOINS = _pattern(
    rf"{_DOSE}(?:,?\s*(?P<last>\b(?:and/or|and|or|nor)\b|&)|\s*[/(]|,?\s*\(?(?:such\sas|like|including|e\.g\.,?)|(?P<comma>,))?"
    r"[ \t]*(?:(?:a|an|any|the|other)\s+)?"
)
_OWN_VERB = _pattern(r"\s+(?:will|is|to\s(?:start|begin|continue)|starts?|begins?|continues?|instead|weekly|only)\b")
_IS_LABEL = _pattern(_LABEL)
_HEADING = re.compile(r"#+ .*|(?:\d+\. )?\*\*[^*]+\*\*")


def find_mentions(text: str) -> list[Mention]:
    sentences = split_sentences(text)
    starts = [sentence.start for sentence in sentences]
    by_sentence: dict[Span, list[Found]] = {}
    for found in find_terms(text):
        by_sentence.setdefault(sentences[bisect_right(starts, found.start) - 1], []).append(found)
    mentions = (
        mention
        for sentence, found in by_sentence.items()
        for listed in _lists(text, _without_headings(text, sentence, found))
        for mention in _judged(text, sentence, listed)
    )
    return sorted(mentions, key=lambda mention: mention.span)


def _without_headings(text: str, sentence: Span, found: list[Found]) -> list[Found]:
    """The heading "Medication" proposes nothing by itself."""
    first = found[0]
    if first.term.name in ("medication", "psychotherapy") and _HEADING.fullmatch(text, *sentence):
        return found[1:]
    restated = any(first.term.name in (other.term.name, *other.term.broader) for other in found[1:])
    return found[1:] if restated and _IS_LABEL.match(text, first.end) else found


def _lists(text: str, found: Sequence[Found]) -> Iterator[Sequence[Found]]:
    """Runs of terms that share a cue. Commas join only a plain list, and so not "no medication, CBT weekly"."""
    stop = len(found)
    closed = len({one.term.kind for one in found}) == 1 and text[found[-1].end : found[-1].end + 1] in ("", ".")
    for at, (left, right) in reversed(list(enumerate(pairwise(found), 1))):
        join = _JOINS.fullmatch(text, left.end, right.start)
        if join and (closed or not join["comma"]) and not (join["last"] and _starts_a_clause(text, right)):
            closed |= bool(join["last"])
        else:
            yield found[at:stop]
            stop, closed = at, False
    if stop:
        yield found[:stop]


def _starts_a_clause(text: str, found: Found) -> bool:
    return bool(_OWN_VERB.match(text, found.end)) and not _RULED_OUT_AFTER.match(text, found.end)


def _judged(text: str, sentence: Span, listed: Sequence[Found]) -> Iterator[Mention]:
    start, end = listed[0].start, listed[-1].end
    before = text[max(sentence.start, start - _REACH) : start]
    after = None if _SUPPOSING.search(before) else _RULED_OUT_AFTER.match(text, end)
    stance: Stance = "planned"
    if _RECALLS.search(before) or _RECALLED_AFTER.match(text, end):
        stance = "past"
    elif (_is_ruled_out(before) and not _STILL_ON.match(text, end)) or (_SWITCH.search(before) and _SWITCHED.match(text, end)):
        stance = "ruled_out"
    context = Span(sentence.start, max(sentence.end, after.end() if after else end))
    for found in listed:
        refused = after and (found is listed[-1] or not _PROPOSES.search(before))
        yield Mention(found.term, "ruled_out" if refused else stance, Span(found.start, found.end), context)


def _is_ruled_out(before: str) -> bool:
    """Two cues cancel, as in "do not stop"."""
    if not (cue := _RULES_OUT.search(before)):
        return False
    rest = before[: cue.start()]
    return not _SUPPOSING.search(rest) and not _is_ruled_out(rest)
