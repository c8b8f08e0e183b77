"""A bundle: a folder holding one compiled model, checked against its manifest whenever it is opened."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import msgspec

from mhscore import layout
from mhscore.classifiers.spec import ChunkSpec, SpeakerSpec
from mhscore.errors import MhscoreError
from mhscore.spec import ModelSpec

FORMAT_VERSION = 1
STARTER = Path(__file__).with_name("starter")


class EncoderComponent(msgspec.Struct, frozen=True, tag="encoder"):
    graph: str
    weights: str
    tokenizer: str
    tolerance: float  # the largest change in a reference probability that a back end may show
    gpu_graph: str | None = None
    gpu_tolerance: float = 0.0
    engine: str | None = None  # the GPU graph, compiled by TensorRT

    def files(self) -> set[str]:
        optional = (self.gpu_graph, self.gpu_graph and layout.GPU_REFERENCE, self.engine)
        return {self.graph, self.weights, self.tokenizer, layout.REFERENCE, *filter(None, optional)}


class LanguageModelComponent(msgspec.Struct, frozen=True, tag="language_model"):
    file: str
    name: str
    parity: dict[str, float]  # empty for a GGUF file that came ready-made


class RetrieverComponent(msgspec.Struct, frozen=True, tag="retriever"):
    graph: str
    library: str


class KnowledgeComponent(msgspec.Struct, frozen=True, tag="knowledge"):
    file: str
    chosen_on: str


class ClassifierComponent(msgspec.Struct, frozen=True):
    """A bundle has at most one, of any kind."""


class ChunkClassifierComponent(ClassifierComponent, frozen=True, tag="chunk_classifier"):
    spec: ChunkSpec
    form: str  # how its weights are stored
    parity: dict[str, float]  # empty for a GGUF file that came ready-made


class SpeakerClassifierComponent(ClassifierComponent, frozen=True, tag="speaker_classifier"):
    spec: SpeakerSpec
    parity: dict[str, float]


Component = (
    EncoderComponent
    | LanguageModelComponent
    | KnowledgeComponent
    | RetrieverComponent
    | ChunkClassifierComponent
    | SpeakerClassifierComponent
)
Kind = TypeVar("Kind", bound=Component | ClassifierComponent)


@dataclass(frozen=True)
class Manifest:
    format_version: int
    model: ModelSpec
    components: tuple[Component, ...]
    labels: dict[str, tuple[str, ...]]
    parity: dict[str, float]
    # The share of ordinary records expected to be "flagged" and "unread", for the run record's warning.
    reference_rates: dict[str, float] = field(default_factory=dict)
    calibrated_from: tuple[str, ...] = ()  # bundles with the same weights, whose stored scores still hold
    files: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Versioned:
    format_version: int


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    sha256: str

    @property
    def id(self) -> str:
        return f"{self.manifest.model.name}@{self.sha256[:8]}"

    @property
    def encoder(self) -> EncoderComponent:
        if encoder := self.component(EncoderComponent):
            return encoder
        raise MhscoreError(f"The bundle {self.folder} is damaged: it has no encoder.")

    @property
    def language_model(self) -> LanguageModelComponent:
        if model := self.component(LanguageModelComponent):
            return model
        raise MhscoreError(f"{self.id} has no language model; add one with: mhscore export MODEL_FOLDER -o NEW_BUNDLE")

    def component(self, kind: type[Kind]) -> Kind | None:
        return next((component for component in self.manifest.components if isinstance(component, kind)), None)

    def verified(self, name: str) -> Path:
        if Path(name).name != name or not (self.folder / name).is_file():
            raise MhscoreError(f"The bundle {self.folder} is damaged: {name} is missing; copy or export the bundle again.")
        if file_sha256(self.folder / name) != self.manifest.files.get(name):
            raise MhscoreError(f"The bundle {self.folder} is damaged: {name} does not match its hash; copy or export it again.")
        return self.folder / name

    @classmethod
    def open(cls, folder: str | os.PathLike[str] | None = None) -> "Bundle":
        path = STARTER if folder in (None, "starter") else Path(folder or "")
        if not (path / layout.MANIFEST).is_file():
            raise MhscoreError(f"{path} is not a bundle: it has no {layout.MANIFEST}.")
        raw = (path / layout.MANIFEST).read_bytes()
        try:
            if (version := msgspec.json.decode(raw, type=_Versioned).format_version) != FORMAT_VERSION:
                raise MhscoreError(f"The bundle {path} has format {version}, which needs a newer mhscore.")
            manifest = msgspec.json.decode(raw, type=Manifest)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise MhscoreError(f"The bundle {path} is damaged: {layout.MANIFEST} is not valid ({error}).") from None
        bundle = cls(path, manifest, hashlib.sha256(raw).hexdigest())
        # A language model takes seconds to hash, so it is verified when it is loaded.
        later = {component.file for component in manifest.components if isinstance(component, LanguageModelComponent)}
        for name in sorted({*manifest.files} - later - {layout.CLASSIFIER_GGUF} | bundle.encoder.files()):
            bundle.verified(name)
        return bundle


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_spec(checkpoint: Path) -> ModelSpec:
    try:
        return msgspec.json.decode((checkpoint / layout.SPEC).read_bytes(), type=ModelSpec)
    except (OSError, msgspec.DecodeError) as error:
        raise MhscoreError(f"{checkpoint} is not a finished checkpoint: {error}.") from None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    files = {path.name: file_sha256(path) for path in sorted(folder.iterdir()) if path.name != layout.MANIFEST}
    (folder / layout.MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(replace(manifest, files=files))) + b"\n")


@contextmanager
def new_bundle(target: Path, overwrite: bool) -> Iterator[Path]:
    """Yield an empty folder that becomes `target` only if the block succeeds."""
    if target.exists() and any(target.iterdir()):
        if not (target / layout.MANIFEST).exists():
            raise MhscoreError(f"{target} holds files and is not a bundle; name a new folder.")
        if not overwrite:
            raise MhscoreError(f"{target} exists; pass --overwrite to replace it.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".bundle-", dir=target.parent) as scratch:
        folder = Path(scratch, "new")
        folder.mkdir()
        yield folder
        if target.exists():
            shutil.move(target, Path(scratch, "old"))
        folder.rename(target)
