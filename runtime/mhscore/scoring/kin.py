"""When a mother says "my son", she means the patient. The encoder cannot know that, since it never sees who speaks."""

import re

_PARENTS = "mother|mum|mom|father|dad|parents?"
_CHILDREN = "son|daughter|child|boy|girl|kid"
_PARTNERS = "husband|wife|partner|spouse|boyfriend|girlfriend"
_SIBLINGS = "brother|sister"


def _mine(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:my|our) (?:{words})\b(?!['’]s)", re.I)


_CALLS_THE_PATIENT = [
    (re.compile(rf"\b(?:{speaker})\b", re.I), _mine(patient))
    for speaker, patient in ((_PARENTS, _CHILDREN), (_CHILDREN, _PARENTS), (_PARTNERS, _PARTNERS), (_SIBLINGS, _SIBLINGS))
]
# Those who most often come with a patient.
MAY_BE_THE_PATIENT = _mine(f"{_CHILDREN}|{_PARTNERS}")


def words_for_patient(speaker: str) -> re.Pattern[str] | None:
    """For a speaker who is labelled by their tie to the patient."""
    return next((words for role, words in _CALLS_THE_PATIENT if role.search(speaker.replace("_", " "))), None)
