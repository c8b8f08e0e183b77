"""What every peer shares. A peer runs in an environment of its own, so nothing here imports mhscore.

PEER.py build FOLDER TEXTS MODEL           convert the model
PEER.py tune FOLDER TEXTS                  print the fastest setting
PEER.py time FOLDER TEXTS SETTING SECONDS  print what it scored in that time, warm
PEER.py once FOLDER TEXTS                  load and score, for start-up
"""

import json
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

CORES = len(os.sched_getaffinity(0))
# Peers read every token, in short pieces with no overlap, which is their cheapest way.
PIECE_TOKENS = 128
_SORTED_TOGETHER = 100_000  # characters a core
_TRIAL_SHARE = 8  # warming up and tuning sort this many times fewer
_TUNING_SECONDS = 0.5
_LEAST_SECONDS = 2.0  # a peer keeps no cache, so a short corpus may be timed more than once

Batch = list[list[int]]
Run = Callable[[Any], object]  # takes a batch, or its texts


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
    takes_text: bool = False
    whole_line: bool = False  # otherwise only the encoder is on the clock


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


def _timed(peer: Peer, run: Run, setting: Setting, tokenizer: Tokenizer, texts: Sequence[str], limit: float) -> Counter[str]:
    done = Counter[str]()
    together = peer.sorted_together // (_TRIAL_SHARE if limit <= _TUNING_SECONDS else 1)
    with ThreadPoolExecutor(setting.streams) as pool:
        for group in _groups(texts, together):
            began = time.perf_counter()
            found = pieces(tokenizer, group)
            batches = [tokenizer.decode_batch(b) if peer.takes_text else b for b in _batches(found, setting.batch_tokens)]
            began = began if peer.whole_line else time.perf_counter()
            list(pool.map(run, batches))
            done.update(microseconds=round(1e6 * (time.perf_counter() - began)), records=len(group), tokens=sum(map(len, found)))
            if done["microseconds"] >= 1e6 * limit:
                break
    return done


def serve(peer: Peer) -> None:
    job, folder_name, texts_name, *rest = sys.argv[1:]
    folder, texts = Path(folder_name), [json.loads(line)["text"] for line in Path(texts_name).read_bytes().splitlines()]
    if job == "build":
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(rest[0]).backend_tokenizer
        tokenizer.no_truncation()
        tokenizer.no_padding()
        peer.build(rest[0], folder, pieces(tokenizer, texts[:100]))
        tokenizer.save(str(folder / "pieces.json"))
        return
    tokenizer = Tokenizer.from_file(str(folder / "pieces.json"))
    if job == "once":
        _timed(peer, peer.load(folder, peer.settings[0]), peer.settings[0], tokenizer, texts, 0)
        return

    def warm(setting: Setting, limit: float) -> Counter[str]:
        run = peer.load(folder, setting)
        _timed(peer, run, setting, tokenizer, texts[::-1], 0)
        done = _timed(peer, run, setting, tokenizer, texts, limit)
        while done["microseconds"] < 1e6 * min(limit, _LEAST_SECONDS):
            done += _timed(peer, run, setting, tokenizer, texts, limit)
        return done

    def rate(setting: Setting) -> float:
        done = warm(setting, _TUNING_SECONDS)
        return done["tokens"] / done["microseconds"]

    if job == "tune":
        print(json.dumps(max(peer.settings, key=rate)))
    else:
        print(json.dumps(warm(Setting(*json.loads(rest[0])), float(rest[1]))))
