"""What the encoder says about each sentence: signals, which decide labels, and findings, which describe them."""

from dataclasses import dataclass

RUNGS = (
    "death_wish",
    "suicidal_thoughts",
    "suicidal_method",
    "suicidal_intent",
    "suicidal_plan",
    "suicide_preparation",
    "suicide_attempt",
)
FINDINGS = (
    *RUNGS,
    "self_harm",
    "low_mood",
    "low_interest",
    "sleep",
    "fatigue",
    "appetite",
    "worthlessness",
    "concentration",
    "psychomotor",
    "nervousness",
    "worry",
    "panic",
    "stress",
    "hopelessness",
    "burden",
    "isolation",
)
ASSERTIONS = ("other_person", "denied", "hypothetical", "past", "present")

RISK_LEVELS = ("not_detected", "low", "moderate", "high")
CONDITIONS = ("depression", "anxiety", "stress")
LABELLED_HEADS = ("suicide_risk", *CONDITIONS)
HEADS = (*LABELLED_HEADS, "phq4_estimate", "findings")
REVIEW_LEVELS = ("urgent", "same_day", "manual", "history", "routine", "none")

PHQ4_ITEMS = {"nervous": "nervousness", "worry": "worry", "low_interest": "low_interest", "low_mood": "low_mood"}
FREQUENCIES = (1, 2, 3)
PHQ4_BANDS = ("none", "mild", "moderate", "severe")

LABELS: dict[str, tuple[str, ...]] = {
    "suicide_risk": RISK_LEVELS,
    **dict.fromkeys(CONDITIONS, ("not_detected", "detected")),
    "phq4_estimate": PHQ4_BANDS,
    "findings": FINDINGS,
}


@dataclass(frozen=True)
class Signal:
    """True of a sentence that holds any of `findings` with `assertion`."""

    head: str
    findings: tuple[str, ...]
    assertion: str = "present"


SIGNALS = {
    "risk_low": Signal("suicide_risk", RUNGS),
    "risk_moderate": Signal("suicide_risk", RUNGS[2:]),
    "risk_high": Signal("suicide_risk", RUNGS[3:]),
    "earlier_attempt": Signal("findings", RUNGS[5:], "past"),
    "past_thoughts": Signal("findings", (*RUNGS[:5], "self_harm"), "past"),
    "self_harm": Signal("findings", ("self_harm",)),
    "hopelessness": Signal("findings", ("hopelessness",)),
    "depression": Signal("depression", ("low_mood", "low_interest")),
    "anxiety": Signal("anxiety", ("nervousness", "worry", "panic")),
    "stress": Signal("stress", ("stress",)),
}
# Each means "this level or above".
RISK_LADDER = ("risk_low", "risk_moderate", "risk_high")

FOREIGN = "foreign"  # the sentence is not English

COLUMNS = (
    *SIGNALS,
    *(f"{item}>={frequency}" for item in PHQ4_ITEMS for frequency in FREQUENCIES),
    *(f"{finding}:{assertion}" for finding in FINDINGS for assertion in ASSERTIONS),
    FOREIGN,
)
COLUMN = {name: index for index, name in enumerate(COLUMNS)}
SIGNAL_COLUMNS = slice(0, len(SIGNALS))
ITEM_COLUMNS = slice(SIGNAL_COLUMNS.stop, SIGNAL_COLUMNS.stop + len(PHQ4_ITEMS) * len(FREQUENCIES))
FINDING_COLUMNS = slice(ITEM_COLUMNS.stop, COLUMN[FOREIGN])
COLUMN_HEADS = (
    *(signal.head for signal in SIGNALS.values()),
    *("phq4_estimate" for _ in COLUMNS[ITEM_COLUMNS]),
    *("findings" for _ in COLUMNS[FINDING_COLUMNS]),
    "language",
)
