"""Conversations, with the starter."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import jsonschema
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhscore import Record, Turn
from mhscore.readers.fields import Fields
from mhscore.readers.inputs import read_records
from mhscore.records import MAX_TURNS
from mhscore.results import NO_SPEAKER
from mhscore.scoring.pipeline import Pipeline
from mhscore.windows import Windower
from support import NOTES, PLAN, QUIET, REVIEWS, ROOT, SPANISH, read_lines, refusal, run, write_lines, write_notes

SCHEMA = json.loads((ROOT / "runtime/mhscore/result.schema.json").read_text())
QUESTION = "Has anyone had thoughts of suicide this week?"
GROUP = [
    ("Ana", "I have been depressed for weeks and I enjoy nothing."),
    ("Ben", "I'm not depressed at all."),
    ("Cy", "I'm so sorry you have been depressed, Ana."),
    ("Leader", QUESTION),
]
ANSWERS = [("Leader", QUESTION), ("Ana", "No."), ("Ben", "Yes.")]
FAMILY = [
    ("Nurse", "What brings you in?"),
    ("Sam", "Nothing. I'm fine."),
    ("Mum", "He told me he plans to kill himself tonight."),
]


def scored(scorer, said, patient=None):
    [result] = scorer.score([Record(turns=[Turn(*turn) for turn in said], patient_speaker=patient)])
    jsonschema.validate(result, SCHEMA)
    return result


def reviews(result):
    return {name: one["review"] for name, one in result["speakers"].items()}


def as_json(said):
    return [{"speaker": speaker, "text": text} for speaker, text in said]


def test_denial_sympathy_and_a_question_count_against_no_one(scorer):
    result = scored(scorer, GROUP)
    assert reviews(result) == {"Ana": "routine", "Ben": "none", "Cy": "none", "Leader": "none"}
    assert [turn["review"] for turn in result["turns"]] == ["routine", "none", "none", "none"]
    assert (result["subject"], result["scores"]) == ("Ana", result["speakers"]["Ana"]["scores"])
    assert {result["evidence"][at]["turn"] for one in result["explanations"] for at in one["evidence"]} == {0}


def test_each_short_answer_is_read_with_the_question(scorer):
    result = scored(scorer, ANSWERS)
    assert reviews(result) == {"Leader": "none", "Ana": "none", "Ben": "same_day"}
    [answer] = [cited for cited in result["evidence"] if cited["supports"]]
    assert (answer["quote"], answer["turn"], result["evidence"][answer["question"]]["quote"]) == ("Yes.", 2, QUESTION)
    assert scored(scorer, [("Leader", "Did you find the room easily?"), ("Ben", "Yes.")])["review"] == "none"


def test_the_record_is_the_named_patients_in_any_letter_case(scorer):
    assert [scored(scorer, GROUP, name)["review"] for name in ("ANA", "ben ", "Cy")] == ["routine", "none", "none"]
    assert reviews(scored(scorer, [("Ana", QUIET), ("ana:", PLAN)])) == {"Ana": "urgent"}


def test_a_patient_who_never_speaks_is_not_cleared(scorer):
    quiet, grave = (scored(scorer, [("Ana", text)], "Anna") for text in (QUIET, PLAN))
    assert (quiet["review"], grave["review"], quiet["unread"][0]["reason"]) == ("manual", "manual", "patient_absent")
    assert grave["priority"] > quiet["priority"] and reviews(grave) == {"Ana": "urgent"}


def test_a_relatives_report_is_the_patients_and_is_never_lost(scorer):
    named = scored(scorer, FAMILY, "Sam")
    assert named["review"] == "urgent" and reviews(named) == {"Nurse": "none", "Sam": "urgent", "Mum": "none"}
    assert {(cited["speaker"], cited["about"]) for cited in named["evidence"] if cited["supports"]} == {("Mum", "Sam")}
    unnamed = scored(scorer, FAMILY)
    assert unnamed["review"] == "manual" and "may be the patient" in unnamed["explanations"][0]["text"]
    for speaker, levels in (("Mother", {"same_day"}), ("Linda", {"same_day", "manual"})):
        assert (
            scored(scorer, [("Sam", "I'm fine."), (speaker, "My daughter cuts herself on purpose.")], "Sam")["review"] in levels
        )
    answered_for = [("Sam", "Hello."), ("Nurse", "Has he talked about wanting to kill himself?"), ("Mum", "Yes.")]
    assert scored(scorer, answered_for, "Sam")["review"] == "same_day"
    bereaved = [("Sam", "I'm fine."), ("Mum", "My own brother died by suicide years ago.")]
    consoled = [("Sam", "I'm fine."), ("Ana", "I want to die."), ("Cy", "I'm so sorry that you want to die.")]
    assert [scored(scorer, said, "Sam")["review"] for said in (bereaved, consoled)] == ["none", "none"]


def test_history_outranks_a_quiet_speaker(scorer):
    said = [("Nurse", "How are you?"), ("Ana", "I tried to kill myself ten years ago."), (None, "Right.")]
    assert [scored(scorer, said, patient)["review"] for patient in (None, "Ana")] == ["history", "history"]


def test_another_members_risk_does_not_hide_a_report_that_names_the_patient(scorer):
    said = [("Dan", "Sometimes I wish I were dead."), ("Ben", "I'm fine."), ("Cara", "Ben told me he is going to kill himself.")]
    assert scored(scorer, said, "Ben")["review"] == "urgent"


def test_the_python_interface_takes_turns_as_a_file_would_hold_them(scorer):
    forms = ([(0, PLAN)], as_json([("a", PLAN)]), iter([PLAN]), [Turn("a", None), Turn(1, PLAN)])
    assert {result["review"] for result in scorer.score(Record(turns=turns) for turns in forms)} == {"urgent"}
    both, text = scorer.score([Record(QUIET, turns=[Turn("a", PLAN)]), Record(turns=PLAN)])
    assert (both["unread"][0]["reason"], text["reason"]) == ("two_texts", "not_text")


@pytest.mark.parametrize(
    ("answer", "review"),
    [
        ({"text": "👍"}, "manual"),
        ({"text": "System.Byte[]"}, "manual"),
        ({"text": '<p><img src="a.png"></p>'}, "manual"),
        ({"text": "NULL"}, "none"),
        ({"text": None, "content": PLAN}, "urgent"),
        ({"text": "{\\rtf1\\ansi " + PLAN}, "urgent"),
    ],
)
def test_an_answer_that_cannot_be_read_is_not_a_denial(scorer, answer, review):
    [result] = scorer.score([Record(turns=[{"speaker": "Nurse", "text": QUESTION}, {"speaker": "Sam", **answer}])])
    assert result["review"] == review


def test_an_unplaced_report_reaches_the_persons_summary_and_garbled_turns_the_page():
    rows = [{"turns": as_json(FAMILY)}, {"turns": ["https://example.org/a", "caf\udce9"]}]
    run("evidence", write_lines("notes.jsonl", rows), status=3)
    person = read_lines("notes.evidence.jsonl")[0]
    assert "may be the patient" in person["summary"] and person["highlights"][0]["quote"] == FAMILY[2][1]
    run("batch", "notes.jsonl", status=3)
    run("report", "notes.scores.jsonl", "--input", "notes.jsonl")
    assert "no effect" in run("batch", write_notes("plain.jsonl"), "--patient-speaker", "Sam").stderr


def test_one_turn_is_scored_as_its_text_would_be(scorer):
    assert [scored(scorer, [("Nurse", text)])["review"] for text in NOTES] == REVIEWS


def test_a_turn_with_no_speaker_may_be_the_patients(scorer):
    assert reviews(scored(scorer, [(None, QUESTION), (" ", "Yes.")])) == {NO_SPEAKER: "same_day"}
    assert scored(scorer, [("Sam", QUIET), (None, PLAN)], "Sam")["review"] == "urgent"


def test_silence_hides_nothing_but_an_unread_turn_may(scorer):
    result = scored(scorer, [("Leader", QUESTION), ("Ana", " "), ("Ben", "No.")])
    assert (result["review"], result["turns"][1]["reason"], [*result["speakers"]]) == ("none", "empty", ["Leader", "Ben"])
    for text, reason in ((SPANISH, "unsupported_language"), ("https://example.org/note", "link_only")):
        result = scored(scorer, [("Sam", QUIET), ("Mum", text)], "Sam")
        assert (result["review"], result["unread"][0]["turn"], result["turns"][1]["reason"]) == ("manual", 1, reason)
        assert scored(scorer, [("Mum", text)])["reason"] == reason
    assert [scored(scorer, said)["reason"] for said in ([], [("a", "")], [("a", "Hi")] * (MAX_TURNS + 1))] == [
        "empty",
        "empty",
        "too_large",
    ]


def test_one_disclosure_in_two_thousand_turns_costs_linear_work(scorer):
    said = [(f"member {number % 7}", "Thanks, see you all next week.") for number in range(2000)]
    said[1234] = ("Ana", PLAN)
    result = scored(scorer, said)
    assert result["subject"] == "Ana" and [at for at, turn in enumerate(result["turns"]) if turn["review"] != "none"] == [1234]
    turns = [Turn(*turn) for turn in said]
    half, whole = (sum(len(w.ids) for w in scorer.pipeline.prepare(Record(turns=turns[:end])).windows) for end in (1000, 2000))
    assert whole < 2.1 * half


SAYINGS = st.sampled_from([PLAN, QUESTION, "Yes.", " 😀 ", SPANISH, FAMILY[2][1], "\n", "9"]) | st.text(max_size=20)


@given(
    said=st.lists(st.tuples(st.sampled_from([None, "Sam", "Mum"]), st.lists(SAYINGS, max_size=3).map(" ".join)), max_size=6),
    patient=st.sampled_from([None, "Sam"]),
)
def test_quotes_lie_in_their_turns_and_every_speakers_label_has_evidence(scorer, said, patient):
    result = scored(scorer, said, patient)
    if result["status"] == "scored":
        assert len(result["turns"]) == len(said)
        assert all(said[one["turn"]][1][one["start"] : one["end"]] == one["quote"] for one in result["evidence"])
        for name, speaker in result["speakers"].items():
            supported = {
                head for one in result["evidence"] if one.get("about", one["speaker"]) == name for head in one["supports"]
            }
            detected = {head for head, score in speaker["scores"].items() if score["label"] not in (None, "not_detected")}
            assert detected <= supported


def test_a_bundle_that_never_learnt_conversations_says_so(scorer):
    own = scorer.pipeline
    windower = Windower(own.windower.tokenizer, replace(own.spec.window, turn_token=None))
    [result] = Pipeline(own.spec, windower, own.encoder, "older").score_all([Record(turns=[Turn("Ana", PLAN)])])
    assert result["review"] == "manual" and "cannot read conversations" in result["message"]


def saved(name, rows):
    if name.endswith(".csv"):
        with open(name, "w", newline="") as file:
            csv.writer(file, delimiter=";").writerows(
                [["Sessions"], ["ID", "Turns"], *([row["id"], json.dumps(row["turns"])] for row in rows)]
            )
    elif name.endswith(".parquet"):
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), name)
    else:
        Path(name).write_text(json.dumps(rows[0] if name == "one.json" else rows, indent=1))
    return name


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.json", "one.json"])
def test_every_format_holds_turns(name):
    [record] = read_records([saved(name, [{"id": "g", "turns": as_json(GROUP)}])], Fields())
    assert (record.id, [turn[:2] for turn in record.turns]) == ("g", GROUP)


def test_odd_turns_are_read_or_given_a_reason():
    odd = [
        {"Role": 2, "Content": PLAN},
        PLAN,
        {"speaker": "a", "text": 9},
        {"speaker": "a"},
        None,
        {"speaker": "a", "words": PLAN},
        [PLAN],
    ]
    rows = [
        {"turns": odd},
        {"text": QUIET},
        {"text": QUIET, "turns": as_json(GROUP)},
        {"text": "", "turns": as_json(GROUP)},
        {"turns": 3},
    ]
    first, plain, both, blank, number = read_records([write_lines("a.jsonl", rows)], Fields())
    assert [(speaker, text or (problem and problem.reason)) for speaker, text, problem in first.turns] == [
        *(("2", PLAN), (None, PLAN), ("a", "9"), ("a", "empty"), (None, "empty"), ("a", "missing_text"), (None, "malformed"))
    ]
    assert (plain.turns, both.gaps[0][1].reason, len(blank.turns), number.problem.reason) == (None, "two_texts", 4, "not_text")
    [named] = read_records([write_lines("b.jsonl", [{"text": QUIET, "thread": as_json(GROUP)}])], Fields("thread"))
    assert len(named.turns) == 4
    Path("c.json").write_text(json.dumps({"turns": 2, "notes": [{"text": QUIET}]}, indent=1))
    assert [record.text for record in read_records(["c.json"], Fields())] == [QUIET]
    Path("d.json").write_text(json.dumps({"comments": [{"comments": QUIET}, {"comments": PLAN}]}, indent=1))
    assert [record.text for record in read_records(["d.json"], Fields("comments"))] == [QUIET, PLAN]


def test_tables_and_people_never_give_the_patient_another_speakers_risk():
    rows = [
        {"id": 1, "mrn": "p", "turns": as_json(ANSWERS)},
        {"id": 2, "mrn": "q", "turns": as_json([("Ben", QUIET), ("Ana", PLAN)])},
    ]
    command = (write_lines("notes.jsonl", rows), "--patient-speaker", "Ben")
    run("batch", *command, "-o", "a.csv")
    first, second = csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines(keepends=True))
    assert (first["quotes"], second["review"], second["speaker_reviews"]) == (
        f"{QUESTION} Yes.",
        "none",
        "Ben: none\nAna: urgent",
    )
    run("batch", *command, "--note-nlp", "-o", "b.csv")
    mentions = csv.DictReader(Path("b.csv").read_text().splitlines())
    assert {(row["note_id"], row["snippet"]) for row in mentions if row["term_exists"] == "Y"} == {("1", "Yes.")}
    run("evidence", *command)
    asked, bystander = read_lines("notes.evidence.jsonl")
    assert (asked["highlights"][0]["turn"], bystander["review"], bystander["highlights"]) == (2, "none", [])
    assert f"{QUESTION} Yes." in asked["summary"]
    for name in ("batch", "evidence"):
        assert "this week" not in run(name, *command, "--no-quotes", "-o", "-").stdout
    assert "--no-quotes" in refusal("batch", *command, "--no-quotes", "--keep-field", "turns", status=2)


def test_the_page_shows_the_thread_as_text(open_page):
    hostile = "<img src=x onerror=alert(1)>"
    said = [*[("Leader", "Thanks for coming.")] * 20, *ANSWERS, (hostile, f"😀 {hostile}. {PLAN}")]
    run("batch", write_lines("notes.jsonl", [{"id": "g", "turns": as_json(said)}]))
    run("report", "notes.scores.jsonl", "--input", "notes.jsonl")
    page = open_page()
    assert page.locator(".turn strong").all_text_contents() == ["Leader", "Leader", "Ana", "Ben", hostile]
    assert page.locator(".turn.subject mark").all_text_contents() == [PLAN] and not page.locator("img").count()
    assert page.locator(".speakers .level").all_text_contents() == ["Not flagged", "Not flagged", "Same day", "Urgent"]
    page.click("text=Whole conversation")
    page.wait_for_selector(".thread.whole")
    assert page.locator(".thread.whole .turn").count() == len(said)
    run("report", "notes.scores.jsonl", "--overwrite")
    assert open_page().locator(".turn mark").all_text_contents() == [QUESTION, "No.", "Yes.", PLAN]
