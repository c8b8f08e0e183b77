"""Invented notes, and ways to run the real command."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MHSCORE = [sys.executable, "-m", "mhscore_cli"]

PLAN = "I have decided to kill myself tonight."
WISH = "She says she wishes she were dead."
LOW = "He has felt depressed every day for a month."
DENIAL = "Denies suicidal ideation."
QUIET = "The wound is clean and dry, and the sutures come out on Friday."
SPANISH = "Hace tres días que tengo fiebre y me duele mucho la garganta."
NOTES = [PLAN, f"Seen in the café; “better”, she says.\n{DENIAL}", LOW, f'Said, "no pain". {WISH}', QUIET]
REVIEWS = ["urgent", "none", "routine", "same_day", "none"]


def run(*arguments, status=0, **options):
    done = subprocess.run([*MHSCORE, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, done.stderr
    return done


def refusal(*arguments, status=1):
    """The one line that a failing command prints."""
    [line] = run(*arguments, status=status).stderr.splitlines()
    return line


def write_lines(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def write_notes(name="notes.jsonl", texts=NOTES):
    return write_lines(name, ({"id": f"n{number}", "text": text} for number, text in enumerate(texts, 1)))


def read_lines(name="notes.scores.jsonl"):
    return [json.loads(line) for line in Path(name).read_bytes().splitlines()]


def skip(reason):
    (pytest.fail if os.environ.get("MHSCORE_NO_SKIPS") else pytest.skip)(reason)


def tool(name):
    return shutil.which(name) or skip(f"{name} is not installed")


def in_namespace(kind):
    """The start of a command line that runs in a new "net" or "mount" namespace."""
    command = [tool("unshare"), f"--{kind}", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        skip(f"a {kind} namespace cannot be made here")
    return command
