"""Have a local language model write labelled text. A run that is cut off resumes to the same file."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from tqdm import tqdm

from mhscore.batch.spool import Spool
from mhscore.bundle import file_sha256
from mhscore.classifiers.protocol import TARGETS
from mhscore.errors import MhscoreError
from mhscore.llm.engine import LanguageModel, Reply
from mhscore.llm.sequences import SEQUENCES
from mhscore.private_files import OWNER_ONLY, publish, refuse_existing
from mhscore.scorer import usable_cores
from mhscore_train.screening.samples import Sample
from mhscore_train.screening.strategies import Strategy
from mhscore_train.screening.synthetic import Phrases, Written, wording

_MOST_TOKENS = 48
_LEAST_WORDS = 4
_ATTEMPTS_A_TEXT = 10
_OPENING = '"'  # so that the reply is the message itself
_REFUSAL = re.compile(r"\b(?:as an AI|language model|can(?:not|'t) (?:assist|fulfill|provide|generate))\b", re.I)


def synthesise(
    model: Path, name: str, strategy: Strategy, real: Sequence[Sample], count: int, output: Path, overwrite: bool = False
) -> None:
    """Write `count` texts, half for each label. None repeats another, or eight words in a row of any split of `real`."""
    refuse_existing(output, overwrite)
    identity = {
        "model": file_sha256(model),
        "data": hashlib.sha256(msgspec.json.encode(real, order="sorted")).hexdigest(),
        "options": [strategy.name, strategy.target, strategy.seed, count],
    }
    with Spool(output) as spool:
        with spool.filling(identity, overwrite, resumable=True):
            written = [msgspec.json.decode(line, type=Written) for line in spool.lines()]
            with tqdm(desc=f"Writing {strategy.name}", total=count, initial=len(written), unit="text") as progress:
                for wave in _waves(LanguageModel(model, usable_cores()), name, strategy, real, count, written):
                    spool.add(msgspec.json.Encoder().encode_lines(wave))  # whole, so that a resumed run starts at the next
                    progress.update(len(wave))
        publish(spool.path, output, OWNER_ONLY)
        spool.discard()


def _waves(
    model: LanguageModel, name: str, strategy: Strategy, real: Sequence[Sample], count: int, earlier: Sequence[Written]
) -> Iterator[list[Written]]:
    labels, copied = TARGETS[strategy.target], Phrases(sample.text for sample in real)
    seen = {wording(one.text) for one in earlier}
    wanted = [(count + level) // 2 - sum(one.label == label for one in earlier) for level, label in enumerate(labels)]
    first = (earlier[-1].attempt // SEQUENCES + 1) * SEQUENCES if earlier else 0
    while any(wanted):
        if first > _ATTEMPTS_A_TEXT * (len(seen) + SEQUENCES):
            raise MhscoreError(f"{name} wrote only {len(seen)} new and usable texts in {first} attempts; use a larger model.")
        requests = [(at, *strategy.request(at)) for at in range(first, first + SEQUENCES)]
        requests = [(at, level, prompt) for at, level, prompt in requests if wanted[level]]
        model.forget()
        prompts = [model.vocabulary.chat([prompt], _OPENING) for *_, prompt in requests]
        replies, wave = model.generate(prompts, _MOST_TOKENS, seed=(strategy.seed * 1_000_003 + first) % 2**31), []
        for (attempt, level, _), reply in zip(requests, replies, strict=True):
            words = wording(text := message(reply))
            if wanted[level] and len(words) >= _LEAST_WORDS and words not in seen and not copied.repeated_in(text):
                seen.add(words)
                wanted[level] -= 1
                wave.append(Written(text, strategy.target, labels[level], True, name, strategy.name, attempt))
        yield wave
        first += SEQUENCES


def message(reply: Reply) -> str:
    """What stands before the closing quote; of a reply that ran out of room, its whole sentences; of a refusal, nothing."""
    text, *rest = re.split(r'["”\n]', reply.text.strip())
    if not (rest or reply.finished):
        text = text[: max(map(text.rfind, ".!?")) + 1]
    return "" if _REFUSAL.search(text) else text.strip()
