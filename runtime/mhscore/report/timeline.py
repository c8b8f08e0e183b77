"""Put a file's times in order."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from mhscore.dates import moment, readings


def sort_keys(times: Collection[str]) -> dict[str, float]:
    """Leave out a time that is no date, or that could be read day first or month first when the file does not show which."""
    moments: dict[str, datetime] = {}
    for time in times:
        with suppress(ValueError):
            moments[time] = datetime.fromisoformat(time).replace(tzinfo=None)
    possible = {time: readings(time) for time in times if time not in moments}
    day_first = _day_first([time for time, dates in possible.items() if len(dates) == 1])
    for time, dates in possible.items():
        if (len(dates) == 1 or day_first is not None) and (found := moment(time, bool(day_first))):
            moments[time] = found
    return {time: (found - datetime.min).total_seconds() for time, found in moments.items()}


def _day_first(unambiguous: Collection[str]) -> bool | None:
    orders = set()
    for time in unambiguous:
        first, second, *_ = [*time.replace("-", "/").replace(".", "/").split("/"), ""]
        if first.isdecimal() and second.isdecimal() and len(first) <= 2 and first.lstrip("0") != second.lstrip("0"):
            orders.add(int(first) > 12)
    return orders.pop() if len(orders) == 1 else None
