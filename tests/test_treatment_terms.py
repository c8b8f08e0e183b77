"""Which treatments a plan proposes, and what one plan of a pair lacks."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhscore.plans import lexicon
from mhscore.plans.gaps import Plan, gaps_between
from mhscore.plans.words import content_words, merge_forms

# A text, what it proposes, and what it rules out.
READINGS = [
    ("Weekly cognitive-behavioural therapy (CBT).", "CBT", ""),
    ("Start Zoloft 50 mg; PHQ9 at each visit.", "sertraline, PHQ-9", ""),
    ("SSRIs, e.g. PROZAC. F/u in 2 wks.", "SSRI, fluoxetine, follow-up", ""),
    ("Use ACT. She will act on the advice.", "acceptance and commitment therapy", ""),
    ("Physical therapy; bill CPT code 90834.", "", ""),
    ("Mother will lock up the medications.", "means restriction", ""),
    ("No medication.", "", "medication"),
    ("Patient declined CBT.", "", "CBT"),
    ("CBT was offered but she declined.", "", "CBT"),
    ("Offered CBT. Patient declined.", "", "CBT"),
    ("Discussed medication. She refuses medication.", "", "medication"),
    ("Declined CBT, DBT and group therapy.", "", "CBT, DBT, group therapy"),
    ("Declined cognitive behavioral therapy (CBT).", "", "CBT"),
    ("ECT and TMS are not indicated at this time.", "", "ECT, TMS"),
    ("Medication: none", "", "medication"),
    ("**Medication:** No medication is needed.", "", "medication"),
    ("### Medication Recommendations\nNone at present.", "", ""),
    ("He doesn’t want to start an antidepressant.", "", "antidepressant"),
    ("Not a good candidate for EMDR.", "", "EMDR"),
    ("Avoid benzodiazepines such as Xanax.", "", "benzodiazepine, alprazolam"),
    ("Taper off Paxil.", "", "paroxetine"),
    ("No need for hospitalisation.", "", "hospital admission"),
    ("Discontinue sertraline, trazodone.", "", "sertraline, trazodone"),
    ("Avoid alcohol and benzodiazepines.", "", "benzodiazepine"),
    ("Medication is not currently being considered.", "", "medication"),
    ("The nausea stopped on sertraline.", "sertraline", ""),
    ("No medication, CBT weekly.", "CBT", "medication"),
    ("Start CBT, declined medication.", "CBT", "medication"),
    ("Declined medication but agreed to CBT.", "CBT", "medication"),
    ("Declined medication and CBT will start on Monday.", "CBT", "medication"),
    ("CBT rather than medication.", "CBT", "medication"),
    ("Stop fluoxetine 20 mg and start sertraline.", "sertraline", "fluoxetine"),
    ("Switch from Celexa to Lexapro.", "escitalopram", "citalopram"),
    ("Replace Ambien with melatonin.", "melatonin", "zolpidem"),
    ("Do not stop lithium.", "lithium", ""),
    ("Stop lithium if a tremor appears.", "lithium", ""),
    ("No side effects from sertraline.", "sertraline", ""),
    ("Sertraline: no side effects.", "sertraline", ""),
    ("No medication changes.", "medication", ""),
    ("If no improvement, start mirtazapine.", "mirtazapine", ""),
    ("If she declines CBT, offer IPT.", "CBT, interpersonal therapy", ""),
    ("Stop drinking and attend AA.", "peer support", ""),
    ("Continue naltrexone, stopped drinking.", "naltrexone", ""),
    ("Denies SI, safety plan reviewed.", "safety plan", ""),
    ("Previously tried Prozac. Start Effexor.", "venlafaxine", ""),
]


@pytest.mark.parametrize(("text", "planned", "ruled_out"), READINGS)
def test_a_plan_is_read_as_a_clinician_means_it(text, planned, ruled_out):
    plan = Plan(text)
    assert (", ".join(plan.planned), ", ".join(plan.ruled_out)) == (planned, ruled_out)


def test_no_phrase_belongs_to_two_terms():
    for group in tomllib.loads(lexicon._SOURCE)["groups"]:
        for name, others in group["terms"].items():
            assert {lexicon._PHRASES[phrase].name for phrase in lexicon._spellings(f"{name},{others}")} == {name}


def names(reference, candidate):
    return [[gap.term for gap in gaps] for gaps in gaps_between(Plan(reference), Plan(candidate))]


def test_synonyms_narrower_terms_and_shared_refusals_are_no_gap():
    assert names("Start Zoloft and CBT.", "Cognitive behavioral therapy, with sertraline.") == [[], [], []]
    assert names("Start an SSRI.", "Start an SSRI such as Prozac.") == [[], ["fluoxetine"], []]
    assert names("Avoid Xanax.", "No medication.") == [[], [], []]
    assert names("Start CBT. Agree a safety plan. Avoid Xanax.", "Yoga.") == [
        ["safety plan", "CBT"],
        ["exercise"],
        ["alprazolam"],
    ]


def test_a_gap_quotes_the_other_plans_refusal_or_vaguer_word():
    [omitted], [added], _ = gaps_between(Plan("Start CBT. No medication."), Plan("Offer therapy. Start Zoloft."))
    assert (omitted.term, omitted.said.quote, omitted.broader_in_other.quote) == ("CBT", "Start CBT.", "Offer therapy.")
    assert (added.term, added.ruled_out_by_other.quote) == ("sertraline", "No medication.")


def test_preprocessing_keeps_clinical_terms_and_merges_forms():
    texts = "The client will start cognitive behavioural therapy for her PTSD worries.", "Starting CBT; no meds. Don't worry."
    assert merge_forms([content_words(Plan(text)) for text in texts]) == [
        ["start", "CBT", "PTSD", "worries"],
        ["start", "CBT", "no medication", "worries"],
    ]


PIECES = [
    "CBT",
    "Zoloft",
    "safety",
    "plan",
    "no",
    "declined",
    "and",
    "medication",
    "Patient",
    " ",
    " ",
    ", ",
    ". ",
    ":",
    "\n",
    "İ😀",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map(" ".join))
def test_quotes_are_verbatim_and_a_plan_has_no_gap_with_itself(text):
    plan = Plan(text)
    for mention in plan.mentions:
        said = plan.quote(mention)
        assert text[said.start : said.end] == said.quote and said.start <= said.term_start < said.term_end <= said.end
        assert [found.term for found in lexicon.find_terms(text[said.term_start : said.term_end])] == [mention.term]
    assert not any(gaps_between(plan, plan))
