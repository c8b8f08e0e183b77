"""`mhscore export`"""

from pathlib import Path

import click

from mhscore.readers.fields import Fields
from mhscore_cli import options


@click.command()
@click.argument("checkpoint", type=options.PATH)
@click.option("-o", "--output", type=options.PATH, help="The bundle's folder.  [default: bundles/NAME]")
@click.option("--typical", metavar="FILE", multiple=True, help="Ordinary notes, to record the usual share of flags and check on.")
@click.option("--card", type=options.PATH, help="A model card in Markdown.  [default: one that lists the training sources]")
@options.overwrite
def export(checkpoint: Path, output: Path | None, typical: tuple[str, ...], card: Path | None, overwrite: bool) -> None:
    """Compile a checkpoint into an int8 bundle.

    The bundle is refused unless it keeps 99% of the checkpoint's labels.

    \b
      mhscore export checkpoints/site -o bundles/site
    """
    with options.needs_extra("export"):
        from mhscore.bundle import read_spec
        from mhscore.readers.inputs import read_records
        from mhscore_export import run
        from mhscore_train.checkpoint import load_checkpoint
        from mhscore_train.model import TorchEncoder
        from mhscore_train.passages import load_passages
        from mhscore_train.recipe import BUILD

    name = read_spec(checkpoint).name
    output = output or Path("bundles", name)
    notes = [record.text for record in read_records(typical, Fields())]
    passages = [example.text for example in load_passages(BUILD / "passages", ("dev",))]
    reference = TorchEncoder(load_checkpoint(str(checkpoint.absolute())).model)
    bundle = run.export(checkpoint, output, reference, passages + notes, notes, card, overwrite)
    parity = bundle.manifest.parity
    click.echo(f"It keeps {parity['label_agreement']:.2%} of the checkpoint's labels on {parity['texts']:,.0f} texts.")
    click.echo(f"Wrote {bundle.id} to {output}. Use it with: mhscore batch INPUT --bundle {output}")
