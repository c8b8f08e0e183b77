import numpy as np
import pytest

from mhscore.explain.ranking import expected_reciprocal_ranks, rank
from support import LOW, PLAN


@pytest.mark.parametrize(
    ("relevances", "expected"),
    [((0.3, 0.5, 0.4), (0.25, 0.164062, 0.056510)), ((0.5, 0.4, 0.3), (0.416667, 0.107639, 0.038571))],
)
def test_expected_reciprocal_rank(relevances, expected):
    assert expected_reciprocal_ranks(relevances) == pytest.approx(expected, abs=1e-6)


def test_a_near_copy_gives_way_to_something_new():
    candidates = np.array([[1, 0], [1, 0], [0, 1]], np.float32)
    assert [index for index, _ in rank(candidates, [0.5, 0.4, 0.3])] == [0, 2, 1]


def test_the_most_urgent_reason_comes_first(scorer):
    [result] = scorer.score(f"{LOW} He is anxious all the time. {PLAN}")
    first, *others = result["explanations"]
    assert result["evidence"][first["evidence"][0]]["quote"] == PLAN
    scores = [explanation["score"] for explanation in result["explanations"]]
    assert len(others) >= 2 and scores == sorted(scores, reverse=True)
