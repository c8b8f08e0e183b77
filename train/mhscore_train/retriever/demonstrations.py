"""Read the demonstrations: under a `# signal` heading, lines of `finding | text | explanation`."""

from mhscore.explain.demonstrations import Demonstration
from mhscore.explain.prompts import stated
from mhscore_train.recipe import BUILD


def load_demonstrations() -> list[Demonstration]:
    """Under `# none`, a line begins with what its text does not show."""
    found, signal = [], None
    for line in (BUILD / "demonstrations.txt").read_text("utf-8").splitlines():
        if line.startswith("# "):
            signal = None if line == "# none" else line[2:]
        else:
            finding, text, explanation = line.split(" | ")
            found.append(Demonstration(text, signal, stated(signal, finding) if signal else f"no {finding}", explanation))
    return found
