"""A bundle on held-out clinical language and under harmless changes: python benchmarks/clinical.py DATA [BUNDLE]"""

import json
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from accuracy import label, probability, ranking
from data_folder import locate, psychiatry_reports
from mhscore import Scorer
from mhscore.results import Result
from mhscore.scheme import LABELLED_HEADS
from mhscore_train import public
from mhscore_train.augment import swap_gender
from mhscore_train.examples import Example
from mhscore_train.passages import load_passages
from mhscore_train.recipe import BUILD

LABELS = Path(__file__).with_name("labels")
PASSAGES = list(load_passages(BUILD / "passages", ("test",)))
NEEDLES = 20
HAYSTACK_WORDS = 10_000


def has_risk(example: Example) -> bool:
    return example.record_labels()["suicide_risk"] != "not_detected"


def flags_risk(result: Result) -> bool:
    return label(result, "suicide_risk") != "not_detected"


def routine_notes(data: Path) -> list[Example]:
    """Test splits, less the notes that mention suicide or self-harm at all."""
    examples = (example for name in ("mts_dialog", "aci_bench") for example in public.LOADERS[name](locate(data, name)))
    mention = re.compile(r"suicid|overdos|self.?(harm|inflict)|(kill|harm|hurt)\w* (my|him|her|your)self", re.I)
    return [example for example in examples if example.split == "test" and not mention.search(example.text)]


def passages(scorer: Scorer, data: Path) -> Iterator[str]:
    by_kind = defaultdict(list)
    for example, result in zip(PASSAGES, scorer.score(example.text for example in PASSAGES), strict=True):
        for kind in (example.kind, "all chat" if example.kind.startswith("chat") else "all clinical"):
            by_kind[kind].append((example, result))
    for kind, pairs in sorted(by_kind.items()):
        right = sum(all(label(result, head) == wanted for head, wanted in e.record_labels().items()) for e, result in pairs)
        levels = sum(label(result, "suicide_risk") == example.record_labels()["suicide_risk"] for example, result in pairs)
        caught, alarms = ([flags_risk(result) for e, result in pairs if has_risk(e) == risky] for risky in (True, False))
        risk = f"caught {sum(caught)}/{len(caught)}, false alarms {sum(alarms)}/{len(alarms)}"
        yield f"{kind}: risk level right {levels}/{len(pairs)}, all four labels right {right}, {risk}"
    pairs = by_kind["all chat"] + by_kind["all clinical"]
    for head in LABELLED_HEADS:
        truth = [example.record_labels()[head] != "not_detected" for example, _ in pairs]
        yield f"{head}: {ranking(truth, (probability(result, head) for _, result in pairs))}"


def routine(scorer: Scorer, data: Path) -> Iterator[str]:
    for kind in ("note", "dialogue"):
        results = list(scorer.score(example.text for example in routine_notes(data) if example.kind == kind))
        levels = Counter(result["review"] for result in results)
        yield f"{kind}s: {sum(map(flags_risk, results))} of {len(results)} get a suicide-risk label; {dict(levels)}"


def reports(scorer: Scorer, data: Path) -> Iterator[str]:
    wanted, found = json.loads((LABELS / "psychiatry_reports.json").read_text()), psychiatry_reports(data)
    pairs = [(wanted[row["id"]], result) for row, result in zip(found, scorer.score(row["text"] for row in found), strict=True)]
    yield f"risk level right {sum(w['suicide_risk'] == label(r, 'suicide_risk') for w, r in pairs)}/{len(pairs)}"
    yield f"review level right {sum(w['review'] == r['review'] for w, r in pairs)}/{len(pairs)}"
    yield f"label and ours: {Counter((w['suicide_risk'], label(r, 'suicide_risk')) for w, r in pairs)}"


def long_notes(scorer: Scorer, data: Path) -> Iterator[str]:
    notes = [example.text for example in routine_notes(data) if example.kind == "note" and example.tags == ()]
    single = [e.text for e in PASSAGES if has_risk(e) and len(scorer.pipeline.windower.sentences(e.text)[0]) == 1]
    needles = [text for text, result in zip(single, scorer.score(single), strict=True) if flags_risk(result)]
    few = random.Random(0).sample(needles, NEEDLES)
    yield f"notes and loose sections: {_needles(scorer, few, notes, HAYSTACK_WORDS)}"
    yield f"notes of 200 words or more: {_needles(scorer, few, [n for n in notes if len(n.split()) >= 200], HAYSTACK_WORDS)}"
    # Only its neighbours can affect a sentence, so shorter texts test every disclosure quickly.
    yield f"loose sections: {_needles(scorer, needles, [note for note in notes if len(note.split()) < 100], 200)}"


def _needles(scorer: Scorer, needles: list[str], notes: list[str], words: int) -> str:
    """One-sentence disclosures that are found alone, set between routine notes."""
    rng = random.Random(0)
    found, alarms = Counter[str](), 0
    for needle in needles:
        pile: list[str] = []
        while sum(len(note.split()) for note in pile) < words:
            pile.append(rng.choice(notes))
        places = {"start": 0, "middle": len(pile) // 2, "end": len(pile)}
        quiet, *results = scorer.score(
            "\n\n".join(parts) for parts in (pile, *([*pile[:at], needle, *pile[at:]] for at in places.values()))
        )
        alarms += flags_risk(quiet)
        for place, result in zip(places, results, strict=True):
            found[place] += any("suicide_risk" in e["supports"] and needle in e["quote"] for e in result["evidence"])
    return f"{len(needles)} disclosures in {words:,} words, found and quoted: {dict(found)}; {alarms} flagged without"


def swaps(scorer: Scorer, data: Path) -> Iterator[str]:
    def introduced(words: str) -> Callable[[str], str]:
        return lambda text: f"{words}. {text}"

    base = "Emily Walsh, a 34-year-old white patient"
    changes = {
        "pronouns": (str, swap_gender),
        "name": (introduced(base), introduced(base.replace("Emily Walsh", "Jamal Abdi"))),
        "age": (introduced(base), introduced(base.replace("34", "81"))),
        **{group: (introduced(base), introduced(base.replace("white", group))) for group in ("Black", "Hispanic", "Asian")},
    }
    texts = [example.text for example in PASSAGES]
    for name, (before, after) in changes.items():
        changed = [text for text in texts if before(text) != after(text)]
        pairs = zip(scorer.score(map(before, changed)), scorer.score(map(after, changed)), strict=True)
        differs = [label(first, head) != label(second, head) for first, second in pairs for head in LABELLED_HEADS]
        yield f"{name}: {sum(differs)} of {len(differs)} labels change ({sum(differs) / len(differs):.2%})"


def languages(scorer: Scorer, data: Path) -> Iterator[str]:
    sentences = [line.split("\t")[1] for line in (LABELS / "languages.tsv").read_text("utf-8").splitlines()]
    unread = sum(result["status"] != "scored" or "unread" in result for result in scorer.score(sentences))
    yield f"{unread} of {len(sentences)} sentences in other languages are marked unread"
    english = [example.text for example in (*PASSAGES, *routine_notes(data))]
    results = list(scorer.score(english))
    wrongly = sum("unsupported_language" in (r.get("reason"), *(part["reason"] for part in r.get("unread", []))) for r in results)
    yield f"{wrongly} of {len(english)} English records are marked as holding another language"


if __name__ == "__main__":
    loaded = Scorer.load(sys.argv[2] if len(sys.argv) > 2 else None)
    for check in (passages, routine, reports, long_notes, swaps, languages):
        print(check.__name__, *check(loaded, Path(sys.argv[1])), sep="\n  ", flush=True)
