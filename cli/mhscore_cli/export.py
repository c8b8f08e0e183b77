"""`mhscore export`"""

from importlib import import_module
from pathlib import Path

import click

from mhscore.errors import MhscoreError
from mhscore.readers.fields import Fields
from mhscore_cli import options


@click.command()
@click.argument("checkpoint", type=options.PATH)
@click.option("-o", "--output", type=options.PATH, help="The bundle's folder.  [default: bundles/NAME]")
@click.option("--typical", metavar="FILE", multiple=True, help="Ordinary notes, to record the usual share of flags and check on.")
@click.option("--card", type=options.PATH, help="A model card in Markdown.  [default: one that lists the training sources]")
@click.option("--tensorrt", is_flag=True, help="Build the TensorRT engine too. This needs the gpu extra, but no card.")
@options.overwrite
def export(checkpoint: Path, output: Path | None, typical: tuple[str, ...], card: Path | None, tensorrt: bool, overwrite: bool) -> None:
    """Compile a checkpoint into a bundle for the CPU and the GPU.

    The bundle is refused unless it keeps 99% of the checkpoint's labels. CHECKPOINT may also be a bundle, or `starter`.

    \b
      mhscore export checkpoints/site -o bundles/site
      mhscore export starter --tensorrt -o bundles/starter
    """
    with options.needs_extra("export"):
        from mhscore.bundle import STARTER
        from mhscore.readers.inputs import read_records
        from mhscore_export import run
        from mhscore_train.checkpoint import is_trained, load_checkpoint
        from mhscore_train.model import TorchEncoder
        from mhscore_train.passages import load_passages
        from mhscore_train.recipe import BUILD

    if tensorrt:
        with options.needs_extra("gpu"):
            import_module("tensorrt_rtx_libs")
    if str(checkpoint) == "starter":
        checkpoint = STARTER
    if not is_trained(str(checkpoint)):
        raise MhscoreError(f"{checkpoint} is not a finished checkpoint or a bundle.")
    loaded = load_checkpoint(str(checkpoint.absolute()))
    output = output or Path("bundles", loaded.spec.name)
    notes = [record.text for record in read_records(typical, Fields())]
    passages = [example.text for example in load_passages(BUILD / "passages", ("dev",))]
    bundle = run.export(checkpoint, output, TorchEncoder(loaded.model), passages + notes, notes, card, overwrite, tensorrt)
    parity = bundle.manifest.parity
    click.echo(f"It keeps {parity['label_agreement']:.2%} of the checkpoint's labels on {parity['texts']:,.0f} texts.")
    click.echo(f"Wrote {bundle.id} to {output}. Use it with: mhscore batch INPUT --bundle {output}")
