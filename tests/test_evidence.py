"""`mhscore evidence` with no language model, and the checks on a generated summary."""

import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mhscore import Record
from mhscore.people.person import assess
from mhscore.people.similarity import bert_score, most_central
from mhscore.people.support import fault
from support import DENIAL, LOW, NOTES, PLAN, QUIET, SPANISH, WISH, read_lines, refusal, run, write_lines

ATTEMPT = "She attempted suicide in 2009."
OUT = "notes.evidence.jsonl"
ROWS = [
    {"id": name, "who": who, "text": text}
    for name, who, text in [
        ("a", 7, f"Seen in the café. {WISH}"),
        ("b", "q", QUIET),
        ("c", None, PLAN),
        ("d", "r", LOW),
        ("e", "7", ATTEMPT),
        ("f", "", QUIET),
        ("g", "q", SPANISH),
        ("h", "s", ""),
        ("i", "t", DENIAL),
    ]
]


def assessed(*options, rows=ROWS, status=3):
    run("evidence", write_lines("notes.jsonl", rows), "--person-field", "who", *options, status=status)
    return read_lines(OUT)


def test_one_line_a_person_in_any_order_and_nobody_is_merged():
    people = assessed()
    assert [(p["person"], p["records"], p["unread_records"], p["review"]) for p in people] == [
        (7, 2, 0, "urgent"),  # current thoughts in one record, and an earlier attempt in another
        ("q", 2, 1, "manual"),
        (None, 1, 0, "urgent"),
        ("r", 1, 0, "routine"),
        (None, 1, 0, "none"),
        ("s", 1, 1, "manual"),
        ("t", 1, 0, "none"),
    ]
    assert [p["suicide_risk"] and p["suicide_risk"]["label"] for p in people[:3]] == ["moderate", "not_detected", "high"]
    assert [(one["record"], one["quote"]) for one in people[0]["highlights"]] == [("a", WISH), ("e", ATTEMPT)]
    assert people[2]["first"] == {"record": "c", "source": "notes.jsonl", "line": 3} and not people[6]["highlights"]
    assert people[5]["suicide_risk"] is None and "not assessed" in people[5]["summary"]
    assert "1 of 2 records could not be read" in people[1]["summary"]
    assert sorted(os.listdir()) == [OUT, f"{OUT}.run.json", "notes.jsonl"] and Path(OUT).stat().st_mode & 0o777 == 0o600


@settings(max_examples=30)
@given(texts=st.lists(st.lists(st.sampled_from([*NOTES, ATTEMPT, SPANISH, "😀\r\n", ""]), max_size=12).map(" ".join), min_size=1))
def test_highlights_are_verbatim_and_no_person_ranks_below_their_records(scorer, texts):
    results = list(scorer.score(Record(text, id=number) for number, text in enumerate(texts)))
    person = assess(results, scorer.bundle.manifest.model)
    assert all(texts[one["record"]][one["start"] : one["end"]] == one["quote"] for one in person["highlights"])
    assert len(person["summary"].split()) < 100 and person["priority"] >= max(result["priority"] for result in results)
    risky = {(r["id"], e["start"]) for r in results for e in r.get("evidence", []) if "suicide_risk" in e["supports"]}
    assert risky <= {(one["record"], one["start"]) for one in person["highlights"]}


def test_tables_streams_and_several_files_give_the_same_people():
    def essence(people):
        return [(str(p["person"]), p["review"], p["summary"]) for p in people]

    expected = essence(assessed())
    for name, rows in (("one.csv", ROWS[:3]), ("two.csv", ROWS[3:])):
        with open(name, "w", newline="", encoding="cp1252") as file:
            csv.writer(file, delimiter=";").writerows([["ID", "Who", "Text"], *(row.values() for row in rows)])
    run("evidence", "one.csv", "two.csv", "--person-field", "who", "-o", "both.jsonl", status=3)
    streamed = run("evidence", "-", "--person-field", "who", input=Path("notes.jsonl").read_text(), status=3).stdout
    assert essence(read_lines("both.jsonl")) == essence(map(json.loads, streamed.splitlines())) == expected
    assert "one output" in refusal("evidence", "one.csv", "two.csv", status=2)
    assert "--overwrite" in refusal("evidence", "notes.jsonl", "--person-field", "who")


@pytest.mark.parametrize("missing", ["#N/A", "Unknown", "NULL"])
def test_a_placeholder_is_nobody(missing):
    people = assessed(rows=[{"who": missing, "text": text} for text in (PLAN, QUIET)], status=0)
    assert [(person["person"], person["review"]) for person in people] == [(None, "urgent"), (None, "none")]


def test_no_quotes_leaves_no_text():
    assert assessed("--no-quotes")[0]["highlights"]
    assert not any(word in Path(OUT).read_text() for word in ("kill", "were dead", "2009"))


@pytest.mark.parametrize("lines", [25, 55])
def test_a_kill_in_either_step_resumes_to_identical_bytes(lines):
    script = f"""if True:
        import itertools, os
        from mhscore.batch.spool import Spool
        from mhscore_cli.main import main
        calls, add = itertools.count(), Spool.add
        Spool.add = lambda self, line: (self.save(), os.kill(os.getpid(), 9)) if next(calls) == {lines} else add(self, line)
        main()
    """
    rows = [{"mrn": number % 30, "text": f"{NOTES[number % 5]} Room {number}."} for number in range(40)]
    run("evidence", write_lines("notes.jsonl", rows), "-o", "unbroken.jsonl")
    assert subprocess.run([sys.executable, "-c", script, "evidence", "notes.jsonl"]).returncode == -signal.SIGKILL
    assert Path(f"{OUT}.partial").read_bytes().count(b"\n") == max(lines - 40, 0)
    assert not Path(OUT).exists() and "options changed" in refusal("evidence", "notes.jsonl", "--no-quotes")
    run("evidence", "notes.jsonl")
    assert Path(OUT).read_bytes() == Path("unbroken.jsonl").read_bytes() and not list(Path().glob("*.partial"))


def test_people_show_in_the_report(open_page):
    assessed(rows=[*ROWS, {"id": "<i>", "who": "<b>x", "text": f"<script>alert(1)</script>\n\n{WISH}"}])
    run("report", OUT)
    page = open_page("notes.evidence.html")
    headings = page.locator("article > .row > strong").all_text_contents()
    assert headings[:3] == ["Record c, with no person", "Person 7", "Person <b>x"] and len(headings) == 6
    assert page.locator("article").nth(1).locator("mark").all_text_contents() == [WISH, ATTEMPT]
    assert "Suicide risk is moderate" in page.locator("article").nth(1).inner_text()
    assert "2 records were not read" in page.locator("header .warning").inner_text() and page.locator("#save").is_hidden()


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("The person says that she wishes she were dead.", None),
        ("The person says that she wishes she were dead, and she has a gun.", "unsupported"),
        ("The person says that she wishes she were dead. She is also depressed.", "unsupported"),
        ("The person says that she does not wish she were dead.", "contradicts_label"),
        ("The person says that she wishes she were dead. There is no risk.", "contradicts_label"),
        ("The person has a plan to end her life.", "contradicts_label"),
        ("The person needs help. I'm sorry, but I cannot assist with this.", "refused"),
        ("The person", "malformed"),
        ("The person wishes she were dead. " * 20, "malformed"),
    ],
)
def test_a_generated_summary_must_be_supported_and_agree_with_the_label(scorer, summary, expected):
    person = assess(list(scorer.score(WISH)), scorer.bundle.manifest.model)
    assert fault(summary, 99, "low", person["highlights"], scorer.pipeline) == expected


def test_bert_score_and_text_rank():
    a, b, c, d = np.eye(4)
    assert bert_score(np.array([a, b]), np.array([a])) == pytest.approx(2 / 3)
    assert most_central([np.array([a]), np.array([a, b, c]), np.array([b]), np.array([c, d])]) == 1
    assert most_central([np.array([a])]) == 0
