"""`mhscore completion`"""

import click
from click.shell_completion import shell_complete


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, /, shell: str) -> None:
    """Print the script that makes Tab complete commands, options and paths.

    \b
      mhscore completion bash >> ~/.bashrc
      mhscore completion zsh >> ~/.zshrc
      mhscore completion fish > ~/.config/fish/completions/mhscore.fish
    """
    shell_complete(context.find_root().command, {}, "mhscore", "_MHSCORE_COMPLETE", f"{shell}_source")
