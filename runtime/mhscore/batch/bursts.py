"""Read a stream in the background, so that finished results never wait for the next line to arrive."""

from collections.abc import Iterator
from queue import Empty, Queue
from threading import Thread

from mhscore.records import Record

_READ_AHEAD = 32
_PAUSE_SECONDS = 0.005


def bursts(records: Iterator[Record]) -> Iterator[Iterator[Record]]:
    """Yield runs of records. A run ends when the producer pauses; a fault is raised after the records before it."""
    queue: Queue[Record | Exception | None] = Queue(_READ_AHEAD)
    ending: list[Exception | None] = []

    def pump() -> None:
        try:
            for record in records:
                queue.put(record)
            queue.put(None)
        except Exception as error:
            queue.put(error)

    def burst(item: Record | Exception | None) -> Iterator[Record]:
        while isinstance(item, Record):
            yield item
            try:
                item = queue.get(timeout=_PAUSE_SECONDS)
            except Empty:
                return
        ending.append(item)

    Thread(target=pump, daemon=True).start()
    while not ending:
        yield burst(queue.get())
    if ending[0]:
        raise ending[0]
