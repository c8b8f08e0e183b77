"""Cell values in a form that every output can hold."""

import json
import math
from datetime import date, time
from decimal import Decimal

Scalar = str | int | float | bool | None

_SPREADSHEET_ERRORS = ("#n/a", "#ref!", "#value!", "#div/0!", "#name?", "#num!", "#null!")
_NULLS = ("", "null", "none", "nan", "na", "n/a", "\\n", "unknown", *_SPREADSHEET_ERRORS)


def scalar(value: object) -> Scalar:
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if isinstance(value, float | Decimal):  # spreadsheets and some databases hold every number as one
        return None if not math.isfinite(value) else int(value) if value == int(value) else float(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return json.dumps(value, default=str) if isinstance(value, dict | list) else str(value)


def identifier(value: object) -> str | int | None:
    """None for an export's ways of writing "no value", so that such records are never taken for one person."""
    cell = scalar(value)
    if cell is None or type(cell) is int:
        return cell
    text = str(cell).strip()
    return None if text.lower() in _NULLS else text
