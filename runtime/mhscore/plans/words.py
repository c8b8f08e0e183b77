"""Reduce plans to the words that topics are made of."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from gensim.parsing.porter import PorterStemmer
from gensim.parsing.preprocessing import STOPWORDS

from mhscore.plans.gaps import Plan

Words = list[str]

_WORD = re.compile(r"[^\W\d_][^\W_]+(?:-[^\W_]+)*(?:['’][^\W\d_]+)?")
_CLINICAL = {"alone", "call", "cry", "empty", "fire", "interest", "serious", "thin"}
_FILLER = {"client", "clients", "patient", "patients", "pt", "therapist", "clinician", "mg", "include", "includes", "including"}
_STOP_WORDS = (STOPWORDS - _CLINICAL) | _FILLER


def content_words(plan: Plan) -> Words:
    """A treatment term is one word in brackets, under its usual name, so that nothing later splits or stems it."""
    words: Words = []
    at = 0
    for mention in plan.mentions:
        words += _ordinary(plan.text[at : mention.span.start])
        words.append(f"[{'no ' * (mention.stance == 'ruled_out')}{mention.term.name}]")
        at = mention.span.end
    return [*words, *_ordinary(plan.text[at:])]


def _ordinary(text: str) -> Iterator[str]:
    for match in _WORD.finditer(text):
        word, _, ending = match[0].replace("’", "'").partition("'")
        if word.casefold() not in _STOP_WORDS and ending.lower() != "t":
            yield word if word.isupper() else word.casefold()


def merge_forms(documents: Sequence[Words]) -> list[Words]:
    """Words with one stem all take the commonest of their forms, which reads better than the stem."""
    counts = Counter(word for words in documents for word in words)
    stem = PorterStemmer().stem
    families: defaultdict[str, Words] = defaultdict(list)
    for word in sorted(counts, key=lambda word: (-counts[word], word)):
        families[word if word.startswith("[") else stem(word)].append(word)
    usual = {word: family[0].strip("[]") for family in families.values() for word in family}
    return [[usual[word] for word in words] for words in documents]
