"""Options and checks that several commands share."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from mhscore.errors import MhscoreError, UsageError
from mhscore.private_files import GROUP_READABLE, OWNER_ONLY, refuse_existing
from mhscore.readers.fields import Fields

PATH = click.Path(path_type=Path)
NAME = click.Path(readable=False)  # stays a string, but the shell completes it as a path

bundle = click.option("--bundle", type=NAME, metavar="FOLDER", help="The model to use.  [default: the built-in starter]")
device = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda", "tensorrt"]),
    default="auto",
    show_default=True,
    help="auto takes the fastest that works here.",
)
threads = click.option("--threads", type=click.IntRange(1), help="How many to score with on the CPU.  [default: one a core]")
keep = click.option("--keep-field", "keep", metavar="NAME", multiple=True, help="Copy this field to the results. Repeatable.")
no_quotes = click.option("--no-quotes", is_flag=True, help="Leave all patient text out of the results.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace an output that exists.")
group_readable = click.option(
    "--group-readable",
    "mode",
    is_flag=True,
    callback=lambda _context, _option, shared: GROUP_READABLE if shared else OWNER_ONLY,
    help="Let the file's group read the output (0640, not 0600).",
)
marked_inputs = click.option(
    "--input", "inputs", type=NAME, multiple=True, metavar="FILE", help="With marks: score these notes again."
)
unflagged_rate = click.option(
    "--unflagged-rate",
    type=click.FloatRange(0, 1, min_open=True),
    help="The rate at which unflagged records were sampled, if flagged ones were all kept.",
)


def fields(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say how to read a record, and pass them on as one `fields`."""
    roles = {"text": "the text", "id": "the record's id", "person": "the patient's id", "time": "when it was written"}

    @functools.wraps(command)
    def with_fields(**options: Any) -> None:
        names = {role: options.pop(f"{role}_field") for role in roles}
        command(fields=Fields(**names, patient_speaker=options.pop("patient_speaker")), **options)

    whose = "In a conversation, the speaker whose chart it is.  [default: the most urgent]"
    click.option("--patient-speaker", metavar="NAME", help=whose)(with_fields)
    for role, meaning in reversed(roles.items()):
        click.option(f"--{role}-field", metavar="NAME", help=f"The field that holds {meaning}, if not a usual name.")(with_fields)
    return with_fields


def check_llm(llm: bool, no_quotes: bool) -> None:
    if llm and no_quotes:
        raise UsageError("--llm writes from the patient's text, which --no-quotes is meant to leave out.")


def check_output(output: Path, inputs: list[Path | str | None], overwrite: bool) -> None:
    if output.exists() and any(name and Path(name).exists() and output.samefile(name) for name in inputs):
        raise UsageError(f"{output} is an input, so it cannot be the output.")
    if not output.parent.is_dir():
        raise MhscoreError(f"The folder {output.parent} does not exist.")
    refuse_existing(output, overwrite)


def page_and_figures(output: Path, inputs: list[Path | str | None], overwrite: bool) -> tuple[Path, Path]:
    if output.suffix not in (".html", ".json"):
        raise UsageError("The output's name must end in .html or .json.")
    paths = output.with_suffix(".html"), output.with_suffix(".json")
    for path in paths:
        check_output(path, inputs, overwrite)
    return paths


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MhscoreError(f'{error.name} is missing; in the mhscore folder, run: pip install ".[{extra}]"') from None
