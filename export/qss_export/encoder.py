"""The encoder of BART, LED, BERT, RoBERTa and Longformer, and the heads on top of it.

Every encoder graph takes `ids` `[batch, tokens]`, each row's `lengths`, and `keep`: the positions, counted
through the whole batch, that it gives an output for. With a window, `tokens` is a multiple of its reach.
"""

import numpy as np

from qss_export.layers import Layers

_GLOBAL_COLUMNS = 8  # one would do, but CUDA's kernels want a multiple of eight keys


def generator_encoder(g: Layers, length: int) -> None:
    states = _states(g, length, global_first=bool(g.checkpoint.reach))
    g.output("states", g.op("Squeeze", states, [0]), g.float)


def token_classifier(g: Layers, length: int) -> None:
    _logits(g, g.head(_states(g, length), "classifier"))


def sequence_classifier(g: Layers, length: int) -> None:
    names = g.checkpoint.names
    _logits(g, g.head(g.op("Tanh", g.head(_states(g, length), names.pooler)), names.classifier))


def _logits(g: Layers, logits: str) -> None:
    g.output("logits", g.cast(g.op("Squeeze", logits, [0]), np.float32), np.float32)


def _states(g: Layers, length: int, *, global_first: bool = False) -> str:
    """The kept tokens' last states, `[1, kept, width]`."""
    config, names = g.checkpoint.config, g.checkpoint.names
    heads = config.get("encoder_attention_heads") or config["num_attention_heads"]
    count = config.get("encoder_layers") or config["num_hidden_layers"]
    ids = g.input("ids", np.int64, ["batch", "tokens"])
    lengths = g.input("lengths", np.int64, ["batch"])
    keep = g.op("Unsqueeze", g.input("keep", np.int64, ["kept"]), [0])
    x, width = _embed(g, ids, length)
    band = _Band(g, ids, lengths, width, global_first) if g.checkpoint.reach else None
    for layer in range(count):
        q, k, v = g.linear(x, *(name.format(layer) for name in names.qkv))
        mixed = band.attend(q, k, v, heads) if band else g.attention(q, k, v, heads, lengths=lengths)
        if global_first:
            if names.global_qkv:
                q, k, v = g.linear(x, *(name.format(layer) for name in names.global_qkv))
            first = g.attention(g.op("Slice", q, [0], [1], [1]), k, v, heads, lengths=lengths)
            mixed = g.op("Concat", first, g.op("Slice", mixed, [1], [length], [1]), axis=1)
        if layer == count - 1:  # from here on no token needs another, so only the kept ones go on
            x, mixed = (g.op("Gather", g.op("Reshape", each, [-1, width]), keep) for each in (x, mixed))
        x = g.residual(x, mixed, names.attention_out.format(layer), names.attention_norm.format(layer))
        x = g.feed_forward(x, *(name.format(layer) for name in (names.up, names.down, names.output_norm)))
    return x


def _embed(g: Layers, ids: str, length: int) -> tuple[str, int]:
    checkpoint, names = g.checkpoint, g.checkpoint.names
    table = checkpoint.positions(names.positions)[:length]
    positions = g.op("Mod", g.op("Range", 0, g.size(ids, 1), 1), len(table))
    x = g.op("Add", g.words(names.words, ids), g.lookup(table, positions))
    if names.types:
        types = checkpoint[f"{names.types}.weight"]
        if checkpoint.kind == "bert":
            x = g.op("Add", x, g.lookup(types, g.input("types", np.int64, ["batch", "tokens"])))
        else:
            x = g.op("Add", x, g.floats(types[0]))
    return g.norm(x, names.embedding_norm), table.shape[1]


class _Band:
    """Windowed attention: each block of queries is given its own keys and `reach` more on each side."""

    def __init__(self, g: Layers, ids: str, lengths: str, width: int, global_first: bool) -> None:
        reach = g.checkpoint.reach
        # Half the block wastes half the masked scores, but copies more keys, for which a GPU lacks room.
        block = reach // 2 if g.precision == "int8" and reach % 2 == 0 else reach
        tokens, offsets = g.size(ids, 1), np.arange(-reach, block + reach)
        starts = g.op("Unsqueeze", g.op("Range", 0, tokens, block), [1])
        keys = g.op("Add", starts, offsets)  # [blocks, keys]
        near = np.abs(offsets - np.arange(block)[:, None]) <= reach  # [queries, keys]
        if global_first:  # token 0 leaves the band and comes back in a column that every query sees
            keys = g.op("Where", g.op("Equal", keys, 0), -1, keys)
            extra = np.array([0] + [-1] * (_GLOBAL_COLUMNS - 1))
            keys = g.op("Concat", keys, g.op("Add", g.op("Mul", starts, 0), extra), axis=1)
            near = np.pad(near, ((0, 0), (0, _GLOBAL_COLUMNS)), constant_values=True)
        real = g.op("And", g.op("Greater", keys, -1), g.op("Less", keys, g.op("Unsqueeze", lengths, [1, 2])))
        real = g.op("Reshape", real, [-1, 1, 1, near.shape[1]])
        self._g, self._width, self._shape = g, width, near.shape
        self._mask = g.mask(g.op("And", real, near))
        self._keys = g.op("Clip", keys, 0, g.op("Sub", tokens, 1))
        self._unfolded = g.op("Concat", g.op("Shape", ids), [width], axis=0)

    def attend(self, q: str, k: str, v: str, heads: int) -> str:
        g, (queries, keys) = self._g, self._shape
        q = g.op("Reshape", q, [-1, queries, self._width])
        k, v = (
            g.op("Reshape", g.op("Gather", t, self._keys, axis=1), [-1, keys, self._width]) for t in (k, v)
        )
        mixed = g.op("Reshape", g.attention(q, k, v, heads, mask=self._mask), self._unfolded)
        return g.op("Reshape", mixed, [0, 0, self._width])
