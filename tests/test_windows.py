from itertools import chain, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mhscore import Turn
from mhscore.sentences import MAX_CHARACTERS, split_sentences
from mhscore.windows import MAX_SENTENCE_TOKENS

PIECES = st.sampled_from([". ", "?", "\n", "\r\n", "  ", "Dr.", "SI: ", "😀", "word ", "x" * 450, "!" * 300, "\u200b"])
TEXTS = st.lists(st.text(max_size=30) | PIECES, max_size=30).map("".join)


@given(TEXTS)
def test_sentences_hold_every_character_once(text):
    spans = split_sentences(text)
    assert all(0 < end - start <= MAX_CHARACTERS for start, end in spans)
    assert all(first.end <= second.start for first, second in pairwise(spans))
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())


@given(text=TEXTS)
def test_every_token_is_scored_in_exactly_one_window(scorer, text):
    windower = scorer.pipeline.windower
    spans, tokens = windower.sentences(text)
    windows = windower.windows(tokens)
    assert [w.ids[start:end] for w in windows for start, end in pairwise(w.bounds)] == tokens
    assert len(spans) == len(tokens) and all(0 < len(ids) <= MAX_SENTENCE_TOKENS + 1 for ids in tokens)
    assert all(len(window.ids) <= windower.spec.longest for window in windows)


@given(said=st.lists(st.tuples(st.sampled_from([None, "a", "b"]), TEXTS), max_size=6))
def test_every_turn_is_scored_once_and_every_window_shows_that_it_is_spoken(scorer, said):
    windower = scorer.pipeline.windower
    places, spans, tokens = windower.conversation([Turn(*turn) for turn in said])
    windows = windower.windows(tokens)
    assert [w.ids[start:end] for w in windows for start, end in pairwise(w.bounds)] == tokens
    assert all(w.ids[1] == windower.spec.turn_token and len(w.ids) <= windower.spec.longest for w in windows)
    for turn, (_, text) in enumerate(said):
        assert [span for place, span in zip(places, spans, strict=True) if place == turn] == windower.sentences(text)[0]


@given(text=st.text(st.characters(codec="ascii"), max_size=60) | TEXTS)
def test_remembered_words_give_the_tokenizers_own_ids(scorer, text):
    windower = scorer.pipeline.windower
    assert windower.token_ids(text) == windower.tokenizer.encode(text, add_special_tokens=False).ids


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Seen by Dr. Lee. Temp 37.5 today.", ["Seen by Dr. Lee.", "Temp 37.5 today."]),
        ("SI: no\nHI: no", ["SI: no", "HI: no"]),
        ("SI: no    Mood: low", ["SI: no", "Mood: low"]),
        ("Denies  SI", ["Denies  SI"]),
        ("Suicidal ideation:\nDenied", ["Suicidal ideation:\nDenied"]),
        ("1. Rest. 2. Fluids.", ["1. Rest.", "2. Fluids."]),
    ],
)
def test_sentence_boundaries(text, expected):
    assert [text[start:end] for start, end in split_sentences(text)] == expected


def test_an_answer_keeps_its_question_across_windows(scorer):
    windower = scorer.pipeline.windower
    _, tokens = windower.sentences("Have you had any trouble with the new tablets this week? Yes, a little. " * 60)
    question = tokens[0]
    for window in windower.windows(tokens)[1:]:
        if window.ids[window.bounds[0] : window.bounds[1]] == tokens[1]:
            assert window.ids[window.bounds[0] - len(question) : window.bounds[0]] == question
    assert len(windower.windows(tokens)) > 5


def test_control_tokens_in_a_note_are_ordinary_text(scorer):
    windower = scorer.pipeline.windower
    _, tokens = windower.sentences("a [SEP] b [CLS] c [PAD] d [MASK]")
    assert {windower.spec.start_token, windower.spec.end_token, windower.spec.turn_token, 0}.isdisjoint(chain(*tokens))
