"""Offline screening of free text for suicide risk, depression, anxiety and stress."""

from typing import TYPE_CHECKING

from mhscore.errors import MhscoreError
from mhscore.records import Record, Turn

if TYPE_CHECKING:
    from mhscore.scorer import Scorer

__version__ = "0.3.0"
__all__ = ["MhscoreError", "Record", "Scorer", "Turn", "__version__"]


def __getattr__(name: str) -> object:
    # Commands that score nothing should not pay for loading ONNX Runtime.
    if name == "Scorer":
        from mhscore.scorer import Scorer

        return Scorer
    raise AttributeError(name)
