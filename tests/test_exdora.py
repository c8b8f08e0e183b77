"""The speaker-aware classifier, from invented corpora to a bundle and to the paper's tables."""

import csv
import gzip
import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from mhscore import MhscoreError, Record, Scorer, layout
from mhscore.bundle import Bundle, write_manifest
from mhscore.classifiers.speaker_aware import SpeakerAwareClassifier
from mhscore.classifiers.utterances import MOST_TURNS, Utterance, in_order
from mhscore.explain import prompts
from mhscore.records import Turn
from mhscore_cli.main import main
from mhscore_train.examples import SPLITS
from mhscore_train.exdora import loop, run
from mhscore_train.exdora.authors import load_authors
from mhscore_train.exdora.backbone import Inputs
from mhscore_train.exdora.explained import stored
from mhscore_train.exdora.recipe import load_recipe
from mhscore_train.exdora.trainer import Trainer
from mhscore_train.exdora.tuning import Condition, utterances
from mhscore_train.recipe import find_recipe
from mhscore_train.reproduce.explanations.detection import f1, recall
from mhscore_train.reproduce.explanations.quality import factuality
from mhscore_train.retriever.demonstrations import load_demonstrations
from support import PLAN

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
WORDS = {
    True: ["hopeless", "empty", "depressed", "worthless", "numb", "crying"],
    False: ["football", "garden", "recipe", "train", "guitar", "paint"],
}
RECIPE = """
family = "exdora"
name = "tiny"
start = "backbone"
similarity_model = "backbone"
soft_tokens = 6
words = 5
lengths = [3, 5]
source = {conversations = 8, batch = 4, learning_rate = 5e-4}
tuning = {conversations = 80, batch = 2, learning_rate = 5e-3}
pool = [{depressed = "rsdd", normal = "rsdd"}, {depressed = "erisk", normal = "erisk", tested = false}]

[reproduction]
conversations = 10
other_soft_tokens = [4]
other_similarity_models = []
bert_score_model = "BACKBONE"
bert_score_layer = 2
"""


def write_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(rows)


def write_corpora(data):
    rng = random.Random(0)

    def post(depressed):
        return " ".join(rng.choices(WORDS[depressed], k=6))

    (data / "rsdd").mkdir(parents=True)
    for name in ("training.gz", "validation.gz", "testing"):
        labels = ["depression", "control", "control", None] * 8
        users = [[{"id": 1, "label": one, "posts": [[0, post(one == "depression")] for _ in range(4)]}] for one in labels]
        raw = "".join(json.dumps(user) + "\n" for user in users).encode()
        (data / "rsdd" / name).write_bytes(gzip.compress(raw) if name.endswith(".gz") else raw)
    for chunk in (1, 2):
        (folder := data / "erisk" / f"chunk{chunk}").mkdir(parents=True)
        for number in range(80):
            writing = (
                f"<WRITING><TITLE> </TITLE><DATE>2017</DATE><INFO>post</INFO><TEXT>{post(number < 40)} &amp;</TEXT></WRITING>"
            )
            (folder / f"subject{number}_{chunk}.xml").write_text(f"<INDIVIDUAL><ID>subject{number}</ID>{writing}</INDIVIDUAL>")
    (data / "erisk/risk_golden_truth.txt").write_text("".join(f"subject{n}\t{int(n < 40)}\n" for n in range(79)))
    turns = [(dialogue, at, "ABA"[at % 3], post(False)) for dialogue in range(30) for at in range(5)]
    for split in SPLITS:
        write_csv(data / f"meld/{split}_sent_emo.csv", [("Dialogue_ID", "Utterance_ID", "Speaker", "Utterance"), *turns])
    write_csv(data / "annomi/AnnoMI-simple.csv", [("transcript_id", "utterance_id", "interlocutor", "utterance_text"), *turns])
    for name, answer in {"DR": "Yes, low.", "CAMS": "Work.", "dreaddit": "No, calm."}.items():
        row = (
            f'Consider this post: "I feel empty and I cry every day. {name}" Question: Why?',
            f"{answer} Reasoning: The words show depression.",
        )
        write_csv(data / f"imhi/{name}.csv", [("query", "gpt-3.5-turbo"), row])


def invoke(*arguments, status=0):
    done = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Corpora, a recipe, and two real layers of MiniLM."""
    folder = tmp_path_factory.mktemp("exdora")
    write_corpora(folder / "data")
    transformers.AutoModel.from_pretrained(MINILM, num_hidden_layers=2).save_pretrained(folder / "backbone")
    transformers.AutoTokenizer.from_pretrained(MINILM).save_pretrained(folder / "backbone")
    (folder / "tiny.toml").write_text(RECIPE.replace("BACKBONE", str(folder / "backbone")))
    return folder


@pytest.fixture(scope="module")
def trainer(home):
    return Trainer(load_recipe(home / "tiny.toml"), home / "data", home / "work")


@pytest.fixture(scope="module")
def tuner(trainer):
    return trainer.tuned(6, [stored()], [Condition(5, 2)])


@pytest.fixture(scope="module")
def bundle(home):
    assert "rsdd: R10@1 1.000" in invoke("train", home / "tiny.toml", "--data", home / "data", "-o", home / "checkpoint")
    invoke("export", home / "checkpoint", "-o", home / "bundle")
    return home / "bundle"


def test_the_built_in_recipes_and_stored_explanations_are_sound():
    small, paper = (load_recipe(find_recipe(name)) for name in ("exdora", "exdora-paper"))
    assert small.soft_tokens == 90 and {pool.name for pool in paper.pool} == {"rsdd", "erisk"}
    explained = stored()
    assert explained.library.demonstrations == load_demonstrations()
    assert all(one.text == load_demonstrations()[at].text and len(one.drafts) == 3 for at, one in explained.drafted.items())


def test_rsdd_and_erisk_are_read_in_their_published_formats(home):
    rsdd, erisk = (load_authors(name, home / "data", 5) for name in ("rsdd", "erisk"))
    assert [sum(one.split == split for one in rsdd) for split in SPLITS] == [24] * 3  # a user with no label is left out
    assert len(erisk) == 79 and {len(one.utterances) for one in erisk} == {2}  # chunks are joined
    for author in rsdd + erisk:
        assert all(len(text.split()) == 5 and set(text.split()) <= set(WORDS[author.depressed]) for text in author.utterances)


def test_posts_are_cut_to_one_length_and_bad_corpora_get_one_sentence():
    rows = [
        ("a : b c d e f g h", "severe"),
        ("a : b c d e f g h", "severe"),
        ("too short", "moderate"),
        ("i j k", "not depression"),
    ]
    write_csv(Path("ltedi2022/dev.tsv"), [("Text data", "Label"), *rows])
    assert [one[:2] for one in load_authors("ltedi2022", Path(), 3)] == [(("a b c", "d e f"), True), (("i j k",), False)]
    with pytest.raises(MhscoreError, match="holds rsdd/"):
        load_authors("rsdd", Path(), 3)
    Path("rsdd").mkdir()
    Path("rsdd/training").write_text("id,label\n")
    with pytest.raises(MhscoreError, match="published format"):
        load_authors("rsdd", Path(), 3)


def test_conversations_are_seeded_and_keep_the_splits_apart(trainer):
    writers, pool = trainer.writers, trainer.recipe.pool[0]
    held_out = writers.held_out(pool, "test", 15, 20)
    assert held_out == writers.held_out(pool, "test", 15, 20)
    tested = {text: one.depressed for one in writers.by_corpus["rsdd"] if one.split == "test" for text in one.utterances}
    for turns, candidates in held_out:
        assert len(turns) == 15 and all(tested[one.text] == one.depressed for one in turns)
        assert len({(one.speaker, one.depressed) for one in turns}) == len({one.speaker for one in turns}) >= 5
        assert [tested[text] for text in candidates] == [True] + [False] * 9
    taught = {text for own in writers.by_corpus.values() for one in own if one.split == "train" for text in one.utterances}
    assert {one.text for conversation in trainer.conversations for one in conversation.turns} <= taught


@torch.no_grad()
def test_reading_alone_is_the_librarys_own_forward_pass(trainer, home):
    tokens = [trainer.tokenise(text) for text in (PLAN, "Fine, thanks.")]
    ours = trainer.backbone(3).alone(Inputs.of(in_order(tokens, "ab")))
    original = transformers.AutoModel.from_pretrained(home / "backbone")
    for row, ids in zip(ours, tokens, strict=True):
        assert torch.cosine_similarity(row, original(torch.tensor([ids])).last_hidden_state[0].mean(0), 0) > 0.9999


def test_only_the_soft_tokens_of_the_backbone_move_after_the_source_tasks(trainer, tuner):
    stages = trainer.backbone(6), trainer.source_model(6).backbone, tuner.model.backbone
    fresh, taught, tuned = (backbone.state_dict() for backbone in stages)
    assert {"soft", "speakers", "layers.0.output.dense.weight"} <= {n for n in fresh if not fresh[n].equal(taught[n])}
    assert [name for name in taught if not taught[name].equal(tuned[name])] == ["soft"]


@torch.no_grad()
def test_a_turn_depends_on_its_speaker_context_and_demonstrations_but_not_on_rivals(trainer, tuner):
    def logit(said, condition=Condition(5, 2)):  # noqa: B008
        model, shown = tuner.model, tuner.model.shown(tuner.bank(condition), condition.shots)
        return float(model(model.backbone.read(Inputs.of(said)), tuner.relevances(said), shown)[0][3])

    said = utterances(trainer.writers.held_out(trainer.recipe.pool[0], "dev", 3, 1)[0], trainer.tokenise)
    assert logit(said) == pytest.approx(logit(said[:4]), abs=1e-4)
    conditions = Condition(0), Condition(2, 2), Condition(5), Condition(5, 2, ranked=False), Condition(5, 2, best_last=True)
    other_speaker, other_context = [*said[:3], said[3]._replace(speaker=1)], [Utterance(said[5].tokens, 1, 0), *said[1:4]]
    assert len({logit(said[:4]), logit(other_speaker), logit(other_context), *(logit(said[:4], one) for one in conditions)}) == 8


def test_training_that_is_cut_off_resumes_to_the_same_weights(trainer, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)

    def fitted(state, stop=None):
        torch.manual_seed(0)
        model, seen = torch.nn.Linear(1, 1), []

        def loss(item):
            if item == stop:
                raise KeyboardInterrupt
            seen.append(item)
            return model(torch.tensor([float(item)])).square().sum()

        loop.optimise(model, range(40), loss, trainer.recipe.source, Path(state))
        return model.weight.item(), len(seen)

    with pytest.raises(KeyboardInterrupt):
        fitted("cut.pt", stop=21)
    weight, _ = fitted("whole.pt")
    assert fitted("cut.pt") == (weight, 20) and fitted("cut.pt") == (weight, 0)


def test_the_bundle_decides_depression_and_leaves_risk_to_the_encoder(bundle):
    low, fine = "I feel hopeless, empty and depressed.", " ".join(WORDS[False][:5])
    scorer = Scorer.load(bundle)
    group, note, word = scorer.score([Record(turns=(Turn("A", fine), Turn("B", low), Turn("A", ""))), PLAN, "Fine."])
    assert [one["scores"]["depression"]["label"] for one in group["speakers"].values()] == ["not_detected", "detected"]
    assert [(one["turn"], one["quote"]) for one in group["evidence"] if "depression" in one["supports"]] == [(1, low)]
    assert note["scores"]["suicide_risk"]["label"] == "high" and word["status"] == "scored"
    assert "research only" in (bundle / layout.MODEL_CARD).read_text()


def test_a_finished_checkpoint_is_kept_and_a_changed_classifier_is_refused(bundle, home):
    assert "--overwrite" in invoke("train", home / "tiny.toml", "--data", home / "data", "-o", home / "checkpoint", status=1)
    shutil.copytree(bundle, "bundle")
    manifest, reference = Bundle.open("bundle").manifest, Path("bundle", layout.CLASSIFIER_REFERENCE)
    reference.write_text(json.dumps({text: [9.0, 9.0] for text in json.loads(reference.read_text())}))
    write_manifest(Path("bundle"), manifest)
    with pytest.raises(MhscoreError, match="other outputs"):
        Scorer.load("bundle")


@pytest.fixture(scope="module")
def spec(bundle, home):
    return run.uncompiled(home / "checkpoint")[1].spec


@given(st.lists(st.tuples(st.sampled_from([None, "a", "b"]), st.text("ab é.?\n", max_size=200)), max_size=40))
def test_every_character_is_judged_once_in_bounded_windows(spec, rows):
    def read(said):
        assert len(said) <= MOST_TURNS
        return [len(one.tokens) / 1000 for one in said]

    turns = [Turn(*row) for row in rows]
    [judged] = SpeakerAwareClassifier(spec, lambda text: [*text.replace(" ", "").encode()], read).judge([turns])
    texts = ["".join(turns[one.turn].text[slice(*one.span)].split()) for one in judged]
    assert "".join(texts) == "".join("".join(turn.text.split()) for turn in turns)
    assert [one.probabilities["depression"][1] for one in judged] == [len(text.encode()) / 1000 for text in texts]


def test_the_metrics():
    rows = np.array([(1, 2, 1), (0, 1, 3)], float)
    assert recall(rows) == 0.5 and f1(rows) == 0.6
    assert factuality("The words show low mood.", "Her mood is LOW, as she says.") == pytest.approx(2 / 3)
    assert factuality("", "Low.") == 0


def test_the_reproduction_on_invented_files(home, llm_bundle, monkeypatch):
    write, calls = prompts.write, []

    def brief(model, requests):
        """The real model writes only for the experts' posts, since the demonstrations would take a minute."""
        calls.append(len(requests))
        return write(model, requests) if len(requests) == 9 else [f"Draft {at} of {one.text}" for at, one in enumerate(requests)]

    monkeypatch.setattr(prompts, "write", brief)
    generators = "--generator", llm_bundle, "--generator", llm_bundle
    command = "reproduce", "explanations", "--data", home / "data", "--recipe", home / "tiny.toml", *generators, "-o", "out"
    invoke(*command)
    tables = {one["title"]: one["rows"] for one in json.loads(Path("out/tables.json").read_text())["tables"]}
    recalls = tables["R10@1, rsdd"]
    assert {"Plain fine-tuned encoder", "0 shots", "2 shots, no explanations", "4 soft tokens"} < recalls.keys()
    assert [*recalls["0 shots"]] == ["3 turns", "5 turns"] and recalls["5 shots, best 2 explanations"]["5 turns"]["value"] == 1
    assert len(tables["Number, order and generator of explanations at 3 turns, rsdd"]) == 10
    [quality] = (rows for title, rows in tables.items() if title.startswith("Explanations by"))
    assert 0 < quality["Random"]["Factuality"]["value"] < 1 and "Consistency over first" in quality["Best, by backbone"]
    assert sum(calls) == 3 * (len(stored().drafted) + 3)  # the second generator's were already on disk
    assert "--overwrite" in invoke(*command, status=1)
