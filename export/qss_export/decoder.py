"""The BART and LED decoder: one graph stores a span's keys and values, the other takes one step.

A step has `[spans, rows]` tokens. The rows of a span are its beams, or the tokens of a given opening.
They lie on attention's query axis, so that a span's source is stored and read once. Every cache is written
in place: the runtime binds each `NAME.out` to the buffer of `NAME`.
"""

import numpy as np

from qss_export.graph import Graph
from qss_export.layers import Layers
from qss_runtime.model.manifest import CANDIDATES, MAX_ROWS

_VOCABULARY_GROUP = 64


def source_graph(g: Layers) -> None:
    """Project one span's encoder states into every layer's cross-attention cache."""
    width, heads, count = _sizes(g)
    states = g.op("Unsqueeze", g.input("states", g.float, ["tokens", width]), [0])
    scales = []
    for layer in range(count):
        for name, part in zip(_source_caches(g, layer, 1), "kv", strict=True):
            (x,) = g.linear(states, f"decoder.layers.{layer}.encoder_attn.{part}_proj")
            if g.precision == "int8":
                # onnxruntime reduces the last axis twenty times faster than the middle one.
                largest = g.op("ReduceMax", g.op("Abs", g.op("Transpose", x, perm=[0, 2, 1])), [2])
                largest = g.op("Add", g.op("Reshape", largest, [1, 1, width]), g.floats(1e-20))
                scales.append(g.op("Div", largest, g.floats(127)))
                x = g.op("QuantizeLinear", g.op("Div", x, scales[-1]), g.floats(1), np.int8(0))
                x = g.op("Transpose", g.op("Reshape", x, [0, 0, heads, -1]), perm=[0, 2, 1, 3])
            g.output(f"{name}.out", g.op("TensorScatter", name, x, [0]), _source_type(g))
    if scales:
        g.output("scales", g.op("Concat", *scales, axis=1), np.float32)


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
    cross = _QuantisedSource(g, control, lengths) if g.precision == "int8" else None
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
        x = g.residual(x, mixed, f"{at}.self_attn.out_proj", f"{at}.self_attn_layer_norm", 1)
        (q,) = g.linear(x, f"{at}.encoder_attn.q_proj")
        k, v = _source_caches(g, layer, "spans")
        mixed = cross.attend(q, k, v, layer) if cross else g.attention(q, k, v, heads, lengths=lengths)
        x = g.residual(x, mixed, f"{at}.encoder_attn.out_proj", f"{at}.encoder_attn_layer_norm", 1)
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


class _QuantisedSource:
    """Cross-attention on int8 keys and values, which skips padding and the spans that have finished."""

    def __init__(self, g: Layers, control: str, lengths: str) -> None:
        self._g = g
        width, _, count = _sizes(g)
        scales = g.input("scales", np.float32, ["spans", 2 * count, width])
        self._scales = g.ops("Split", 2 * count, scales, axis=1, num_outputs=2 * count)
        self._active = g.input("active", np.int64, ["active"])
        spans = g.op("Shape", scales, end=1)
        zeros = g.op("Expand", 0, spans)
        self._row_of = g.op("ScatterElements", zeros, self._active, g.op("Range", 0, g.size(control, 0), 1))
        self._last = g.cast(g.op("ScatterElements", zeros, self._active, g.op("Sub", lengths, 1)), np.int32)
        self._nothing = g.op("Slice", scales, [0], [0], [1])
        rows = g.size(control, 1)
        self._at_most = {most: g.op("Less", rows, most + 1) for most in range(1, MAX_ROWS)}

    def attend(self, q: str, k: str, v: str, layer: int) -> str:
        g, (width, heads, _) = self._g, _sizes(self._g)
        q = g.op("Mul", g.op("Gather", q, self._row_of), self._scales[2 * layer])
        q = g.op("Transpose", g.op("Reshape", q, [0, 0, heads, -1]), perm=[0, 2, 1, 3])
        capacity = g.cast(g.op("Shape", k, start=2, end=3), np.int32)
        inputs = [g.op("Reshape", q, [0, 1, -1]), self._nothing, self._nothing, k, v, self._last, capacity]
        mixed, *caches = self._for_rows(g, [*inputs, *[""] * 5, *[g.floats(np.ones(1, np.float32))] * 2], 1)
        for name, cache in zip((k, v), caches, strict=True):
            g.output(f"{name}.out", cache, np.int8)
        mixed = g.op("Transpose", g.op("Reshape", mixed, [0, heads, -1, width // heads]), perm=[0, 2, 1, 3])
        mixed = g.op("Mul", g.op("Reshape", mixed, [0, 0, width]), self._scales[2 * layer + 1])
        return g.op("Gather", mixed, self._active)

    def _for_rows(self, graph: Graph, inputs: list[str], rows: int) -> list[str]:
        """The operator takes a span's rows as extra heads, a fixed number: so each number has its arm."""
        heads = _sizes(self._g)[1]

        def attend(arm: Graph) -> list[str]:
            return arm.ops(
                "com.microsoft.GroupQueryAttention",
                3,
                *inputs,
                num_heads=heads * rows,
                kv_num_heads=heads,
                causal=0,
                k_quant_type="PER_TENSOR",
                v_quant_type="PER_TENSOR",
                kv_cache_bit_width=8,
            )

        if rows == MAX_ROWS:
            return attend(graph)
        types = (np.float32, np.int8, np.int8)
        more = graph.branch(lambda arm: self._for_rows(arm, inputs, rows + 1), types)
        return graph.ops(
            "If", 3, self._at_most[rows], then_branch=graph.branch(attend, types), else_branch=more
        )


def _sizes(g: Layers) -> tuple[int, int, int]:
    config = g.checkpoint.config
    return config["d_model"], config["decoder_attention_heads"], config["decoder_layers"]


def _source_type(g: Layers) -> type[np.generic]:
    return np.int8 if g.precision == "int8" else g.float


def _source_caches(g: Layers, layer: int, spans: int | str) -> list[str]:
    width, heads, _ = _sizes(g)
    shape = (spans, heads, "source", width // heads) if g.precision == "int8" else (spans, "source", width)
    return [g.input(f"source.{layer}.{part}", _source_type(g), shape) for part in "kv"]
