"""A wave is a group of spans that decode together."""

from collections.abc import Callable, Sequence

import numpy as np

from qss_runtime.generate.memory import Memory
from qss_runtime.generate.sources import PaddedSources, TiledSources
from qss_runtime.model.folder import Model
from qss_runtime.model.manifest import CANDIDATES, MAX_ROWS, Decoder, float_type
from qss_runtime.model.sessions import Array, Buffer, Call

_STEPS_BETWEEN_PACKING = 8


class Wave:
    """The spans' cross-attention keys and values, which all their beams share, for one `Decoding`."""

    def __init__(
        self, model: Model, role: str, memory: Memory, states: Sequence[Array], tick: Callable[[], None]
    ) -> None:
        """`tick` is called between model calls, and may raise to stop the work."""
        decoder = model.part(role).decoder
        assert decoder is not None
        self.decoder: Decoder = decoder
        self.memory, self.tick = memory, tick
        self.float = float_type(model.precision)
        self.lengths = np.array([len(each) for each in states])
        self.spans = memory.rounded(len(states), exact_up_to=8)
        self.quantised = model.precision == "int8"
        longest = memory.rounded(int(self.lengths.max()))
        self.sources = (
            TiledSources(decoder, self.lengths)
            if decoder.tile
            else PaddedSources(decoder, memory, model.precision, self.spans, longest)
        )
        project = model.session(role, "source")

        def store(span: int) -> None:
            Call(project, self.sources.place_of(span) | {"states": Buffer.of(states[span])}).run()

        for _ in model.map(role, "source", store, np.argsort(-self.lengths).tolist()):
            tick()
        self.session = model.session(role, "step")

    def __len__(self) -> int:
        return len(self.lengths)


class Decoding:
    """One pass of the decoder over a wave.

    The self-attention cache is never reordered. Each token is written to a new slot, and a row sees the slots
    of its ancestors through a mask. Arrays are `[spans, rows, ...]`.
    """

    def __init__(self, wave: Wave, opening: Sequence[int], rows: int, steps: int) -> None:
        """Read the opening tokens. At most `steps` steps of `rows` rows follow."""
        self._wave = wave
        ahead = 0 if wave.memory.fixed else _STEPS_BETWEEN_PACKING
        width = wave.decoder.width
        most = wave.memory.rounded(len(opening) + rows * (steps + ahead))
        slots = len(opening) + rows * ahead if ahead else most
        # Packing stays within these buffers: fresh pages are dear, and untouched ones cost nothing.
        self._room = wave.memory.caches(wave.decoder.caches("past"), (wave.spans, most, width), wave.float)
        self._past = {name: each.view((wave.spans, slots, width)) for name, each in self._room.items()}
        self._active = np.arange(wave.spans)
        self._live = self._active < len(wave)
        self._lengths = np.pad(wave.lengths, (0, wave.spans - len(wave)))
        self._used = 0
        self._call: Call | None = None
        self._position = len(opening)
        self._seen = np.tile(np.arange(slots) < len(opening), (wave.spans, 1, 1))
        for start in range(0, len(opening), MAX_ROWS):
            tokens = np.tile(opening[start : start + MAX_ROWS], (wave.spans, 1))
            positions = start + np.arange(tokens.shape[1])
            self._run(tokens, positions, self._seen & (np.arange(slots) <= positions[:, None]))

    def step(self, tokens: Array, parents: Array, live: Array) -> tuple[Array, Array]:
        """Append a token to each row's parent. Returns the likeliest next ones, with log-probabilities."""
        count, rows = tokens.shape
        self._live[:count] = live
        padding = ((0, self._wave.spans - count), (0, 0))
        if count < self._wave.spans:
            tokens, parents = np.pad(tokens, padding), np.pad(parents, padding)
        self._seen = self._seen[np.arange(len(self._active))[:, None], parents[self._active]]
        finished = self._wave.quantised and not self._live[self._active].all()
        if finished or self._used + rows > self._seen.shape[2]:
            self._pack(rows)
        self._seen[:, range(rows), range(self._used, self._used + rows)] = True
        found = np.zeros((self._wave.spans, rows, 2 * CANDIDATES), np.float32)
        found[self._active] = self._run(tokens[self._active], self._position, self._seen)
        self._position += 1
        return found[:count, :, CANDIDATES:].astype(np.int64), found[:count, :, :CANDIDATES]

    def _run(self, tokens: Array, positions: Array | int, visible: Array) -> Array:
        wave, rows = self._wave, tokens.shape[1]
        wave.tick()
        if not self._call or self._call.buffers["control"].shape[1] != rows:
            self._call = wave.memory.step(wave.session, wave.sources.inputs() | self._past, rows)
        live = self._live[self._active, None]
        control = np.empty((*tokens.shape, 5), np.int64)
        control[..., 0] = tokens
        control[..., 1] = positions
        control[..., 2] = self._used
        self._used += rows
        control[..., 3] = np.where(live, self._used, 1)  # a finished span reads next to nothing
        control[..., 4] = np.where(live, self._lengths[self._active, None], 1)
        self._call.buffers["control"].write(control)
        self._call.buffers["visible"].write(visible[:, None])
        self._call.run()
        return self._call.buffers["candidates"].read()

    def _pack(self, rows: int) -> None:
        """A CPU pays for every slot, so move on with only the spans and slots that a row can still see."""
        kept = np.flatnonzero(self._live[self._active] | (not self._wave.quantised))
        needed = [np.flatnonzero(self._seen[span].any(0) & self._live[self._active[span]]) for span in kept]
        self._used = max(map(len, needed))
        slots = self._used + rows * _STEPS_BETWEEN_PACKING
        seen = np.zeros((len(kept), rows, slots), np.bool_)
        for place, (span, old) in enumerate(zip(kept, needed, strict=True)):
            seen[place, :, : len(old)] = self._seen[span][:, old]
        for name, room in self._room.items():
            before = self._past[name].array()
            moved = [before[span, old] for span, old in zip(kept, needed, strict=True)]
            self._past[name] = room.view((len(kept), slots, before.shape[2]))
            for after, values in zip(self._past[name].array(), moved, strict=True):
                after[: len(values)] = values
        self._wave.sources.keep(kept)
        self._active, self._seen, self._call = self._active[kept], seen, None
