"""The OMOP CDM 5.4 `NOTE_NLP` table, as CSV."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from mhscore.results import Result, is_own
from mhscore.writers.delimited import as_text, write_rows

COLUMNS = (
    *("note_nlp_id", "note_id", "section_concept_id", "snippet", "offset", "lexical_variant", "note_nlp_concept_id"),
    *("note_nlp_source_concept_id", "nlp_system", "nlp_date", "nlp_datetime", "term_exists", "term_temporal", "term_modifiers"),
)
_TEXT_LIMIT = 250


def write_note_nlp(file: BinaryIO, results: Iterable[Result], started: str) -> None:
    def rows() -> Iterator[list[Any]]:
        mentions = ((result, mention) for result in results for mention in _mentions(result))
        for number, (result, mention) in enumerate(mentions, 1):
            row = {"note_nlp_id": number, "note_id": result["id"], "nlp_system": f"mhscore {result['bundle']}"}
            row |= {"nlp_date": started[:10], "section_concept_id": 0, "note_nlp_concept_id": 0, "note_nlp_source_concept_id": 0}
            row |= mention | {"term_modifiers": f"{mention['term_modifiers']};review={result['review']}"}
            yield [row.get(name) for name in COLUMNS]

    write_rows(file, COLUMNS, rows())


def _mentions(result: Result) -> Iterator[dict[str, Any]]:
    for cited in result.get("evidence", []):
        assertion, finding = cited["assertion"], cited["finding"] or "+".join(cited["supports"])
        where = f";turn={cited['turn']}" if "turn" in cited else ""
        if assertion in ("present", "past") and not is_own(result, cited):
            assertion = "other_person"
        quote = as_text(cited.get("quote", ""))[:_TEXT_LIMIT]
        yield {
            "snippet": quote,
            "offset": str(cited["start"]),
            "lexical_variant": quote or finding,
            "term_exists": "Y" if assertion in ("present", "past") else "N",
            "term_temporal": assertion if assertion in ("present", "past") else None,
            "term_modifiers": f"finding={finding};assertion={assertion};probability={cited['probability']}{where}",
        }
    # A note with no rows reads as a note with no findings, so unread text gets a row too.
    reasons = [result["reason"]] if "reason" in result else [stretch["reason"] for stretch in result.get("unread", [])]
    for reason in dict.fromkeys(reasons):
        yield {"lexical_variant": "not read", "term_modifiers": f"status={result['status']};unread={reason}"}
