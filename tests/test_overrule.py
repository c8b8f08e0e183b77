"""How a classifier's verdicts enter a result."""

import json
import re

import jsonschema
import pytest

from mhscore import Record, Turn
from mhscore.classifiers.protocol import TARGETS, Judged
from mhscore.sentences import Span
from support import LOW, PLAN, QUIET, ROOT, SPANISH

SCHEMA = json.loads((ROOT / "runtime/mhscore/result.schema.json").read_text())


class ByWord:
    """Judges each line by whether it holds "sutures"."""

    def __init__(self, targets, pooling="max", sure=0.9):
        self.targets, self.pooling, self.sure = targets, pooling, sure

    def judge(self, conversations):
        lines = (
            [(at, line) for at, turn in enumerate(turns) for line in re.finditer(".+", turn.text)] for turns in conversations
        )
        return [[Judged(at, Span(*line.span()), self._odds("sutures" in line[0])) for at, line in own] for own in lines]

    def _odds(self, found):
        top = self.sure if found else 1 - self.sure
        return {target: [1 - top, *[0] * (len(TARGETS[target]) - 2), top] for target in self.targets}


def scored(scorer, classifier, record):
    [result] = scorer.pipeline.with_classifier(classifier).score_all([record])
    jsonschema.validate(result, SCHEMA)
    return result


def test_it_decides_its_own_target_and_the_encoder_still_sees_risk(scorer):
    result = scored(scorer, ByWord(("depression",)), Record(f"{PLAN}\n{QUIET}"))
    assert (result["review"], result["scores"]["depression"]) == ("urgent", {"label": "detected", "p_detected": 0.9})
    assert [cited["quote"] for cited in result["evidence"] if "depression" in cited["supports"]] == [QUIET]
    cleared = scored(scorer, ByWord(("depression",)), Record(LOW))
    assert (cleared["review"], cleared["explanations"]) == ("none", [])
    assert not any("depression" in cited["supports"] for cited in cleared["evidence"])


@pytest.mark.parametrize(("pooling", "review"), [("max", "routine"), ("mean", "none")])
def test_chunks_are_pooled_as_it_asks(scorer, pooling, review):
    assert scored(scorer, ByWord(("stress",), pooling), Record(f"Seen today.\nKnee is better.\n{QUIET}"))["review"] == review


def test_a_phq4_total_of_six_is_flagged_and_explained(scorer):
    result = scored(scorer, ByWord(("phq4_level", "worry")), Record(QUIET))
    assert (result["review"], result["scores"]["phq4_level"]["label"]) == ("routine", "severe")
    assert result["scores"]["phq4_estimate"]["items"]["worry"] == 3 and "PHQ-4" in result["explanations"][0]["text"]


def test_it_cannot_make_unread_text_look_read(scorer):
    assert scored(scorer, ByWord(("stress",), sure=0.1), Record(SPANISH))["reason"] == "unsupported_language"
    assert scored(scorer, ByWord(("stress",), sure=float("nan")), Record(QUIET))["reason"] == "model_fault"


def test_it_has_no_say_on_a_turn_that_only_asks(scorer):
    turns = [Turn("Nurse", "Have you felt depressed since the sutures came out?"), Turn("Sam", QUIET)]
    speakers = scored(scorer, ByWord(("depression",)), Record(turns=turns))["speakers"]
    assert [one["scores"]["depression"]["label"] for one in speakers.values()] == ["not_detected", "detected"]
