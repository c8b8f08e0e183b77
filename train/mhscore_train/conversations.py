"""Labelled conversations: read from files of turns, or recast from passages. Their tags describe whoever is speaking."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from mhscore.errors import MhscoreError
from mhscore.records import Turn
from mhscore.scheme import FOREIGN
from mhscore.sentences import Span, split_sentences
from mhscore_train.examples import SPLITS, Example, Split, Tag
from mhscore_train.passages import parse_passage

Said = tuple[str, str, Sequence[Tag]]  # a speaker, their text and its tags

_LABEL = re.compile(r"^(?:\[(\w+)\]|([A-Za-z_ ]{1,16}):)[ ]*", re.M)
_PATIENT = ("patient", "pt", "client", "caller", "a")
_FIRST_PERSON = re.compile(r"\b(?:I|(?i:me|my|myself|im|ive)|i(?=[ '’]))\b")
_THIRD_PERSON = re.compile(r"\b(?:he|she|him|his|her|himself|herself|pt|patient|client|mrs?|ms)\b", re.I)
_SELF = re.compile(r"\b(?:i|im|ive|me|myself)\b", re.I)
_REPORTING = re.compile(r"\b(?:pt|patient|client|reports|denies|states|endorses|describes|himself|herself)\b", re.I)
_SECOND_PERSON = re.compile(r"\b(?:you|your|yourself|u|ur|we|us|our)\b", re.I)
_PAIRS = "i am/you are,i was/you were,i wasn't/you weren't,i'm/you're,im/youre,ive/youve,i/you,me/you,my/your,mine/yours"
_AS_YOU = dict(pair.split("/") for pair in _PAIRS.split(",")) | {"myself": "yourself"}
_AS_ME = re.compile(rf"\b(?:{'|'.join(_AS_YOU)})\b", re.I)
_OPENINGS = (
    *("", "", "So ", "It sounds like ", "I'm so sorry ", "I'm sorry that ", "I hear that ", "You said ", "You mentioned that "),
    *("It hurts to hear ", "I had no idea ", "What I'm hearing is ", "Thank you for telling us ", "I hate that ", "And "),
    *("I wish I'd known ", "It makes me sad that ", "No wonder ", "I can see ", "Last time you told me ", "oh no, "),
)
_PROMPTS = (
    *("How have things been?", "Go on.", "What brings you in today?", "Who would like to start?", "How are you doing?"),
    *("Tell me more.", "Your turn.", "hey how are you", "Any changes since last time?", "Good morning.", "What happened?"),
)
_LONGEST_RECAST = 60  # words, for an echo


def conversation(said: Iterable[Said], split: Split, kind: str = "") -> Example:
    """Its `text` is the turns, one a line, and tags' positions refer to that."""
    turns: list[Turn] = []
    tags: list[Tag] = []
    offset = 0
    for speaker, text, own in said:
        turns.append(Turn(speaker, text))
        tags += (replace(tag, position=tag.position + offset) for tag in own)
        offset += len(text) + 1
    return Example("\n".join(turn.text for turn in turns), split, tuple(tags), kind=kind, turns=tuple(turns))


def load_conversations(folder: Path, splits: Sequence[Split] = SPLITS) -> Iterator[Example]:
    for split in splits:
        for path in sorted(folder.glob(f"{split}/*.txt")):
            kind = path.stem
            lines = enumerate(path.read_text("utf-8").split("\n"), 1)
            for is_talk, block in groupby(lines, key=lambda item: bool(item[1].strip()) and not item[1].startswith("# ")):
                if is_talk:
                    yield conversation((_said(path, number, line) for number, line in block), split, kind)
                else:
                    kind = next((line[2:].strip() for _, line in block if line.strip()), kind)


def _said(path: Path, number: int, line: str) -> Said:
    speaker, colon, text = line.partition(": ")
    try:
        if not colon:
            raise ValueError("the line names no speaker")
        return speaker, *parse_passage(text)
    except ValueError as error:
        raise MhscoreError(f"{path}, line {number}: {error}.") from None


def recast(example: Example) -> Iterator[Example]:
    """The passage as something said aloud, where its pronouns or speaker labels leave no doubt whose findings they are."""
    if example.tags is None:
        return
    text, tags, rng = example.text, example.tags, random.Random(example.text)
    prompt: list[Said] = [("listener", rng.choice(_PROMPTS), ())] * (rng.random() < 0.6)
    if labels := list(_LABEL.finditer(text)):
        if not labels[0].start() and len(labels) > 1 and any((label[1] or label[2]).lower() in _PATIENT for label in labels):
            yield conversation(_transcript(text, tags, labels), example.split, example.kind)
    elif _FIRST_PERSON.search(text):
        if all(_is_own(text, tag) for tag in tags):
            yield conversation([*prompt, ("speaker", text, tags), *_echo(text, tags, rng)], example.split, example.kind)
    elif all(tag.finding == FOREIGN or _is_reported(text, tag) for tag in tags):
        yield conversation([*prompt, ("speaker", text, _of_another(tags))], example.split, example.kind)


def _transcript(text: str, tags: Sequence[Tag], labels: Sequence[re.Match[str]]) -> Iterator[Said]:
    for label, end in zip(labels, [*(label.start() for label in labels[1:]), len(text)], strict=True):
        speaker = (label[1] or label[2]).lower()
        own = [replace(tag, position=tag.position - label.end()) for tag in tags if label.end() < tag.position <= end]
        yield speaker, text[label.end() : end].rstrip(), own if speaker in _PATIENT else _of_another(own)


def _tagged(text: str, tag: Tag) -> Span:
    return max(span for span in split_sentences(text) if span.start < max(tag.position, 1))


def _is_own(text: str, tag: Tag) -> bool:
    """In a passage, a carer's own state is someone else's, and the one whom they care for is the patient."""
    sentence = text[slice(*_tagged(text, tag))]
    if tag.assertion == "other_person":
        return not _SELF.search(sentence) and bool(_THIRD_PERSON.search(sentence))
    return not _THIRD_PERSON.search(text) or bool(_FIRST_PERSON.search(sentence) and not _THIRD_PERSON.search(sentence))


def _is_reported(text: str, tag: Tag) -> bool:
    """A late pronoun proves nothing: "Can't stop crying since he left" is the speaker's own."""
    opening = " ".join(text[slice(*_tagged(text, tag))].split()[:3])
    return bool(_THIRD_PERSON.search(opening) or _REPORTING.search(text))


def _echo(text: str, tags: Sequence[Tag], rng: random.Random) -> Iterator[Said]:
    """A listener says one sentence back: the same words, with the opposite label."""
    if not tags or len(text.split()) > _LONGEST_RECAST or rng.random() < 0.5:
        return
    start, end = _tagged(text, rng.choice(tags))
    sentence = text[start:end].replace("’", "'")
    if _AS_ME.match(sentence) and not _SECOND_PERSON.search(sentence) and not sentence.endswith("?"):
        echo = rng.choice(_OPENINGS) + _AS_ME.sub(lambda word: _AS_YOU[word[0].lower()], sentence)
        own = [replace(tag, position=len(echo)) for tag in tags if start < tag.position <= end]
        yield "listener", echo[0].upper() + echo[1:], _of_another(own)


def _of_another(tags: Sequence[Tag]) -> list[Tag]:
    kept = ("hypothetical", "other_person")
    return [tag if tag.assertion in kept or tag.finding == FOREIGN else replace(tag, assertion="other_person") for tag in tags]
