"""The worklist's page, for records or for people."""

from collections.abc import Collection, Sequence
from typing import Any

import msgspec
from markupsafe import Markup

from mhscore.pages import render
from mhscore.scheme import FINDINGS


class Table(dict[Any, int]):
    """Numbers values that repeat, so that the page holds each once."""

    def __missing__(self, value: Any) -> int:
        self[value] = len(self)
        return self[value]


def worklist_page(
    data: dict[str, Any],
    heading: str,
    bundles: Collection[str],
    unread: int,
    warnings: Sequence[str] = (),
    quotes_only: bool = False,
    compared: bool = False,
    markable: bool = True,
) -> bytes:
    encoded = msgspec.json.encode({"findings": FINDINGS, "unit": ["record", "records"], "markable": markable} | data)
    return render(
        "report.html",
        ("cards.js", "marks.js", "worklist.js"),
        # With no "<", nothing inside can end the script element.
        data=Markup(encoded.replace(b"<", rb"\u003c").decode()),
        heading=heading,
        bundles=", ".join(sorted(bundles)) or "no bundle",
        unread=unread,
        warnings=warnings,
        quotes_only=quotes_only,
        compared=compared,
        markable=markable,
    )
