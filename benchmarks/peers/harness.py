"""What every peer shares. A peer runs in an environment of its own, so nothing here imports mhscore.

    PEER.py build MODEL FOLDER TEXTS           convert the model
    PEER.py tune MODEL FOLDER TEXTS            print the fastest setting
    PEER.py time MODEL FOLDER TEXTS SETTING S  print what it scored in about S seconds, warm
    PEER.py once MODEL FOLDER TEXTS SETTING    load and score, for start-up and memory
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

CORES = len(os.sched_getaffinity(0))
# Peers read every token, in short pieces with no overlap, which is their cheapest way.
PIECE_TOKENS = 128
_SORTED_TOGETHER = 40_000  # characters a core
_TUNING_SECONDS = 0.6

Batch = list[list[int]]
Run = Callable[[Batch], object]


class Setting(NamedTuple):
    streams: int
    batch_tokens: int  # 0 for one piece a call

    @property
    def threads(self) -> int:
        return CORES // self.streams


CPU_SETTINGS = [Setting(CORES, 0), Setting(CORES, 256), Setting(CORES, 1024), Setting(1, 1024)]


class Peer(NamedTuple):
    build: Callable[[str, Path, Batch], None]
    load: Callable[[Path, Setting], Run]
    settings: Sequence[Setting] = CPU_SETTINGS
    sorted_together: int = _SORTED_TOGETHER * CORES


def padded(batch: Batch) -> dict[str, Any]:
    ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
    mask = np.zeros_like(ids)
    for row, piece in enumerate(batch):
        ids[row, : len(piece)], mask[row, : len(piece)] = piece, 1
    return {"input_ids": ids, "attention_mask": mask}


def pieces(tokenizer: Tokenizer, texts: Sequence[str]) -> Batch:
    found = []
    for encoding in tokenizer.encode_batch_fast(texts):
        first, *ids, last = encoding.ids
        found += [[first, *part.tolist(), last] for part in np.array_split(ids, len(ids) // PIECE_TOKENS + 1)]
    return found


def _batches(found: Batch, tokens: int) -> Iterator[Batch]:
    batch: Batch = []
    for piece in sorted(found, key=len):
        if batch and (len(batch) + 1) * len(piece) > tokens:
            yield batch
            batch = []
        batch.append(piece)
    yield batch


def _groups(texts: Sequence[str], characters: int) -> Iterator[Sequence[str]]:
    start = size = 0
    for end, text in enumerate(texts, 1):
        if (size := size + len(text)) >= characters or end == len(texts):
            yield texts[start:end]
            start, size = end, 0


def _timed(peer: Peer, run: Run, setting: Setting, tokenizer: Tokenizer, texts: Sequence[str], limit: float) -> dict[str, float]:
    """Only the encoder is on the clock: tokenising and sorting are not."""
    records, seconds = 0, 0.0
    with ThreadPoolExecutor(setting.streams) as pool:
        for group in _groups(texts, peer.sorted_together):
            batches = list(_batches(pieces(tokenizer, group), setting.batch_tokens))
            began = time.perf_counter()
            list(pool.map(run, batches))
            records, seconds = records + len(group), seconds + time.perf_counter() - began
            if seconds >= limit:
                break
    return {"records": records, "seconds": seconds}


def serve(peer: Peer) -> None:
    job, model, folder_name, texts_name, *rest = sys.argv[1:]
    folder, texts = Path(folder_name), json.loads(Path(texts_name).read_bytes())
    if job == "build":
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(model).backend_tokenizer
        tokenizer.no_truncation()
        tokenizer.no_padding()
        peer.build(model, folder, pieces(tokenizer, texts))
        tokenizer.save(str(folder / "pieces.json"))
        return
    tokenizer = Tokenizer.from_file(str(folder / "pieces.json"))

    def warm(setting: Setting, limit: float) -> dict[str, float]:
        run = peer.load(folder, setting)
        _timed(peer, run, setting, tokenizer, texts[::-1], 0)
        return _timed(peer, run, setting, tokenizer, texts, limit)

    def rate(setting: Setting) -> float:
        done = warm(setting, _TUNING_SECONDS)
        return sum(map(len, texts[: int(done["records"])])) / done["seconds"]

    if job == "tune":
        print(json.dumps(max(peer.settings, key=rate)))
    elif job == "time":
        print(json.dumps(warm(Setting(*json.loads(rest[0])), float(rest[1]))))
    else:
        setting = Setting(*json.loads(rest[0]))
        _timed(peer, peer.load(folder, setting), setting, tokenizer, texts, float("inf"))
