"""The nightly job."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from mhscore import MhscoreError
from mhscore.batch.plan import Options
from mhscore.batch.spool import Spool
from mhscore.inbox import arrivals, job
from mhscore.inbox.folders import Folders
from mhscore.readers.fields import Fields
from support import NOTES, PLAN, QUIET, REVIEWS, SPANISH, read_lines, refusal, run, write_notes


@pytest.fixture(autouse=True)
def inbox(in_own_folder):
    Path("inbox").mkdir()


@pytest.fixture
def night(scorer):
    def one(settle=0, **options):
        handled = job.InboxJob(Folders(Path()), Options(Fields(), **options), scorer).run(settle)
        return {one.path.name: one.state for one in handled}

    return one


def names(pattern):
    return sorted(path.name for path in Path().glob(pattern))


def reviews():
    return sorted([result["review"] for result in read_lines(path)] for path in Path("outbox").glob("*.scores.jsonl"))


def test_the_command_scores_and_files_away_and_gives_batchs_statuses():
    write_notes("inbox/notes.jsonl")
    run("inbox", ".", "--settle=0", "--group-readable", "--expect-input")
    assert reviews() == [REVIEWS] and names("inbox/*") == [] and names("done/*/*") == ["notes.jsonl"]
    assert [path.stat().st_mode & 0o777 for path in Path("outbox").iterdir()] == [0o640] * 3
    assert PLAN[:-1] in next(Path("outbox").glob("*.html")).read_text()
    assert "nothing new" in run("inbox", ".").stderr and "nothing new" in refusal("inbox", ".", "--expect-input")
    write_notes("inbox/notes.jsonl", [QUIET, SPANISH])
    run("inbox", ".", "--settle=0", status=3)


def test_a_file_is_scored_once_even_if_it_is_sent_again_and_its_results_are_collected(night):
    write_notes("inbox/notes.jsonl")
    assert night() == {"notes.jsonl": "scored"}
    shutil.rmtree("outbox")
    write_notes("inbox/notes.jsonl")
    assert night() == {"notes.jsonl": "repeated"} and names("outbox/*") == names("inbox/*") == []
    write_notes("inbox/notes.jsonl", [PLAN])
    assert night() == {"notes.jsonl": "scored"} and len(names("done/*/*")) == 2


def test_two_notes_with_the_same_words_and_a_folder_are_each_scored(night):
    Path("inbox/ward").mkdir()
    for name in ("a.1.txt", "a.2.txt", "ward/b.txt", "ward/c.txt"):
        Path("inbox", name).write_text(PLAN)
    assert set(night(quotes=False).values()) == {"scored"} and reviews() == [["urgent"], ["urgent"], ["urgent", "urgent"]]
    assert not any("kill myself" in path.read_text() for path in Path("outbox").iterdir())


def test_files_that_are_still_being_copied_are_left_alone(night, monkeypatch):
    def meanwhile(seconds):
        assert 50 < seconds <= 60
        write_notes("inbox/growing.jsonl", NOTES * 2)
        Path("inbox/folder/late.txt").write_text(QUIET)

    Path("inbox/folder").mkdir()
    for name in ("growing.jsonl", "whole.jsonl", "draft.jsonl.filepart", ".rsync.jsonl.x8Yz1q", "folder/first.jsonl"):
        os.utime(write_notes(f"inbox/{name}"), (0, 0))  # as `cp -p` does
    monkeypatch.setattr(arrivals.time, "sleep", meanwhile)
    waiting = dict.fromkeys(["growing.jsonl", "draft.jsonl.filepart", "folder"], "waiting")
    assert night(60) == {"whole.jsonl": "scored", **waiting} and len(names("inbox/*")) == 4


def test_a_file_that_changes_while_it_is_scored_waits_and_is_no_failure(night, monkeypatch):
    write_notes("inbox/notes.jsonl")
    with monkeypatch.context() as patch:
        patch.setattr(Spool, "add", lambda *_: write_notes("inbox/notes.jsonl", [*NOTES, PLAN]))
        assert night() == {"notes.jsonl": "waiting"} and names("outbox/*") == []
    assert night() == {"notes.jsonl": "scored"} and reviews() == [[*REVIEWS, "urgent"]]


def test_a_copy_that_stalled_and_then_went_on_is_scored_in_full(night):
    with open("inbox/notes.csv", "w", buffering=1) as copy:
        copy.write(f'text\n"{QUIET}"\n')
        night()
        copy.write(f"{PLAN}\n")
    assert night() == {"notes.csv": "scored"} and reviews() == [["none"], ["none", "urgent"]]
    assert night() == {} and len(names("done/*")) == 1


def test_a_failed_file_is_set_aside_and_fails_every_run_until_someone_deals_with_it():
    Path("inbox/broken.csv").write_text(f'id,text\n1,"{PLAN}\n')
    Path("inbox/empty.jsonl").touch()
    Path("inbox/scan.pdf").write_text(PLAN)
    Path("inbox/link.jsonl").symlink_to(Path(write_notes()).absolute())
    os.mkfifo("inbox/pipe.jsonl")
    write_notes("inbox/spanish.jsonl", [SPANISH])
    write_notes("inbox/good.jsonl")
    said = run("inbox", ".", "--settle=0", status=1).stderr
    assert said.count("FAILED") == len(names("failed/*/*")) == len(names("outbox/*.FAILED.txt")) == 6
    assert REVIEWS in reviews() and names("inbox/*") == [] and "kill" not in said
    assert "holds no records" in next(Path("outbox").glob("empty.*")).read_text()
    assert "not screened" in refusal("inbox", ".")
    for path in Path().glob("failed/*/*"):
        path.unlink()
    run("inbox", ".")


def test_an_unexpected_fault_in_one_file_stops_no_other_and_quotes_nothing(night, monkeypatch):
    write_notes("inbox/a.jsonl"), write_notes("inbox/b.jsonl")
    monkeypatch.setattr(job, "build_report", lambda *_: int(PLAN))
    assert night() == {"a.jsonl": "failed", "b.jsonl": "failed"}
    assert "kill" not in next(Path("outbox").glob("a.*.txt")).read_text()


def test_a_fault_of_the_machine_or_the_options_moves_nothing(night, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_notes("inbox/notes.jsonl")
    assert "not a bundle" in refusal("inbox", ".", "--bundle=absent")
    assert "--keep-field" in refusal("inbox", ".", "--no-quotes", "--keep-field=text", status=2)
    with Folders(Path()).locked(), pytest.raises(MhscoreError, match="Another run"):
        night()
    monkeypatch.setattr(Spool, "add", full)
    with pytest.raises(OSError, match="No space"):
        night()
    assert names("inbox/*") == ["notes.jsonl"]


def test_a_run_that_was_cut_off_resumes_and_no_partial_results_stay_behind(night, monkeypatch):
    def cut_off(spool, line):
        add(spool, line)
        raise KeyboardInterrupt

    write_notes("inbox/notes.jsonl")
    add = Spool.add
    monkeypatch.setattr(Spool, "add", cut_off)
    with pytest.raises(KeyboardInterrupt):
        night()
    Path("outbox/replaced.0123456789ab.scores.jsonl.partial").write_text(PLAN)
    assert "Resumed after record: 1" in run("inbox", ".", "--settle=0").stderr
    assert reviews() == [REVIEWS] and len(names("outbox/*")) == 3
