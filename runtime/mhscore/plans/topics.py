"""One LDA model over both sides. It never learns which side a plan is on, or where it stood in the file."""

import logging
import math
import random
from collections.abc import Sequence

import numpy as np
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel, LdaModel
from scipy.stats import entropy

from mhscore.plans.words import Words
from mhscore.validation.metrics import Numbers

TOPIC_COUNTS = (3, 4, 5, 6, 8, 10)
TOP_WORDS = 10

_DOCUMENT_PRIOR = 0.5
_WORD_PRIOR = 0.1
_VISITS = 3000  # a fit goes over the plans until it has read this many
_MOST_PASSES = 30
_CHUNK = 200

# Its log lists words from the plans.
logging.getLogger("gensim").setLevel(logging.ERROR)


class Corpus:
    def __init__(self, documents: Sequence[Words]) -> None:
        self.shuffled = sorted(documents)
        random.Random(0).shuffle(self.shuffled)
        self.dictionary = Dictionary(self.shuffled, prune_at=None)
        self.bags = [tuple(self.dictionary.doc2bow(words)) for words in self.shuffled]
        # Inference starts from random values, so equal plans are inferred once, and come out equal.
        rows = {bag: row for row, bag in enumerate(dict.fromkeys(self.bags))}
        self.distinct = [*rows]
        self.rows = [rows[tuple(self.dictionary.doc2bow(words))] for words in documents]


class Topics:
    def __init__(self, corpus: Corpus, count: int, seed: int) -> None:
        self._corpus = corpus
        self._model = LdaModel(
            corpus.bags,
            count,
            corpus.dictionary,
            chunksize=_CHUNK,
            passes=min(_MOST_PASSES, math.ceil(_VISITS / len(corpus.bags))),
            alpha=_DOCUMENT_PRIOR,
            eta=_WORD_PRIOR,
            eval_every=None,
            gamma_threshold=0.01,
            random_state=seed,
            dtype=np.float64,
        )

    def word_probabilities(self) -> list[dict[str, float]]:
        """For each topic, every word, likeliest first."""
        words = self._corpus.dictionary
        return [{words[at]: float(row[at]) for at in np.argsort(-row, kind="stable")} for row in self._model.get_topics()]

    def shares(self) -> Numbers:
        """The share of each plan's words that each topic takes. The prior is removed, or short plans would look even."""
        counts = np.maximum(self._model.inference(self._corpus.distinct)[0] - _DOCUMENT_PRIOR, 0)
        shares: Numbers = (counts / counts.sum(1, keepdims=True))[self._corpus.rows]
        return shares


def entropies(shares: Numbers) -> Numbers:
    """In bits, rounded as the report gives them, so that its statistics can be checked from its own figures."""
    bits: Numbers = entropy(shares, base=2, axis=1).round(6)
    return bits


def coherences(corpus: Corpus, models: Sequence[Topics]) -> list[float]:
    """Each model's mean C_v, from one pass over the plans."""
    tops = [[[*words][:TOP_WORDS] for words in model.word_probabilities()] for model in models]
    every = [top for own in tops for top in own]
    judge = CoherenceModel(topics=every, texts=corpus.shuffled, dictionary=corpus.dictionary, topn=TOP_WORDS, processes=1)
    scores = iter(judge.get_coherence_per_topic())
    return [round(float(np.mean([next(scores) for _ in own])), 4) for own in tops]


def cut_to_match(first: Words, second: Words, seed: int) -> list[Words]:
    """Keep a random choice of the longer plan's words, as many as the shorter has."""
    size = min(len(first), len(second))
    return [random.Random(f"{seed} {words}").sample(words, size) for words in (first, second)]
