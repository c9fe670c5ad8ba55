"""Beam search, of which greedy search is the case of one beam."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from qss_runtime.generate.rules import Rules, Written
from qss_runtime.generate.wave import Decoding, Wave
from qss_runtime.model.sessions import Array

_NEVER = -1e9


@dataclass(frozen=True)
class Hypothesis:
    """Tokens, with the one that ended them, and the log-probability of each."""

    ids: list[int]
    scores: Array
    whole: bool

    @property
    def score(self) -> float:
        return float(self.scores.mean())


def beam_search(
    wave: Wave, opening: Sequence[int], rules: Rules, beams: int
) -> Iterator[tuple[int, list[Hypothesis]]]:
    """Each span's number and hypotheses, best first, as soon as `beams` of them have ended."""
    decoding = Decoding(wave, opening[:-1], beams, rules.most)
    written = Written(len(wave), beams, rules.most, rules.kinds.bar)
    tokens = np.full((len(wave), beams), opening[-1])
    parents = np.zeros_like(tokens)
    spans, live = np.arange(len(wave))[:, None], np.ones(len(wave), np.bool_)
    totals = np.tile([0.0] + [_NEVER] * (beams - 1), (len(wave), 1))
    finished: list[list[Hypothesis]] = [[] for _ in range(len(wave))]
    while live.any():
        options, scores = decoding.step(tokens, parents, live)
        forbidden, ends = rules.judge(written, options)
        sums = (totals[..., None] + scores + _NEVER * forbidden).reshape(len(wave), -1)
        rows, columns = np.divmod(np.argsort(-sums, 1, kind="stable"), options.shape[2])
        ended = ends[spans, rows, columns]
        closing = (ended[:, :beams] | (written.length + 1 == rules.most)) & live[:, None]
        for span, rank in zip(*np.nonzero(closing), strict=True):
            at = (span, rows[span, rank], columns[span, rank])
            finished[span].append(_closed(written, at, options, scores, ends))
        going_on = np.argsort(ended, 1, kind="stable")[:, :beams]
        parents, columns = rows[spans, going_on], columns[spans, going_on]
        tokens = options[spans, parents, columns]
        totals = sums.reshape(options.shape)[spans, parents, columns]
        written.extend(parents, tokens, scores[spans, parents, columns])
        for span in np.flatnonzero(live).tolist():
            found = finished[span]
            if len(found) >= beams and (
                written.length == rules.most or _settled(found, totals[span, 0], rules)
            ):
                live[span] = False
                yield span, sorted(found, key=lambda each: (not each.whole, -each.score))[:beams]


def _settled(finished: list[Hypothesis], best_going_on: float, rules: Rules) -> bool:
    """When the model is sure of itself, the other beams are noise, and their ending early decides nothing."""
    return bool(max(each.scores.sum() for each in finished) >= best_going_on - rules.lead)


def _closed(
    written: Written, at: tuple[int, int, int], options: Array, scores: Array, ends: Array
) -> Hypothesis:
    before = (*at[:2], slice(written.length))
    ids = [*written.ids[before].tolist(), int(options[at])]
    return Hypothesis(ids, np.append(written.scores[before], scores[at]), bool(ends[at]))
