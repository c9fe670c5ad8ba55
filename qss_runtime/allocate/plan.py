"""From a method's name to its spans."""

from math import sqrt

import numpy as np

from qss_runtime.allocate import shares
from qss_runtime.allocate.topics import topics
from qss_runtime.meeting import Meeting, Span
from qss_runtime.request import MAX_K, Options

LONGEST_SPAN = 16_000
"""Tokens. The generator was trained on no more."""
_LEAST_FOR_A_PAIR = 100
_TOPIC_SCALE = 12
_LONGEST_USUAL_TOPIC = 4000
_STRETCH = 400


def filter_overlap(options: Options) -> bool | None:
    """Whether the method wants the filter's windows to overlap, or None if it needs no filter."""
    if options.spans == "topics":
        return None if options.fast else False
    return True if options.spans in ("filtered", "weighted") else None


def usual_count(tokens: int) -> int:
    """A longer meeting has both more topics and longer ones."""
    topic = min(_TOPIC_SCALE * sqrt(tokens), _LONGEST_USUAL_TOPIC)
    return min(max(round(tokens / max(topic, 1)), 1), MAX_K)


def allocate(meeting: Meeting, sizes: shares.Sizes, k: int | None, options: Options) -> list[Span]:
    total = int(sizes.sum())
    count = k or usual_count(total)
    if not options.raw:
        count = min(count, max(total // _LEAST_FOR_A_PAIR, 1))
    overlap = filter_overlap(options)
    inside = None if overlap is None else meeting.inside[overlap]
    if options.spans == "whole":
        return [meeting.whole] * count
    if options.spans == "topics":
        spans = topics(meeting, sizes, inside, count, exact=k is not None)
        if k is None or len(spans) == count or not options.raw:
            return spans
    units = shares.Units(meeting, sizes, count)
    if inside is None or options.spans == "topics":
        return shares.uniform(units, count)
    return (shares.filtered if options.spans == "filtered" else shares.weighted)(units, inside, count)


def shortened(span: Span, sizes: shares.Sizes) -> Span:
    """Evenly spread stretches of a span that is too long to read whole."""
    reached = sizes[span].cumsum()
    if not len(span) or reached[-1] <= LONGEST_SPAN:
        return span
    stretch = (reached - sizes[span]) // _STRETCH
    chosen = np.linspace(0, stretch[-1], LONGEST_SPAN // _STRETCH).round()
    span = span[np.isin(stretch, chosen)]
    return span[: max(sizes[span].cumsum().searchsorted(LONGEST_SPAN * 1.02), 1)]
