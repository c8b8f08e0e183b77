"""`mhscore doctor`"""

import click

from mhscore.errors import MhscoreError
from mhscore_cli import options


@click.command()
@options.bundle
@options.device
def doctor(bundle: str | None, device: str) -> None:
    """Check the installation, the bundle and the device."""
    from importlib.metadata import distributions

    from mhscore.backends.sessions import onnxruntime
    from mhscore.batch.run_record import versions
    from mhscore.bundle import Bundle, LanguageModelComponent
    from mhscore.scorer import Scorer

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
        if where == "cpu" and scorer.device != "cpu":
            click.echo("           The GPU will sit idle meanwhile: install llama-cpp-python with CMAKE_ARGS=-DGGML_CUDA=on.")
    click.echo("Ready.")
