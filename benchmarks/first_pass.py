"""What the first pass loses, on text that it was not trained or tuned on: python benchmarks/first_pass.py DATA [BUNDLE]"""

import csv
import sys
from collections import Counter
from pathlib import Path

from data_folder import locate
from mhscore import Record, Scorer
from mhscore.results import Result
from mhscore.scheme import CONDITIONS
from mhscore_train.passages import load_passages
from mhscore_train.recipe import BUILD
from mhscore_train.reproduce.evidence.corpora import cssrs_gaur
from workloads import workloads

LANGUAGES = Path(__file__).with_name("labels") / "languages.tsv"


def found(result: Result) -> dict[str, set[object]]:
    scores, evidence = result.get("scores", {}), result.get("evidence", [])
    cited = {(one["finding"], one["assertion"], one["start"]): "suicide_risk" in one["supports"] for one in evidence}
    return {
        "Suicide-risk findings": {key for key, risky in cited.items() if risky},
        "Unread marks": {(one["start"], one["end"]) for one in result.get("unread", [])} | {result.get("reason")} - {None},
        "Other labels": {head for head in CONDITIONS if head in scores and scores[head]["label"] == "detected"},
        "Review levels": {result["review"]} - {"none"},
        "Other evidence": {key for key, risky in cited.items() if not risky},
    }


def main(data: Path, bundle: str | None) -> None:
    with (locate(data, "ltedi2022") / "dev.tsv").open(newline="", encoding="utf-8") as file:
        depression = list(dict.fromkeys(row["Text data"] for row in csv.DictReader(file, delimiter="\t")))
    corpora = workloads(data) | {
        "Posts on depression": depression,
        "Posts on suicide": [post for case in cssrs_gaur(locate(data, "cssrs_gaur")) for post in case.posts.values()],
        "Test passages": [example.text for example in load_passages(BUILD / "passages", ("test",))],
        "Other languages": [line.split("\t")[1] for line in LANGUAGES.read_text("utf-8").splitlines()],
    }
    quick, full = Scorer.load(bundle, "cpu"), Scorer.load(bundle, "cpu", full_pass=True)
    if not (clears := quick.pipeline.clears):
        raise SystemExit("This bundle has no first pass.")
    kinds = [*found(next(full.score("")))]
    print(f"Lost, of those that the full pass makes\n\n| Text | Records | Windows skipped | {' | '.join(kinds)} |")
    print("|---" * (3 + len(kinds)) + "|")
    for name, texts in corpora.items():
        skips = [[clears(window) for window in quick.pipeline.prepare(Record(text)).windows] for text in texts]
        # A record with no window skipped takes the very same path.
        touched = [text for text, own in zip(texts, skips, strict=True) if any(own)]
        kept = dict(zip(touched, quick.score(touched), strict=True))
        made, lost = Counter[str](), Counter[str]()
        for text, result in zip(texts, full.score(texts), strict=True):
            still = found(kept.get(text, result))
            for kind, own in found(result).items():
                made[kind] += len(own)
                lost[kind] += len(own - still[kind])
        share = sum(map(sum, skips)) / sum(map(len, skips))
        print(
            f"| {name} | {len(texts):,} | {share:.0%} | " + " | ".join(f"{lost[k]} of {made[k]:,}" for k in kinds) + " |",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None)
