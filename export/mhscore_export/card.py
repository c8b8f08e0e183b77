"""The model card that a bundle gets when none is supplied."""

from mhscore.spec import ModelSpec


def default_card(spec: ModelSpec) -> str:
    sources = "\n".join(f"| {source.name} | {source.records:,} | {source.credit} |" for source in spec.sources)
    return f"""# Model card: {spec.name}

Fine-tuned from {spec.base_model}. Outputs: {", ".join(spec.heads)}.

It sorts English text for a clinician's review and does not diagnose. Measure it with `mhscore evaluate` on records
that it was not trained on before relying on it. Weights can retain traces of their training text, so protect a bundle
that learnt from patient records as you protect those records.

| Training source | Records | Credit |
|---|---|---|
{sources}
"""
