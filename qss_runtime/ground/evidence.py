"""Finding the sentences of a span that a summary sentence comes from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt

from qss_runtime.cues import FILLER, SMALL_TALK
from qss_runtime.ground.facts import numbers
from qss_runtime.meeting import Meeting, Span, short_sentences
from qss_runtime.results import Evidence
from qss_runtime.text import clean
from qss_runtime.words import content

_EXCERPT_WORDS = 50
_MOST_QUOTES = 3
_LEAST_GAIN = 0.12
_NEAR = 6


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A sentence of the document, as written."""

    turn: int
    offset: int
    quote: str
    speaker: str | None
    start: float | None
    stems: tuple[str, ...]

    @property
    def cleaned(self) -> str:
        return clean(self.quote)

    def evidence(self, sentence: int) -> Evidence:
        return Evidence(sentence, self.turn, self.quote, self.speaker, self.start)


@dataclass(frozen=True)
class Support:
    """The excerpts behind a claim, the strongest first, and how much of the claim they hold."""

    places: list[int]
    in_best: float = 0
    in_order: float = 0
    """The share of the claim's neighbouring words that are neighbours in the quotes too."""


def excerpts_of(meeting: Meeting, span: Span) -> list[Excerpt]:
    found = []
    for number in span.tolist():
        piece = meeting.pieces[number]
        turn = meeting.turns[piece.turn]
        text = turn.text[piece.start : piece.end]
        bounds = list(short_sentences(text, _EXCERPT_WORDS)) if piece.cleaned else []
        for start, end, _ in bounds:
            quote, offset = text[start:end], piece.start + start
            stems = content(clean(quote)) if bounds[1:] else meeting.stems[number]
            found.append(Excerpt(piece.turn, offset, quote, turn.speaker, turn.time_at(offset), tuple(stems)))
    return found


class Passage:
    """A span's excerpts, indexed by stem."""

    def __init__(self, meeting: Meeting, span: Span) -> None:
        self.excerpts = excerpts_of(meeting, span)
        self._rarity = meeting.rarity
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, excerpt in enumerate(self.excerpts):
            for stem in dict.fromkeys(excerpt.stems):
                self._places[stem].append(place)

    def __contains__(self, stem: str) -> bool:
        return stem in self._places

    def theme(self, stem: str) -> float:
        """How much the span, and not the rest of the document, is about this stem."""
        return self._rarity(stem) * sqrt(len(self._places.get(stem, ())))

    def support(self, stems: Sequence[str], speaker: str | None) -> Support:
        """Cover the claim greedily, favouring its word order, its speaker, and quotes close together."""
        stems = [
            stem for stem in stems if stem in self._places or not stem.isdigit()
        ]  # it may be spelled out
        weights = {stem: self._rarity(stem) for stem in stems}
        total, pairs = sum(weights.values()), set(pairwise(stems))
        left, places, best = dict(weights), list[int](), 0.0
        while len(places) < _MOST_QUOTES and (gains := self._gains(left)):

            def merit(place: int, gains: dict[int, float] = gains) -> float:
                excerpt = self.excerpts[place]
                order = len(pairs.intersection(pairwise(excerpt.stems))) / max(len(pairs), 1)
                far = places and min(abs(place - other) for other in places) > _NEAR
                own = speaker and excerpt.speaker == speaker
                return gains[place] * (1 + order / 2) * (1.25 if own else 1) * (0.6 if far else 1)

            place = max(sorted(gains, key=gains.__getitem__, reverse=True)[:20], key=merit)
            needed = any(stem.isdigit() and stem in left for stem in self.excerpts[place].stems)
            if places and merit(place) < _LEAST_GAIN * total and not needed:
                break
            best = best or gains[place]
            places.append(place)
            left = {stem: weight for stem, weight in left.items() if stem not in self.excerpts[place].stems}
        if not places:
            return Support([])
        quoted_pairs = {pair for place in places for pair in pairwise(self.excerpts[place].stems)}
        return Support(places, in_best=best / total, in_order=len(pairs & quoted_pairs) / max(len(pairs), 1))

    def around(self, places: Sequence[int], reach: int) -> list[int]:
        near = {other for place in places for other in range(place - reach, place + reach + 1)}
        return sorted(place for place in near if 0 <= place < len(self.excerpts))

    def spellings(self, places: Sequence[int]) -> dict[str, tuple[str, int]]:
        """Each number in these excerpts: how it is written, and where."""
        texts = (
            (place, f"{self.excerpts[place].speaker or ''}: {self.excerpts[place].cleaned}")
            for place in places
        )
        return {value: (match[0], place) for place, text in texts for value, match in numbers(text)}

    def most_relevant(self, about: Sequence[str], count: int) -> list[Excerpt]:
        """The fullest statements on the span's own subject, or on the given stems, in their order."""
        weights = {stem: self.theme(stem) * (4 if stem in about else 1) for stem in self._places}
        chosen: list[int] = []
        while len(chosen) < count and (gains := self._gains(weights)):

            def merit(place: int, gains: dict[int, float] = gains) -> float:
                excerpt = self.excerpts[place]
                aside = excerpt.quote.endswith("?") or SMALL_TALK.search(excerpt.quote)
                return float(
                    gains[place]
                    / (len(excerpt.quote) + 60) ** 0.5
                    * (0.4 if aside else 1)
                    * 0.8 ** len(FILLER.findall(excerpt.quote))
                )

            chosen.append(max(gains, key=merit))
            weights = {s: weight for s, weight in weights.items() if s not in self.excerpts[chosen[-1]].stems}
        return [self.excerpts[place] for place in sorted(chosen)] or self.excerpts[:count]

    def _gains(self, weights: dict[str, float]) -> dict[int, float]:
        gains: dict[int, float] = defaultdict(float)
        for stem, weight in weights.items():
            for place in self._places.get(stem, ()):
                gains[place] += weight
        return gains
