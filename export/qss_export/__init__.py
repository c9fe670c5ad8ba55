"""Checkpoints and adapters to self-contained ONNX model folders, without PyTorch."""
