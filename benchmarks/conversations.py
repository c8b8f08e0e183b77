"""Conversations: who is detected, and how fast beside plain text."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, groupby
from pathlib import Path
from statistics import median

import click

from data_folder import locate, rows
from measure import seconds
from mhscore import Record, Scorer, Turn
from mhscore.results import Result
from mhscore.scheme import LABELLED_HEADS
from mhscore_train.conversations import load_conversations
from mhscore_train.examples import Example, Split, Tag
from mhscore_train.recipe import BUILD
from workloads import workloads

_CORPORA = {"meld": ("Dialogue_ID", "Speaker", "Utterance"), "annomi": ("transcript_id", "interlocutor", "utterance_text")}
_TURNS_TIMED = 6000


def wanted_labels(example: Example) -> dict[str, dict[str, str]]:
    turns = example.turns or ()
    ends = list(accumulate(len(turn.text) + 1 for turn in turns))
    tags: dict[str, list[Tag]] = {turn.speaker or "": [] for turn in turns}
    for tag in example.tags or ():
        tags[turns[bisect_left(ends, tag.position + 1)].speaker or ""].append(tag)
    return {name: replace(example, tags=tuple(own)).record_labels() for name, own in tags.items()}


def found_labels(result: Result) -> dict[str, dict[str, str]]:
    speakers = result.get("speakers", {})
    return {name: {head: one["scores"][head]["label"] for head in LABELLED_HEADS} for name, one in speakers.items()}


def only_the_depressed_one(example: Example, result: Result) -> bool:
    """They are detected and not at risk, and no one else is flagged beyond what their own words warrant."""
    wanted, found = wanted_labels(example), found_labels(result)
    return all(
        name in found
        and all(found[name][head] == labels[head] for head in ("suicide_risk", "depression"))
        and (result["speakers"][name]["review"] == "none" or set(labels.values()) != {"not_detected"})
        for name, labels in wanted.items()
    )


def accuracy(scorer: Scorer, split: Split) -> Iterator[str]:
    examples = list(load_conversations(BUILD / "conversations", (split,)))
    by_kind = defaultdict(list)
    for example, result in zip(examples, scorer.score(Record(turns=one.turns) for one in examples), strict=True):
        by_kind[example.kind].append((example, result))
    groups = by_kind["group"]
    yield f"group: only the depressed member is detected in {sum(only_the_depressed_one(*pair) for pair in groups)}/{len(groups)}"
    for kind, pairs in by_kind.items():
        speakers = [
            (labels, found_labels(result).get(name)) for one, result in pairs for name, labels in wanted_labels(one).items()
        ]
        risks = [
            (own["suicide_risk"] != "not_detected", bool(found and found["suicide_risk"] != "not_detected"))
            for own, found in speakers
        ]
        caught, alarms = ([found for risky, found in risks if risky == truth] for truth in (True, False))
        yield (
            f"{kind}: all four labels right for {sum(own == found for own, found in speakers)}/{len(speakers)} speakers; "
            f"risk caught {sum(caught)}/{len(caught)}, false alarms {sum(alarms)}/{len(alarms)}"
        )
    for kind in ("report", "bystander"):
        for patient in ("Patient", None):
            results = scorer.score(Record(turns=example.turns, patient_speaker=patient) for example, _ in by_kind[kind])
            yield f"{kind}, with the patient named as {patient}: {dict(Counter(result['review'] for result in results))}"


def dialogues(data: Path, corpus: str) -> list[list[Turn]]:
    key, speaker, text = _CORPORA[corpus]
    found: list[list[Turn]] = []
    for _, own in groupby(rows(data, corpus, min(locate(data, corpus).glob("*.csv")).name), key=lambda row: row[key]):
        if sum(map(len, found)) < _TURNS_TIMED:
            found.append([Turn(row[speaker], row[text]) for row in own])
    return found


def tokens_a_second(bundle: str | None, records: Sequence[Record]) -> float:
    def once() -> float:
        fresh = Scorer.load(bundle)  # so that it remembers no word
        return seconds(lambda: sum(1 for _ in fresh.score(records)))

    windower = Scorer.load(bundle).pipeline.windower
    return sum(len(windower.token_ids(text)) for record in records for text in record.texts) / median(once() for _ in range(3))


def speed(bundle: str | None, data: Path) -> Iterator[str]:
    rate = partial(tokens_a_second, bundle)
    posts = rate([Record(text) for text in workloads(data)["Posts"][:1000]])
    yield f"posts: {posts:,.0f} tokens/s"
    for corpus in _CORPORA:
        talks = dialogues(data, corpus)
        spoken = rate([Record(turns=turns) for turns in talks])
        plain = rate([Record("\n".join(turn.text for turn in turns)) for turns in talks])
        yield f"{corpus}: {spoken:,.0f} tokens/s, {spoken / plain:.2f} of the same as plain text, {spoken / posts:.2f} of posts"
    turns = [turn for talk in dialogues(data, "annomi") for turn in talk]
    for count in (500, 2000, 6000):
        yield f"one thread of {count:,} turns: {rate([Record(turns=turns[:count])]):,.0f} tokens/s"


@click.command(help=__doc__)
@click.argument("data", type=Path, required=False)
@click.option("--bundle")
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
def main(data: Path | None, bundle: str | None, split: Split) -> None:
    print(*accuracy(Scorer.load(bundle), split), sep="\n", flush=True)
    if data:
        print(*speed(bundle, data), sep="\n")


if __name__ == "__main__":
    main()
