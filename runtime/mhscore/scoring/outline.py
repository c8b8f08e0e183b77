"""What every result holds, whether its record was plain text, a conversation or unreadable."""

from mhscore.records import Problem, Record
from mhscore.results import SCHEMA_VERSION, Result, rounded
from mhscore.scoring.assessment import Assessment
from mhscore.scoring.review import priority


def not_scored(record: Record, bundle_id: str, problem: Problem) -> Result:
    result = _outline(record, bundle_id, "not_scored", "manual", priority("manual"))
    result["reason"], result["message"] = problem.reason, problem.message
    return result


def scored(record: Record, bundle_id: str, assessment: Assessment, level: str, place: float) -> Result:
    result = _outline(record, bundle_id, "scored", level, place)
    result["scores"] = assessment.scores
    result["signals"] = {name: rounded(assessment.signals.peaks[name]) for name in assessment.known_signals}
    return result


def _outline(record: Record, bundle_id: str, status: str, level: str, place: float) -> Result:
    result = Result(
        schema=SCHEMA_VERSION,
        id=record.id,
        source=record.source,
        line=record.line,
        bundle=bundle_id,
        status=status,
        review=level,
        priority=place,
    )
    if record.person is not None:
        result["person"] = record.person
    if record.time is not None:
        result["time"] = record.time
    if record.kept:
        result["fields"] = dict(record.kept)
    if record.markup:
        result["markup"] = record.markup
    return result
