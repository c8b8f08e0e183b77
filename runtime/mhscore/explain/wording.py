"""The words of the built-in explanations. They never repeat the patient's text."""

from typing import NamedTuple

PHRASES = {
    "death_wish": "a wish to be dead",
    "suicidal_thoughts": "thoughts of suicide",
    "suicidal_method": "thoughts of a suicide method",
    "suicidal_intent": "an intention to die by suicide",
    "suicidal_plan": "a suicide plan",
    "suicide_preparation": "goodbyes or preparation for suicide",
    "suicide_attempt": "a suicide attempt",
    "self_harm": "self-harm",
    "low_mood": "low mood or active depression",
    "low_interest": "loss of interest or pleasure",
    "sleep": "disturbed sleep",
    "fatigue": "tiredness or low energy",
    "appetite": "a change in appetite",
    "worthlessness": "feelings of worthlessness or guilt",
    "concentration": "trouble concentrating",
    "psychomotor": "slowed or restless movement",
    "nervousness": "nervousness or active anxiety",
    "worry": "persistent worry",
    "panic": "panic attacks",
    "stress": "feeling stressed or overwhelmed",
    "hopelessness": "hopelessness",
    "burden": "feeling like a burden",
    "isolation": "loneliness or withdrawal",
}

_CONSEQUENCES = {
    "risk_high": "which indicates high suicide risk",
    "risk_moderate": "which indicates at least moderate suicide risk",
    "risk_low": "which indicates current suicide risk",
    "earlier_attempt": "which indicates at least moderate suicide risk",
    "self_harm": "which needs prompt review",
    "past_thoughts": "which is noted as history",
    "depression": "which points to depression",
    "anxiety": "which points to anxiety",
    "stress": "which points to stress",
    "hopelessness": "which merits review",
    "phq4": "which points to a PHQ-4 total of 6 or more",
}
SIGNALS_BY_URGENCY = tuple(_CONSEQUENCES)


def sentence(finding: str | None, assertion: str, signal: str | None) -> str:
    if finding is None:
        return f"The quoted text resembles the labelled examples, {_CONSEQUENCES[signal or 'depression']}."
    consequence = _CONSEQUENCES[signal] if signal else "which adds to the signs of depression"
    return f"The text describes {PHRASES[finding]}{' in the past' if assertion == 'past' else ''}, {consequence}."


class Topic(NamedTuple):
    criteria: tuple[str, ...]
    demonstrations: tuple[str, ...]


_SUICIDE = Topic(
    ("The patient wishes to be dead or thinks of suicide.", "The patient intends, has planned or has just attempted suicide."),
    ("She says that she has decided to end her life, so the risk is high.", "He wants to die, which puts him at risk."),
)
_HISTORY = Topic(
    ("The patient attempted suicide years ago.", "The patient once had suicidal thoughts or harmed themselves."),
    ("She tried to end her life as a teenager, which still raises her risk.",),
)
_DEPRESSION = Topic(
    ("The patient feels low or hopeless on most days.", "The patient has lost interest, sleep, appetite and energy."),
    ("He has felt empty for weeks and enjoys nothing, which suggests depression.",),
)
TOPICS = {
    "risk_high": _SUICIDE,
    "risk_moderate": _SUICIDE,
    "risk_low": _SUICIDE,
    "earlier_attempt": _HISTORY,
    "past_thoughts": _HISTORY,
    "self_harm": Topic(
        ("The patient injures themselves on purpose without meaning to die.",),
        ("She has been hurting herself to cope, which needs attention today.",),
    ),
    "depression": _DEPRESSION,
    "hopelessness": _DEPRESSION,
    "phq4": _DEPRESSION,
    "anxiety": Topic(
        ("The patient feels nervous or on edge, or has panic attacks.", "The patient cannot stop worrying."),
        ("She is tense all day and dreads the worst, which suggests anxiety.",),
    ),
    "stress": Topic(
        ("The patient feels overwhelmed and is struggling to cope with pressure.",),
        ("He cannot keep up with work and bills, which suggests stress.",),
    ),
}
