"""A record before the encoder: its sentences and windows, and whatever cannot be read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mhscore.records import MAX_CHARACTERS, MAX_TURNS, Problem, Record, Turn
from mhscore.scoring.legibility import unreadable, unreadable_turn
from mhscore.sentences import Span
from mhscore.windows import Window, Windower


@dataclass(frozen=True)
class Prepared:
    record: Record
    problem: Problem | None = None
    turns: Sequence[Turn] = ()  # one that cannot be read has a problem, and no text unless only its end is lost
    places: list[int] = field(default_factory=list)  # the turn of each sentence
    spans: list[Span] = field(default_factory=list)
    windows: list[Window] = field(default_factory=list)


def prepare(record: Record, windower: Windower) -> Prepared:
    if record.turns is None:
        if problem := record.problem or unreadable(record.text):
            return Prepared(record, problem)
        spans, tokens = windower.sentences(record.text)
        return Prepared(record, None, [Turn(None, record.text)], [0] * len(spans), spans, windower.windows(tokens))
    if problem := record.problem or _refusal(record, windower):
        return Prepared(record, problem)
    turns = _legible(record.turns)
    if not any(character.isalpha() for turn in turns for character in turn.text):
        problems = (turn.problem for turn in turns if turn.problem and turn.problem.reason != "empty")
        return Prepared(record, next(problems, Problem("empty")))
    places, spans, tokens = windower.conversation(turns)
    return Prepared(record, None, turns, places, spans, windower.windows(tokens))


def speaker_key(name: str) -> str:
    """One speaker's name is often typed in several ways."""
    return " ".join(name.split()).removesuffix(":").casefold()


def _refusal(record: Record, windower: Windower) -> Problem | None:
    if len(record.turns or ()) > MAX_TURNS:
        return Problem("too_large", f"The conversation is over the limit of {MAX_TURNS:,} turns.")
    if record.size > MAX_CHARACTERS:
        return Problem("too_large")
    if windower.spec.turn_token is None:
        return Problem("unsupported_format", "This bundle cannot read conversations; use the starter, or one made from it now.")
    return None


def _legible(turns: Sequence[Turn]) -> list[Turn]:
    names: dict[str, str] = {}
    legible, was_asked = [], False
    for speaker, text, problem in turns:
        name = names.setdefault(key, speaker.strip()) if speaker and (key := speaker_key(speaker)) else None
        # What is left of a turn that was cut off is still read.
        refusal = problem if problem and problem.reason != "missing_part" else unreadable_turn(text, was_asked)
        legible.append(Turn(name, "" if refusal else text, problem or refusal))
        was_asked = "?" in text or (was_asked and bool(refusal))
    return legible
