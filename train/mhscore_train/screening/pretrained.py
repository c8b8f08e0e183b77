"""Load a Hugging Face model by name or folder."""

from typing import Any

import transformers

from mhscore.backends.sessions import first_line
from mhscore.errors import MhscoreError


def pretrained(kind: Any, name: str, **options: Any) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return kind.from_pretrained(name, **options), transformers.AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise MhscoreError(f"Cannot load {name}: {first_line(error)}") from None


def check_start(name: str) -> tuple[Any, Any]:
    """The configuration and tokenizer, which load quickly."""
    return pretrained(transformers.AutoConfig, name)
