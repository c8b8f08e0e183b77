"""Cut a text into plain and highlighted pieces here, because a browser counts offsets in other units."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from mhscore.results import Evidence, Unread

# Plain text; or text with its assertion and label; or None where text is left out.
Piece = str | tuple[str, str, str] | None

_CONTEXT = 160
_STRONGEST_FIRST = ("present", "past", "unread", "other_person", "denied", "hypothetical")
_PREFIXES = {"present": "", "past": "past: ", "unread": "not read: ", "other_person": "someone else: ", "denied": "denied: "}


class Highlight(NamedTuple):
    start: int
    end: int
    assertion: str
    label: str


def highlights(evidence: Sequence[Evidence], unread: Sequence[Unread] = ()) -> list[Highlight]:
    """One for each stretch of text, in order. Its label spells out what its style shows."""
    mentions = [(e["start"], e["end"], e["assertion"], _name(e)) for e in evidence]
    mentions += [(u["start"], u["end"], "unread", u["reason"]) for u in unread]
    mentions.sort(key=lambda mention: (mention[1], mention[0], _STRONGEST_FIRST.index(mention[2])))
    found = []
    for (start, end), same_place in groupby(mentions, key=lambda mention: mention[:2]):
        names = {kind: [m[3] for m in group] for kind, group in groupby(same_place, key=lambda mention: mention[2])}
        label = "; ".join(_PREFIXES.get(kind, "advice or question: ") + ", ".join(group) for kind, group in names.items())
        found.append(Highlight(start, end, next(iter(names)), label.replace("_", " ")))
    return found


def _name(cited: Evidence) -> str:
    return (cited["finding"] or "evidence") + " (the patient's)" * ("about" in cited)


def in_context(text: str, marks: Sequence[Highlight]) -> list[Piece]:
    """The whole text. Where two highlights overlap, the later one takes what is left."""
    pieces: list[Piece] = []
    done = 0
    for start, end, assertion, label in marks:
        if start > done:
            pieces.append(text[done:start])
        pieces.append((text[max(start, done) : end], assertion, label))
        done = end
    return [*pieces, text[done:]] if done < len(text) else pieces


def excerpts(pieces: Sequence[Piece]) -> list[Piece]:
    """Keep only the text near a highlight."""
    kept: list[Piece] = []
    for index, piece in enumerate(pieces):
        if not isinstance(piece, str) or len(piece) <= 3 * _CONTEXT:
            kept.append(piece)
            continue
        head = piece[:_CONTEXT].rsplit(" ", 1)[0] if index or len(pieces) == 1 else ""
        tail = piece[-_CONTEXT:].split(" ", 1)[-1] if index < len(pieces) - 1 else ""
        kept += [head, None, tail]
    return kept


def quotes_alone(evidence: Sequence[Evidence], marks: Sequence[Highlight]) -> list[Piece]:
    quotes = {(e["start"], e["end"]): e.get("quote") for e in evidence}
    pieces: list[Piece] = []
    for start, end, assertion, label in marks:
        pieces += [(quotes.get((start, end)) or f"characters {start} to {end}", assertion, label), None]
    return pieces[:-1]
