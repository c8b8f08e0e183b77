"""Say what the figures show, and no more."""

from collections.abc import Iterator, Sequence

from mhscore.plans.figures import Entropy, Figures, Verdict
from mhscore.plans.statistics import ALPHA

_MOST_TERMS_NAMED = 5


def verdict(found: Sequence[int]) -> Verdict:
    """A difference counts if at most one seed misses it, and none finds the opposite."""
    if abs(sum(found)) >= len(found) - 1:
        return "higher" if sum(found) > 0 else "lower"
    return "unsteady" if any(found) else "not_shown"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def conclude(figures: Figures) -> list[str]:
    return [*_drafts(figures), _gaps(figures), *_terms(figures), _length(figures), *_topics(figures)]


def _drafts(figures: Figures) -> Iterator[str]:
    if figures.drafted_by:
        cut = sum(not case.draft.finished for case in figures.cases if case.draft)
        warning = f" {cut:,} of {figures.pairs:,} ran out of room, so they may lack steps that the model would have written."
        yield "The candidates are a language model's drafts, for evaluation only." + warning * bool(cut)


def _gaps(figures: Figures) -> str:
    cases = figures.cases
    omits, adds = sum(bool(case.omitted) for case in cases), sum(bool(case.added) for case in cases)
    unsafe, clashes = sum(case.omits_safety for case in cases), sum(case.clashes for case in cases)
    return (
        f"The candidate leaves out a treatment step that the reference names in {omits:,} of {len(cases):,} pairs, "
        f"and adds one in {adds:,}."
        + f" It leaves out a safety step in {unsafe:,}." * bool(unsafe)
        + f" One plan proposes what the other rules out in {clashes:,}." * bool(clashes)
    )


def _terms(figures: Figures) -> Iterator[str]:
    clear = sorted((term for term in figures.terms if term.adjusted_p < ALPHA), key=lambda term: term.adjusted_p)
    for word, more in (("less", False), ("more", True)):
        if terms := [term for term in clear if (term.candidate > term.reference) == more]:
            named = [f"{term.term} ({term.candidate:,} plans against {term.reference:,})" for term in terms[:_MOST_TERMS_NAMED]]
            others = f", and {len(terms) - len(named)} more" * (len(terms) > len(named))
            yield f"Candidates propose these {word} often, beyond chance: {', '.join(named)}{others}."


def _length(figures: Figures) -> str:
    length = figures.length
    opening = {1: "Candidates are longer", -1: "Candidates are shorter", 0: "No difference in length was shown"}[length.direction]
    medians = f"{length.candidate.median:,g} words against {length.reference.median:,g}"
    return f"{opening}: a median of {medians} ({p_text(length.wilcoxon_p)})."


def _topics(figures: Figures) -> Iterator[str]:
    if all(case.reference.topics == case.candidate.topics for case in figures.cases):
        yield "There is no difference in topics: both plans of every pair have identical topic shares."
        return
    yield _mix(figures)
    whole, matched = figures.entropy, figures.length_matched
    yield f"As written, {_spread(whole)}"
    yield f"With each pair cut to equal length, {_spread(matched)}"
    if whole.verdict in ("higher", "lower"):
        if matched.verdict == whole.verdict:
            yield "So length alone does not explain the difference in spread."
        else:
            yield "So the difference in spread does not hold at equal length, and may come from length alone."
    yield "Spread over topics is not quality: only a clinician can say whether a plan is right."


def _mix(figures: Figures) -> str:
    whole, matched = (
        [int(seed.permutation_p < ALPHA) for seed in one.topic_mix] for one in (figures.entropy, figures.length_matched)
    )
    seeds = f"{sum(whole)} of {len(whole)} fits find a difference as written, and {sum(matched)} at equal length"
    if not verdict(whole) == verdict(matched) == "higher":
        return f"No steady difference in which topics the sides dwell on was shown ({seeds}). That does not make them alike."
    ranked = sorted(enumerate(figures.topics, 1), key=lambda item: item[1].candidate_share - item[1].reference_share)
    less, more = (f"topic {number} ({', '.join([*topic.words][:3])})" for number, topic in (ranked[0], ranked[-1]))
    return f"The sides differ in which topics they dwell on ({seeds}). Candidates lean to {more}, and references to {less}."


def _spread(entropy: Entropy) -> str:
    first, found = entropy.comparison, [seed.direction for seed in entropy.seeds]
    bits = "entropy {value:+.2f} bits, 95% interval {low:+.2f} to {high:+.2f}".format_map(first.mean_difference)
    figure = f"{bits}, paired {p_text(first.wilcoxon_p)}"
    if entropy.verdict == "not_shown":
        return (
            f"no difference in spread over topics was shown ({figure}). That is not evidence that the two sides are alike: "
            f"a difference of under {first.detectable_difference:.2f} bits could well be missed with this many pairs."
        )
    if entropy.verdict == "unsteady":
        return (
            f"the result depends on the random seed: of {len(found)} fits, {found.count(1)} found candidates spread over more "
            f"topics, {found.count(-1)} over fewer, and {found.count(0)} could not tell (the first: {figure}). "
            "That shows neither a difference nor that the two sides are alike."
        )
    way = "spread over more topics than" if entropy.verdict == "higher" else "keep to fewer topics than"
    return f"candidates {way} references, in {abs(sum(found))} of {len(found)} fits (the first: {figure})."
