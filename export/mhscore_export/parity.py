"""Compare a compiled model's results with its checkpoint's."""

from collections.abc import Sequence

from mhscore.errors import MhscoreError
from mhscore.records import Record
from mhscore.scheme import LABELLED_HEADS
from mhscore.scoring.pipeline import Pipeline

LEAST_AGREEMENT = 0.99
# Labels that rarely fire agree by default, so the probabilities must stay close as well.
MOST_MEAN_CHANGE = 0.02


def check_parity(compiled: Pipeline, reference: Pipeline, records: Sequence[Record]) -> dict[str, float]:
    agreed, changes = [], []
    for ours, theirs in zip(compiled.score_all(records), reference.score_all(records), strict=True):
        for head, expected in theirs.get("scores", {}).items():
            if head in LABELLED_HEADS:
                actual = ours.get("scores", {}).get(head)
                agreed.append(actual is not None and actual["label"] == expected["label"])
                changes.append(abs(actual["p_detected"] - expected["p_detected"]) if actual else 1.0)
    if not agreed:
        raise MhscoreError("The checkpoint scored none of the check texts, so the bundle cannot be checked.")
    agreement, mean_change = sum(agreed) / len(agreed), sum(changes) / len(changes)
    if agreement < LEAST_AGREEMENT or mean_change > MOST_MEAN_CHANGE:
        raise MhscoreError(
            f"The compiled model is refused: it keeps {agreement:.1%} of the checkpoint's labels ({LEAST_AGREEMENT:.0%} "
            f"needed) and moves probabilities by {mean_change:.3f} on average ({MOST_MEAN_CHANGE} allowed)."
        )
    return {
        "texts": len(records),
        "label_agreement": round(agreement, 4),
        "mean_change": round(mean_change, 4),
        "largest_change": round(max(changes), 4),
    }
