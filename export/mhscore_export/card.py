"""The model card that a bundle gets when none is supplied."""

from collections.abc import Sequence

from mhscore.spec import ModelSpec, Source


def default_card(spec: ModelSpec) -> str:
    return model_card(spec.name, f"Fine-tuned from {spec.base_model}", spec.heads, spec.sources)


def model_card(name: str, origin: str, outputs: Sequence[str], learnt_from: Sequence[Source]) -> str:
    sources = "\n".join(f"| {source.name} | {source.records:,} | {source.credit} |" for source in learnt_from)
    return f"""# Model card: {name}

{origin}. Outputs: {", ".join(outputs)}.

It sorts English text for a clinician's review and does not diagnose. Measure it with `mhscore evaluate` on records
that it was not trained on before relying on it. Weights can retain traces of their training text, so protect a bundle
that learnt from patient records as you protect those records.

| Training source | Records | Credit |
|---|---|---|
{sources or "| None | 0 | |"}
"""
