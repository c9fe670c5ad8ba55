"""Fusion-in-Decoder: encode each chunk of a span alone, then decode over all of them."""
