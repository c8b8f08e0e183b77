"""Find which field holds the text, the id, the person and the time."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from mhscore.errors import MhscoreError

_CERTAIN_TEXT = ("text", "notetext", "notetxt")
_LIKELY_TEXT = (
    *("note", "notes", "body", "content", "contents", "message", "narrative", "comment", "comments", "transcript", "post"),
    *("response", "report", "freetext", "notebody", "notecontent", "clinicalnote", "clinicalnotes", "progressnote"),
    *("messagetext", "messagebody", "reporttext", "documenttext", "transcription", "blobcontents"),
)
TURNS = "turns"
_ID = ("id", "noteid", "documentid", "docid", "messageid", "recordid", "eventid", "rowid", "notecsnid")
_PERSON = ("personid", "patientid", "patid", "mrn", "patmrnid", "subjectid", "participantid", "person")
_TIME = (
    "notedatetime",
    "notedate",
    "datetime",
    "timestamp",
    "date",
    "contactdate",
    "charttime",
    "chartdate",
    "createdat",
    "time",
)
_NUMBER_OR_DATE = re.compile(r"\d[\d/.:,TZ+ -]*")
_NAME = re.compile(r"[\w.#/()-]{1,40}(?: [\w.#/()-]{1,20}){0,2}")
_MOST_LISTED = 30


class FieldError(MhscoreError):
    """The fields of a row do not say where its text is."""


@dataclass(frozen=True)
class Fields:
    """Field names. As a request, None means the usual name; as an answer, that there is none."""

    text: str | None = None
    id: str | None = None
    person: str | None = None
    time: str | None = None
    keep: tuple[str, ...] = ()
    patient_speaker: str | None = None  # not a field: whose chart a conversation is


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def find(wanted: str, names: Sequence[str]) -> str | None:
    if wanted in names:
        return wanted
    return next((name for name in names if plain(name) == plain(wanted)), None)


def text_fields(names: Sequence[str], wanted: str | None) -> list[str]:
    if wanted in names:
        return [name for name in names if name == wanted]
    for tier in [(plain(wanted),)] if wanted else (_CERTAIN_TEXT, _LIKELY_TEXT, (TURNS,)):
        if found := [name for name in names if plain(name) in tier]:
            return found
    return []


def is_certain(name: str) -> bool:
    return plain(name) in _CERTAIN_TEXT


def is_turns(name: str | None) -> bool:
    return name is not None and plain(name) == TURNS


def is_usual(name: str) -> bool:
    return plain(name) in (*_CERTAIN_TEXT, *_ID, *_PERSON, *_TIME)


def is_value(cell: str) -> bool:
    return _NUMBER_OR_DATE.fullmatch(cell) is not None


def listing(names: Collection[str]) -> str:
    """In a file that has no header, the names are a patient's data."""
    filled = [name.strip() for name in names if name.strip()]
    surely_names = any(map(is_usual, filled))
    if not surely_names and any(map(is_value, filled)):
        return "not shown, as the header row seems to be missing"
    shown = [name if _NAME.fullmatch(name) and (surely_names or name.count(" ") < 2) else "(not shown)" for name in filled]
    return ", ".join(shown[:_MOST_LISTED]) + (", ..." if len(shown) > _MOST_LISTED else "") or "none"


def ambiguous(names: Collection[str]) -> FieldError:
    return FieldError(f"Several fields could hold the text ({listing(names)}); name one with --text-field.")


def resolver(request: Fields) -> Callable[[tuple[str, ...]], Fields]:
    @lru_cache(256)
    def resolve(names: tuple[str, ...]) -> Fields:
        def choose(wanted: str | None, usual: Sequence[str]) -> str | None:
            return next(filter(None, (find(name, names) for name in ([wanted] if wanted else usual))), None)

        texts = text_fields(names, request.text)
        if len(texts) > 1:
            raise ambiguous(texts)
        return Fields(
            texts[0] if texts else None,
            choose(request.id, _ID),
            choose(request.person, _PERSON),
            choose(request.time, _TIME),
            tuple(find(name, names) or "" for name in request.keep),
        )

    return resolve
