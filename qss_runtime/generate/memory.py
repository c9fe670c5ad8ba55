"""The decoder's caches on one device, and the calls that are bound to them."""

from collections.abc import Mapping
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from qss_runtime.model.folder import Model
from qss_runtime.model.manifest import CANDIDATES
from qss_runtime.model.sessions import Buffer, Call, Place, Session

_MOST_RECORDED = 256


class Memory:
    """With `fixed` shapes, buffers stay where they are, so that a recorded CUDA graph serves later waves."""

    def __init__(self, place: Place, fixed: bool) -> None:
        self.place, self.fixed = place, fixed
        self._pools: dict[str, Buffer] = {}
        self._calls: dict[tuple[int, ...], Call] = {}

    @classmethod
    def of(cls, model: Model) -> "Memory":
        """A float16 model takes the GPU's path on a CPU too."""
        return cls(model.place, fixed=model.place == "cuda" or model.precision == "float16")

    def rounded(self, size: int, exact_up_to: int = 0) -> int:
        """Few distinct shapes mean few recordings: four sizes for each doubling."""
        if not self.fixed or size <= exact_up_to:
            return size
        step = max(1 << max(size.bit_length() - 3, 0), 2 if exact_up_to else 128)
        return -(-size // step) * step

    def caches(self, names: list[str], shape: tuple[int, ...], dtype: DTypeLike) -> dict[str, Buffer]:
        """Buffers that hold only finite numbers, which a mask can hide."""
        if not self.fixed:
            # One block is too large for the allocator to keep, so only the pages in use take memory.
            return dict(zip(names, map(Buffer.of, np.zeros((len(names), *shape), dtype)), strict=True))
        if names[-1] not in self._pools or self._pools[names[-1]].shape[0] < prod(shape):
            self.forget(names)
            zeros = np.zeros(prod(shape), dtype)
            self._pools |= {
                name: Buffer.of(zeros if self.place == "cuda" else zeros.copy(), self.place) for name in names
            }
        return {name: self._pools[name].view(shape) for name in names}

    def step(self, session: Session, caches: Mapping[str, Buffer], rows: int) -> Call:
        """A decoder step over these caches, with buffers of its own for the rest."""
        spans, slots, _ = caches["past.0.k"].shape
        key = (spans, rows, slots, *caches["source.0.k"].shape)
        if key in self._calls:
            return self._calls[key]
        small = {
            "control": np.zeros((spans, rows, 5), np.int64),
            "visible": np.zeros((spans, 1, rows, slots), np.bool_),
            "candidates": np.zeros((spans, rows, 2 * CANDIDATES), np.float32),
        }
        call = Call(
            session, {**caches, **{name: Buffer.of(each, self.place) for name, each in small.items()}}
        )
        if self.fixed:
            if len(self._calls) == _MOST_RECORDED:
                self._calls.pop(next(iter(self._calls))).release()
            self._calls[key] = call
        return call

    def forget(self, names: list[str] | None = None) -> None:
        """Free some pools, or all of them, and the recordings that point into them."""
        while self._calls:
            self._calls.popitem()[1].release()
        for name in names or list(self._pools):
            self._pools.pop(name, None)
