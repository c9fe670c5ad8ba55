"""Spans that follow topics: stretches whose words hang together, cut where the agenda moves on."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from qss_runtime.allocate.shares import OUTSIDE_WEIGHT, Sizes, Votes
from qss_runtime.allocate.turn_filter import smoothed
from qss_runtime.cues import NEW_ITEM, SMALL_TALK
from qss_runtime.meeting import Meeting, Span

_BLOCK_TOKENS = 80
_MOST_BLOCKS = 1500
_COHESION = 3.0
_AGENDA_BONUS = 1.0
_SMALL_TALK_TOKENS = 60

Table = NDArray[np.float64]


def topics(meeting: Meeting, sizes: Sizes, inside: Votes | None, k: int, exact: bool) -> list[Span]:
    """`k` spans, or fewer if the text is short. Unless `exact`, `k` only sets their usual length."""
    announces = np.array([bool(NEW_ITEM.search(piece.cleaned)) for piece in meeting.pieces])
    target = min(max(_BLOCK_TOKENS, sizes.sum() / _MOST_BLOCKS), sizes.sum() / (3 * k))
    blocks = _blocks(sizes, announces, target)
    business = [block for block in blocks if not _is_small_talk(meeting, sizes, block)]
    blocks = business if len(business) >= max(k, len(blocks) / 2) else blocks
    votes = np.ones(len(sizes)) if inside is None else smoothed(inside, sizes)
    mass = sizes * (votes + OUTSIDE_WEIGHT)
    worth = _worth(meeting, blocks, np.array([mass[block].sum() for block in blocks]), k)
    worth += _AGENDA_BONUS * np.append(announces[[block[0] for block in blocks]], 0)[:, None]
    cuts = _best_cuts(worth, min(k, len(blocks))) if exact else _free_cuts(worth)
    return [np.concatenate(blocks[first:end]) for first, end in pairwise(cuts)]


def _blocks(sizes: Sizes, announces: NDArray[np.bool_], target: float) -> list[Span]:
    starts, filled, least = [0], 0, max(target / 4, sizes.sum() / _MOST_BLOCKS)
    for piece, size in enumerate(sizes.tolist()):
        if size and (filled + size / 2 > target or announces[piece]) and filled > least:
            starts.append(piece)
            filled = 0
        filled += size
    return np.split(np.arange(len(sizes)), starts[1:])


def _is_small_talk(meeting: Meeting, sizes: Sizes, block: Span) -> bool:
    """Whether greetings, roll call and trouble with the line outweigh everything else in the block."""
    balance = 0
    for piece in block.tolist():
        if sizes[piece] <= _SMALL_TALK_TOKENS and SMALL_TALK.search(meeting.pieces[piece].cleaned):
            balance += sizes[piece]
        elif len(meeting.stems[piece]) > 2:
            balance -= sizes[piece]
    return balance > 0


def _worth(meeting: Meeting, blocks: Sequence[Span], mass: Table, k: int) -> Table:
    """`[first, end]`: how well those blocks hang together, less how far their size is from a share."""
    columns = {stem: i for i, stem in enumerate(s for s, count in meeting.frequency.items() if count > 1)}
    counts = np.zeros((len(blocks), len(columns)), np.float32)
    for row, block in zip(counts, blocks, strict=True):
        row[
            [columns[stem] for piece in block.tolist() for stem in meeting.stems[piece] if stem in columns]
        ] = 1
    vectors = counts * np.log(len(blocks) / counts.sum(0).clip(min=1))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
    vectors -= vectors.mean(0)
    similar = (vectors @ vectors.T).astype(np.float64)
    np.fill_diagonal(similar, 0)
    sums = np.pad(similar.cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    within = sums.diagonal() + sums.diagonal()[:, None] - 2 * sums
    edges, reached = np.arange(len(blocks) + 1), np.append(0, mass.cumsum())
    length = edges - edges[:, None]
    share = (reached - reached[:, None]).clip(min=1e-3) * k / max(reached[-1], 1e-3)
    return np.where(length > 0, _COHESION * within / length.clip(min=1) - np.log(share) ** 2, -np.inf)


def _best_cuts(worth: Table, k: int) -> list[int]:
    best, starts = worth[0], []
    for _ in range(k - 1):
        totals = best[:, None] + worth
        starts.append(totals.argmax(0))
        best = totals.max(0)
    cuts = [len(worth) - 1]
    for start in reversed(starts):
        cuts.append(int(start[cuts[-1]]))
    return [0, *reversed(cuts)]


def _free_cuts(worth: Table) -> list[int]:
    best, start = np.zeros(len(worth)), np.zeros(len(worth), np.int64)
    for end in range(1, len(worth)):
        totals = best[:end] + worth[:end, end]
        start[end], best[end] = totals.argmax(), totals.max()
    cuts = [len(worth) - 1]
    while cuts[-1]:
        cuts.append(int(start[cuts[-1]]))
    return cuts[::-1]
