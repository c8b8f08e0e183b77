"""`mhscore reproduce`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mhscore.errors import MhscoreError
from mhscore.private_files import refuse_existing
from mhscore_cli import options

if TYPE_CHECKING:
    from mhscore_train.examples import Split


@click.group()
def reproduce() -> None:
    """Run a paper's experiments.

    \b
      mhscore reproduce evidence --data corpora/
    """


@reproduce.command()
@click.option("--data", type=options.PATH, required=True, help="A folder with one folder for each corpus, at any depth.")
@click.option("-o", "--output", type=options.PATH, default="reproductions/evidence", show_default=True, help="A folder.")
@click.option("--corpus", type=click.Choice(["umd", "cssrs_gaur", "irf", "imhi"]), multiple=True, help="[default: all present]")
@click.option("--people", type=click.IntRange(1), help="Draw this many from each corpus.  [default: all]")
@click.option("--llm", is_flag=True, help="Run the paper's method with the bundle's language model.")
@click.option(
    "--run",
    "runs",
    type=click.IntRange(1, 3),
    multiple=True,
    default=(1, 2, 3),
    help="1 skips refinement, 2 refines by predicting the level, 3 is told the level.  [default: all]",
)
@click.option("--similarity-model", default="FacebookAI/roberta-large", show_default=True, help="For BERTScore.")
@click.option("--similarity-layer", type=click.IntRange(1), default=17, show_default=True)
@click.option("--inference-model", default="facebook/bart-large-mnli", show_default=True, help="For contradiction.")
@options.bundle
@options.overwrite
def evidence(
    data: Path,
    output: Path,
    corpus: tuple[str, ...],
    people: int | None,
    llm: bool,
    runs: tuple[int, ...],
    similarity_model: str,
    similarity_layer: int,
    inference_model: str,
    bundle: str | None,
    overwrite: bool,
) -> None:
    """Suicide-risk evidence (Tran and Matsui, CLPsych 2024).

    \b
      mhscore reproduce evidence --data corpora/ --people 100
      mhscore reproduce evidence --data corpora/ --llm --bundle bundles/llm --run 3
    """
    with options.needs_extra("train"):
        from mhscore.scorer import Scorer
        from mhscore_train.reproduce.evidence import run
        from mhscore_train.reproduce.evidence.systems import Systems

    refuse_existing(output / "tables.json", overwrite)
    scorer, writer = Scorer.load(bundle), None
    if llm:
        from mhscore.people.writer import Writer

        writer = Writer.load(scorer.bundle, scorer.pipeline, scorer.threads, on_gpu=True)
    judges = run.Judges(similarity_model, similarity_layer, inference_model)
    click.echo(run.reproduce(data, output, Systems(scorer, writer=writer, runs=runs), judges, corpus, people))
    click.echo(f"Wrote tables.md and tables.json to {output}.", err=True)


@reproduce.command()
@click.option("--data", type=options.PATH, required=True, help="A folder with one folder for each corpus, at any depth.")
@click.option("-o", "--output", type=options.PATH, default="reproductions/explanations", show_default=True, help="A folder.")
@click.option("--recipe", default="exdora", show_default=True, help="A TOML file, or exdora-paper for the paper's scale.")
@click.option("--generator", metavar="BUNDLE", multiple=True, help="A language model's bundle. Repeatable; the first leads.")
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True, help="Choose settings on dev.")
@options.overwrite
def explanations(data: Path, output: Path, recipe: str, generator: tuple[str, ...], split: "Split", overwrite: bool) -> None:
    """Ranked explanations, and depression in conversations (ExDoRA; Priyadarshana et al., 2025).

    Without a generator, only the classifier is tested, with stored explanations. A run that was cut off resumes.

    \b
      mhscore reproduce explanations --data corpora/ --generator bundles/llm --generator bundles/small-llm
    """
    with options.needs_extra("train"):
        from mhscore_train.exdora.recipe import load_recipe
        from mhscore_train.recipe import find_recipe
        from mhscore_train.reproduce.explanations.run import reproduce

    refuse_existing(output / "tables.json", overwrite)
    click.echo(reproduce(load_recipe(find_recipe(recipe)), data, output, generator, split))
    click.echo(f"Wrote tables.md and tables.json to {output}.", err=True)


@reproduce.command()
@click.option("--data", type=options.PATH, help="A folder that holds tn_eval, at any depth.  [default: the paper's table alone]")
@click.option("-o", "--output", type=options.PATH, default="reproductions/plans", show_default=True, help="A folder.")
@options.overwrite
def plans(data: Path | None, output: Path, overwrite: bool) -> None:
    """Treatment plans from models and clinicians ("Evaluating AI-driven Psychotherapy").

    \b
      mhscore reproduce plans --data corpora/
    """
    with options.needs_extra("plans"):
        from mhscore_train.reproduce.plans import reproduce

    click.echo(reproduce(data, output, overwrite))
    click.echo(f"Wrote tables.md and tables.json{', and a report for each model,' * bool(data)} to {output}.", err=True)


@reproduce.command()
@click.option("--data", type=options.PATH, required=True, help="A folder with one folder for each corpus, at any depth.")
@click.option("-o", "--output", type=options.PATH, default="reproductions/screening", show_default=True, help="A folder.")
@click.option("--size", default="two-cores", show_default=True, help="two-cores, paper (for a GPU), or a TOML file like theirs.")
@click.option(
    "--table", "tables", type=click.Choice(["stress", *map(str, range(8, 14)), "reddit"]), multiple=True, help="[default: all]"
)
@options.overwrite
def screening(data: Path, output: Path, size: str, tables: tuple[str, ...], overwrite: bool) -> None:
    """Anxiety, depression and stress from text (Arcan and Niland, 2025).

    Checkpoints and results are kept in the output folder, so a second run does only what is missing.

    \b
      mhscore reproduce screening --data corpora/
      mhscore reproduce screening --data corpora/ --size paper --table 8 --table 13
    """
    with options.needs_extra("export,llm"):
        from mhscore.bundle import Bundle
        from mhscore_cli.families import check_texts
        from mhscore_cli.screening import export
        from mhscore_train.reproduce.screening import run
        from mhscore_train.reproduce.screening.runner import Runner
        from mhscore_train.reproduce.screening.size import load_size

    refuse_existing(output / "tables.json", overwrite)
    if not data.is_dir():
        raise MhscoreError(f"{data} is not a folder.")
    base, texts = Bundle.open(), check_texts()
    runner = Runner(load_size(size), output, lambda checkpoint, bundle: export(checkpoint, base, bundle, texts, "Q8_0", False))
    click.echo(run.reproduce(data, output, runner, tables))
    click.echo(f"Wrote tables.md and tables.json to {output}.", err=True)
    if runner.failures:
        click.echo(f"These failed, for the reasons in the notes: {', '.join(runner.failures)}.", err=True)
        raise click.exceptions.Exit(3)
