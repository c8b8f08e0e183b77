"""Run the paper's experiments at a recipe's size. All that is slow is kept in the output's `work` folder, so a run resumes."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import msgspec

from mhscore.private_files import replacing
from mhscore_train.examples import Split
from mhscore_train.exdora.authors import corpus_folder
from mhscore_train.exdora.explained import Generator, stored
from mhscore_train.exdora.recipe import Recipe
from mhscore_train.exdora.source import REPLIES, exchanges, load_dialogues
from mhscore_train.exdora.trainer import Trainer
from mhscore_train.model import autocast, best_device
from mhscore_train.reproduce.explanations.detection import detection_tables
from mhscore_train.reproduce.explanations.quality import expert_cases, quality_tables
from mhscore_train.reproduce.explanations.retrieval import retrieval_table
from mhscore_train.reproduce.tables import Table, mean, write_tables

_NOTES = (
    "The paper has R10@1 0.926 with ranking and 0.747 without, and consistency 0.764 and 0.652. It does not say how its",
    "conversations were made, so even on `rsdd` and `erisk` these figures are not strictly comparable with those.",
    "Brackets hold 95% bootstrap intervals over conversations or posts; those of a lead are paired.",
)


def reproduce(recipe: Recipe, data: Path, folder: Path, bundles: Sequence[str], split: Split = "test") -> str:
    work = folder / "work"
    generators = [Generator(bundle, work) for bundle in bundles]
    cases = expert_cases(corpus_folder(data, "imhi"), recipe) if generators else {}
    trainer = Trainer(recipe, data, work)
    explained = [generator.explained() for generator in generators] or [stored()]
    tables = [_source_table(trainer, data, split), *detection_tables(trainer, explained, split)]
    if generators:
        tables += [*quality_tables(cases, generators, recipe), retrieval_table(generators)]
        with replacing(folder / "explained.json") as file:
            file.write(msgspec.json.format(msgspec.json.encode(explained[0]), indent=1) + b"\n")
    size = (
        f"Recipe {recipe.name}: {recipe.start}, {recipe.soft_tokens} soft tokens, {recipe.shots} shots, the best "
        f"{recipe.explanations} explanations by {explained[0].generator}; {recipe.reproduction.conversations} {split} "
        "conversations for each pool and length."
    )
    absent = [] if generators else ["No --generator was named, so factuality, consistency and retrieval were not run."]
    return write_tables(folder, [*_NOTES, size, *absent], tables)


def _source_table(trainer: Trainer, data: Path, split: Split) -> Table:
    recipe, rows = trainer.recipe, {}
    model = trainer.source_model(recipe.soft_tokens)
    for corpus, dialogues in load_dialogues(data, split).items():
        with autocast(best_device()):
            right = map(model.is_right, islice(exchanges({corpus: dialogues}, recipe), recipe.reproduction.conversations))
            replies, speakers = zip(*right, strict=True)
        rows[corpus] = {f"Reply selection, R{REPLIES}@1": mean(replies), "Speaker identification": mean(speakers)}
    return Table("The source tasks", rows)
