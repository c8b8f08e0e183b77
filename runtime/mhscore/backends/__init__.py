"""Where the encoder runs: ONNX Runtime on the CPU, CUDA or TensorRT."""
