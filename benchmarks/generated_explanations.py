"""`batch --llm` on invented passages: python benchmarks/generated_explanations.py BUNDLE [FLAGGED_RECORDS] [dev|test]"""

import random
import sys
from itertools import islice

from measure import seconds
from mhscore import Scorer
from mhscore.results import Result
from mhscore_train.examples import SPLITS
from mhscore_train.passages import load_passages
from mhscore_train.recipe import BUILD


def main(bundle: str, count: int, split: str) -> None:
    texts = [example.text for example in load_passages(BUILD / "passages", [one for one in SPLITS if one == split])]
    random.Random(0).shuffle(texts)
    plain, scorer = Scorer.load(bundle), Scorer.load(bundle, llm=True)
    assert scorer.explainer
    flags = [(text, bool(result.get("explanations"))) for text, result in zip(texts, plain.score(texts), strict=True)]
    flagged, quiet = ([*islice((text for text, flag in flags if flag == wanted), count)] for wanted in (True, False))
    results: list[Result] = []
    slow, quick = seconds(lambda: results.extend(scorer.score(flagged))), seconds(lambda: [*scorer.score(quiet)])
    generated = [["by" in one for one in result["explanations"]] for result in results]
    drafts = scorer.explainer.outcomes
    print(f"{len(flagged)} flagged {split} passages, {scorer.threads} threads")
    print(f"Seconds a record: {slow / len(flagged):.1f} if flagged, {quick / len(quiet):.4f} if not")
    print(
        f"Records with a generated explanation: {sum(map(any, generated))}; leading with one: {sum(one[0] for one in generated)}"
    )
    print(f"Of {drafts.total()} drafts: " + ", ".join(f"{outcome} {number}" for outcome, number in drafts.most_common()))
    for text, result in zip(flagged, results, strict=True):
        print(text, *(f"  - {one['text']}" for one in result["explanations"] if "by" in one), sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 40, sys.argv[3] if len(sys.argv) > 3 else "test")
