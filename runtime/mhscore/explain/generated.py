"""Replace a finished result's built-in explanations with a language model's, where those pass the checks."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from itertools import chain, cycle, islice
from threading import Lock
from typing import NamedTuple

from mhscore.bundle import Bundle
from mhscore.encoder import Floats
from mhscore.explain import prompts, wording
from mhscore.explain.checks import Checks, holds, quoted
from mhscore.explain.demonstrations import Demonstration, Retriever, text_vectors
from mhscore.explain.ranking import rank, relevance
from mhscore.llm.engine import load_model
from mhscore.results import Evidence, Explanation, Result, full_quote, rounded
from mhscore.scheme import CONDITIONS
from mhscore.scoring.evidence import SIGNAL_OF
from mhscore.scoring.pipeline import Pipeline

KEPT = 2
_SHOTS = 2
_LONGEST_QUOTE = 2000  # bytes, so that a prompt always fits


class Reason(NamedTuple):
    """What one built-in explanation rests on."""

    place: int  # among the result's explanations, where the most urgent is first
    signal: str
    finding: str | None
    quote: str
    shown: frozenset[str]  # the quote's signals and findings, and the record's level of risk


class Draft(NamedTuple):
    text: str
    reason: Reason


class GeneratedExplainer:
    def __init__(self, bundle: Bundle, pipeline: Pipeline, threads: int, on_gpu: bool) -> None:
        self.model = load_model(bundle, threads, on_gpu)
        self.outcomes: Counter[str] = Counter()  # of drafts: "passed", or a fault
        self._retriever = Retriever(bundle)
        self._checks = Checks(self._retriever.library.demonstrations)
        self._embed = partial(text_vectors, pipeline)
        self._embed_fixed = cache(self._embed)  # no patient's text passes through this
        self._lock = Lock()

    def improved(self, result: Result) -> Result:
        """A record with nothing to explain costs no language-model time."""
        if not (reasons := _reasons(result)):
            return result
        queries = self._embed([reason.quote for reason in reasons])
        # A model copies its demonstrations' conclusions, so they must share the reason's signal.
        retrieved = zip(reasons, self._retriever.ranked(queries), strict=True)
        best_first = ([one for one in ranked if one.signal == reason.signal][:_SHOTS] for reason, ranked in retrieved)
        # Every prompt begins with the same demonstrations, which are then read once.
        shots = [*dict.fromkeys(chain.from_iterable(zip(*best_first, strict=True)))][:_SHOTS]
        if not (drafts := self._sound_drafts([*islice(cycle(reasons), prompts.CANDIDATES)], shots)):
            return result
        criteria = wording.TOPICS[reasons[0].signal].criteria
        standards = self._embed_fixed(tuple(one.text for one in shots)), self._embed_fixed(criteria)
        return {**result, "explanations": _merged(result, self._best(drafts, queries[0], *standards))}

    def _sound_drafts(self, reasons: Sequence[Reason], shots: Sequence[Demonstration]) -> list[Draft]:
        requests = [prompts.Request(one.quote, prompts.stated(one.signal, one.finding), shots) for one in reasons]
        with self._lock:
            texts = prompts.write(self.model, requests)
            faults = [
                self._checks.fault(text, *request[:2], one.shown)
                for text, request, one in zip(texts, requests, reasons, strict=True)
            ]
            self.outcomes.update(fault or "passed" for fault in faults)
        return [*dict.fromkeys(Draft(text, one) for text, one, fault in zip(texts, reasons, faults, strict=True) if not fault)]

    def _best(self, drafts: Sequence[Draft], query: Floats, shots: Floats, criteria: Floats) -> list[tuple[Draft, float]]:
        vectors = self._embed([draft.text for draft in drafts])
        relevances = relevance(vectors, query, shots, criteria)
        relevances = [value + (draft.reason.place == 0) for value, draft in zip(relevances, drafts, strict=True)]
        return [(drafts[at], score) for at, score in rank(vectors, relevances)[:KEPT]]


def _reasons(result: Result) -> list[Reason]:
    reasons = []
    groups = [[result["evidence"][at] for at in one["evidence"]] for one in result.get("explanations", ())]
    risk = result.get("scores", {}).get("suicide_risk", {}).get("label")
    for place, group in enumerate(groups):
        best = max(group, key=lambda cited: cited["probability"])
        if "about" in best:  # a draft could not say who reported it
            continue
        if (signal := _signal(best)) and len((quote := full_quote(result, best)).encode()) <= _LONGEST_QUOTE:
            alike = (one for one in chain(*groups) if (one.get("turn"), one["end"]) == (best.get("turn"), best["end"]))
            shown = {name for one in alike for name in (_signal(one), one["finding"], risk) if name}
            reasons.append(Reason(place, signal, best["finding"], quote, frozenset(shown)))
    return reasons[: prompts.CANDIDATES]


def _signal(cited: Evidence) -> str | None:
    """Evidence that names no finding is explained by the condition that it supports, if any."""
    supported = next((head for head in cited["supports"] if head in CONDITIONS), None)
    return SIGNAL_OF.get((cited["finding"] or "", cited["assertion"]), supported)


def _merged(result: Result, kept: Sequence[tuple[Draft, float]]) -> list[Explanation]:
    """Each reason keeps its place, with its built-in explanation unless a generated one stands for it."""
    merged: list[Explanation] = []
    for place, built_in in enumerate(result["explanations"]):
        own = [(draft.text, score) for draft, score in kept if draft.reason.place == place]
        for text, score in own:
            quotes = {at: full_quote(result, result["evidence"][at]) for at in built_in["evidence"]}
            cited = [at for at, quote in quotes.items() if all(holds(quote, phrase) for phrase in quoted(text))]
            merged.append(Explanation(text=text, score=rounded(score), evidence=cited, by="language_model"))
        if not own:
            merged.append(built_in)
    return merged
