"""Model folders and the onnxruntime sessions that run them."""
