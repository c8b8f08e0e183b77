"""From pairs of plans to every figure of the report."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from mhscore.errors import MhscoreError
from mhscore.plans import statistics
from mhscore.plans.conclusion import conclude, verdict
from mhscore.plans.figures import Case, Draft, Entropy, Figures, Side, TermCount, Topic, WordCount
from mhscore.plans.gaps import Plan, gaps_between
from mhscore.plans.lexicon import TERMS
from mhscore.plans.pairs import Entry, LeftOut, Pair, require_enough
from mhscore.plans.topics import TOP_WORDS, TOPIC_COUNTS, Corpus, Topics, coherences, cut_to_match, entropies
from mhscore.plans.words import Words, content_words, merge_forms
from mhscore.validation.metrics import Numbers

SEEDS = 5
_COMMONEST_WORDS = 25  # of each side


class _Read(NamedTuple):
    pair: Pair
    plans: tuple[Plan, Plan]
    words: tuple[Words, Words]


def analyse(entries: Sequence[Entry], topic_count: int | None = None, seed: int = 0, drafted_by: str | None = None) -> Figures:
    """Throughout, a list over plans alternates: a reference, then its candidate."""
    require_enough(entries)
    read = [_read(entry) if isinstance(entry, Pair) else entry for entry in entries]
    require_enough(read)
    kept = [one for one in read if isinstance(one, _Read)]
    documents = merge_forms([words for one in kept for words in one.words])
    corpus = Corpus(documents)
    if len(corpus.dictionary) < TOP_WORDS:
        raise MhscoreError(f"The plans hold under {TOP_WORDS} different words, which is too few to find topics in.")

    models = {count: Topics(corpus, count, seed) for count in ([topic_count] if topic_count else TOPIC_COUNTS)}
    coherence = dict(zip(models, coherences(corpus, [*models.values()]), strict=True))
    count = max(coherence, key=coherence.__getitem__)
    shares = models[count].shares()
    order = np.argsort(-shares.mean(0), kind="stable")
    shares, probabilities = shares[:, order], models[count].word_probabilities()
    probabilities = [probabilities[at] for at in order]

    seeds = range(seed, seed + SEEDS)
    whole = [shares, *(Topics(corpus, count, other).shares() for other in seeds[1:])]
    matched = [_matched_shares(documents, count, one) for one in seeds]
    lengths = np.array([len(plan.text.split()) for one in kept for plan in one.plans], float)
    sides = [
        Side(int(length), len(words), float(bits), float(cut), row.round(4).tolist())
        for length, words, bits, cut, row in zip(
            lengths, documents, entropies(shares), entropies(matched[0]), shares, strict=True
        )
    ]
    topics = [
        Topic({word: round(p, 5) for word, p in islice(words.items(), TOP_WORDS)}, *own.reshape(-1, 2).mean(0).round(4).tolist())
        for words, own in zip(probabilities, shares.T, strict=True)
    ]
    figures = Figures(
        conclusion=[],
        drafted_by=drafted_by,
        pairs=len(kept),
        left_out=[one for one in read if isinstance(one, LeftOut)],
        length=statistics.compare(lengths[::2], lengths[1::2]),
        entropy=_across_seeds(whole),
        length_matched=_across_seeds(matched),
        coherence=coherence,
        topics=topics,
        words=_word_counts(documents, probabilities),
        terms=_term_counts([one.plans for one in kept]),
        cases=[_case(*parts) for parts in zip(kept, sides[::2], sides[1::2], strict=True)],
    )
    return replace(figures, conclusion=conclude(figures))


def _read(pair: Pair) -> _Read | LeftOut:
    plans = Plan(pair.reference), Plan(pair.candidate)
    words = content_words(plans[0]), content_words(plans[1])
    if not all(words):
        return LeftOut(pair.id, pair.line, f"The {'candidate' if words[0] else 'reference'} holds only stop words or numbers.")
    return _Read(pair, plans, words)


def _matched_shares(documents: Sequence[Words], count: int, seed: int) -> Numbers:
    """The model is fitted again, since one fitted to whole plans suits the longer side better."""
    cut = [words for pair in zip(documents[::2], documents[1::2], strict=True) for words in cut_to_match(*pair, seed)]
    return Topics(Corpus(cut), count, seed).shares()


def _across_seeds(shares_by_seed: Sequence[Numbers]) -> Entropy:
    sides = [(bits[::2], bits[1::2]) for bits in map(entropies, shares_by_seed)]
    shifts = [statistics.shift(*both) for both in sides]
    mixes = [statistics.mix(shares[::2], shares[1::2]) for shares in shares_by_seed]
    return Entropy(verdict([one.direction for one in shifts]), statistics.compare(*sides[0]), shifts, mixes)


def _word_counts(documents: Sequence[Words], probabilities: Sequence[dict[str, float]]) -> list[WordCount]:
    """Each side's commonest words, and each topic's likeliest."""
    reference, candidate = (Counter(word for words in documents[side::2] for word in words) for side in (0, 1))
    chosen = {word for words in probabilities for word in islice(words, TOP_WORDS)}
    for counts in (reference, candidate):
        chosen.update(_commonest(counts, counts)[:_COMMONEST_WORDS])
    return [
        WordCount(word, reference[word], candidate[word], [round(words[word], 5) for words in probabilities])
        for word in _commonest(chosen, reference + candidate)
    ]


def _commonest(names: Iterable[str], counts: Counter[str]) -> list[str]:
    return sorted(names, key=lambda name: (-counts[name], name))


def _term_counts(pairs: Sequence[tuple[Plan, Plan]]) -> list[TermCount]:
    reference, candidate = (Counter(name for plans in pairs for name in plans[side].implied) for side in (0, 1))
    both = Counter(name for first, second in pairs for name in first.implied & second.implied)
    names = _commonest({name for plans in pairs for plan in plans for name in plan.planned}, reference + candidate)
    alone = [(reference[name] - both[name], candidate[name] - both[name]) for name in names]
    return [
        TermCount(name, TERMS[name].kind, reference[name], candidate[name], *only, p)
        for name, only, p in zip(names, alone, statistics.discordance_p(alone), strict=True)
    ]


def _case(read: _Read, reference: Side, candidate: Side) -> Case:
    pair = read.pair
    draft = None if pair.draft_finished is None else Draft(pair.candidate, pair.draft_finished)
    return Case(pair.id, pair.line, reference, candidate, *gaps_between(*read.plans), draft)
