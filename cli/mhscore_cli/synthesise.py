"""`mhscore synthesise`"""

from pathlib import Path

import click

from mhscore.readers.fields import Fields
from mhscore_cli import options

STRATEGIES = ("zero-shot", "few-shot-basic", "few-shot-extended", "few-shot-enhanced", "general", "life-events")


@click.command()
@click.argument("target", type=click.Choice(["depression", "stress"]))
@click.option("--model", type=options.PATH, required=True, help="A GGUF file, or a bundle that has a language model.")
@click.option("--strategy", type=click.Choice(STRATEGIES), default="zero-shot", show_default=True)
@click.option("--data", type=options.PATH, help="A labelled file or a corpus's folder: examples to show, and text not to copy.")
@click.option("--count", type=click.IntRange(2), default=1000, show_default=True, help="How many texts, half for each label.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("-o", "--output", type=options.PATH, help="A JSON Lines file.  [default: TARGET.STRATEGY.jsonl]")
@options.fields
@options.overwrite
def synthesise(
    target: str,
    model: Path,
    strategy: str,
    data: Path | None,
    count: int,
    seed: int,
    output: Path | None,
    fields: Fields,
    overwrite: bool,
) -> None:
    """Have a local language model write training text.

    A run that was cut off resumes when the same command is run again. A recipe names the file under data.synthetic.

    \b
      mhscore synthesise stress --model bundles/llm --strategy life-events --data labelled.csv
    """
    with options.needs_extra("export,llm"):
        from mhscore.bundle import Bundle
        from mhscore_train.screening import synthesise as writing
        from mhscore_train.screening.datasets import open_dataset
        from mhscore_train.screening.recipe import Data
        from mhscore_train.screening.strategies import Strategy

    output = output or Path(f"{target}.{strategy}.jsonl")
    options.check_output(output, [model, data], overwrite)
    name = model.name
    if not model.is_file():
        bundle = Bundle.open(model)
        component = bundle.language_model
        model, name = bundle.verified(component.file), component.name
    real = open_dataset(data, fields).with_development(Data().development).samples if data else []
    chosen = Strategy(strategy, target, [sample for sample in real if sample.split == "train"], seed)
    writing.synthesise(model, name, chosen, real, count, output, overwrite)
    click.echo(f"Wrote {count:,} model-written texts to {output}.")
