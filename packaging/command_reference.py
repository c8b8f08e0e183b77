"""Write docs/commands.md from the commands' own help."""

from collections.abc import Iterator
from pathlib import Path

import click

from mhscore_cli.main import main

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"


def contexts(command: click.Command = main, parent: click.Context | None = None) -> Iterator[click.Context]:
    name = command.name if parent else "mhscore"
    context = click.Context(command, parent, name, terminal_width=110, **command.context_settings)
    yield context
    for child in command.commands.values() if isinstance(command, click.Group) else ():
        yield from contexts(child, context)


def reference() -> str:
    sections = (f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n" for context in contexts())
    return "\n".join(["# Commands\n\nThis is each command's `--help`. `make reference` writes it.\n", *sections])


if __name__ == "__main__":
    PAGE.write_text(reference())
