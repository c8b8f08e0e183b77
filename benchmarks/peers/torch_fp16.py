"""A torch loop in fp16 on the GPU, over sorted batches. Its tokenising and batching are on the clock."""

from pathlib import Path

from harness import Batch, Peer, Run, Setting, padded, serve


def build(model: str, folder: Path, samples: Batch) -> None:
    from transformers import AutoModelForSequenceClassification

    AutoModelForSequenceClassification.from_pretrained(model).save_pretrained(folder)


def load(folder: Path, setting: Setting) -> Run:
    import torch
    from transformers import AutoModelForSequenceClassification

    model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float16).to("cuda")

    @torch.inference_mode()
    def run(batch: Batch) -> object:
        return model(**{name: torch.from_numpy(array).to("cuda") for name, array in padded(batch).items()}).logits.cpu()

    return run


if __name__ == "__main__":
    settings = [Setting(streams, tokens) for streams in (1, 2) for tokens in (8192, 32768)]
    serve(Peer(build, load, settings, 2_000_000, whole_line=True))
