"""Join one person's results. No language model takes part, so none can change a label."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from mhscore.people.extractive import WEIGHTIEST_FIRST, extractive_summary
from mhscore.people.results import SCHEMA_VERSION, Highlight, Person, Place
from mhscore.results import Evidence, Result, own_evidence, unplaced_evidence
from mhscore.scheme import RISK_LADDER, RISK_LEVELS, RUNGS, SIGNALS
from mhscore.scoring.evidence import SIGNAL_OF
from mhscore.scoring.labels import suicide_risk
from mhscore.scoring.review import review
from mhscore.sentences import split_sentences
from mhscore.spec import ModelSpec

_ALWAYS_SHOWN = (*RUNGS, "self_harm")
_MOST_OTHERS = 10


def place(result: Result) -> Place:
    return Place(record=result["id"], source=result["source"], line=result["line"])


def sentences_of(records: Sequence[tuple[Result, str | list[str]]]) -> list[Highlight]:
    """A conversation comes as a list of its turns, of which only the person's own are taken."""
    found = []
    for result, texts in (record for record in records if record[0]["status"] == "scored"):
        for turn, text in enumerate([texts] if isinstance(texts, str) else texts):
            if "turns" in result and result["turns"][turn]["speaker"] != result["subject"]:
                continue
            for start, end in split_sentences(text):
                found.append(_highlight(result, turn, start, end, text[start:end]))
    return found


def _highlight(result: Result, turn: int, start: int, end: int, quote: str) -> Highlight:
    record, source, line = result["id"], result["source"], result["line"]
    highlight = Highlight(record=record, source=source, line=line, start=start, end=end, quote=quote, findings=[], assertion=None)
    if "turns" in result:
        highlight["turn"] = turn
    return highlight


def assess(results: Sequence[Result], spec: ModelSpec, quotes: bool = True) -> Person:
    """The review table applies across records: thoughts in one and an earlier attempt in another make `urgent`."""
    scored = [result for result in results if result["status"] == "scored"]
    unread = len(results) - sum("unread" not in result for result in scored)
    levels = [(result["review"], result["priority"]) for result in results]
    risk = None
    if scored and "suicide_risk" in spec.heads:
        peaks = {name: max(result["signals"].get(name, 0.0) for result in scored) for name in SIGNALS}
        # Read from the evidence, since stored signals are rounded and could fall on the other side of a threshold.
        fired = {SIGNAL_OF.get((cited["finding"] or "", cited["assertion"]), "") for one in scored for cited in own_evidence(one)}
        fired.update(RISK_LADDER[: max((RISK_LADDER.index(rung) for rung in RISK_LADDER if rung in fired), default=0)])
        levels.append(review(spec, peaks, fired, bool(unread)))
        label = max((result["scores"]["suicide_risk"]["label"] for result in scored), key=RISK_LEVELS.index)
        risk = suicide_risk(peaks, label)
    level, urgency = max(levels, key=lambda pair: pair[1])
    highlights = _highlights(scored)
    summary = extractive_summary(risk["label"] if risk else None, highlights, len(results), unread, quotes)
    for highlight in () if quotes else highlights:
        highlight.pop("quote", None)
    return Person(
        schema=SCHEMA_VERSION,
        person=results[0].get("person"),
        bundle=results[0]["bundle"],
        review=level,
        priority=urgency,
        suicide_risk=risk,
        records=len(results),
        unread_records=unread,
        first=place(results[0]),
        highlights=highlights,
        summary=summary,
        summary_by="extractive",
    )


def _highlights(results: Sequence[Result]) -> list[Highlight]:
    """Every mention of the person's own suicide risk or self-harm, then the weightiest other findings."""

    def weight(highlight: Highlight) -> tuple[bool, int]:
        return highlight["assertion"] != "present", min(map(WEIGHTIEST_FIRST.index, highlight["findings"]), default=0)

    found = sorted((highlight for result in results for highlight in _own(result)), key=weight)
    grave = [not highlight["findings"] or highlight["findings"][0] in _ALWAYS_SHOWN for highlight in found]
    others = [highlight for highlight, is_grave in zip(found, grave, strict=True) if not is_grave]
    return [highlight for highlight, is_grave in zip(found, grave, strict=True) if is_grave] + others[:_MOST_OTHERS]


def _own(result: Result) -> Iterator[Highlight]:
    own = [
        cited
        for cited in own_evidence(result)
        if "suicide_risk" in cited["supports"]
        or (cited["assertion"] == "present" and cited["finding"])
        or (cited["assertion"] == "past" and cited["finding"] in _ALWAYS_SHOWN)
    ]
    own += unplaced_evidence(result)
    for (turn, start, end, assertion), group in groupby(sorted(own, key=_stretch), key=_stretch):
        first, *_ = same = list(group)
        findings = sorted(filter(None, (cited["finding"] for cited in same)), key=WEIGHTIEST_FIRST.index)
        highlight = _highlight(result, turn, start, end, first.get("quote", ""))
        highlight["findings"], highlight["assertion"] = findings, assertion
        if "question" in first and "quote" in first:
            highlight["question"] = result["evidence"][first["question"]]["quote"]
        yield highlight


def _stretch(cited: Evidence) -> tuple[int, int, int, str]:
    return cited.get("turn", 0), cited["start"], cited["end"], cited["assertion"]
