"""Runs that are cut off: real processes, real signals and a really full disk."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from mhscore.bundle import STARTER
from support import MHSCORE, NOTES, QUIET, in_namespace, refusal, run, write_notes

TEXTS = [f"{text} Seen in room {number}." for number in range(300) for text in NOTES]
OUT, PARTIAL, CHECKPOINT = (Path(f"notes.scores.jsonl{ending}") for ending in ("", ".partial", ".checkpoint"))


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    run("batch", write_notes(folder / "notes.jsonl", TEXTS))
    return (folder / OUT).read_bytes()


def saved_size(checkpoint):
    with suppress(FileNotFoundError):
        return json.loads(checkpoint.read_bytes())["size"]
    return 0


def paused_mid_run(*arguments, checkpoint=CHECKPOINT):
    """A run frozen just after it saved more results. Letting it run in slices keeps a fast machine from finishing first."""
    before = saved_size(checkpoint)
    process = subprocess.Popen(
        [*MHSCORE, "batch", "--threads=1", *(arguments or ["notes.jsonl"])], stderr=subprocess.PIPE, text=True
    )
    while saved_size(checkpoint) <= before:
        assert process.poll() is None, process.stderr.read()
        process.send_signal(signal.SIGCONT)
        time.sleep(0.02)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.1 * checkpoint.exists())
    return process


def finish(process, sent=signal.SIGCONT):
    process.send_signal(sent)
    process.send_signal(signal.SIGCONT)
    errors = process.communicate()[1]
    return process.returncode, errors


def test_kill_9_resumes_to_identical_bytes(unbroken):
    write_notes(texts=TEXTS)
    for _ in range(2):
        finish(paused_mid_run(), signal.SIGKILL)
        assert not OUT.exists() and "kill" not in CHECKPOINT.read_text()
        assert {path.stat().st_mode & 0o777 for path in (PARTIAL, CHECKPOINT)} == {0o600}
        with PARTIAL.open("ab") as file:
            file.write(b'{"half a line\0\0\0')  # what a power cut can leave
    assert "Resumed after record" in run("batch", "notes.jsonl").stderr
    assert OUT.read_bytes() == unbroken and not PARTIAL.exists() and not CHECKPOINT.exists()


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_a_kill_at_each_step_of_saving_and_publishing(output):
    script = """if True:
        import itertools, os, sys
        from mhscore_cli.main import main
        calls, fatal, fsync = itertools.count(1), int(sys.argv.pop(1)), os.fsync
        os.fsync = lambda file: os.kill(os.getpid(), 9) if next(calls) == fatal else fsync(file)
        main()
    """
    arguments = ["batch", write_notes(), "-o", output]
    run(*arguments)
    expected = Path(output).read_bytes()
    for step in range(1, 100):
        for path in Path().glob("out.*"):
            path.unlink()
        if not subprocess.run([MHSCORE[0], "-c", script, str(step), *arguments], capture_output=True).returncode:
            break
        run(*arguments)
        assert Path(output).read_bytes() == expected
        assert sorted(os.listdir()) == ["notes.jsonl", output, f"{output}.run.json"]
    assert 8 < step < 99


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_signals_keep_what_is_finished(unbroken, sent, status):
    write_notes(texts=TEXTS)
    code, errors = finish(paused_mid_run(), sent)
    assert code == status and "same command to resume" in errors
    assert PARTIAL.stat().st_size == saved_size(CHECKPOINT) > 0
    run("batch", "notes.jsonl")
    assert OUT.read_bytes() == unbroken


def test_several_outputs_resume_past_those_already_published(unbroken):
    arguments = write_notes("first.jsonl"), write_notes(texts=TEXTS)
    finish(paused_mid_run(*arguments), signal.SIGKILL)
    published = os.stat("first.scores.jsonl")
    run("batch", *arguments)
    assert OUT.read_bytes() == unbroken and os.stat("first.scores.jsonl").st_ino == published.st_ino


def test_a_full_disk_keeps_the_checkpoint(unbroken):
    write_notes(texts=TEXTS)
    os.mkdir("disk")
    script = """
        set -e; mount -t tmpfs -o size=256k none disk
        status=0; "$@" 2>errors || status=$?
        echo $status; ls disk
        mount -o remount,size=16m disk
        "$@"; cp disk/out.jsonl .
    """
    command = [*in_namespace("mount"), "sh", "-c", script, "sh", *MHSCORE, "batch", "notes.jsonl", "-o", "disk/out.jsonl"]
    assert subprocess.check_output(command, text=True).split() == ["1", "out.jsonl.checkpoint", "out.jsonl.partial"]
    assert "No space left" in Path("errors").read_text() and Path("out.jsonl").read_bytes() == unbroken


def test_an_output_error_on_a_stream_exits_1():
    assert "No space left" in refusal("batch", write_notes(), "-o", "/dev/full")


def test_a_checkpoint_that_does_not_match_is_refused():
    write_notes(texts=TEXTS)
    finish(paused_mid_run(), signal.SIGKILL)
    shutil.copytree(STARTER, "other")
    with open("other/manifest.json", "a") as file:
        file.write("\n")

    def refused(*options):
        line = refusal("batch", "notes.jsonl", *options)
        assert "--overwrite" in line
        return line

    assert "options changed" in refused("--no-quotes")
    assert "bundle changed" in refused("--bundle", "other")
    checkpoint = CHECKPOINT.read_text()
    CHECKPOINT.write_text(checkpoint.replace('"cpu"', '"cuda"'))
    assert "device changed" in refused()
    CHECKPOINT.write_text(checkpoint[:20])
    assert "damaged" in refused()
    CHECKPOINT.write_text(checkpoint)
    PARTIAL.write_bytes(PARTIAL.read_bytes().replace(b"urgent", b"manual", 1))
    assert "do not match" in refused()
    write_notes()
    assert "inputs changed" in refused()
    assert "Scored 5 of 5" in run("batch", "notes.jsonl", "--overwrite").stderr


def test_an_input_that_changes_during_the_run_is_not_published():
    write_notes(texts=TEXTS)
    process = paused_mid_run()
    with open("notes.jsonl", "a") as file:
        file.write(json.dumps({"text": QUIET}))
    code, errors = finish(process)
    assert code == 1 and "changed during the run" in errors and os.listdir() == ["notes.jsonl"]


def test_a_second_run_is_refused_and_the_old_file_stays_until_the_rename(unbroken):
    write_notes(texts=TEXTS)
    OUT.write_text("last night")
    process = paused_mid_run("notes.jsonl", "--overwrite")
    assert "Another run" in refusal("batch", "notes.jsonl", "--overwrite")
    assert OUT.read_text() == "last night"
    assert finish(process)[0] == 0 and OUT.read_bytes() == unbroken
