"""File and tensor names shared by checkpoints and bundles."""

MANIFEST = "manifest.json"  # marks a bundle
SPEC = "checkpoint.json"  # marks a checkpoint
CLASSIFIER_SPEC = "classifier.json"  # marks the checkpoint of a paper's model, and names its family
CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "weights.safetensors"
GRAPH = "encoder.onnx"
GPU_GRAPH = "encoder.gpu.onnx"
ENGINE = "encoder.tensorrt.onnx"
REFERENCE = "reference.json"
GPU_REFERENCE = "reference.gpu.json"
RETRIEVER = "retriever.onnx"
DEMONSTRATIONS = "demonstrations.json"
LANGUAGE_MODEL = "language_model.gguf"
KNOWLEDGE = "knowledge.json"
MODEL_CARD = "MODEL_CARD.md"

CLASSIFIER_FILES = "classifier."  # starts the name of each file that belongs to a bundle's classifier
CLASSIFIER_GRAPH = "classifier.onnx"
CLASSIFIER_WEIGHTS = "classifier.safetensors"
CLASSIFIER_TOKENIZER = "classifier.tokenizer.json"
CLASSIFIER_TREES = "classifier.trees.so"
CLASSIFIER_GGUF = "classifier.gguf"
CLASSIFIER_REFERENCE = "classifier.reference.json"

# In a bundle, an int8 tensor times the per-row scale stored under its name and this suffix gives the weight.
SCALE = ".scale"


def booster(target: str) -> str:
    return f"trees.{target}.json"
