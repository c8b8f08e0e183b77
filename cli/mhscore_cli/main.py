"""The command group, and how faults reach the user."""

import signal
import traceback
from types import FrameType
from typing import Any

import click

from mhscore import MhscoreError, __version__
from mhscore_cli import (
    batch,
    calibrate,
    compare_models,
    compare_plans,
    completion,
    diff,
    doctor,
    evaluate,
    evidence,
    export,
    inbox,
    report,
    reproduce,
    synthesise,
    train,
)

_RESUMABLE = ("batch", "evidence", "inbox", "synthesise", "train")


class _Terminated(KeyboardInterrupt):
    pass


def _terminate(number: int, frame: FrameType | None) -> None:
    raise _Terminated


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        signal.signal(signal.SIGTERM, _terminate)
        # A shell starts background jobs with SIGINT ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt as stop:
            resumable = ctx.invoked_subcommand in _RESUMABLE and not ctx.meta.get("streaming")
            message = "Stopped." + " Finished work is kept; run the same command to resume." * resumable
            status = 128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)
        except MhscoreError as error:
            message, status = f"Error: {error}", error.exit_status
        except OSError as error:
            place = f": {error.filename}" if error.filename else ""
            message, status = f"Error: {error.strerror or type(error).__name__}{place}.", 1
        except Exception as error:
            # An exception's own message may quote the text that caused it.
            frames = "".join(traceback.format_tb(error.__traceback__))
            message, status = f"{frames}Error: unexpected {type(error).__name__}; please report the lines above.", 1
        click.echo(message, err=True)
        raise click.exceptions.Exit(status)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="mhscore")
def main() -> None:
    """Screen free text for suicide risk, depression, anxiety and stress, offline.

    It sorts records for a clinician's review and does not diagnose.

    \b
      mhscore batch notes.csv
      mhscore report notes.scores.jsonl --input notes.csv
    """


_COMMANDS = (
    batch,
    report,
    evidence,
    inbox,
    diff,
    evaluate,
    calibrate,
    compare_plans,
    train,
    synthesise,
    export,
    compare_models,
    reproduce,
    doctor,
    completion,
)
for module in _COMMANDS:
    main.add_command(getattr(module, module.__name__.rpartition(".")[2]))
