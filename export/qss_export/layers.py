"""Transformer layers in each precision. Activations are `[batch, tokens, width]`."""

from typing import Any

import numpy as np

from qss_export.checkpoint import Checkpoint
from qss_export.graph import Graph, WeightFile
from qss_export.quantise import Floats, block_for, quantise, rotation
from qss_runtime.model.manifest import Precision, float_type

_MIDDLE = np.uint8(128)
_MASKED = -60000.0  # finite in float16, so that a row with nothing to see is not NaN


class Layers(Graph):
    """A graph that reads its weights from a checkpoint, by module name."""

    def __init__(self, weights: WeightFile, checkpoint: Checkpoint, precision: Precision) -> None:
        super().__init__(weights)
        self.checkpoint = checkpoint
        self.precision = precision
        self.float = float_type(precision)
        self._rounded: dict[tuple[str, int], tuple[str, str]] = {}

    def floats(self, value: Floats | float) -> str:
        return self.constant(np.asarray(value, self.float))

    def lookup(self, table: Floats, ids: str, key: str | None = None) -> str:
        stored = np.float32 if self.precision == "float32" else np.float16
        rows = self.op("Gather", self.constant(table.astype(stored), key), ids)
        return rows if stored == self.float else self.cast(rows, self.float)

    def words(self, module: str, ids: str) -> str:
        name = self.checkpoint.embedding(module)
        table = self.checkpoint[name] * self.checkpoint.embedding_scale
        if self.precision != "int8":
            return self.lookup(table, ids, name)
        scales = np.abs(table).max(1, keepdims=True).clip(min=1e-12) / np.float32(127)
        rows = self.op("Gather", self.constant(np.rint(table / scales).astype(np.int8), name), ids)
        return self.op("Mul", self.cast(rows, np.float32), self.op("Gather", scales, ids))

    def product(self, x: str, weight: Floats, *, rotate: bool = True) -> str:
        """`x @ weight.T`. In int8, blocks of features are rotated, and each row has its own scale."""
        if self.precision != "int8":
            return self.exact_product(x, weight)
        width = weight.shape[1]
        block = block_for(width) if rotate else 1
        if (x, block) not in self._rounded:
            self._rounded[x, block] = self.rounded(self.rotated(x, width, block), width)
        rounded, scale = self._rounded[x, block]
        return self.integer_product(rounded, scale, *quantise(weight, block))

    def integer_product(self, x: str, scale: str, other: Any, other_scale: Any) -> str:
        """It takes no bias, which the operator would multiply by the row's scale too."""
        return self.op("com.microsoft.MatMulIntegerToFloat", x, other, scale, other_scale, _MIDDLE)

    def rounded(self, x: str, width: int) -> tuple[str, str]:
        """Unsigned bytes and each row's scale. A row of zeros has a scale of 0, whatever its bytes are."""
        scale = self.op("Mul", self.op("ReduceMax", self.op("Abs", x), [-1]), self.floats(1 / 127))
        middles = self.op("Expand", _MIDDLE, self.op("Shape", scale))
        return self.op("QuantizeLinear", x, scale, middles, axis=-1, block_size=width), scale

    def rotated(self, x: str, width: int, block: int) -> str:
        if block == 1:
            return x
        x = self.op("Reshape", x, [0, 0, width // block, block])
        x = self.op("MatMul", x, self.constant(rotation(block), f"rotation{block}"))
        return self.op("Reshape", x, [0, 0, width])

    def exact_product(self, x: str, weight: Floats) -> str:
        return self.op("MatMul", x, self.floats(weight.T))

    def linear(self, x: str, *modules: str) -> list[str]:
        """Several linear layers of one input, as one product unless cutting that apart would cost more."""
        if self.precision == "int8" and modules[1:]:
            return [self.linear(x, module)[0] for module in modules]
        weight, bias = (
            np.concatenate([self.checkpoint[f"{module}.{part}"] for module in modules])
            for part in ("weight", "bias")
        )
        y = self.op("Add", self.product(x, weight), self.floats(bias))
        return self.ops("Split", len(modules), y, axis=2, num_outputs=len(modules)) if modules[1:] else [y]

    def head(self, x: str, module: str) -> str:
        """A small output layer, never quantised."""
        y = self.exact_product(x, self.checkpoint[f"{module}.weight"])
        return self.op("Add", y, self.floats(self.checkpoint[f"{module}.bias"]))

    def norm(self, x: str, module: str) -> str:
        return self.op("LayerNormalization", x, *self._affine(module), epsilon=self.checkpoint.epsilon)

    def residual(self, x: str, update: str, module: str, norm: str, *, rotate: bool = False) -> str:
        """`norm(x + module(update))`."""
        y = self.product(update, self.checkpoint[f"{module}.weight"], rotate=rotate)
        bias = self.floats(self.checkpoint[f"{module}.bias"])
        if self.precision == "float16":  # one kernel on a GPU, but slower than its parts on a CPU
            inputs = (y, x, *self._affine(norm), bias)
            return self.op("com.microsoft.SkipLayerNormalization", *inputs, epsilon=self.checkpoint.epsilon)
        return self.norm(self.op("Add", self.op("Add", y, bias), x), norm)

    def feed_forward(self, x: str, up: str, down: str, norm: str) -> str:
        wide = self.product(x, self.checkpoint[f"{up}.weight"])
        # The tanh form takes half the time, and is off by far less than one step of int8.
        gelu = "FastGelu" if self.precision == "int8" else "BiasGelu"
        wide = self.op(f"com.microsoft.{gelu}", wide, self.floats(self.checkpoint[f"{up}.bias"]))
        return self.residual(x, wide, down, norm, rotate=True)

    def attention(self, q: str, k: str, v: str, heads: int, *, mask: str = "", lengths: str = "") -> str:
        optional = [mask, "", "", lengths] if lengths else [mask]
        return self.op("Attention", q, k, v, *optional, q_num_heads=heads, kv_num_heads=heads)

    def mask(self, visible: str) -> str:
        """What to add to attention scores so that only the visible keys count."""
        return self.op("Where", visible, self.floats(0), self.floats(_MASKED))

    def _affine(self, module: str) -> list[str]:
        return [self.floats(self.checkpoint[f"{module}.{part}"]) for part in ("weight", "bias")]
