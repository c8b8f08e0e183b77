"""`mhscore export`"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from mhscore import layout
from mhscore.errors import MhscoreError, UsageError
from mhscore.readers.fields import Fields
from mhscore.records import Record
from mhscore_cli import options
from mhscore_cli.families import check_texts, family, read_description

if TYPE_CHECKING:
    from mhscore.bundle import Bundle
    from mhscore_export.language_model import Teach

_ENCODER_OPTIONS = ("typical", "card", "tensorrt")
_CLASSIFIER_OPTIONS = ("typical", "bundle", "quantisation", "unquantised")


@click.command()
@click.argument("source", type=options.PATH)
@click.option("-o", "--output", type=options.PATH, help="The bundle's folder.  [default: bundles/NAME]")
@click.option(
    "--typical",
    metavar="FILE",
    multiple=True,
    help="Ordinary notes, to check on and, for an encoder, to record the usual share of flags.",
)
@click.option("--card", type=options.PATH, help="A model card in Markdown.  [default: one that lists the training sources]")
@click.option("--tensorrt", is_flag=True, help="Build the TensorRT engine too. This needs the gpu extra, but no card.")
@click.option("--bundle", metavar="FOLDER", help="The bundle that a language model or classifier joins.  [default: the starter]")
@click.option("--adapter", type=click.Path(True, file_okay=False, path_type=Path), help="A LoRA adapter to merge into it.")
@click.option(
    "--quantisation",
    type=click.Choice(["Q4_0", "Q4_K_M", "Q5_K_M", "Q6_K", "Q8_0"]),
    help="Of a language model.  [default: Q4_K_M, or Q8_0 in a classifier]",
)
@click.option("--unquantised", is_flag=True, help="Keep a classifier's weights as floats: larger, slower and exact.")
@click.option(
    "--knowledge", type=click.IntRange(1), default=16, show_default=True, help="How many pieces to write and choose from."
)
@click.option("--labelled", type=options.PATH, help="Records with a suicide_risk level, to choose on.  [default: invented ones]")
@click.option(
    "--retriever-queries", type=click.IntRange(2, 120), default=60, show_default=True, help="How many the retriever learns from."
)
@click.option("--add-retriever", is_flag=True, help="SOURCE is a bundle with a language model: make it ready for batch --llm.")
@options.fields
@options.overwrite
@click.pass_context
def export(context: click.Context, /, source: Path, output: Path | None, fields: Fields, overwrite: bool, **given: Any) -> None:
    """Compile an encoder, a classifier or a language model into a bundle.

    An encoder's SOURCE is a checkpoint, a bundle or `starter`; it is refused unless it keeps 99% of its labels.
    A language model's is a Hugging Face folder, which is quantised and checked against the original, or a GGUF file.
    A classifier's is the checkpoint of a recipe that names a family, and is checked against that.

    \b
      mhscore export checkpoints/site -o bundles/site
      mhscore export starter --tensorrt -o bundles/tensorrt
      mhscore export models/SmolLM2-1.7B-Instruct -o bundles/llm
    """
    add_retriever = given.pop("add_retriever")
    is_classifier = (source / layout.CLASSIFIER_SPEC).exists()
    is_encoder = str(source) == "starter" or (source / layout.SPEC).exists() or (source / layout.MANIFEST).exists()
    if not (is_encoder or is_classifier or source.is_file() or (source / layout.CONFIG).exists()):
        raise MhscoreError(f"{source} is not a finished checkpoint, a bundle, a Hugging Face folder or a GGUF file.")
    own = {name: value for name, value in given.items() if (name in _ENCODER_OPTIONS) == is_encoder and name != "unquantised"}
    work: Callable[..., None]
    kind, work = ("an encoder", _encoder) if is_encoder else ("a language model", _language_model)
    if add_retriever:
        own, kind, work = {"retriever_queries": given["retriever_queries"]}, "--add-retriever", _retriever
    elif is_classifier:
        own, kind, work = {name: given[name] for name in _CLASSIFIER_OPTIONS}, "a classifier", _classifier
    for name in sorted(given.keys() - own.keys()):
        if context.get_parameter_source(name) != ParameterSource.DEFAULT:
            raise UsageError(f"--{name.replace('_', '-')} does not apply to {kind}.")
    work(source, output, fields, overwrite, **own)


def _encoder(
    source: Path,
    output: Path | None,
    fields: Fields,
    overwrite: bool,
    typical: tuple[str, ...],
    card: Path | None,
    tensorrt: bool,
) -> None:
    with options.needs_extra("export"):
        from mhscore.bundle import STARTER
        from mhscore.readers.inputs import read_records
        from mhscore_export import run
        from mhscore_train.checkpoint import load_checkpoint
        from mhscore_train.conversations import load_conversations
        from mhscore_train.model import TorchEncoder
        from mhscore_train.passages import load_passages
        from mhscore_train.recipe import BUILD
    if tensorrt:
        with options.needs_extra("gpu"):
            import_module("tensorrt_rtx_libs")

    source = STARTER if str(source) == "starter" else source
    loaded = load_checkpoint(str(source.absolute()))
    output = output or Path("bundles", loaded.spec.name)
    notes = [record.text for record in read_records(typical, fields) if record.turns is None]
    checks = [Record(text) for text in (*(example.text for example in load_passages(BUILD / "passages", ("dev",))), *notes)]
    if loaded.spec.window.turn_token is not None:
        checks += [Record(turns=example.turns) for example in load_conversations(BUILD / "conversations", ("dev",))]
    bundle = run.export(source, output, TorchEncoder(loaded.model), checks, notes, card, overwrite, tensorrt)
    parity = bundle.manifest.parity
    click.echo(f"It keeps {parity['label_agreement']:.2%} of the checkpoint's labels on {parity['texts']:,.0f} texts.")
    click.echo(f"Wrote {bundle.id} to {output}. Use it with: mhscore batch INPUT --bundle {output}")


def _classifier(
    source: Path,
    output: Path | None,
    fields: Fields,
    overwrite: bool,
    typical: tuple[str, ...],
    bundle: str | None,
    quantisation: str | None,
    unquantised: bool,
) -> None:
    with options.needs_extra("export"):
        from mhscore.bundle import Bundle
        from mhscore.readers.inputs import read_records

    if quantisation and unquantised:
        raise UsageError("Give --quantisation or --unquantised, not both.")
    described = read_description(source)
    output = output or Path("bundles", described.name)
    texts = check_texts() + [record.text for record in read_records(typical, fields)]
    stored_as = None if unquantised else quantisation or "Q8_0"
    written = family(described.family).export(source, Bundle.open(bundle), output, texts, stored_as, overwrite)
    click.echo(f"Wrote {written.id} to {output}. Use it with: mhscore batch INPUT --bundle {output}")


def _language_model(
    source: Path,
    output: Path | None,
    fields: Fields,
    overwrite: bool,
    bundle: str | None,
    adapter: Path | None,
    quantisation: str | None,
    knowledge: int,
    labelled: Path | None,
    retriever_queries: int,
) -> None:
    with options.needs_extra("export,llm"):
        from mhscore.bundle import Bundle, LanguageModelComponent
        from mhscore_export.language_model import Selection, Source, add_language_model
        from mhscore_train import labelled_people

    people = labelled_people.from_file(labelled, fields) if labelled else labelled_people.from_passages()
    described = f"{len(people)} people in {labelled.name}" if labelled else f"{len(people)} model-labelled passages"
    output = output or Path("bundles", source.absolute().name.removesuffix(".gguf"))
    base = Bundle.open(bundle)
    chosen = Source(source, adapter, quantisation or "Q4_K_M"), base, Selection(people, described, knowledge)
    written = add_language_model(*chosen, output, overwrite, _teacher(base, retriever_queries))
    if (model := written.component(LanguageModelComponent)) and model.parity:
        click.echo(f"It diverges from the original by {model.parity['divergence']:.3f} nats a token.")
    click.echo(f"Wrote {written.id} to {output}. Use it with: mhscore batch (or evidence) INPUT --llm --bundle {output}")


def _retriever(source: Path, output: Path | None, fields: Fields, overwrite: bool, retriever_queries: int) -> None:
    with options.needs_extra("export,llm"):
        from mhscore.bundle import Bundle
        from mhscore_export.language_model import add_retriever

    base, output = Bundle.open(source), output or Path("bundles", source.absolute().name)
    written = add_retriever(base, _teacher(base, retriever_queries), output, overwrite)
    click.echo(f"Wrote {written.id} to {output}. Use it with: mhscore batch INPUT --llm --bundle {output}")


def _teacher(base: "Bundle", queries: int) -> "Teach":
    with options.needs_extra("export,llm"):
        from mhscore.scorer import Scorer
        from mhscore_train.retriever.teaching import teach_retriever

    return partial(teach_retriever, pipeline=Scorer(base, "cpu").pipeline, queries=queries)
