"""Open the compiled files of a chunk classifier."""

from collections.abc import Callable, Mapping
from pathlib import Path

from mhscore import layout
from mhscore.bundle import Bundle, ChunkClassifierComponent
from mhscore.classifiers.chunked import ChunkClassifier, ChunkModel
from mhscore.classifiers.graph import ChunkGraph, GraphModel
from mhscore.classifiers.spec import ChunkSpec
from mhscore.classifiers.trees import CompiledTrees, TreesModel


def open_chunk_classifier(bundle: Bundle, component: ChunkClassifierComponent, threads: int, on_gpu: bool) -> ChunkClassifier:
    spec = component.spec
    model = open_model(spec, bundle.verified, bundle.manifest.files, threads, on_gpu)
    ChunkClassifier(spec, model).replay_reference(bundle.verified(layout.CLASSIFIER_REFERENCE))
    if spec.reading == "reply":
        from mhscore.classifiers.prompted import PromptedModel

        assert isinstance(model, PromptedModel)
        model.reads_replies = True  # only now, since the least rounding can change a whole reply
    return ChunkClassifier(spec, model)


def open_model(spec: ChunkSpec, file: Callable[[str], Path], hashes: Mapping[str, str], threads: int, on_gpu: bool) -> ChunkModel:
    if spec.family in ("prompt", "lora"):
        from mhscore.classifiers.prompted import PromptedModel

        return PromptedModel(file(layout.CLASSIFIER_GGUF), [spec.prompts[target] for target in spec.targets], threads, on_gpu)
    graph = ChunkGraph(file(layout.CLASSIFIER_GRAPH), file(layout.CLASSIFIER_TOKENIZER))
    if spec.family == "encoder":
        return GraphModel(graph, spec.targets)
    return TreesModel(graph, CompiledTrees(file(layout.CLASSIFIER_TREES), hashes[layout.CLASSIFIER_TREES], spec.targets))
