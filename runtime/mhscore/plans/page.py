"""Choose what the page's pictures show."""

from collections.abc import Sequence
from itertools import islice

from mhscore.pages import render
from mhscore.plans.conclusion import p_text
from mhscore.plans.figures import Case, Figures

_HEAT_MAP_PAIRS = 50
_JOINED_PAIRS = 200
_BARS = 20
_HEAT_MAP_WORDS = 36


def build_page(figures: Figures) -> bytes:
    totals = sum(one.reference.content_words for one in figures.cases), sum(one.candidate.content_words for one in figures.cases)
    rates = [(one.word, 1000 * one.reference / totals[0], 1000 * one.candidate / totals[1]) for one in figures.words]
    each = max(1, _HEAT_MAP_WORDS // len(figures.topics))
    by_topic = {one.word: one.by_topic for one in figures.words}
    mapped = _spread_sample(figures.cases, _HEAT_MAP_PAIRS)
    return render(
        "plans.html",
        figures=figures,
        p_text=p_text,
        plan_topics={side: [(case.name, getattr(case, side).topics) for case in mapped] for side in ("reference", "candidate")},
        joined=_spread_sample(figures.cases, _JOINED_PAIRS),
        word_rates=sorted(rates, key=lambda row: -row[1] - row[2])[:_BARS],
        term_counts=[(one.term, one.reference, one.candidate) for one in figures.terms[:_BARS]],
        topic_words={word: by_topic[word] for topic in figures.topics for word in islice(topic.words, each)},
        differing=sorted((case for case in figures.cases if _has_news(case)), key=_concern, reverse=True),
    )


def _spread_sample(cases: Sequence[Case], most: int) -> list[Case]:
    size = min(most, len(cases))
    return [cases[at * len(cases) // size] for at in range(size)]


def _has_news(case: Case) -> bool:
    return bool(case.omitted or case.added or case.cautions_omitted or case.draft)


def _concern(case: Case) -> tuple[bool, bool, int]:
    return case.omits_safety, case.clashes, len(case.omitted) + len(case.cautions_omitted)
