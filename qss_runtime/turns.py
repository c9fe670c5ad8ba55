"""A document is a list of turns."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Turn:
    """What one speaker said without interruption, or a paragraph of prose. Times are in seconds."""

    speaker: str | None
    text: str
    start: float | None = None
    end: float | None = None
    marks: tuple[tuple[int, float], ...] = ()
    """Rising (offset in `text`, time) pairs, one for each caption that was joined into this turn."""

    def time_at(self, offset: int) -> float | None:
        """When the caption that holds this character began."""
        index = bisect_right(self.marks, offset, key=lambda mark: mark[0])
        return self.marks[index - 1][1] if index else self.start


Document: TypeAlias = str | Path | Sequence[Turn]
"""A `str` is always text and a `Path` is always a file."""
