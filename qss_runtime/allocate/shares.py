"""Spans as equal shares: of turns, of the turns that the filter keeps, or of weighted tokens."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from qss_runtime.allocate.turn_filter import smoothed
from qss_runtime.meeting import Meeting, Span

OUTSIDE_WEIGHT = 0.2
_MOST_DROPPED = 0.25

Sizes = NDArray[np.int64]
Votes = NDArray[np.float64]


class Units:
    """Turns, except that a turn longer than a span counts as its pieces."""

    def __init__(self, meeting: Meeting, sizes: Sizes, k: int) -> None:
        too_long = np.bincount(meeting.turn_of, sizes) > sizes.sum() / k
        opens = (np.diff(meeting.turn_of, prepend=-1) > 0) | too_long[meeting.turn_of]
        self._unit_of, self._piece_sizes = opens.cumsum() - 1, sizes
        self.sizes = np.bincount(self._unit_of, sizes).astype(np.int64)

    def votes(self, inside: Votes) -> Votes:
        return smoothed(
            np.bincount(self._unit_of, inside * self._piece_sizes) / self.sizes.clip(min=1), self.sizes
        )

    def span(self, units: NDArray[np.int64]) -> Span:
        return np.flatnonzero(np.isin(self._unit_of, units))


def uniform(units: Units, k: int) -> list[Span]:
    count = len(units.sizes)
    return [units.span(part) for part in np.array_split(np.arange(max(count, k)) * count // max(count, k), k)]


def filtered(units: Units, inside: Votes, k: int) -> list[Span]:
    """The paper's: drop the least wanted turns, and spread spans of the uniform length over the rest."""
    votes, count = units.votes(inside), len(units.sizes)
    width = max(count // k, 1)
    least = votes.argsort(kind="stable")[: min(int(count * _MOST_DROPPED), count - width)]
    kept = np.setdiff1d(np.arange(count), least[votes[least] < 0.5])
    starts = np.linspace(0, len(kept) - width, k).round().astype(int)
    return [units.span(kept[start : start + width]) for start in starts]


def weighted(units: Units, inside: Votes, k: int) -> list[Span]:
    """Neighbours share the turn between them."""
    mass = (units.sizes * (units.votes(inside) + OUTSIDE_WEIGHT)).cumsum()
    cuts = [*mass.searchsorted(np.linspace(0, mass[-1], k + 1)[:-1]), len(mass) - 1]
    return [units.span(np.arange(first, last + 1)) for first, last in pairwise(cuts)]
