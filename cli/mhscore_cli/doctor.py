"""`mhscore doctor`"""

import os
from pathlib import Path

import click

from mhscore.errors import MhscoreError
from mhscore_cli import options

# The driver lists its cards here, so they can be seen with no GPU support installed.
CARDS = Path("/proc/driver/nvidia/gpus")


@click.command()
@options.bundle
@options.device
def doctor(bundle: str | None, device: str) -> None:
    """Check the installation, the bundle and the device.

    It says why each faster device was passed over, and exits 1 if scoring would not work.

    \b
      mhscore doctor
      mhscore doctor --bundle bundles/ours --device tensorrt
    """
    from importlib.metadata import distributions

    from mhscore.backends.sessions import onnxruntime
    from mhscore.batch.run_record import versions
    from mhscore.bundle import Bundle, LanguageModelComponent
    from mhscore.scorer import Scorer

    if release := os.environ.get("MHSCORE_APPLIANCE"):
        click.echo(f"Appliance: {release}; it has no pip, so for a missing extra, install an archive built with it")
    click.echo("Versions:  " + ", ".join(f"{name} {version}" for name, version in versions().items()))
    if all(any(distributions(name=name)) for name in ("onnxruntime", "onnxruntime-gpu")):
        raise MhscoreError("onnxruntime and onnxruntime-gpu overwrite each other; uninstall both, then install one.")
    click.echo("Providers: " + ", ".join(onnxruntime.get_available_providers()))
    opened = Bundle.open(bundle)
    click.echo(f"Bundle:    {opened.id} in {opened.folder}; heads {', '.join(opened.manifest.model.heads)}")
    for name, sha256 in opened.manifest.files.items():
        click.echo(f"           ok {sha256} {opened.verified(name).name}")
    scorer = Scorer(opened, device)
    click.echo(f"Device:    {scorer.device}, {scorer.threads} threads")
    back_end = scorer.back_end
    for name, reason in back_end.passed_over.items():
        click.echo(f"           not {name}: {reason}")
    click.echo(f"Reference: outputs reproduced to within {back_end.reference_error:.4f} ({back_end.tolerance} allowed)")
    if model := opened.component(LanguageModelComponent):
        from mhscore.people.writer import Writer

        where = Writer.load(opened, scorer.pipeline, scorer.threads, device != "cpu").model.device
        click.echo(f"Language:  {model.name} loads on the {where.upper()}")
        if where == "cpu" and device != "cpu" and (scorer.device != "cpu" or any(CARDS.glob("*"))):
            remedy = "a gpu archive with the llm extra" if release else "llama-cpp-python with CMAKE_ARGS=-DGGML_CUDA=on"
            click.echo(f"           The GPU will sit idle meanwhile: install {remedy}.")
    click.echo("Ready.")
