"""transformers' pipeline. It takes text, so its own tokenising is on the clock."""

from pathlib import Path

from harness import CORES, Batch, Peer, Run, Setting, serve


def build(model: str, folder: Path, samples: Batch) -> None:
    import transformers

    transformers.pipeline("text-classification", model, device="cpu").save_pretrained(folder)


def load(folder: Path, setting: Setting) -> Run:
    import transformers

    pipeline = transformers.pipeline("text-classification", str(folder), device="cpu")
    return lambda texts: pipeline(texts, batch_size=len(texts))


if __name__ == "__main__":
    serve(Peer(build, load, [Setting(1, 0), Setting(1, 512), Setting(1, 2048)], 20_000 * CORES, takes_text=True))
