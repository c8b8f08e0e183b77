"""The same notes in every form give the same records."""

import base64
import csv
import gzip
import html
import io
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mhscore import MhscoreError, Record
from mhscore.readers.fields import Fields
from mhscore.readers.inputs import read_records
from mhscore.readers.markup import extracted
from mhscore.readers.rows import MAX_ROW_CHARACTERS
from support import NOTES, PLAN, QUIET, REVIEWS, write_lines

ROWS = [{"id": f"n{number}", "text": text} for number, text in enumerate(NOTES, 1)]
reuses_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def read(name, **fields):
    return list(read_records([name], Fields(**fields)))


def saved(name, data):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return name


def table(rows=ROWS, separator=",", header=None, above=""):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([header or [*rows[0]], *(row.values() for row in rows)])
    return above + text.getvalue()


def workbook(name, *sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def parquet(name):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), name)
    return name


def folder(name):
    Path(name, "inner").mkdir(parents=True)
    for number, (text, encoding) in enumerate(zip(NOTES, ("utf-8", "cp1252", "utf-16", "utf-8-sig", "ascii"), strict=True)):
        Path(name, "inner" if number == 4 else "", f"{number}.TXT").write_bytes(text.encode(encoding))
    return name


def document(text, content_type="text/plain; charset=utf-8", encoding="utf-8", **more):
    attachment = {"contentType": content_type, "data": base64.b64encode(text.encode(encoding)).decode()}
    return {"resourceType": "DocumentReference", "id": "d", "status": "current", "content": [{"attachment": attachment}]} | more


def epic_rows(texts, size=11):
    rows = [
        {"NOTE_ID": note, "LINE": at // size + 1, "NOTE_TEXT": text[at : at + size]}
        for note, text in enumerate(texts)
        for at in range(0, len(text), size)
    ]
    return sorted(rows, key=lambda row: (row["LINE"] > 1, -row["LINE"]))


def as_rtf(text):
    body = "".join(c if c.isascii() else f"\\u{ord(c)}?" for c in text).replace("\n", "\\par\n")
    return r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\f0 " + body + "}"


def as_html(text):
    return "<html><style>p {color: red}</style><body><p>" + html.escape(text).replace("\n", "</p>\n<p>") + "</p></body></html>"


FORMS = {
    "json lines": lambda: write_lines("a.jsonl", ROWS),
    "json lines in utf-16": lambda: saved("a.NDJSON", "\r\n\r\n".join(map(json.dumps, ROWS)).encode("utf-16")),
    "json lines named json": lambda: write_lines("a.json", ROWS),
    "json": lambda: saved("a.json", json.dumps(ROWS, indent=2).encode("utf-8-sig")),
    "json named json lines": lambda: saved("a.jsonl", json.dumps(ROWS, indent=2)),
    "csv under a title that is a field name": lambda: saved("a.csv", table(header=["id", "note"], above="Report,Ward A\n")),
    "wrapped json": lambda: saved("a.json", json.dumps({"count": 5, "notes": ROWS})),
    "json from an interface": lambda: saved("a.json", json.dumps({"message": "success", "links": [{"next": 2}], "data": ROWS})),
    "csv under a wide title": lambda: saved(
        "a.csv", table([row | {"phq9": 1} for row in ROWS], above="Report:,Ward notes,Run:,2026-03-10\n") + "(5 rows affected)\n"
    ),
    "csv": lambda: saved("a.csv", table()),
    "excel csv": lambda: saved("a.CSV", table(separator=";", above="Notes;\r\n;\r\n").encode("cp1252") + b";\r\n"),
    "csv with a separator line": lambda: saved("a.csv", table(separator=";", above="sep=;\n").encode("utf-8-sig")),
    "excel unicode text": lambda: saved("a.txt", table(separator="\t", header=[" ID", "Note Text "]).encode("utf-16")),
    "tsv": lambda: saved("a.tsv", table(separator="\t")),
    "gzip": lambda: saved("a.csv.gz", gzip.compress(table(separator="|").encode())),
    "xlsx": lambda: workbook("a.xlsx", [["Ward 4 export"], [], ["Id", "TEXT"], *([*row.values()] for row in ROWS)], []),
    "xlsx in two sheets": lambda: workbook("a.xlsx", *([["text"], *([t] for t in part)] for part in (NOTES[:2], NOTES[2:]))),
    "parquet": lambda: parquet("a.parquet"),
    "folder": lambda: folder("notes"),
    "omop": lambda: saved("NOTE.csv", table([{"note_id": 1, "note_title": "Visit", "note_text": text} for text in NOTES])),
    "epic": lambda: saved("a.csv", table(epic_rows(NOTES))),
    "fhir": lambda: write_lines("a.ndjson", (document(text, "text/plain; charset=windows-1252", "cp1252") for text in NOTES)),
    "fhir html": lambda: write_lines("a.ndjson", (document(as_html(text), "text/html") for text in NOTES)),
    "fhir bundle": lambda: saved(
        "a.json", json.dumps({"resourceType": "Bundle", "entry": [{"resource": document(text)} for text in NOTES]})
    ),
    "rtf bodies": lambda: write_lines("a.jsonl", ({"text": as_rtf(text)} for text in NOTES)),
    "html bodies": lambda: write_lines("a.jsonl", ({"text": as_html(text)} for text in NOTES)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_scores(scorer, form):
    records = read(FORMS[form]())
    assert [record.text for record in records] == NOTES
    results = list(scorer.score(records))
    assert [result["review"] for result in results] == REVIEWS
    assert [result["scores"] for result in results] == [result["scores"] for result in scorer.score(NOTES)]


CELLS = st.lists(
    st.text(st.characters(codec="utf-8", exclude_characters="\0<{%")).map("é note {}".format), min_size=1, max_size=5
)


@reuses_folder
@given(CELLS, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_csv_cell_survives(texts, separator, encoding):
    name = saved("a.csv", table([{"id": 1, "text": text} for text in texts], separator).encode(encoding))
    assert [record.text for record in read(name)] == texts


@reuses_folder
@given(st.lists(st.binary(max_size=40).filter(lambda line: b"\n" not in line and b"\r" not in line), max_size=5))
def test_no_json_line_is_lost_whatever_its_neighbours(junk):
    good = json.dumps({"text": PLAN}).encode()
    records = read(saved("a.jsonl", b"\n".join([good, *(b"?" + line for line in junk), good])))
    assert [record.line for record in records] == list(range(1, len(junk) + 3))
    assert records[0].text == records[-1].text == PLAN


@reuses_folder
@given(CELLS, st.integers(1, 9), st.randoms())
def test_split_notes_join_in_any_order(texts, size, rng):
    rows = epic_rows(texts, size)
    rng.shuffle(rows)
    records = read(write_lines("a.jsonl", rows + rows[:1]))
    assert {record.id: (record.text, record.gaps) for record in records} == {at: (text, ()) for at, text in enumerate(texts)}


@pytest.mark.parametrize("missing", [1, 3])
def test_a_gap_in_a_split_note_makes_it_manual(scorer, missing):
    rows = [row for row in epic_rows([QUIET]) if row["LINE"] != missing]
    [result] = scorer.score(read(saved("a.csv", table(rows))))
    assert result["review"] == "manual" and result["unread"][-1]["reason"] == "missing_part"


def test_the_first_accent_may_come_late():
    rows = [{"id": 1, "text": QUIET}] * 5000 + [{"id": 2, "text": NOTES[1]}]
    assert read(saved("a.csv", table(rows).encode("cp1252")))[-1].text == NOTES[1]


def test_usual_names_and_line_numbers():
    rows = [{"Note ID": 7, "PERSON_ID": person, "note_date": "2026-01-02", "NOTE_TEXT": "a\nb"} for person in ("p", "NULL")]
    records = read(saved("a.csv", table(rows)))
    assert [(r.id, r.person, r.time, r.line) for r in records] == [("7", "p", "2026-01-02", 2), ("7", None, "2026-01-02", 4)]


def test_a_row_without_the_text_field_is_not_scored_from_another():
    records = read(write_lines("a.jsonl", [{"comment": "fine"}, {"text": PLAN}]))
    assert records[0].problem.reason == "missing_text" and records[1].text == PLAN


@pytest.mark.parametrize("header", [["note", "comments"], ["text", "text"]])
def test_two_possible_text_fields_are_refused(header):
    with pytest.raises(MhscoreError, match="Several fields"):
        read(saved("a.csv", table(header=header)))


def test_data_is_never_taken_for_the_header():
    with pytest.raises(MhscoreError, match="its fields are id, channel, story"):
        read(saved("a.csv", f"id,channel,story\n1,text,{PLAN}\n2,email,{QUIET}\n"))
    note = f"{PLAN}\nDate | Comments\nMonday | Slept"
    assert [record.text for record in read(saved("a.txt", note))] == [note]


def test_an_unquoted_separator_does_not_cut_the_text_short():
    records = read(saved("a.csv", "id,text\n1,Knee is fine, but he wants to die\n2,Well\n"))
    assert records[0].problem.reason == "malformed" and records[1].text == "Well"


def test_long_and_oversized_csv_cells():
    long, oversized = "word " * 100_000, 'a ""line""\n' + ("x" * 1000 + "\n") * (MAX_ROW_CHARACTERS // 1000)
    records = read(saved("a.csv", f'id,text\n1,{long}\n2,"{oversized}"\n3,{PLAN}\n'))
    assert [record.text for record in records] == [long, "", PLAN]
    assert records[1].problem.reason == "too_large" and records[2].line == oversized.count("\n") + 4


def test_a_sheet_with_no_text_column_is_reported():
    records = read(workbook("a.xlsx", [["id", "text"], [1, PLAN]], [["a", "b"], [1, 2], [3, 4]]))
    assert records[0].id == 1 and [record.problem and record.problem.reason for record in records] == [None, "missing_text"]


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.xlsx", b"no"), ("a.parquet", b"no"), ("a.csv.gz", gzip.compress(table().encode())[:-9]), ("a.json", b'[{"text": "a"},')],
)
def test_a_damaged_file_is_named(name, data):
    with pytest.raises(MhscoreError, match=name):
        read(saved(name, data))


def test_a_folder_accounts_for_every_file():
    Path("in").mkdir()
    for name, data in {"a.txt": PLAN, "b.pdf": "%PDF-", "c.csv": table(), "d.csv": "a,b\n1,2", ".DS_Store": "x"}.items():
        saved(f"in/{name}", data)
    assert [(r.source, bool(r.problem)) for r in read("in")] == [
        ("in/a.txt", False),
        ("in/b.pdf", True),
        *[("in/c.csv", False)] * 5,
        ("in/d.csv", True),
    ]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (document(PLAN, status="entered-in-error"), "withdrawn"),
        (document(PLAN, status="superseded"), "withdrawn"),
        (document(PLAN, "application/pdf"), "unsupported_format"),
        (document(PLAN, content=[{"attachment": {"url": "Binary/1"}}]), "link_only"),
        (document(PLAN, content=[{"attachment": {"data": "%%%"}}]), "malformed"),
        (document(PLAN, content="text"), "malformed"),
        (document("café", encoding="cp1252"), "invalid_encoding"),
        ({"text": "\x1f\x90 ocf_blob"}, "unsupported_format"),
    ],
)
def test_notes_that_cannot_be_read(row, reason):
    assert read(write_lines("a.ndjson", [row]))[0].problem.reason == reason


def test_every_attachment_is_read_or_listed():
    content = [*document(QUIET)["content"], *document(PLAN)["content"], {"attachment": {"url": "Binary/1"}}]
    [record] = read(write_lines("a.ndjson", [document("", content=content, subject={"reference": "Patient/9"})]))
    assert (record.text, record.person, record.gaps[0][1].reason) == (f"{QUIET}\n\n{PLAN}", "Patient/9", "link_only")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>Wrote <i want to die> on the form</p>", "Wrote <i want to die> on the form"),
        ("<p>BP <90</p><!-- open comment. Wants to die", "BP <90\n<!-- open comment. Wants to die"),
        ("<div>Suicidal <input type=checkbox checked> Yes <input type=checkbox> No</div>", "Suicidal [x] Yes [ ] No"),
        ("<table><tr><td>SI</td><td>No</td></tr><tr><td>Pain</td></tr></table>", "SI No\nPain"),
        ("<html><body>Well.</body></html>Addendum.", "Well.\nAddendum."),
        pytest.param("<div>" * 5000 + "Deep.", "Deep.", id="deep"),
        ("Plain text with <b>bold</b> and 1 < 2", "Plain text with <b>bold</b> and 1 < 2"),
        (r"{\rtf1 Seen.{\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt Boxed.}}}}ocf_blob", "Seen.\n\n\nBoxed."),
        pytest.param(r"{\rtf1{\fonttbl" + r"\f1\fcharset0 x " * 2000 + "}Read.}", "Read.", id="damaged fonts"),
        (r"{\rtf1 First.\par}{\rtf1 Addendum \u-10179?\u-8704?}", "First.\nAddendum 😀"),
    ],
)
def test_markup_hides_no_text(markup, text):
    assert extracted(Record(markup)).text == text


def test_rtf_that_was_cut_off_is_partly_unread():
    assert extracted(Record(r"{\rtf1 She denies")).gaps


@reuses_folder
@given(CELLS, st.integers(0, 40))
def test_a_json_list_survives_any_cut_of_its_buffer(texts, shift):
    rows = [{"text": "a" * (2**16 - 60 + shift)}, *({"id": 10**9, "x": float("nan"), "text": text} for text in texts)]
    assert [record.text for record in read(saved("a.json", json.dumps(rows)))] == [row["text"] for row in rows]


def test_a_note_with_a_list_inside_is_one_record():
    assert [r.text for r in read(saved("a.json", json.dumps({"text": PLAN, "comments": [{"text": "Signed."}]})))] == [PLAN]
    with pytest.raises(MhscoreError, match="more than one place"):
        read(saved("a.json", json.dumps({"note": PLAN, "comments": [{"text": "Signed."}]})))


@pytest.mark.parametrize("stray", ["Plans to end her life, says mother.", "Suicidal."])
def test_an_unquoted_line_break_is_never_a_quiet_row_or_an_id(stray):
    first, second, third = read(saved("a.csv", f"id,text\n1,Seen in clinic.\n{stray}\n2,Well.\n"))
    assert first.gaps and (second.problem.reason, second.id) == ("malformed", None) and not third.gaps


def test_text_that_spills_into_an_empty_column_is_not_scored():
    _, record = read(saved("a.csv", "id,text,ward\n1,Well,A\n2,Seen today, plans to die,\n"), keep=("ward",))
    assert (record.id, record.problem.reason, record.kept) == ("2", "malformed", {"ward": None})


def test_tabs_with_no_quoting_keep_their_rows_apart():
    texts = ['"I want to die" she said.', '"Never closed', "Well.", "Height 5'10\""]
    assert [record.text for record in read(saved("a.tsv", "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts)))] == texts


def test_a_likely_name_does_not_beat_a_column_of_prose():
    with pytest.raises(MhscoreError, match="comments, story"):
        read(saved("a.csv", f"id,story,comments\n1,{PLAN},signed\n"))


def test_parquet_from_a_database():
    columns = {"NOTE_ID": [1, 1], "LINE": [Decimal("2.00"), Decimal("1.00")], "NOTE_TEXT": [PLAN[9:], PLAN[:9]]}
    pyarrow.parquet.write_table(pyarrow.table(columns | {"date": pyarrow.array([1, 1], pyarrow.timestamp("ns"))}), "a.parquet")
    assert [(record.text, record.gaps, record.time) for record in read("a.parquet")] == [(PLAN, (), "1970-01-01T00:00:00")]
