"""Turn a recipe's corpus entry into examples."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mhscore.errors import MhscoreError
from mhscore.readers.fields import Fields
from mhscore.scoring.legibility import unreadable
from mhscore.validation.labelled import read_labelled
from mhscore_train.conversations import load_conversations, recast
from mhscore_train.examples import Example, split_of, text_key
from mhscore_train.passages import load_passages, load_tag_file
from mhscore_train.public import LOADERS
from mhscore_train.recipe import BUILD, Corpus


def load_corpus(corpus: Corpus, recipe_folder: Path, data: Path | None) -> list[Example]:
    """Load every split. A text that occurs twice stays once, on the side that is not trained on."""
    tags = load_tag_file(recipe_folder / corpus.tags) if corpus.tags else {}
    unique: dict[str, Example] = {}
    for example in _examples(corpus, recipe_folder, data):
        if example.text.strip() and (example.text not in unique or example.split != "train"):
            unique[example.text] = replace(example, tags=tags.get(text_key(example.text), example.tags))
    if not unique:
        raise MhscoreError(f"The corpus {corpus.path or corpus.loader} holds no labelled text.")
    return [spoken for example in unique.values() for spoken in recast(example)] if corpus.spoken else list(unique.values())


def _examples(corpus: Corpus, recipe_folder: Path, data: Path | None) -> Iterator[Example]:
    if corpus.loader == "passages":
        return load_passages(recipe_folder / corpus.path if corpus.path else BUILD / "passages")
    if corpus.loader == "conversations":
        return load_conversations(recipe_folder / corpus.path if corpus.path else BUILD / "conversations")
    if corpus.loader == "languages":
        return load_passages(BUILD / "passages", name="languages")
    if corpus.loader == "labelled":
        if (path := recipe_folder / corpus.path if corpus.path else data) is None:
            raise MhscoreError("This recipe needs --data, a labelled file.")
        return _labelled(path, Fields(text=corpus.text_field, person=corpus.person_field))
    if corpus.loader not in LOADERS:
        raise MhscoreError(f"Unknown loader {corpus.loader}; choose labelled, passages, conversations, {', '.join(LOADERS)}.")
    if data is None:
        raise MhscoreError(f"This recipe needs --data, a folder that holds {corpus.loader}/.")
    return LOADERS[corpus.loader](data / (corpus.path or corpus.loader))


def _labelled(path: Path, fields: Fields) -> Iterator[Example]:
    for item in read_labelled(path, fields):
        record = item.record
        if item.signals is not None:
            raise MhscoreError(f"{path} holds marks, which have no text; training needs a file with text and labels.")
        if record.turns is not None:
            raise MhscoreError(f"{path}, line {record.line}: training needs plain text, and this is a conversation.")
        if item.labels and not (record.problem or unreadable(record.text)):
            person = record.text if record.person is None else str(record.person)
            yield Example(record.text, split_of(person, dev=0.2, test=0), labels=item.labels)
