"""Batching on the CPU; and the GPU's graph, batching and engine, as far as they go with no card."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mhscore import MhscoreError, Record, Scorer, layout
from mhscore.backends import batched, choice
from mhscore.backends.batched import BatchedEncoder, input_shapes
from mhscore.backends.nvidia import CUDA, Cards, cache_folder, profile_settings
from mhscore.backends.sessions import onnxruntime, open_session, session_options
from mhscore.bundle import STARTER, Bundle
from mhscore.windows import Window
from mhscore_train.passages import load_passages
from mhscore_train.recipe import BUILD
from support import NOTES, PLAN, QUIET, REVIEWS, read_lines, run, write_notes

GPU_GRAPH = STARTER / layout.GPU_GRAPH


@pytest.fixture(scope="module")
def session():
    return open_session(GPU_GRAPH)


def windows_of(scorer, *texts):
    return [window for text in texts for window in scorer.pipeline.prepare(Record(text)).windows]


def test_on_the_cpu_a_window_gives_the_same_bits_in_any_batch(scorer):
    windows = windows_of(scorer, *(example.text for example in load_passages(BUILD / "passages", ("dev",))))
    encoder = scorer.pipeline.encoder
    for window, together in zip(windows, encoder.encode(windows), strict=True):
        assert all(map(np.array_equal, together, *encoder.encode([window])))


def test_the_gpu_graph_has_only_standard_operators_and_one_copy_of_the_weights():
    model = onnx.load(GPU_GRAPH, load_external_data=False)
    assert {node.domain for node in model.graph.node} == {""} and GPU_GRAPH.stat().st_size < 200_000
    onnx.checker.check_model(GPU_GRAPH, full_check=True)


def test_no_int8_constant_is_left_for_tensorrt_to_refuse():
    options = session_options()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC  # all that precedes a provider
    options.optimized_model_filepath = "folded.onnx"
    open_session(GPU_GRAPH, options=options)
    types = {tensor.data_type for tensor in onnx.load("folded.onnx", load_external_data=False).graph.initializer}
    assert types and onnx.TensorProto.INT8 not in types


SIZES = st.lists(st.lists(st.integers(1, 40), min_size=1, max_size=5), min_size=1, max_size=6)


@settings(max_examples=15)
@given(sentence_sizes=SIZES)
def test_a_batch_gives_what_each_window_gives_alone(session, sentence_sizes):
    rng = np.random.default_rng(0)
    bounds = [np.cumsum([1, *sizes]).tolist() for sizes in sentence_sizes]
    windows = [Window([101, *rng.integers(2000, 9000, own[-1] - 1).tolist(), 102], own) for own in bounds]
    encoder = BatchedEncoder(session)
    for window, together in zip(windows, encoder.encode(windows), strict=True):
        [alone] = encoder.encode([window])
        assert len(together.probabilities) == len(window.bounds) - 1
        assert np.allclose(together.probabilities, alone.probabilities, atol=0.01)
        assert np.allclose(together.vectors, alone.vectors, atol=0.05)


def test_every_batch_lies_within_the_engines_profile(scorer, session, monkeypatch):
    seen, padded = [], batched._padded
    monkeypatch.setattr(batched, "_padded", lambda *given: seen.append(padded(*given)) or seen[-1])
    BatchedEncoder(session).encode(windows_of(scorer, "a. " * 300, "no\n" * 300, "x!" * 2000, *["Fine."] * 300))
    assert len(seen) > 2
    for name, sizes in input_shapes(scorer.pipeline.spec.window).items():
        assert all(np.all(np.array(sizes.least) <= inputs[name].shape) for inputs in seen)
        assert all(np.all(np.array(sizes.most) >= inputs[name].shape) for inputs in seen)
    assert profile_settings(scorer.bundle)["nv_profile_min_shapes"].startswith("ids:1x16,positions:16,")


def session_with_memory(megabytes):
    arena = onnxruntime.OrtMemoryInfo("Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(arena, onnxruntime.OrtArenaCfg({"max_mem": megabytes << 20}))
    options = session_options()
    options.add_session_config_entry("session.use_env_allocators", "1")
    return open_session(GPU_GRAPH, options=options)


def test_a_batch_is_halved_when_memory_runs_out(scorer, session):
    windows = windows_of(scorer, *NOTES, f"{QUIET} " * 600)
    encoder = BatchedEncoder(session_with_memory(64))
    for short, roomy in zip(encoder.encode(windows), BatchedEncoder(session).encode(windows), strict=True):
        assert np.allclose(short.probabilities, roomy.probabilities, atol=0.01)
    assert encoder.batch_tokens < batched.BATCH_TOKENS / 2


def test_any_other_fault_stops_the_run(session):
    with pytest.raises(MhscoreError, match="The GPU failed"):
        BatchedEncoder(session).encode([Window([10**6, 10**6], [0, 2])] * 4)


def test_a_provider_that_cannot_start_never_becomes_the_cpu():
    with pytest.warns(UserWarning), pytest.raises(MhscoreError, match=CUDA):
        open_session(GPU_GRAPH, CUDA)


def test_auto_takes_the_first_back_end_that_reproduces_the_reference(scorer, session, monkeypatch):
    """The CPU stands in for both cards, and one of them computes wrongly."""
    faulty = onnx.load(GPU_GRAPH)
    next(tensor for tensor in faulty.graph.initializer if tensor.name == "head.bias").raw_data = bytes(4 * 138)
    onnx.save(faulty, "faulty.onnx")
    monkeypatch.setattr(choice, "open_tensorrt", lambda bundle: open_session(Path("faulty.onnx")))
    monkeypatch.setattr(choice, "open_cuda", lambda bundle: session)
    monkeypatch.setattr(choice, "GPU_PACE", choice.GPU_PACE._replace(task_characters=3000))
    chosen = Scorer.load()
    assert chosen.device == "cuda" and "does not reproduce" in chosen.back_end.passed_over["tensorrt"]
    with pytest.raises(MhscoreError, match="tensorrt cannot be used"):
        Scorer.load(device="tensorrt")

    texts = [*NOTES * 30, "", f"{QUIET} " * 40 + PLAN]
    results = list(chosen.score(texts))
    assert [result["review"] for result in results] == [*REVIEWS * 30, "manual", "urgent"]
    assert all(ours["evidence"][0]["quote"] == PLAN for ours in (results[0], results[-1]))


def test_auto_says_which_device_it_chose_and_why():
    assert "records on cpu" in run("batch", write_notes()).stderr
    assert "not tensorrt: No NVIDIA driver" in run("doctor").stdout


def test_the_cache_is_keyed_by_card_driver_and_bundle(scorer):
    other = Bundle(scorer.bundle.folder, scorer.bundle.manifest, "0" * 64)
    keys = [(("A",), "1", scorer.bundle), (("B",), "1", scorer.bundle), (("A",), "2", scorer.bundle), (("A",), "1", other)]
    assert len({cache_folder(Cards(names, driver), bundle, "1.7") for names, driver, bundle in keys * 2}) == 4


def test_export_builds_a_real_tensorrt_engine():
    run("export", "starter", "--tensorrt", "-o", "bundle")
    bundle = Bundle.open("bundle")
    onnx.checker.check_model(bundle.folder / bundle.encoder.engine)
    [node] = onnx.load(bundle.folder / bundle.encoder.engine).graph.node
    engine = onnx.helper.get_node_attr_value(node, "ep_cache_context")
    assert node.op_type == "EPContext" and engine[1:4] == b"trt" and len(engine) > 10_000_000
    assert bundle.manifest.files[layout.WEIGHTS] == Bundle.open().manifest.files[layout.WEIGHTS]
    run("batch", write_notes(), "--bundle", "bundle")
    assert [result["review"] for result in read_lines()] == REVIEWS


def test_a_bundle_with_only_a_cpu_graph_still_scores():
    shutil.copytree(STARTER, "bundle")
    manifest = json.loads(Path("bundle/manifest.json").read_text())
    for key in ("gpu_graph", "gpu_tolerance", "engine"):
        del manifest["components"][0][key]
    Path("bundle/manifest.json").write_text(json.dumps(manifest))
    assert [result["review"] for result in Scorer.load("bundle").score(NOTES)] == REVIEWS
    with pytest.raises(MhscoreError, match="no GPU graph; add one"):
        Scorer.load("bundle", "cuda")
