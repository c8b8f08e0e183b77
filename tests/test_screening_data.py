"""Labelled files, corpora, chunks and figures for the screening models."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from mhscore import MhscoreError
from mhscore.classifiers.chunks import MOST_TOKENS, chunks
from mhscore.classifiers.replies import parse_reply
from mhscore.readers.fields import Fields
from mhscore_train.screening.datasets import open_dataset
from mhscore_train.screening.figures import Row, by_chunk, by_person
from mhscore_train.screening.samples import training_samples
from tiny_models import invented, invoke


def write(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding)


def opened(name):
    return open_dataset(Path(name), Fields())


@pytest.mark.parametrize(
    ("table", "named"),
    [
        ("text,mood\nfine,0\nbad,1", "no label column"),
        ("text,anxiety\nfine,0\nbad,1", "no labels in a column stress"),
        ("id,stress\n1,0\n2,1", "text"),
        ("text,stress\nfine,0\nbad,maybe", "line 3: 'maybe' is an unknown label for stress"),
        ("text,stress\nfine,0\nbad,-1", "'-1' is an unknown label"),
        ("text,stress\nfine,0\nbad,she cried all night", "the value is an unknown label"),
        ("text,stress,split\nfine,1,train\nbad,1,train\nok,0,test", "only one class of stress (detected)"),
        ("text,stress,mrn,split\nfine,0,p1,train\nbad,1,p2,train\nworse,1,p2,test", "the person p2 in both train and test"),
        ("text,stress,split\nfine,0,train\nbad,1,later", "'later' is an unknown split"),
        ("text,stress,Patient,split\nfine,0,p1,train\nbad,1,p1,test", "the person p1 in both train and test"),
        ("text,stress\nfine,\n,1", "no row with both text and a label"),
    ],
)
@pytest.mark.parametrize("family", ["encoder", "trees", "lora"])
def test_a_faulty_label_file_is_refused_by_name_before_any_model_is_loaded(table, named, family):
    write("labels.csv", table)
    write("recipe.toml", f'family = "{family}"\nname = "x"\nstart = "./none"\ntargets = ["stress"]\ndata.development = 0')
    [line] = invoke("train", "recipe.toml", "--data", "labels.csv", status=1).output.splitlines()
    assert named in line and "labels.csv" in line
    assert not Path("checkpoints").exists()


def test_a_label_file_reads_alike_however_it_was_saved():
    write("clean.csv", "text,person_id,stress,phq4_level\nTrès calme,a,not_detected,none\nSo tense,b,detected,severe\nHm,c,,mild")
    messy = "Ward audit\n\nTEXT;Person ID;Stress;PHQ4 Level\nTrès calme;a;No;0\n;;;\nSo tense;b; YES ;Severe\nHm;c;N/A;1.0\n"
    write("messy.csv", messy, "utf-16")
    pd.read_csv("clean.csv").assign(stress=[0, 1, None]).to_excel("book.xlsx", index=False)
    clean = opened("clean.csv").samples
    assert [one.labels for one in clean] == [{"stress": 0, "phq4_level": 0}, {"stress": 1, "phq4_level": 3}, {"phq4_level": 1}]
    assert opened("messy.csv").samples == clean == opened("book.xlsx").samples


@pytest.mark.parametrize(
    ("items", "binary", "level"), [("0,0,1,1", 0, 0), ("2,2,1,0", 0, 1), ("3,3,0,0", 1, 2), ("3,3,3,3", 1, 3)]
)
def test_the_four_items_give_both_phq4_targets(items, binary, level):
    write("items.csv", f"text,nervous,worry,low_interest,low_mood\nsome words,{items}\nmore words,3,3,3,")
    whole, partial = opened("items.csv").samples
    assert (whole.labels["phq4_binary"], whole.labels["phq4_level"]) == (binary, level)
    assert "phq4_binary" not in partial.labels


def test_people_stay_in_one_split_and_held_out_text_is_never_learnt():
    rows = [f"{text},{stress},p{at % 40}" for at, (text, stress) in enumerate(invented(200))]
    write("labels.csv", "\n".join(["text,stress,mrn", *rows, *(f"Same  words,1,p{at}" for at in range(40))]))
    dataset = opened("labels.csv").with_development(0.2)
    train, dev, test = ({one.person for one in dataset.part(split)} for split in ("train", "dev", "test"))
    assert train and dev and test and len(train) + len(dev) + len(test) == 40
    learnt = training_samples(dataset, ["stress"], 10, 0)
    assert len({one.person for one in learnt} & train) == 10 and len(learnt) == 50


def test_daic_woz_keeps_the_participants_words_and_invents_no_anxiety():
    header = "Participant_ID,PHQ8_Binary,PHQ8_Score,Gender,PHQ8_NoInterest,PHQ8_Depressed,PHQ8_Sleep\n"
    write("daic/train_split_Depression_AVEC2017.csv", header + "301,0,10,1,2,3,1\n302,0,3,0,,1,0\n")
    write("daic/dev_split_Depression_AVEC2017.csv", header + "303,0,0,1,0,0,0\n")
    lines = [
        "start_time\tstop_time\tspeaker\tvalue",
        "1.0\t2.0\tEllie\tare you in therapy",
        "",
        "2.5\t3\tParticipant\t<sigh> not now",
    ]
    lines += ['4\t5\tParticipant\the said "go [laughter] away', "6\t7\tParticipant\t", "8\t9\tParticipant\tscrubbed_entry"]
    for person in (301, 302, 303):
        write(f"daic/{person}_P/{person}_TRANSCRIPT.csv", "\n".join(lines))
        write(f"daic/{person}_P/._{person}_TRANSCRIPT.csv", "\0\5\26")
    first, second, third = opened("daic").samples
    assert (first.text, first.person, first.split, third.split) == ('not now he said "go away', "301", "train", "test")
    assert first.labels == {"depression": 1, "low_interest": 2, "low_mood": 3}
    assert second.labels == {"depression": 0, "low_mood": 1}

    write("daic/anxiety_items.csv", "participant_id,nervous,worry\n301,1,0\n302,3,3\n")
    first, second, _ = opened("daic").samples
    assert (first.labels["phq4_binary"], first.labels["phq4_level"], second.labels.get("phq4_level")) == (1, 2, None)

    Path("daic/302_P/302_TRANSCRIPT.csv").unlink()
    with pytest.raises(MhscoreError, match="holds no file 302_transcript"):
        opened("daic")


def test_e_daic_is_read_from_its_own_layout():
    write(
        "e/labels/Detailed_PHQ8_Labels.csv", "Participant_ID,PHQ_8NoInterest,PHQ_8Depressed,PHQ_8Total\n600,1,2,12\n601,0,0,1\n"
    )
    for split, person, score in (("train", 600, 12), ("dev", 601, 1), ("test", 602, 9)):
        write(f"e/labels/{split}_split.csv", f"Participant_ID,Gender,PHQ_Binary,PHQ_Score\n{person},male,0,{score}\n")
        write(
            f"e/data/{person}_P/{person}_Transcript.csv", 'Start_Time,End_Time,Text,Confidence\n1,2," well, yes",0.9\n3,4,no,0.8'
        )
    assert [(one.text, one.split, one.labels) for one in opened("e").samples] == [
        ("well, yes no", "train", {"depression": 1, "low_interest": 1, "low_mood": 2}),
        ("well, yes no", "dev", {"depression": 0, "low_interest": 0, "low_mood": 0}),
        ("well, yes no", "test", {"depression": 0}),
    ]


def test_the_stress_corpus_is_split_9249_to_2313_whatever_its_order():
    def split(texts):
        Path("stress").mkdir(exist_ok=True)
        pd.DataFrame({"title": "", "Body_Title": texts[:3123], "label": 1}).to_excel("stress/Reddit_Combi.xlsx", index=False)
        pd.DataFrame({"text": texts[3123:] + texts[-50:], "labels": 0}).to_excel("stress/Twitter_Full.xlsx", index=False)
        dataset = opened("stress")
        return [[one.text for one in dataset.part(name)] for name in ("train", "test")]

    texts = [f"post {number}" for number in range(11_562)]
    train, test = split(texts)
    assert (len(train), len(test)) == (9249, 2313) and split(texts[::-1]) == [train, test]


def test_depseverity_takes_dreaddits_split():
    write("dreaddit/dreaddit-train.csv", "text,id,label\nfirst post,1,1\n")
    write("dreaddit/dreaddit-test.csv", "text,id,label\nsecond post,2,0\n")
    write("depseverity/Reddit_depression_dataset.csv", "text,label\nsecond post,mild\nfirst post,minimum\n")
    assert [(one.split, one.labels) for one in opened("depseverity").samples] == [
        ("train", {"stress": 1, "depression": 0}),
        ("test", {"stress": 0, "depression": 1}),
    ]


@given(
    st.lists(st.text(max_size=12) | st.sampled_from([" ", "\n", "word ", "é" * 700]), max_size=40).map("".join),
    st.integers(1, 50),
)
def test_chunks_hold_all_of_the_text_in_order(text, most_words):
    found = [*chunks(text, most_words, lambda chunk: [*map(ord, chunk)])]
    pieces = [text[start:end] for (start, end), _ in found]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(piece.split()) <= most_words and piece == piece.strip() for piece in pieces)
    assert all(len(tokens) <= MOST_TOKENS for _, tokens in found)


@pytest.mark.parametrize(
    ("reply", "level"),
    [
        ("2", 2),
        ("This looks like zero levels of anxiety", 0),
        ("One might say 3.", 3),
        ("On a scale of 0 to 3, I would give it a 2", 2),
        ("On a scale of zero to three: Two", 2),
        ("1/3", 1),
        ("10", None),
        ("I cannot rate someone's anxiety.", None),
        ("On a scale of 0-3, it is", None),
    ],
)
def test_replies_are_parsed(reply, level):
    assert parse_reply(reply, ("0", "1", "2", "3")) == level


@given(st.text())
def test_any_reply_gives_a_level_of_the_scale_or_none(reply):
    assert parse_reply(reply, ("No", "Yes")) in (None, 0, 1)
    assert parse_reply("Yes, " + "".join(filter(str.isalpha, reply)), ("No", "Yes")) == 1


def test_the_metrics_are_scikit_learns():
    rng = np.random.default_rng(0)
    truth = rng.choice(4, 200, p=(0.5, 0.3, 0.15, 0.05))
    odds = rng.integers(1, 5, (200, 4)) + 2 * np.eye(4)[truth]
    probabilities = odds / odds.sum(1, keepdims=True)
    said = probabilities.argmax(1)
    figures = by_chunk(
        [Row(at, int(label), row.tolist()) for at, (label, row) in enumerate(zip(truth, probabilities, strict=True))]
    )
    specificities = [metrics.recall_score(truth != level, said != level) for level in range(4)]
    assert [figure.value for figure in figures.values()] == pytest.approx(
        [
            *metrics.precision_recall_fscore_support(truth, said, average="weighted")[:3],
            np.average(specificities, weights=np.bincount(truth)),
            metrics.hamming_loss(truth, said),
            *(
                metrics.roc_auc_score(truth, one, multi_class="ovr", average="weighted")
                for one in (probabilities, np.eye(4)[said])
            ),
            metrics.balanced_accuracy_score(truth, said),
        ],
        abs=1e-4,
    )
    assert all(figure.low < figure.value < figure.high for figure in figures.values())


def test_people_are_pooled_and_resampled_whole():
    rows = [Row(person, person % 2, [1 - p, p]) for person in range(20) for p in ((0.1, 0.1, 0.6), (0.9, 0.9, 0.4))[person % 2]]
    assert by_person(rows, "mean")["Recall"].value == 1 and by_person(rows, "max")["Recall"].value == 0.5
    mixed = [Row(0, label, [1 - p, p], record) for record, (label, p) in enumerate(((1, 0.9), (1, 0.4), (0, 0.1), (0, 0.6)))]
    assert by_person(mixed, "mean")["Recall"].value == 0.5
    recall = by_chunk(rows)["Recall"]
    assert recall.low == recall.value == recall.high == 0.6667
    assert "AUC" not in by_chunk(rows[:3])
