"""The paper's Tables 8 to 13, and two more: every compiled stress model with its cost, and two other benchmarks."""

from typing import NamedTuple

from mhscore.classifiers.spec import Reading
from mhscore_train.reproduce.screening.runner import Job
from mhscore_train.reproduce.screening.size import Model, PartName


class Experiment(NamedTuple):
    title: str
    corpora: tuple[str, ...]  # the one that it is meant for, then any stand-ins
    targets: tuple[str, ...]
    jobs: dict[str, Job]  # by row; one that has a row of the paper's beside it has that row's name


_ITEMS = ("nervous", "worry", "low_mood", "low_interest")
_FOR_ITEMS, _FOR_TOTALS = ("daic_woz", "e_daic", "rwwd"), ("daic_woz", "e_daic", "gu_dep_wor")
_STRESS = ("stress_detection",), ("stress",)
_READINGS: tuple[Reading, ...] = ("reply", "logits")
_ENCODERS: dict[str, Model] = {
    "BERT": "bert",
    "DistilBERT": "distilbert",
    "RoBERTa": "roberta",
    "DistilRoBERTa": "distilroberta",
    "XLNet": "xlnet",
}
_ITEM_ENCODERS = {row: Job(f"items-{model}", model, "item_encoders") for row, model in _ENCODERS.items()}
_BASIC = ("zero-shot", "few-shot-basic")
_ALL = (*_BASIC, "few-shot-extended", "few-shot-enhanced")
_TOPICS = ("general", "life-events")


def _prompted(*versions: int) -> dict[str, Job]:
    return {
        f"Prompt {version}, {reading}": Job(f"items-v{version}-{reading}", "prompt", "item_prompts", f"v{version}", reading)
        for version in versions
        for reading in _READINGS
    }


def _augmented(target: str, part: PartName, *groups: tuple[tuple[str, ...], str]) -> dict[str, Job]:
    """Each strategy of a group alone, and then all of them."""
    jobs = {"Baseline": Job(f"{target}-baseline", "augmented", part)}
    for group, amount in groups:
        for strategies in (*((one,) for one in group), group):
            name = "-".join((target, *strategies, amount))
            jobs[f"{' + '.join(strategies)}, for {amount}"] = Job(name, "augmented", part, strategies=strategies, amount=amount)
    return jobs


EXPERIMENTS = {
    "stress": Experiment(
        "Compiled models",
        *_STRESS,
        {
            **{row: Job(f"stress-{model}", model, "stress_encoders", timed=True) for row, model in _ENCODERS.items()},
            "Strongest encoder": Job("stress-full", "strongest", "stress_strongest", timed=True),
            "XGBoost": Job("stress-xgboost", "xgboost", "stress_trees", timed=True),
            "Prompt, logits": Job("stress-prompt", "prompt", "stress_prompt", timed=True),
            "LoRA": Job("stress-lora", "lora", "stress_lora", timed=True),
        },
    ),
    "8": Experiment("Table 8, encoders", _FOR_ITEMS, _ITEMS, _ITEM_ENCODERS),
    "9": Experiment("Table 9, prompts", _FOR_ITEMS, _ITEMS, _prompted(1, 2, 3, 4, 5)),
    "10": Experiment(
        "Table 10, families",
        _FOR_ITEMS,
        _ITEMS,
        {
            "XGBoost": Job("items-xgboost", "xgboost", "item_trees"),
            "DistilRoBERTa": _ITEM_ENCODERS["DistilRoBERTa"],
            **_prompted(3),
        },
    ),
    "11": Experiment(
        "Table 11, fine-tuning",
        _FOR_TOTALS,
        ("phq4_binary", "phq4_level"),
        {
            "DistilRoBERTa": Job("phq4-distilroberta", "distilroberta", "phq4_encoder"),
            "Prompt, logits": Job("phq4-prompt", "prompt", "phq4_prompt"),
            "LoRA": Job("phq4-lora", "lora", "phq4_lora"),
        },
    ),
    "12": Experiment(
        "Table 12, synthetic text",
        _FOR_TOTALS,
        ("depression",),
        _augmented("depression", "depression_augmented", (_ALL, "10k"), (_BASIC, "100k"), (_BASIC, "500k")),
    ),
    "13": Experiment(
        "Table 13, synthetic text", *_STRESS, _augmented("stress", "stress_augmented", (_BASIC, "100k"), (_TOPICS, "100k"))
    ),
    "reddit": Experiment(
        "Dreaddit's stress and DepSeverity's depression",
        ("depseverity",),
        ("depression", "stress"),
        {"Strongest encoder": Job("reddit-roberta", "strongest", "reddit")},
    ),
}
