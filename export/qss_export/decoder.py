"""The BART and LED decoder: one graph stores a span's keys and values, the other takes one step.

A step has `[spans, rows]` tokens. The rows of a span are its beams, or the tokens of a given opening.
They lie on attention's query axis, so that a span's source is stored and read once. A cache that is
an input is written in place: the runtime binds each `NAME.out` to the buffer of `NAME`.
"""

import numpy as np

from qss_export import tiles
from qss_export.layers import Layers
from qss_runtime.model.manifest import CANDIDATES

_VOCABULARY_GROUP = 64


def source_graph(g: Layers) -> None:
    """Project one span's encoder states into every layer's cross-attention cache."""
    width, heads, count = _sizes(g)
    states = g.op("Unsqueeze", g.input("states", g.float, ["tokens", width]), [0])
    if g.precision == "int8":
        tiles.store(g, states, width, heads, count)
        return
    for layer in range(count):
        for name, part in zip(_source_caches(g, layer, 1), "kv", strict=True):
            (x,) = g.linear(states, f"decoder.layers.{layer}.encoder_attn.{part}_proj")
            g.output(f"{name}.out", g.op("TensorScatter", name, x, [0]), g.float)


def step_graph(g: Layers, length: int) -> None:
    """Give each row's most likely next tokens."""
    width, heads, count = _sizes(g)
    checkpoint = g.checkpoint
    # One input, since each is a copy to the GPU: a row's token and position, then its span's first free
    # cache slot, filled slots after this step, and source length.
    control = g.input("control", np.int64, ["active", "rows", 5])
    tokens, positions = (g.op("Gather", control, column, axis=2) for column in (0, 1))
    first_row = g.op("Gather", control, 0, axis=1)
    slots, filled, lengths = (g.op("Gather", first_row, column, axis=1) for column in (2, 3, 4))
    mask = g.mask(g.input("visible", np.bool_, ["active", 1, "rows", "slots"]))
    cross = tiles.TiledSource(g, width, heads, count) if g.precision == "int8" else None
    x = g.op(
        "Add",
        g.words("decoder.embed_tokens", tokens),
        g.lookup(checkpoint.positions("decoder.embed_positions", length), positions),
    )
    x = g.norm(x, "decoder.layernorm_embedding")
    for layer in range(count):
        at = f"decoder.layers.{layer}"
        q, *new = g.linear(x, *(f"{at}.self_attn.{part}_proj" for part in "qkv"))
        names = [f"past.{layer}.{part}" for part in "kv"]
        past = [g.input(name, g.float, ["active", "slots", width]) for name in names]
        k, v = (g.op("TensorScatter", *pair, slots) for pair in zip(past, new, strict=True))
        mixed = g.attention(q, k, v, heads, mask=mask, lengths=filled)
        g.output(f"{names[0]}.out", k, g.float)
        g.output(f"{names[1]}.out", v, g.float)
        x = g.residual(x, mixed, f"{at}.self_attn.out_proj", f"{at}.self_attn_layer_norm")
        (q,) = g.linear(x, f"{at}.encoder_attn.q_proj")
        if cross:
            mixed = cross.attend(q, layer)
        else:
            k, v = _source_caches(g, layer, "spans")
            mixed = g.attention(q, k, v, heads, lengths=lengths)
        x = g.residual(x, mixed, f"{at}.encoder_attn.out_proj", f"{at}.encoder_attn_layer_norm")
        x = g.feed_forward(x, f"{at}.fc1", f"{at}.fc2", f"{at}.final_layer_norm")
    _candidates(g, x)


def _candidates(g: Layers, x: str) -> None:
    """The best tokens lie in the groups with the best maxima, so only those groups are sorted."""
    checkpoint, group = g.checkpoint, _VOCABULARY_GROUP
    weight = checkpoint[checkpoint.embedding("lm_head")]
    size = len(weight)
    bias = checkpoint["final_logits_bias"][0] if "final_logits_bias" in checkpoint else np.zeros(size)
    padding = max(-size % group, group * CANDIDATES - size)
    logits = g.product(x, np.pad(weight, ((0, padding), (0, 0))))
    logits = g.op("Add", logits, g.floats(np.pad(bias, (0, padding), constant_values=-60000)))
    scores = g.op("LogSoftmax", g.cast(logits, np.float32), axis=-1)
    grouped = g.op("Reshape", scores, [0, 0, -1, group])
    best = g.ops("TopK", 2, g.op("ReduceMax", grouped, [3], keepdims=0), [CANDIDATES])[1]
    members = g.op("Add", g.op("Unsqueeze", g.op("Mul", best, group), [3]), np.arange(group))
    members = g.op("Reshape", members, [0, 0, group * CANDIDATES])
    values, places = g.ops("TopK", 2, g.op("GatherElements", scores, members, axis=2), [CANDIDATES])
    tokens = g.cast(g.op("GatherElements", members, places, axis=2), np.float32)
    g.output("candidates", g.op("Concat", values, tokens, axis=2), np.float32)
    g.output("scores", scores, np.float32)


def _sizes(g: Layers) -> tuple[int, int, int]:
    config = g.checkpoint.config
    return config["d_model"], config["decoder_attention_heads"], config["decoder_layers"]


def _source_caches(g: Layers, layer: int, spans: int | str) -> list[str]:
    return [g.input(f"source.{layer}.{part}", g.float, (spans, "source", _sizes(g)[0])) for part in "kv"]
