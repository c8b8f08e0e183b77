import csv
from pathlib import Path

from support import LOW, PLAN, QUIET, WISH, refusal, run, write_lines, write_notes


def results(name, *rows):
    common = {"schema": 1, "source": "notes.csv", "bundle": "b", "status": "scored", "priority": 0}
    return write_lines(name, ({**common, "id": id, "line": line, "review": review} for line, (id, review) in enumerate(rows, 1)))


def changes(*rows):
    run("diff", results("old.jsonl", *rows[0]), results("new.jsonl", *rows[1]), "-o", "changes.csv")
    with open("changes.csv", encoding="utf-8-sig") as file:
        return [(row["change"], row["old_review"], row["new_review"], row["id"]) for row in csv.DictReader(file)]


def test_real_results_are_compared_with_no_patient_text():
    run("batch", write_notes(texts=[QUIET, PLAN, LOW]), "-o", "old.jsonl")
    assert run("diff", "old.jsonl", "old.jsonl").stdout.splitlines() == [
        "0 of 3 shared records change review level: lowered 0, raised 0, only in old 0, only in new 0"
    ]
    run("batch", write_notes(texts=[WISH, QUIET, LOW]), "-o", "new.parquet")
    said = run("diff", "old.jsonl", "new.parquet").stdout
    assert said.startswith("2 of 3 shared") and "different inputs" in said and "kill" not in said
    assert [line.split()[:5] for line in said.splitlines()[-2:]] == [
        ["urgent", "->", "none", "id", "'n2',"],
        ["none", "->", "same_day", "id", "'n1',"],
    ]


def test_records_match_by_id_in_any_order_and_lost_flags_come_first():
    old = [("a", "routine"), (7, "none"), ("gone", "same_day"), ("b", "urgent"), ("same", "history")]
    new = [("same", "history"), ("added", "none"), ("7", "urgent"), ("a", "none"), ("b", "manual")]
    assert changes(old, new) == [
        ("lowered", "urgent", "manual", "b"),
        ("lowered", "routine", "none", "a"),
        ("raised", "none", "urgent", "7"),
        ("only_in_old", "same_day", "", "gone"),
        ("only_in_new", "", "none", "added"),
    ]
    assert Path("changes.csv").stat().st_mode & 0o777 == 0o600
    assert "exists" in refusal("diff", "old.jsonl", "new.jsonl", "-o", "changes.csv")


def test_repeated_and_missing_ids_pair_up_in_order_and_ids_stay_text():
    old = [("=1+1", "urgent"), ("=1+1", "none"), (None, "none"), (None, "routine")]
    new = [("=1+1", "urgent"), ("=1+1", "routine"), (None, "none"), (None, "none")]
    assert changes(old, new) == [("lowered", "routine", "none", ""), ("raised", "none", "routine", "'=1+1")]


def test_a_long_list_is_cut_on_the_screen():
    old, new = ([(f"\x1b[2J{number}", review) for number in range(60)] for review in ("none", "routine"))
    said = run("diff", results("old.jsonl", *old), results("new.jsonl", *new)).stdout
    assert "and 10 more" in said and said.count("\\x1b") == 50


def test_files_that_cannot_be_compared_are_refused():
    old = results("old.jsonl", ("a", "none"))
    assert "no record in common" in refusal("diff", old, results("other.jsonl", ("b", "none")))
    assert "not a result" in refusal("diff", old, write_notes())
    assert "No such file" in refusal("diff", old, "absent.jsonl")
