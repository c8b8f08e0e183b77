"""What one plan of a pair proposes and the other does not."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from mhscore.plans.lexicon import KINDS
from mhscore.plans.mentions import Mention, find_mentions


class Quote(Struct, frozen=True):
    """`quote` is `text[start:end]`, and `term_start` and `term_end` are offsets in the same text."""

    quote: str
    start: int
    end: int
    term_start: int
    term_end: int


class Gap(Struct, frozen=True):
    term: str
    kind: str
    said: Quote
    ruled_out_by_other: Quote | None = None
    broader_in_other: Quote | None = None


class Gaps(NamedTuple):
    omitted: list[Gap]
    added: list[Gap]
    cautions_omitted: list[Gap]  # the reference rules it out, and the candidate is silent


class Plan:
    def __init__(self, text: str) -> None:
        self.text = text
        self.mentions = find_mentions(text)
        # The last word counts: "Discussed medication. She declined medication."
        final = {mention.term.name: mention for mention in self.mentions if mention.stance != "past"}
        self.planned = {name: mention for name, mention in final.items() if mention.stance == "planned"}
        self.implied = {name for mention in self.planned.values() for name in (mention.term.name, *mention.term.broader)}
        self.ruled_out = {name: mention for name, mention in final.items() if name not in self.implied}
        for mention in reversed(self.mentions):  # but the first proposal is the one to quote
            if mention.stance == "planned" and mention.term.name in self.planned:
                self.planned[mention.term.name] = mention

    def quote(self, mention: Mention) -> Quote:
        return Quote(self.text[mention.context.start : mention.context.end], *mention.context, *mention.span)

    def first_quote(self, among: dict[str, Mention], names: tuple[str, ...]) -> Quote | None:
        return next((self.quote(among[name]) for name in names if name in among), None)


def gaps_between(reference: Plan, candidate: Plan) -> Gaps:
    cautions = (
        Gap(name, mention.term.kind, reference.quote(mention))
        for name, mention in reference.ruled_out.items()
        if name not in candidate.implied and not candidate.first_quote(candidate.ruled_out, (name, *mention.term.broader))
    )
    found = (_only_in(reference, candidate), _only_in(candidate, reference), cautions)
    return Gaps(*(sorted(gaps, key=lambda gap: (KINDS.index(gap.kind), gap.said.term_start)) for gaps in found))


def _only_in(plan: Plan, other: Plan) -> Iterator[Gap]:
    """A broad term is not listed beside a narrower one: "an SSRI such as sertraline" is one gap."""
    covered = other.implied.union(*(mention.term.broader for mention in plan.planned.values()))
    for name, mention in plan.planned.items():
        if name not in covered:
            broader = mention.term.broader
            refusal = other.first_quote(other.ruled_out, (name, *broader))
            vaguer = None if refusal else other.first_quote(other.planned, broader)
            yield Gap(name, mention.term.kind, plan.quote(mention), refusal, vaguer)
