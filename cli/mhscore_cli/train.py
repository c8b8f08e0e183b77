"""`mhscore train`"""

from pathlib import Path

import click

from mhscore_cli import options
from mhscore_cli.families import family


@click.command()
@click.argument("recipe")
@click.option("--data", type=options.PATH, help="The labelled file, or the folder of public corpora, that the recipe needs.")
@click.option("-o", "--output", type=options.PATH, help="The checkpoint's folder.  [default: checkpoints/NAME]")
@options.overwrite
def train(recipe: str, data: Path | None, output: Path | None, overwrite: bool) -> None:
    """Train a model into a checkpoint.

    RECIPE is a TOML file or a built-in name. A run that was cut off resumes when the same command is run again.

    \b
      mhscore train site --data labelled.csv
      mhscore train starter --data corpora/
      mhscore train distilroberta --data labelled.csv
    """
    with options.needs_extra("train"):
        from mhscore_train.recipe import decode_recipe, find_recipe

    path = find_recipe(recipe)
    if name := decode_recipe(path, dict[str, object]).get("family"):
        output = family(name).train(path, data, output, overwrite)
    else:
        output = _sentence_encoder(recipe, data, output, overwrite)
    click.echo(f"Wrote {output}. Compile it with: mhscore export {output}")


def _sentence_encoder(recipe: str, data: Path | None, output: Path | None, overwrite: bool) -> Path:
    with options.needs_extra("train"):
        from mhscore_cli.figures import head_lines
        from mhscore_train import run
        from mhscore_train.development import development_figures
        from mhscore_train.recipe import load_recipe

    loaded, folder = load_recipe(recipe)
    output = output or Path("checkpoints", loaded.name)
    trained = run.train(loaded, folder, output, data, overwrite)
    for corpus, figures in development_figures(trained):
        click.echo("\n".join([f"{corpus}: {figures['records']:,} development records", *head_lines(figures["heads"])]))
    return output
