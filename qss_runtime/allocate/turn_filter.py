"""The Longformer turn filter: which turns belong to something that a reader would ask about."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from qss_runtime.meeting import Meeting
from qss_runtime.model.encoding import encode
from qss_runtime.model.folder import Model
from qss_runtime.text import chunk

_LONE_WINDOW = 2048  # without overlap, shorter windows share the cores more evenly


def run_filter(
    model: Model, meetings: Sequence[Meeting], overlap: bool, tick: Callable[[float], None]
) -> None:
    """Fill `Meeting.inside` with each piece's share of tokens that are tagged B or I."""
    meetings = [meeting for meeting in meetings if overlap not in meeting.inside]
    if not meetings:
        return
    part, vocabulary = model.part("locator"), model.vocabulary("locator")
    window = part.length if overlap else min(part.length, _LONE_WINDOW)
    rows = [
        chunk(m.tokens(vocabulary).of(m.whole), (), "centre" if overlap else "plain", window)
        for m in meetings
    ]
    logits = iter(encode(model, "locator", [row for each in rows for row in each], tick))
    for meeting, own in zip(meetings, rows, strict=True):
        tags = [each.argmax(1) != part.labels.index("o") for each in islice(logits, len(own))]
        inside = np.concatenate(tags)[1:-1] if overlap else np.concatenate([each[1:-1] for each in tags])
        sizes = meeting.tokens(vocabulary).sizes
        votes = np.bincount(meeting.whole.repeat(sizes), inside, len(sizes))
        meeting.inside[overlap] = votes / sizes.clip(min=1)


def smoothed(inside: NDArray[np.float64], sizes: NDArray[np.int64], reach: int = 4) -> NDArray[np.float64]:
    """Each unit's vote together with its neighbours', by their tokens, so that kept turns are contiguous."""

    def around(values: NDArray[np.float64] | NDArray[np.int64]) -> NDArray[np.float64]:
        return np.convolve(values, np.ones(2 * reach + 1))[reach:-reach].astype(np.float64)

    return np.asarray(around(inside * sizes) / around(sizes).clip(min=1))
