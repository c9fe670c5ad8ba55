"""Cross-attention in integers, over sources that are cut into tiles.

Both products read a tile once for all of a span's rows, and spans of any length lie end to end. Each tile
has a softmax of its own, so that its probabilities fill their few bits, and is then weighed against the rest.

Keys and values are stored less their span's mean. A probability that rounds to 0 then falls to the mean
value, and the zeros that fill a span's last tile score no higher than its average token.
"""

import numpy as np

from qss_export.layers import Layers
from qss_export.quantise import block_for, quantise

TILE = 256
# AVX2 adds two products in 16 bits, so one side of each has 7 bits: the keys, and the probabilities.
_LARGEST = {"k": 64, "v": 127}
_CERTAIN = 127


def store(g: Layers, states: str, width: int, heads: int, layers: int) -> None:
    """One span's tiles, and for each layer three rows: the keys' scales, the values' and their mean."""
    tokens = g.op("Shape", states, start=1, end=2)
    padding = g.op("Concat", [0, 0], g.op("Mod", g.op("Neg", tokens), TILE), [0], axis=0)
    mean, block, depth = g.op("ReduceMean", states, [1]), block_for(width), width // heads
    # One scale serves all the centred states, so no pass over a product is needed to undo it.
    centred = g.rotated(g.op("Sub", states, mean), width, block)
    rounded, step, zero = g.ops("DynamicQuantizeLinear", 3, centred)
    scales = []
    for layer in range(layers):
        for part, largest in _LARGEST.items():
            module = f"decoder.layers.{layer}.encoder_attn.{part}_proj"
            integers, steps = quantise(g.checkpoint[f"{module}.weight"], block)
            x = g.op("com.microsoft.MatMulIntegerToFloat", rounded, integers, step, steps, zero)
            sizes = g.op("ReduceMax", g.op("Abs", g.op("Reshape", x, [-1, heads, depth])), [0, 2])
            scale = g.op("Expand", g.op("Div", sizes, g.floats(largest)), [1, heads, depth])
            scales.append(g.op("Reshape", scale, [1, width]))  # one for each head
            x = g.op("Mul", g.op("Squeeze", x, [0]), g.op("Reciprocal", scales[-1]))
            x = g.op("Pad", g.op("QuantizeLinear", x, g.floats(1), np.int8(0)), padding)
            if part == "k":  # their mean moves all of a row's scores alike, so it is not kept
                x = g.op("Transpose", g.op("Reshape", x, [-1, TILE, width]), perm=[0, 2, 1])
                x = g.op("Reshape", x, [0, heads, -1, TILE])
            else:
                x = g.op("Reshape", x, [-1, TILE, heads, depth])
                x = g.op("Transpose", x, perm=[0, 2, 1, 3])
                scales.append(g.op("Squeeze", g.linear(mean, module)[0], [0]))
            g.output(f"source.{layer}.{part}", x, np.int8)
    g.output("scales", g.op("Unsqueeze", g.op("Concat", *scales, axis=0), [0]), np.float32)


class TiledSource:
    """The step graph's side. `owners` gives each tile's span, and `padding` counts the zeros at its end."""

    def __init__(self, g: Layers, width: int, heads: int, layers: int) -> None:
        self._g, self._heads, self._depth = g, heads, width // heads
        scales = g.input("scales", np.float32, ["active", 3 * layers, width])
        self._scales = g.ops("Split", 3 * layers, scales, axis=1, num_outputs=3 * layers)
        self._owners = g.input("owners", np.int64, ["tiles"])
        self._padding = g.op("Unsqueeze", g.input("padding", np.float32, ["tiles"]), [1, 2])
        spans = g.op("Unsqueeze", g.op("Range", 0, g.size(scales, 0), 1), [1])
        self._own = g.mask(g.op("Equal", spans, self._owners))  # [spans, tiles]

    def attend(self, q: str, layer: int) -> str:
        g, heads, depth = self._g, self._heads, self._depth
        k = g.input(f"source.{layer}.k", np.int8, ["tiles", heads, depth, TILE])
        v = g.input(f"source.{layer}.v", np.int8, ["tiles", heads, TILE, depth])
        key_scale, value_scale, mean = self._scales[3 * layer : 3 * layer + 3]
        q = g.op("Reshape", g.op("Mul", q, key_scale), [0, 0, heads, depth])
        q = g.op("Transpose", q, perm=[0, 2, 1, 3])
        q, scale = (g.op("Gather", each, self._owners) for each in g.rounded(q, depth))
        # The product would apply the rows' scales on one thread.
        scores = g.op("Mul", g.integer_product(q, g.floats(1), k, g.floats(depth**-0.5)), scale)
        shares = g.op("Softmax", scores)  # [tiles, heads, rows, TILE]
        best, top = (g.op("ReduceMax", each, [-1], keepdims=0) for each in (scores, shares))
        step = g.op("Mul", top, g.floats(1 / _CERTAIN))
        rounded = g.op("QuantizeLinear", shares, g.op("Unsqueeze", step, [3]), axis=3, block_size=TILE)
        padded = g.op("Mul", g.op("Gather", shares, -1, axis=3), self._padding)
        totals = g.op("Div", g.op("Sub", g.floats(1), padded), step)
        mixed = self._joined(g.cast(g.op("MatMulInteger", rounded, v), np.float32), totals, best)
        return g.op("Add", g.op("Mul", mixed, value_scale), mean)

    def _joined(self, sums: str, totals: str, best: str) -> str:
        """Each span's average value, from its tiles' sums and total weights, in units of each one's best."""
        g = self._g
        best, totals = (g.op("Transpose", each, perm=[1, 2, 0]) for each in (best, totals))
        weights = g.op("Softmax", g.op("Add", g.op("Unsqueeze", best, [2]), self._own))
        sums = g.op("MatMul", weights, g.op("Transpose", sums, perm=[1, 2, 0, 3]))
        mixed = g.op("Div", sums, g.op("MatMul", weights, g.op("Unsqueeze", totals, [3])))
        mixed = g.op("Transpose", mixed, perm=[2, 1, 0, 3])  # from [heads, rows, spans, depth]
        return g.op("Reshape", mixed, [0, 0, self._heads * self._depth])
