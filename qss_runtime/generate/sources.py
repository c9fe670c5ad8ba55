"""Where a wave keeps its spans' cross-attention keys and values."""

import numpy as np

from qss_runtime.generate.memory import Memory
from qss_runtime.model.manifest import Decoder, Precision, float_type
from qss_runtime.model.sessions import Array, Buffer


class PaddedSources:
    """A row for each span, as long as the longest. A finished span keeps its row."""

    def __init__(
        self, decoder: Decoder, memory: Memory, precision: Precision, spans: int, longest: int
    ) -> None:
        names, heads, width = decoder.caches("source"), decoder.heads, decoder.width
        if precision == "int8":  # as format 1 laid it out
            self._buffers = memory.caches(names, (spans, heads, longest, width // heads), np.int8)
            self._buffers |= memory.caches(["scales"], (spans, len(names), width), np.float32)
        else:
            self._buffers = memory.caches(names, (spans, longest, width), float_type(precision))
        self._active = np.arange(spans)

    def place_of(self, span: int) -> dict[str, Buffer]:
        return {name: each.view((1, *each.shape[1:]), span) for name, each in self._buffers.items()}

    def keep(self, places: Array) -> None:
        self._active = self._active[places]

    def inputs(self) -> dict[str, Buffer]:
        return self._buffers | {"active": Buffer.of(self._active)}


class TiledSources:
    """Spans end to end, each in a whole number of tiles. Those that go on close up over a finished one."""

    def __init__(self, decoder: Decoder, lengths: Array) -> None:
        self._tile, self._lengths = decoder.tile, lengths
        self._names, self._heads = decoder.caches("source"), decoder.heads
        self._tiles = np.empty((len(self._names), self._edges[-1], decoder.tile * decoder.width), np.int8)
        self._scales = np.empty((len(lengths), 3 * decoder.layers, decoder.width), np.float32)

    @property
    def _edges(self) -> Array:
        return np.append(0, np.cumsum(-(-self._lengths // self._tile)))

    def place_of(self, span: int) -> dict[str, Buffer]:
        return self._between(*self._edges[span : span + 2]) | {"scales": Buffer.of(self._scales[span, None])}

    def keep(self, places: Array) -> None:
        before = self._edges
        self._lengths, self._scales = self._lengths[places], self._scales[places]
        after = self._edges
        for place, old in enumerate(places):
            if place != old:
                for tiles in self._tiles:
                    tiles[after[place] : after[place + 1]] = tiles[before[old] : before[old + 1]]

    def inputs(self) -> dict[str, Buffer]:
        edges = self._edges
        owners = np.arange(len(self._lengths)).repeat(np.diff(edges))
        padding = np.zeros(len(owners), np.float32)
        padding[edges[1:] - 1] = -self._lengths % self._tile
        small: dict[str, Array] = {"scales": self._scales, "owners": owners, "padding": padding}
        return self._between(0, edges[-1]) | {name: Buffer.of(each) for name, each in small.items()}

    def _between(self, start: int, end: int) -> dict[str, Buffer]:
        shapes = {"k": (-1, self._tile), "v": (self._tile, -1)}
        return {
            name: Buffer.of(tiles.reshape(len(tiles), self._heads, *shapes[name[-1]]))
            for name, tiles in zip(self._names, self._tiles[:, start:end], strict=True)
        }
