"""Train and export tiny real encoders."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from msgspec import structs
from safetensors.numpy import load_file

from mhscore import MhscoreError, Record, Scorer, Turn
from mhscore.bundle import STARTER, Bundle
from mhscore.scheme import FOREIGN
from mhscore_export.run import export
from mhscore_train import loop
from mhscore_train.checkpoint import load_checkpoint
from mhscore_train.conversations import load_conversations, recast
from mhscore_train.corpora import load_corpus
from mhscore_train.examples import Example
from mhscore_train.model import TorchEncoder
from mhscore_train.passages import load_passages, load_tag_file, parse_passage
from mhscore_train.recipe import BUILD, Corpus, Recipe, Training, load_recipe
from mhscore_train.run import train
from support import DENIAL, LOW, NOTES, PLAN, QUIET, REVIEWS, SPANISH, read_lines, run, write_lines, write_notes
from tiny_models import tiny_encoder

PASSAGES = f"{PLAN}{{plan}}\n{LOW}{{mood=3}}\n{DENIAL}{{thoughts:denied}}\n{QUIET}\n"
FAST = Training(epochs=4, learning_rate=2e-3, head_learning_rate=2e-2, batch_tokens=512, save_every=5)


def tiny_recipe(folder, kind="bert"):
    (folder / "passages/train").mkdir(parents=True)
    (folder / "passages/train/a.txt").write_text(PASSAGES)
    return Recipe("tiny", tiny_encoder(folder / "encoder", kind), [Corpus("passages", "passages", share=300)], training=FAST)


@pytest.fixture(scope="module", params=["bert", "roberta"])
def checkpoint(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    train(tiny_recipe(folder, request.param), folder, folder / "checkpoint")
    return folder / "checkpoint"


def compiled(checkpoint, texts=(PLAN, LOW, DENIAL, QUIET), reference=None):
    return export(
        checkpoint, Path("bundle"), TorchEncoder(reference or load_checkpoint(str(checkpoint)).model), [*map(Record, texts)]
    )


def test_a_tiny_model_learns_and_survives_export(checkpoint):
    bundle = compiled(checkpoint)
    results = Scorer(bundle).score([PLAN, LOW, DENIAL, QUIET, SPANISH])
    assert [result["review"] for result in results] == ["urgent", "routine", "none", "none", "manual"]
    operators = [node.op_type for node in onnx.load("bundle/encoder.onnx", load_external_data=False).graph.node]
    assert (operators.count("MultiHeadAttention"), operators.count("MatMulIntegerToFloat")) == (2, 8)


def test_an_export_that_disagrees_is_refused(checkpoint):
    other = load_checkpoint(str(checkpoint)).model
    other.head.bias.data[:10] += 20
    with pytest.raises(MhscoreError, match="refused"):
        compiled(checkpoint, reference=other)
    assert not list(Path().iterdir())


def test_the_starter_cannot_saturate_and_matched_its_checkpoint():
    weights = load_file(STARTER / "weights.safetensors")
    products = [weight for name, weight in weights.items() if ".layer." in name and weight.ndim == 2]
    assert len(products) == 36 and all(weight.dtype == np.int8 for weight in products)
    assert 2 * 255 * max(int(np.abs(weight.astype(int)).max()) for weight in products) < 2**15
    assert Bundle.open().manifest.parity["label_agreement"] >= 0.99


@pytest.mark.parametrize("keep", [1.0, 0.6])
def test_training_is_seeded_and_resumes_to_the_same_weights(checkpoint, tmp_path, monkeypatch, keep):
    recipe = structs.replace(replace_training(tiny_recipe(tmp_path), epochs=1, keep=keep), start=str(checkpoint))
    train(recipe, tmp_path, Path("whole"))
    calls, real = iter(range(25)), loop.group_loss

    def interrupted(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "group_loss", interrupted)
        train(recipe, tmp_path, Path("broken"))
    with pytest.raises(MhscoreError, match="another recipe"):
        train(replace_training(recipe, epochs=3), tmp_path, Path("broken"))
    train(recipe, tmp_path, Path("broken"))
    assert Path("broken/weights.safetensors").read_bytes() == Path("whole/weights.safetensors").read_bytes()


def test_a_pruned_model_keeps_its_labels(checkpoint, tmp_path):
    recipe = replace_training(tiny_recipe(tmp_path), keep=0.5, epochs=6)
    recipe = structs.replace(recipe, start=str(checkpoint))
    train(recipe, tmp_path, Path("pruned"))
    whole, pruned = (load_file(folder / "weights.safetensors") for folder in (checkpoint, Path("pruned")))
    size = [sum(weight.size for name, weight in weights.items() if ".layer." in name) for weights in (whole, pruned)]
    assert size[1] < 0.6 * size[0]

    scorer = Scorer(compiled(Path("pruned")))
    assert [result["review"] for result in scorer.score([PLAN, LOW, DENIAL, QUIET])] == ["urgent", "routine", "none", "none"]


def replace_training(recipe, **changes):
    return structs.replace(recipe, training=structs.replace(recipe.training, **changes))


def test_a_corpus_trains_only_its_heads_and_the_bundle_claims_no_more(tmp_path):
    rows = [{"text": f"{text} Room {at}.", "depression": text == LOW} for at in range(150) for text in (LOW, QUIET)]
    recipe = Recipe("mood", tiny_encoder(tmp_path / "encoder"), [Corpus("labelled", share=3, label_weight=4)], training=FAST)
    train(recipe, tmp_path, Path("checkpoint"), Path(write_lines("labelled.jsonl", rows)))
    low, quiet = Scorer(compiled(Path("checkpoint"), (LOW, QUIET))).score([f"{LOW} Room 1.", f"{QUIET} Room 1."])
    assert [*low["scores"]] == ["depression"] and low["scores"]["depression"]["label"] == "detected"
    assert quiet["scores"]["depression"]["label"] == "not_detected" and quiet["review"] == "manual"


def test_a_student_learns_from_a_teacher_alone(checkpoint, tmp_path):
    recipe = tiny_recipe(tmp_path)
    (tmp_path / "passages/train/a.txt").write_text(f"{PLAN}\n{QUIET}{{mood}}\n")
    train(structs.replace(replace_training(recipe, teacher_weight=1.0), teacher=str(checkpoint)), tmp_path, Path("student"))
    assert [result["review"] for result in Scorer(compiled(Path("student"), (PLAN, QUIET))).score([PLAN, QUIET])] == [
        "urgent",
        "none",
    ]


def test_no_person_is_on_both_sides_of_the_split():
    rows = [{"mrn": at % 40, "text": f"Person {at % 40} note {at}", "stress": "no"} for at in range(400)]
    examples = load_corpus(Corpus("labelled"), Path(), Path(write_lines("labelled.jsonl", rows)))
    people = {split: {e.text.split()[1] for e in examples if e.split == split} for split in ("train", "dev")}
    assert people["train"] and people["dev"] and people["train"].isdisjoint(people["dev"])


def test_a_site_trains_from_the_starter_through_the_command_line():
    shorthand = "Amber card shown in room {}."
    rows = [
        {"text": text.format(at), "stress": text == shorthand}
        for at in range(60)
        for text in (shorthand, "Bloods taken in room {}.")
    ]
    write_lines("labelled.jsonl", rows)
    recipe = (BUILD / "site.toml").read_text().replace("share = 0.05", "share = 0.005").replace("50_000", "5_000")
    Path("site.toml").write_text(recipe.replace("1024", "256"))
    assert "development records" in run("train", "site.toml", "--data", "labelled.jsonl").stdout
    run("export", "checkpoints/site")
    run("batch", write_notes(texts=[shorthand.format(99), *NOTES]), "--bundle", "bundles/site")
    assert [result["review"] for result in read_lines()] == ["routine", *REVIEWS]


@pytest.mark.parametrize("checkpoint", ["bert"], indirect=True)
def test_a_model_learns_whose_finding_it_is_from_conversations(checkpoint, tmp_path):
    recipe = structs.replace(replace_training(tiny_recipe(tmp_path), anchor=True, epochs=3), start=str(checkpoint))
    (tmp_path / "talk/train").mkdir(parents=True)
    (tmp_path / "talk/train/a.txt").write_text(f"# group\nA: {PLAN}{{plan}}\nB: {LOW}{{mood:other}}\n\nA: {LOW}{{mood:other}}\n")
    corpora = [*recipe.corpus, Corpus("conversations", "talk", share=300)]
    train(structs.replace(recipe, corpus=corpora), tmp_path, Path("checkpoint"))
    plain, spoken = Scorer(compiled(Path("checkpoint"))).score([LOW, Record(turns=[Turn("A", PLAN), Turn("B", LOW)])])
    assert (plain["review"], [turn["review"] for turn in spoken["turns"]]) == ("routine", ["urgent", "none"])


@pytest.mark.parametrize(
    ("passage", "assertions"),
    [
        ("I feel empty all the time.{mood}", {"I feel empty all the time.": "present"}),
        ("She feels empty.{mood}", {"She feels empty.": "other_person"}),
        (r"Nurse: You seem low.{mood}\nPatient: I'm not.{mood:denied}", {"You seem low.": "other_person", "I'm not.": "denied"}),
        ("Crying all day since he left.{mood}", {}),
        ("I'm ringing about my wife. I've been low myself.{mood:other}", {}),
    ],
)
def test_a_passage_is_recast_only_when_its_speaker_is_plain(passage, assertions):
    text, tags = parse_passage(passage)
    spoken = [*recast(Example(text, "train", tags))]
    found = {one.text[: tag.position].rpartition("\n")[2]: tag.assertion for one in spoken for tag in one.tags}
    assert assertions.items() <= found.items() and bool(found) == bool(assertions)
    assert all(found[echo] == "other_person" for echo in found.keys() - assertions.keys())


def test_passage_tags():
    text, tags = parse_passage(r"Low.{mood=2}\nNo SI.{thoughts:denied, harm:denied} Hola.{foreign}")
    assert text == "Low.\nNo SI. Hola."
    assert [(tag.position, tag.finding, tag.assertion, tag.frequency) for tag in tags] == [
        (4, "low_mood", "present", 2),
        (11, "suicidal_thoughts", "denied", 1),
        (11, "self_harm", "denied", 1),
        (17, FOREIGN, "present", 1),
    ]


def test_the_tracked_recipes_and_labels_load():
    assert len(list(load_passages(BUILD / "passages"))) > 20_000
    assert len(list(load_conversations(BUILD / "conversations"))) > 2_000
    for path in BUILD.glob("*.toml"):
        recipe, folder = load_recipe(path.stem)
        assert all(load_tag_file(folder / corpus.tags) for corpus in recipe.corpus if corpus.tags)
