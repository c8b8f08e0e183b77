"""`mhscore batch` as a real process: its contract, bad input and outputs."""

import csv
import json
import os
import pty
import shutil
import stat
import subprocess
import termios
from pathlib import Path

import pyarrow.parquet
import pytest

from mhscore.bundle import STARTER, file_sha256
from mhscore.records import MAX_CHARACTERS
from support import DENIAL, MHSCORE, NOTES, PLAN, QUIET, REVIEWS, read_lines, refusal, run, write_lines, write_notes


def read_csv(name):
    with open(name, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_command_and_the_python_interface_agree(scorer):
    done = run("batch", write_notes())
    assert read_lines() == [r | {"id": f"n{r['line']}", "source": "notes.jsonl"} for r in scorer.score(NOTES)]
    assert "Scored 5 of 5" in done.stderr and "urgent 1, same_day 1" in done.stderr and not done.stdout
    assert sorted(os.listdir()) == ["notes.jsonl", "notes.scores.jsonl", "notes.scores.jsonl.run.json"]


def test_bad_rows_are_kept_and_the_run_goes_on():
    lines = {
        b'{"text": "cut off': "malformed",
        b'{"text": 7}': "not_text",
        b'{"text": ""}': "empty",
        b'{"id": "\\ud800", "text": "a \\ud800 b"}': "invalid_encoding",
        b'{"text": "a \xff b"}': "invalid_encoding",
        b'{"text": "a \\u0000 b"}': "binary",
        b'{"text": "fine", "text": "not fine"}': "malformed",
        b'{"text": "fine", "x": ' + b"[" * 100_000 + b"]" * 100_000 + b"}": "malformed",
        b'["text"]': "malformed",
        b'{"id": 1}': "missing_text",
        b'{"text": "' + b"a " * MAX_CHARACTERS + b'"}': "too_large",
        json.dumps({"text": PLAN}).encode(): None,
    }
    Path("notes.jsonl").write_bytes(b"\n".join(lines))
    done = run("batch", "notes.jsonl", status=3)
    assert [(result["line"], result.get("reason")) for result in read_lines()] == list(enumerate(lines.values(), 1))
    assert "malformed 4" in done.stderr


@pytest.mark.parametrize(
    ("name", "start", "end"), [("notes.jsonl", '{"text": "', '"}\n{"text": "Well."}'), ("notes.csv", "text\n", "\nWell.")]
)
def test_a_huge_record_is_never_held_in_memory(name, start, end):
    with open(name, "w") as file:
        file.writelines([start, *["word " * 200_000] * 500, end])
    script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:]); print(resource.getrusage(-1).ru_maxrss)"
    kilobytes = int(subprocess.check_output([MHSCORE[0], "-c", script, *MHSCORE, "batch", name]))
    os.remove(name)
    assert [result.get("reason") for result in read_lines()] == ["too_large", None]
    assert kilobytes * 1024 < 500_000_000  # the record's own size


def test_missing_and_repeated_ids_are_kept_and_counted():
    done = run("batch", write_lines("notes.jsonl", [{"id": 1, "text": QUIET}] * 3 + [{"text": QUIET}]))
    assert [(result["id"], result["line"]) for result in read_lines()] == [(1, 1), (1, 2), (1, 3), (None, 4)]
    assert "Missing ids: 1" in done.stderr and "Repeated ids: 2" in done.stderr


def test_a_failed_night_never_looks_like_a_quiet_one():
    write_lines("other.jsonl", [{"id": 1, "story": PLAN}])
    Path("empty.csv").touch()
    Path("broken.csv").write_text(f'id,text\n1,fine\n2,"{PLAN}\n3,"fine"\n')
    assert "its fields are id, story" in refusal("batch", "other.jsonl")
    assert "no field body; its fields are id, story" in refusal("batch", "other.jsonl", "--text-field", "body")
    assert "no field ward" in refusal("batch", "other.jsonl", "--text-field", "story", "--keep-field", "ward")
    assert "no records" in refusal("batch", "empty.csv")
    assert "line 3" in refusal("batch", "broken.csv")
    assert "absent.jsonl does not exist" in refusal("batch", "absent.jsonl")
    assert sorted(os.listdir()) == ["broken.csv", "empty.csv", "other.jsonl"]
    assert "No record could be scored" in run("batch", write_notes(texts=["", " "]), status=1).stderr
    assert [result["review"] for result in read_lines()] == ["manual", "manual"]


@pytest.mark.parametrize("name", ["weights.safetensors", "manifest.json"])
def test_a_damaged_bundle_is_refused(name):
    shutil.copytree(STARTER, "bundle")
    os.truncate(f"bundle/{name}", 100)
    assert "damaged" in refusal("batch", write_notes(), "--bundle", "bundle")
    assert "damaged" in run("doctor", "--bundle", "bundle", status=1).stderr


def test_doctor_replays_the_reference_outputs():
    assert "Ready." in run("doctor").stdout
    shutil.copytree(STARTER, "bundle")
    reference, manifest = Path("bundle/reference.json"), Path("bundle/manifest.json")
    before = file_sha256(reference)
    reference.write_text(reference.read_text().replace("[[0.0", "[[0.9", 1))
    manifest.write_text(manifest.read_text().replace(before, file_sha256(reference)))
    assert "does not reproduce" in run("doctor", "--bundle", "bundle", status=1).stderr


@pytest.mark.parametrize("device", ["cuda", "tensorrt"])
def test_a_gpu_that_was_asked_for_never_silently_becomes_the_cpu(device):
    assert device in refusal("batch", write_notes(), "--device", device)
    assert os.listdir() == ["notes.jsonl"]


def test_plans_that_would_destroy_or_mix_up_files_exit_2():
    run("batch", write_notes())
    Path("notes.csv").write_text("text\nWell.\n")
    os.link("notes.jsonl", "linked.jsonl")
    shutil.copy("notes.scores.jsonl", "renamed.jsonl")
    before = {name: Path(name).read_bytes() for name in os.listdir()}
    assert "is an input" in refusal("batch", "notes.jsonl", "-o", "linked.jsonl", "--overwrite", status=2)
    assert "share one output" in refusal("batch", "notes.jsonl", "notes.csv", "--overwrite", status=2)
    assert "holds results" in refusal("batch", "renamed.jsonl", status=2)
    assert "--no-quotes" in refusal("batch", "notes.csv", "--no-quotes", "--keep-field", "Text", status=2)
    assert "--overwrite" in refusal("batch", "notes.jsonl")
    assert {name: Path(name).read_bytes() for name in os.listdir()} == before


def test_results_inside_an_input_folder_are_passed_over():
    Path("in").mkdir()
    run("batch", write_notes("in/notes.jsonl"))
    run("batch", "in", "-o", "in/first.csv")
    run("batch", "in", "-o", "in/second.jsonl")
    assert [result["review"] for result in read_lines("in/second.jsonl")] == REVIEWS


def test_a_stream_answers_each_line_before_the_next_arrives():
    with subprocess.Popen([*MHSCORE, "batch", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for text, review in zip(NOTES, REVIEWS, strict=True):
            process.stdin.write(json.dumps({"text": text}).encode() + b"\n")
            assert json.loads(process.stdout.readline())["review"] == review
        process.stdin.close()
        assert process.stdout.read() == b"" and process.wait() == 0
    assert not os.listdir()


def test_streams_join_split_notes_and_report_a_wrong_field():
    rows = [{"NOTE_ID": 1, "LINE": 2, "NOTE_TEXT": DENIAL[4:]}, {"NOTE_ID": 1, "LINE": 1, "NOTE_TEXT": DENIAL[:4]}]
    done = run("batch", "-", input="\n".join(map(json.dumps, rows)))
    assert json.loads(done.stdout)["evidence"][0]["quote"] == DENIAL
    assert "its fields are story" in run("batch", "-", input='{"story": "a"}', status=1).stderr


def test_a_terminal_gets_a_progress_bar():
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    subprocess.run([*MHSCORE, "batch", write_notes()], stderr=terminal, check=True)
    assert b"0/5" in os.read(reader, 4096)


@pytest.mark.parametrize(("options", "mode"), [((), 0o600), (("--group-readable",), 0o640)])
@pytest.mark.parametrize("output", ["out.jsonl", "out.parquet"])
def test_outputs_are_private(output, options, mode):
    run("batch", write_notes(), "-o", output, *options, umask=0)
    assert {stat.S_IMODE(os.stat(name).st_mode) for name in (output, f"{output}.run.json")} == {mode}


def test_no_patient_text_reaches_messages_or_the_run_record():
    secret = "Zebediah wants to kill himself"
    Path("headless.csv").write_text(f"1,{secret}\n2,{secret}\n")
    Path("bad.json").write_bytes(f'[{{"text": "{secret}'.encode() + b'\xff"}]')
    Path("notes.jsonl").write_bytes(f'{{"text": "{secret}"}}\n{secret}\n{{"text": "{secret}'.encode() + b'\xff"}')
    seen = refusal("batch", "headless.csv") + run("batch", "bad.json", status=1).stderr
    seen += run("batch", "notes.jsonl", "--no-quotes", status=3).stderr
    seen += Path("notes.scores.jsonl").read_text() + Path("notes.scores.jsonl.run.json").read_text()
    assert "Zebediah" not in seen and read_lines()[0]["evidence"][0]["end"] == len(secret)


def test_an_unexpected_fault_prints_no_patient_text():
    script = (
        "import mhscore.scoring.pipeline as p; from mhscore_cli.main import main;"
        "p.Pipeline.prepare = lambda self, record: int(record.text); main()"
    )
    done = subprocess.run([MHSCORE[0], "-c", script, "batch", write_notes()], capture_output=True, text=True)
    assert done.returncode == 1 and "ValueError" in done.stderr and "kill" not in done.stderr


def test_the_run_record_adds_up_and_warns_of_drift():
    done = run("batch", write_notes(texts=[PLAN] * 50 + [""] * 10), status=3)
    record = json.loads(Path("notes.scores.jsonl.run.json").read_text())
    counts = record["counts"]
    assert counts["records"] == 60 == counts["scored"] + sum(counts["not_scored"].values()) == sum(counts["by_review"].values())
    assert record["identity"]["inputs"] == {"notes.jsonl": file_sha256(Path("notes.jsonl"))}
    assert record["identity"]["bundle"]["sha256"] == file_sha256(STARTER / "manifest.json")
    assert record["results_sha256"] == file_sha256(Path("notes.scores.jsonl"))
    assert len(record["warnings"]) == done.stderr.count("Warning") == 2


def test_csv_cells_stay_text_in_a_spreadsheet():
    rows = [{"id": f"{mark}1+1", "text": f"=A1 {PLAN}", "review": f"{mark}x"} for mark in "=+-@\t\r"]
    run("batch", write_lines("notes.jsonl", rows), "-o", "out.csv", "--keep-field", "review")
    written = read_csv("out.csv")
    assert not any(cell.startswith(tuple("=+-@\t\r")) for row in written for cell in row.values())
    assert [written[0][name] for name in ("id", "input_review", "review", "quotes")] == ["'=1+1", "'=x", "urgent", f"'=A1 {PLAN}"]


def test_parquet_holds_the_whole_result():
    write_lines("notes.jsonl", [{"id": 1, "text": PLAN, "ward": 4}, {"id": "b", "text": "", "ward": "East"}])
    for output in ("out.jsonl", "out.parquet"):
        run("batch", "notes.jsonl", "-o", output, "--keep-field", "ward", status=3)
    rows = pyarrow.parquet.read_table("out.parquet").to_pylist()
    assert [json.loads(row["result"]) for row in rows] == read_lines("out.jsonl")
    assert [(row["id"], row["ward"], row["suicide_risk"]) for row in rows] == [("1", "4", "high"), ("b", "East", None)]


def test_note_nlp():
    long = PLAN[:-1] + ", and that is that" * 15
    run("batch", write_notes(texts=[long, f"{QUIET} {DENIAL}", "His father died by suicide.", ""]), "--note-nlp", status=3)
    rows = read_csv("notes.scores.csv")
    assert {(row["note_id"], row["term_exists"]) for row in rows} == {("n1", "Y"), ("n2", "N"), ("n3", "N"), ("n4", "")}
    assert rows[0]["snippet"] == rows[0]["lexical_variant"] == long[:250]
    assert {row["offset"] for row in rows if row["note_id"] == "n2"} == {str(len(QUIET) + 1)}
