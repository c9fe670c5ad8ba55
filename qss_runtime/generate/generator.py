"""Running one task over many sources, in waves of bounded memory."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count, islice, pairwise
from math import ceil

import numpy as np

from qss_runtime.generate.memory import Memory
from qss_runtime.generate.rules import Rules, TokenKinds
from qss_runtime.generate.search import Hypothesis, beam_search
from qss_runtime.generate.wave import Wave
from qss_runtime.model.encoding import encode
from qss_runtime.model.folder import Model
from qss_runtime.model.sessions import OutOfMemory
from qss_runtime.request import Fusion
from qss_runtime.sentences import sentence_spans
from qss_runtime.text import BOS, EOS, Chunk, chunk

WAVE_TOKENS = 24_000
"""Source and beam tokens in one document's wave, any padding included. Each takes 24 KiB in int8."""
_CPU_SPANS = 9  # enough to pay for reading the weights
_FIRST_SPANS = 3
_BEAM_TOKENS = 256
_ENCODED = 0.7
_LEAST_SUMMARY = 68
_SOURCE_FOR_EACH_TOKEN = 6

Report = Callable[[str, float], None]
"""Hears a stage and the share of the sources that is done. It may raise to stop the work."""


def within(report: Report, low: float, high: float) -> Report:
    """The report for one part of the work."""
    return lambda stage, share: report(stage, low + share * (high - low))


@dataclass(frozen=True)
class Task:
    name: str
    parts: int = 1
    summary_part: int = -1
    most: int = 256
    streams: bool = True
    """Whether each wave's outputs are used at once, and not only when all have been written."""


@dataclass(frozen=True)
class Source:
    tokens: Sequence[int]
    prefix: str = ""
    parts: int | None = None
    """How many parts to write, where that differs from source to source."""


@dataclass(frozen=True)
class Output:
    parts: list[str]
    scores: list[float]
    """The mean log-probability of each part's tokens."""


class Generator:
    """A SegEnc or an LED."""

    def __init__(self, model: Model, role: str) -> None:
        self._model, self._role = model, role
        part = model.part(role)
        assert part.decoder is not None
        self.decoder, self._row, self._windowed = part.decoder, part.length, bool(part.reach)
        self._memory = Memory.of(model)
        self._most_tokens = float("inf")

    def __contains__(self, task: str) -> bool:
        return task in self.decoder.openings

    def write(
        self,
        task: Task,
        sources: Sequence[Source],
        fusion: Fusion,
        beams: int,
        report: Report,
        documents: int = 1,
    ) -> Iterator[tuple[int, list[Output]] | None]:
        """Each source's number and its outputs, best first, as it finishes. None marks the end of a wave."""
        vocabulary = self._model.vocabulary(self._role)
        prefixes = vocabulary.encode_all([source.prefix for source in sources])
        fusion = "plain" if self._windowed else fusion
        rows = [chunk(s.tokens, p, fusion, self._row) for s, p in zip(sources, prefixes, strict=True)]
        waiting = deque(range(len(sources)))
        while waiting:
            first = task.streams and len(waiting) == len(sources)
            most = _cpu_spans(len(waiting), first) if self._model.place == "cpu" else len(waiting)
            costs = [_kept(rows[i]) + beams * _BEAM_TOKENS for i in islice(waiting, most)]
            budget = min(WAVE_TOKENS * documents, self._most_tokens)
            size, cost = _fitting(costs, budget, padded=not self.decoder.tile)
            members, done = list(islice(waiting, size)), len(sources) - len(waiting)
            part = within(report, done / len(sources), (done + size) / len(sources))
            try:
                # The wave has no name here, so that it is freed as soon as the search ends or fails.
                chosen = [sources[i] for i in members]
                for place, found in self._search(
                    self._wave([rows[i] for i in members], part), task, chosen, beams
                ):
                    waiting.remove(members[place])
                    yield members[place], [self._output(task, each) for each in found]
                yield None
            except OutOfMemory:
                if size == 1:
                    raise
                self._memory.forget()
                self._most_tokens = cost / 2

    def _wave(self, sources: list[list[Chunk]], report: Report) -> Wave:
        rows = [row for source in sources for row in source]
        encoding = within(report, 0, _ENCODED)
        encoded = iter(encode(self._model, self._role, rows, partial(encoding, "encoding")))
        states = [np.concatenate(list(islice(encoded, len(source)))) for source in sources]
        wave = Wave(self._model, self._role, self._memory, states, partial(encoding, "encoding", 1))
        decoding, steps = within(report, _ENCODED, 1), count()
        wave.tick = lambda: decoding("decoding", 1 - 0.98 ** next(steps))  # the length is not known ahead
        return wave

    def _search(
        self, wave: Wave, task: Task, sources: list[Source], beams: int
    ) -> Iterator[tuple[int, list[Hypothesis]]]:
        opening = [EOS, BOS, *self._model.vocabulary(self._role).encode(self.decoder.openings[task.name])]
        rules = Rules(
            self._kinds,
            most=min(task.most, self.decoder.length) - len(opening),
            parts=np.array([source.parts or task.parts for source in sources]),
            summary_part=task.summary_part,
            # A short source cannot fill a long summary with anything true.
            least=np.array([min(_LEAST_SUMMARY, len(s.tokens) // _SOURCE_FOR_EACH_TOKEN) for s in sources]),
        )
        return beam_search(wave, opening, rules, beams)

    def _output(self, task: Task, hypothesis: Hypothesis) -> Output:
        vocabulary = self._model.vocabulary(self._role)
        ids = hypothesis.ids[:-1] if hypothesis.whole else hypothesis.ids
        bars = [-1, *(at for at, token in enumerate(ids) if token == vocabulary.bar), len(ids)]
        parts = [vocabulary.decode(ids[a + 1 : b]) for a, b in pairwise(bars)]
        if not hypothesis.whole and len(parts) == task.summary_part + 1:
            parts[-1] = _whole_sentences(parts[-1])
        scores = [
            float(hypothesis.scores[a + 1 : b + 1].mean())
            for a, b in pairwise(bars)
            if a + 1 < len(hypothesis.scores)
        ]
        missing = task.parts - len(parts)
        return Output(
            parts + [""] * missing, scores + [-np.inf] * (max(task.parts, len(parts)) - len(scores))
        )

    @cached_property
    def _kinds(self) -> TokenKinds:
        return TokenKinds(self._model.vocabulary(self._role))


def _cpu_spans(waiting: int, first: bool) -> int:
    """The first wave of a long job is small, so that a pair comes soon. The others are of one size."""
    if first and waiting > 2 * _FIRST_SPANS:
        return _FIRST_SPANS
    return ceil(waiting / ceil(waiting / _CPU_SPANS))


def _kept(rows: list[Chunk]) -> int:
    return sum(len(row.kept) for row in rows)


def _fitting(costs: list[int], budget: float, *, padded: bool) -> tuple[int, int]:
    """How many of the first sources fit, and what they cost. One always does."""
    totals = np.maximum.accumulate(costs) * np.arange(1, len(costs) + 1) if padded else np.cumsum(costs)
    size = max(int((totals <= budget).sum()), 1)
    return size, int(totals[size - 1])


def _whole_sentences(text: str) -> str:
    """An output that ran out of room loses its unfinished sentence, unless that is all it has."""
    spans = sentence_spans(text)
    return text[: spans[-2][1]] if spans[1:] and text[-1] not in ".?!" else text
