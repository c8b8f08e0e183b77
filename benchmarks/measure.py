"""Time a function, or measure a command from outside."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

MHSCORE = str(Path(sys.executable).with_name("mhscore"))
# A child inherits its parent's peak memory, so a small process starts it.
_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:]).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status not in (0, 3))
"""


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measured(*command: str | Path) -> Measured:
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-S", "-c", _LAUNCHER, *command], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    output, _, kilobytes = done.stdout.rstrip().rpartition("\n")
    return Measured(time.perf_counter() - began, int(kilobytes) * 1024 / 1e6, output)
