"""Find the therapies, medicines, monitoring and safety steps of `terms.toml` in a text."""

import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

KINDS = ("safety", "medicine", "therapy", "monitoring")

_SOURCE = Path(__file__).with_name("terms.toml").read_text("utf-8")
_ONLY_IN_CAPITALS = frozenset(re.findall(r"=([A-Z]+)\b", _SOURCE))
_WORD = re.compile(r"[^\W\d_]+(?:['’]s\b)?|\d+")
_IGNORED = re.compile(r"a|an|the|his|her|their|your|(?:client|patient|pt)['’]s")
_WITHIN_A_PHRASE = re.compile(r"[^.,;!?()\n]*|\s*\n *")


class Term(NamedTuple):
    name: str
    kind: str
    broader: tuple[str, ...]  # nearest first


class Found(NamedTuple):
    term: Term
    start: int
    end: int


class _Word(NamedTuple):
    key: str
    start: int
    end: int


@lru_cache(1 << 16)
def _key(word: str) -> str:
    """One spelling for a word's plural and its British form; empty for a word that phrases ignore."""
    if word in _ONLY_IN_CAPITALS:
        return word
    word = word.casefold()
    if _IGNORED.fullmatch(word):
        return ""
    word = re.sub(r"['’]s$|(?<=\w\w[^s])s$", "", re.sub(r"ies$", "y", word))
    return re.sub(r"is(?=ation|e[dr]?$)", "iz", word.replace("iour", "ior"))


def _words(text: str) -> list[_Word]:
    return [_Word(key, *match.span()) for match in _WORD.finditer(text) if (key := _key(match[0]))]


def _spellings(phrases: str) -> Iterator[tuple[str, ...]]:
    for phrase in filter(str.strip, phrases.split(",")):
        slots = [[*slot.rstrip("?").split("|"), *[""] * slot.endswith("?")] for slot in phrase.split()]
        yield from (tuple(word.key for word in _words(" ".join(choice))) for choice in product(*slots))


def _load() -> tuple[dict[str, Term], dict[tuple[str, ...], Term | None]]:
    source = tomllib.loads(_SOURCE)
    terms: dict[str, Term] = {}
    phrases: dict[tuple[str, ...], Term | None] = dict.fromkeys(_spellings(source["decoys"]))
    for group in source["groups"]:
        broader = (within, *terms[within].broader) if (within := group.get("within")) else ()
        for name, others in group["terms"].items():
            terms[name] = Term(name, group["kind"], broader)
            phrases.update(dict.fromkeys(_spellings(f"{name},{others}"), terms[name]))
    return terms, phrases


TERMS, _PHRASES = _load()
_BEGINNINGS = {phrase[:length] for phrase in _PHRASES for length in range(1, len(phrase) + 1)}


def find_terms(text: str) -> Iterator[Found]:
    """In order, and never overlapping."""
    words, first = _words(text), 0
    while first < len(words):
        phrase = _longest_phrase(text, words, first)
        if term := _PHRASES.get(phrase):
            yield Found(term, words[first].start, words[first + len(phrase) - 1].end)
        first += len(phrase) or 1


def _longest_phrase(text: str, words: list[_Word], first: int) -> tuple[str, ...]:
    keys: tuple[str, ...] = ()
    longest = keys
    for at in range(first, len(words)):
        keys += (words[at].key,)
        if keys not in _BEGINNINGS or (at > first and not _WITHIN_A_PHRASE.fullmatch(text, words[at - 1].end, words[at].start)):
            break
        if keys in _PHRASES:
            longest = keys
    return longest
