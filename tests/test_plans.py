"""Comparing treatment plans, from statistics to page."""

import json
import os
import random
import re
from pathlib import Path

import numpy as np
import pandas
import pytest

from mhscore import MhscoreError
from mhscore.plans.analysis import analyse
from mhscore.plans.conclusion import verdict
from mhscore.plans.pairs import Columns, Pair, read_pairs
from mhscore.plans.statistics import compare, discordance_p
from mhscore_train.reproduce.plans import GPT_4, MODELS, PSYCHOTHERAPISTS
from support import refusal, run, write_lines

THEMES = [
    ["bedtime", "insomnia", "pillow", "naps", "darkness", "alarm", "dreams", "waking", "mattress", "curtains"],
    ["wine", "beer", "cravings", "sober", "pub", "units", "bottle", "hangover", "spirits", "relapse"],
    ["mother", "sister", "argument", "visits", "dinner", "children", "wedding", "trust", "cousin", "letters"],
]
HOSTILE = "</title><script>alert(1)</script><img src=x.png>{{ 7*7 }}"


def invented(count, reference=(1, 24), candidate=(1, 24)):
    """Each side is (how many themes a plan draws on, its words)."""
    chance = random.Random(0)

    def plan(themes, words):
        return " ".join(chance.choices([word for theme in chance.sample(THEMES, themes) for word in theme], k=words)) + "."

    return [Pair(f"p{at}", at, plan(*reference), plan(*candidate)) for at in range(count)]


def rows_of(pairs):
    return [{"id": pair.id, "reference": pair.reference, "candidate": pair.candidate} for pair in pairs]


def test_the_papers_entropies_give_its_statistics():
    result = compare(np.array(PSYCHOTHERAPISTS), np.array(GPT_4))
    assert (result.mann_whitney_u, round(result.mann_whitney_p, 3), round(result.wilcoxon_p, 3)) == (31, 0.162, 0.232)
    assert (result.reference.mean, result.reference.sd, result.candidate.sd) == (1.162272, 0.097259, 0.119291)
    assert [round(value, 2) for value in (result.reference.q1, result.reference.median, result.reference.q3)] == [1.1, 1.15, 1.22]
    effect = result.rank_biserial
    assert effect["value"] == round((40 - 15) / 55, 6) and effect["low"] < 0 < effect["high"] and not result.direction


def test_term_tests_are_exact_and_adjusted():
    assert discordance_p([(10, 0), (3, 3), (0, 0)]) == pytest.approx([3 * 2 / 2**10, 1, 1], rel=1e-5)


def test_identical_sides_show_no_difference():
    figures = analyse([Pair(one.id, one.line, *[f"Start CBT. {one.reference}"] * 2) for one in invented(8, (2, 20))], 3)
    for entropy in (figures.entropy, figures.length_matched):
        assert entropy.verdict == "not_shown" and entropy.comparison.mann_whitney_p == 1
        assert all(seed.wilcoxon_p == 1 and not any(seed.mean_difference.values()) for seed in entropy.seeds)
    assert all((seed.distance, seed.permutation_p) == (0, 1) for seed in figures.entropy.topic_mix)
    assert not any(case.omitted or case.added for case in figures.cases)
    assert "There is no difference in topics" in figures.conclusion[-1]


def test_planted_differences_are_found_and_swapping_sides_mirrors_them():
    pairs = [Pair(one.id, one.line, f"Safety plan. {one.reference}", one.candidate) for one in invented(20, candidate=(3, 26))]
    figures = analyse(pairs, 3)
    assert figures.entropy.verdict == figures.length_matched.verdict == "higher"
    assert figures.entropy.comparison.rank_biserial["low"] > 0.8
    conclusion = " ".join(figures.conclusion)
    assert "less often, beyond chance: safety plan (0 plans against 20)" in conclusion and "does not explain" in conclusion
    mirrored = analyse([Pair(one.id, one.line, one.candidate, one.reference) for one in reversed(pairs)], 3)
    assert mirrored.entropy.verdict == "lower"
    assert [case.candidate for case in reversed(mirrored.cases)] == [case.reference for case in figures.cases]


def test_coherence_finds_the_planted_topics_and_no_difference_is_not_called_sameness():
    figures = analyse(invented(15))
    assert len(figures.coherence) > 1 and len(figures.topics) == 3
    assert sorted(sorted(topic.words) for topic in figures.topics) == sorted(map(sorted, THEMES))
    conclusion = " ".join(figures.conclusion)
    assert figures.entropy.verdict == "not_shown" and "not evidence that the two sides are alike" in conclusion
    assert "No steady difference in which topics" in conclusion
    assert not re.search("same|equivalent|similar|identical", conclusion)


def test_sides_that_are_equally_focused_on_different_topics_are_told_apart():
    chance = random.Random(0)
    figures = analyse([Pair(at, at, *(" ".join(chance.choices(theme, k=20)) for theme in THEMES[:2])) for at in range(10)], 2)
    assert all(seed.distance > 0.9 and seed.permutation_p < 0.01 for seed in figures.entropy.topic_mix)
    leaning = re.search(r"lean to topic \d \((\w+).* references to topic \d \((\w+)", " ".join(figures.conclusion))
    assert leaning[1] in THEMES[1] and leaning[2] in THEMES[0]


def test_a_difference_that_is_only_length_goes_at_equal_length():
    pairs = invented(15) + invented(30, (3, 2), (3, 40))
    figures = analyse(pairs, 3)
    assert figures.entropy.verdict == "higher" and figures.length_matched.verdict in ("not_shown", "unsteady")
    assert any("may come from length alone" in sentence for sentence in figures.conclusion)


def test_a_verdict_needs_the_seeds_to_agree():
    cases = {(1, 1, 0, 1, 1): "higher", (-1,) * 5: "lower", (0,) * 5: "not_shown"}
    cases |= dict.fromkeys([(1, 1, 1, 1, -1), (0, 0, 0, 0, -1), (1, 0, 0, 1, 1)], "unsteady")
    assert {found: verdict(found) for found in cases} == cases


def test_the_same_input_gives_the_same_bytes_and_nothing_is_overwritten():
    write_lines("pairs.jsonl", rows_of(invented(6, (2, 12), (3, 20))))
    for name in ("1", "2"):
        run("compare-plans", "pairs.jsonl", "-o", f"{name}.html", env={**os.environ, "PYTHONHASHSEED": name})
    for ending in ("json", "html"):
        assert Path(f"1.{ending}").read_bytes() == Path(f"2.{ending}").read_bytes()
        assert Path(f"1.{ending}").stat().st_mode & 0o777 == 0o600
    Path("1.html").unlink()
    assert "1.json exists" in refusal("compare-plans", "pairs.jsonl", "-o", "1.html")


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "json"])
def test_every_table_format_gives_the_same_pairs(ending):
    rows = [["a", "Start “CBT”,\nweekly.", "<p>Start <b>DBT</b>.</p>"], ["b", "N/A", None]]
    table, name = pandas.DataFrame(rows, columns=["ID", "Reference", "Candidate"]), f"pairs.{ending}"
    options = {"orient": "records"} if ending == "json" else {"index": False}
    getattr(table, f"to_{ending}".replace("xlsx", "excel"))(name, **options)
    pair, left_out = read_pairs(name, Columns())
    assert (pair.id, pair.reference, pair.candidate.strip()) == ("a", rows[0][1], "Start DBT.")
    assert left_out.reason == "The reference is a placeholder, such as N/A. The candidate is missing or empty."


def test_refusals_say_what_is_wrong():
    write_lines("few.jsonl", [*rows_of(invented(5)), {"id": "x", "reference": "N/A", "candidate": "Start CBT."}])
    assert "Too few pairs: 5 of 6 can be compared, and 6 are needed" in refusal("compare-plans", "few.jsonl")
    assert os.listdir() == ["few.jsonl"]
    with pytest.raises(MhscoreError, match=r"no field ours.*--reference-field"):
        read_pairs("few.jsonl", Columns("ours"))
    with pytest.raises(MhscoreError, match="no field case"):
        read_pairs("few.jsonl", Columns(other="case"))
    with pytest.raises(MhscoreError, match="different words"):
        analyse([Pair(at, at, "Rest.", "Walk.") for at in range(6)])


def test_the_page_lists_unusable_pairs_draws_every_picture_and_keeps_text_as_text(open_page):
    unusable = [None, "", " n/a. ", "NA", "-", "#N/A", ["a list"], "It is what it is.", "word " * 10_001, "\ud800 odd"]
    rows = [{"id": f"bad{at}", "reference": text, "candidate": "Start CBT."} for at, text in enumerate(unusable)]
    rows += [{"id": "lone", "reference": "Start CBT."}, *rows_of(invented(6))]
    rows += [
        {"id": HOSTILE, "reference": f"😀 Safety plan {HOSTILE}. No medication.", "candidate": f"Start Zoloft{' and rest' * 30}."}
    ]
    done = run("compare-plans", write_lines("pairs.jsonl", rows), "--topics", 3, status=3)
    assert "Compared 7 of 18 pairs" in done.stderr and "Zoloft" not in done.stderr
    figures, page = json.loads(Path("pairs.comparison.json").read_text()), open_page("pairs.comparison.html")
    listed = page.locator("#left-out td:first-child").all_text_contents()
    assert listed == [one["id"] for one in figures["left_out"]] == [row["id"] for row in rows[:11]]
    assert [line.strip() for line in page.locator("#conclusion li").all_text_contents()] == figures["conclusion"]

    assert page.locator("svg[aria-label^='Top words']").count() == 3 and page.locator("line.pair").count() == 2 * 7
    assert [page.locator(f".cell.{side}").count() for side in ("reference", "candidate")] == [3 * 7, 3 * 7]
    assert page.locator(".cell.shared").count() >= 3 * 10 and page.locator("svg[aria-label^='Plans that propose']").is_visible()
    spilled = """svg => [...svg.querySelectorAll('text')].some(text => {
        const inner = text.getBoundingClientRect(), outer = svg.getBoundingClientRect();
        return inner.left < outer.left - 2 || inner.right > outer.right + 2 || inner.bottom > outer.bottom + 2 })"""
    assert not [svg.get_attribute("aria-label") for svg in page.locator("svg").all() if svg.evaluate(spilled)]

    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    case = page.locator(".case").first
    assert case.locator("summary strong").text_content() == HOSTILE and not page.locator("img, script").count()
    assert case.locator("mark").all_text_contents() == ["Safety plan", "Zoloft", "medication"]
    assert case.locator(".badge").all_text_contents() == ["Safety step left out", "Contradiction"]


def test_the_reproduction_tabulates_the_paper_and_both_models():
    notes = [
        {"id": str(at), "human": {"note": {"plan": pair.reference if at else "N/A"}}}
        | {f"llm_{model}": {"note": {"plan": pair.candidate}} for model in MODELS}
        for at, pair in enumerate(invented(7, (1, 8), (2, 12)))
    ]
    Path("data/tn_eval").mkdir(parents=True)
    Path("data/tn_eval/notes_part1.json").write_text(json.dumps(notes))
    assert "| Computed from its Table 2 | 31 | 0.162 | 0.2324 |" in run("reproduce", "plans", "--data", "data").stdout
    titles = [table["title"] for table in json.loads(Path("reproductions/plans/tables.json").read_text())["tables"]]
    for model, title in zip(MODELS, titles[2:], strict=True):
        assert f"{model}: 6 of 7 pairs" in title and Path(f"reproductions/plans/{model}.html").exists()
