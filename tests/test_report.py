"""The worklist page, in real Chromium."""

import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from mhscore.report.highlights import highlights, in_context
from mhscore.report.timeline import sort_keys
from support import DENIAL, LOW, NOTES, PLAN, QUIET, ROOT, SPANISH, WISH, read_lines, refusal, run, write_lines, write_notes


def reported(rows, *options, status=0):
    run("batch", write_lines("notes.jsonl", rows), "--overwrite", status=status)
    run("report", "notes.scores.jsonl", "--input", "notes.jsonl", "--overwrite", *options)


def ids(page):
    return page.locator("article > .row > strong").all_text_contents()


def test_riskiest_first_grouped_by_person_with_unread_in_sight(open_page):
    notes = [("a", "p", "14/02/2026", LOW), ("b", "q", "01/03/2026", WISH), ("c", "p", "03/04/2026", PLAN)]
    notes += [("d", None, None, SPANISH), ("e", "p", "05/01/2026", QUIET), ("f", None, None, LOW)]
    reported([dict(zip(("id", "mrn", "date", "text"), note, strict=True)) for note in notes], status=3)
    page = open_page()
    assert ids(page) == ["c", "a", "b", "d", "f"]
    assert page.locator("section h2").all_text_contents() == ["Person p", "Person q"]
    assert (
        page.locator(".trend").get_attribute("aria-label") == "05/01/2026: Not flagged; 14/02/2026: Routine; 03/04/2026: Urgent"
    )
    assert "1 record was not read" in page.locator("header .warning").inner_text()
    assert "high suicide risk" in page.locator("article li").first.inner_text()
    page.click("#show-unread")
    assert ids(page) == ["d"] and SPANISH in page.inner_text("article")
    page.click("#levels [value=flagged]")
    page.fill("#search", "WISHES SHE")
    assert ids(page) == ["b"]
    page.fill("#search", "")
    page.select_option("#finding", label="low mood")
    assert ids(page) == ["a", "f"]


def test_hostile_text_stays_text_and_offsets_hold_past_emoji(open_page):
    hostile = "</script><script>alert(1)</script><img src=x.png onerror=alert(2)><!-- {{ 7*7 }}"
    text = f"😀👩‍👩‍👧 Sent this: {hostile}.\n{WISH}\nHer father died by suicide.\nDenies any suicide plan."
    reported([{"id": hostile, "person": hostile, "date": hostile, "text": text}])
    page = open_page()
    assert ids(page) == [hostile] and not page.locator("img").count()
    assert page.locator("mark.present").all_text_contents() == [WISH]
    assert page.locator("mark.other_person + .tag").inner_text().startswith("someone else")
    assert page.locator("mark.denied + .tag").inner_text().startswith("denied")
    shown = page.eval_on_selector(".text", "e => [...e.childNodes].filter(n => n.className != 'tag').map(n => n.textContent)")
    assert "".join(shown) == text
    assert "default-src 'none'" in page.locator("meta[http-equiv]").get_attribute("content")


def test_markup_is_shown_as_its_text_and_long_notes_as_excerpts(open_page):
    reported([{"id": "a", "text": f"<p>{QUIET}</p>" * 60 + f"<p><b>{PLAN}</b></p>"}])
    page = open_page()
    assert page.inner_text("mark.present") == PLAN and len(page.inner_text(".excerpts")) < 400
    page.click("summary")
    assert page.inner_text(".whole").count(QUIET) == 60


def test_context_needs_the_same_input_and_quotes_do_not(open_page):
    run("batch", write_notes(), "-o", "notes.scores.parquet")
    write_notes(texts=NOTES[::-1])
    assert "hash" in refusal("report", "notes.scores.parquet", "--input", "notes.jsonl")
    run("report", "notes.scores.parquet")
    page = open_page()
    assert PLAN in page.inner_text("main") and "no pain" not in page.content()
    assert Path("notes.scores.html").stat().st_mode & 0o777 == 0o600


def test_previous_shows_what_is_new_or_worse(open_page):
    before = [{"id": "same", "text": WISH}, {"id": "edited", "text": LOW}, {"id": "old", "person": "p", "text": LOW}]
    run("batch", write_lines("before.jsonl", before))
    after = [before[0], {"id": "edited", "text": PLAN}, {"id": "next", "person": "p", "text": WISH}, {"id": "fresh", "text": LOW}]
    reported(after, "--previous", "before.scores.jsonl")
    page = open_page()
    page.check("#changed")
    assert ids(page) == ["edited", "next", "fresh"]
    assert page.locator("strong + .badge").all_text_contents() == ["Worse", "Worse", "New"]


def saved_marks(page):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as("marks.jsonl")
    return read_lines("marks.jsonl")


def test_marks_made_by_keyboard_feed_evaluate_and_calibrate(open_page):
    reported([{"id": at, "text": text} for at, text in enumerate([PLAN] * 15 + [DENIAL] * 100)], "--sample", "25")
    page = open_page()
    for key in "jw" + "jr" * 14:
        page.keyboard.press(key)
    assert len(saved_marks(page)) == 15
    assert "no randomly drawn record" in run("evaluate", "marks.jsonl").stdout

    page.reload()
    page.set_input_files("#marks-file", "marks.jsonl")
    page.wait_for_selector("button.wrong[aria-pressed=true]")
    page.click("#levels [value=sample]")
    for key in "jr" * 25:
        page.keyboard.press(key)
    marks = saved_marks(page)
    assert {mark["sampling_rate"] for mark in marks} == {1, 0.25} and "kill" not in json.dumps(marks)
    for options in ((), ("--input", "notes.jsonl")):
        run("evaluate", "marks.jsonl", "--overwrite", *options)
        risk = json.loads(Path("marks.evaluation.json").read_text())["heads"]["suicide_risk"]
        assert (risk["sensitivity"]["value"], risk["specificity"]["value"]) == (1, round(100 / 101, 4))
    write_notes()
    assert "hashes differ" in refusal("evaluate", "marks.jsonl", "--overwrite", "--input", "notes.jsonl")
    run("calibrate", "marks.jsonl", "--head", "suicide_risk", "--sensitivity", "0.9", "-o", "ours")
    run("evaluate", "marks.jsonl", "--bundle", "ours", "--overwrite")


def test_100000_results_are_paged_and_printing_goes_past_one_page(open_page):
    run("batch", write_notes())
    results = read_lines()
    write_lines("many.jsonl", (results[at % 5] | {"id": f"r{at}x", "line": at} for at in range(100_000)))
    run("report", "many.jsonl")
    page = open_page("many.html")
    assert page.locator("article").count() == 40 and "60,000 records" in page.inner_text("#count")
    page.click("#forward")
    assert ids(page)[0] == "r200x"
    page.fill("#search", "r99995x")
    assert ids(page) == ["r99995x"]
    page.fill("#search", "r999")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert page.locator("article").count() == 111 and not page.is_visible("#save")


def test_the_evaluation_page_draws_its_plots(open_page):
    run("evaluate", ROOT / "examples/labelled.csv", "--by", "length", "-o", "figures.html")
    assert open_page("figures.html").locator("svg.plot:visible").count() == 4


@given(st.data(), st.text(min_size=1, max_size=40))
def test_highlights_never_change_the_text(data, text):
    spans = data.draw(st.lists(st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted), max_size=6))
    evidence = [{"start": start, "end": end, "assertion": "present", "finding": "panic"} for start, end in spans]
    pieces = in_context(text, highlights(evidence))
    assert "".join(piece if isinstance(piece, str) else piece[0] for piece in pieces) == text


def test_dates_that_could_be_read_two_ways_are_not_guessed():
    assert sort_keys({"01/02/2026", "03/01/2026", "soon"}) == {}
    order = sort_keys({"01/02/2026", "03/01/2026", "12/25/2025"})
    assert sorted(order, key=order.get) == ["12/25/2025", "01/02/2026", "03/01/2026"]
