"""A document, cut into pieces and tokenised, with all that is worked out once about it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from qss_runtime.cues import NEW_ITEM
from qss_runtime.model.vocabulary import Vocabulary
from qss_runtime.request import Ranges
from qss_runtime.sentences import sentence_spans
from qss_runtime.text import clean
from qss_runtime.turns import Turn
from qss_runtime.words import content

PIECE_WORDS = 80
_RUN = re.compile(r"\S{1,200}")

Span: TypeAlias = NDArray[np.int64]
"""Piece numbers, rising."""


@dataclass(frozen=True, slots=True)
class Piece:
    """A turn, or some sentences of a long one. `start` and `end` are offsets in the turn's own text."""

    turn: int
    start: int
    end: int
    cleaned: str


class Tokens:
    """A meeting in one vocabulary."""

    def __init__(self, meeting: "Meeting", vocabulary: Vocabulary) -> None:
        speakers = list({turn.speaker for turn in meeting.turns})
        labels = vocabulary.encode_all([f" {speaker}:" if speaker else "" for speaker in speakers])
        label_of = dict(zip(speakers, labels, strict=True))
        self._turns = [piece.turn for piece in meeting.pieces]
        self._labels = [label_of[meeting.turns[turn].speaker] for turn in self._turns]
        self._said = vocabulary.encode_all([f" {p.cleaned}" if p.cleaned else "" for p in meeting.pieces])
        self.sizes = np.array([len(each) for each in self._labelled(range(len(self._said)))])

    def of(self, span: Iterable[int]) -> list[int]:
        return [token for piece in self._labelled(span) for token in piece]

    def _labelled(self, span: Iterable[int]) -> Iterator[list[int]]:
        """Each turn reads ` Speaker: text`, also when the span joins it midway."""
        turn = None
        for piece in span:
            said = self._said[piece]
            if said and self._turns[piece] != turn:
                said, turn = self._labels[piece] + said, self._turns[piece]
            yield said


class Meeting:
    def __init__(self, turns: Sequence[Turn], piece_words: int = PIECE_WORDS) -> None:
        self.turns = tuple(turns)
        self.piece_words = piece_words
        self.pieces = [
            Piece(number, start, end, clean(turn.text[start:end]))
            for number, turn in enumerate(turns)
            for start, end in _cut(turn.text, piece_words)
        ]
        self.turn_of = np.array([piece.turn for piece in self.pieces])
        self.whole: Span = np.arange(len(self.pieces))
        self.inside: dict[bool, NDArray[np.float64]] = {}
        """The filter's vote on each piece, by whether its windows overlapped."""
        self._tokens: dict[Vocabulary, Tokens] = {}

    def tokens(self, vocabulary: Vocabulary) -> Tokens:
        if vocabulary not in self._tokens:
            self._tokens[vocabulary] = Tokens(self, vocabulary)
        return self._tokens[vocabulary]

    @cached_property
    def stems(self) -> list[list[str]]:
        return [content(piece.cleaned) for piece in self.pieces]

    def rarity(self, stem: str) -> float:
        """Inverse document frequency over the pieces."""
        return log(1 + len(self.pieces) / (self.frequency[stem] or 1))

    @cached_property
    def frequency(self) -> Counter[str]:
        return Counter(stem for stems in self.stems for stem in set(stems))

    def span_of(self, ranges: Ranges) -> Span:
        inside = np.zeros(len(self.turns), np.bool_)
        for first, last in ranges:
            inside[first : last + 1] = True
        return np.flatnonzero(inside[self.turn_of])

    def ranges_of(self, span: Span) -> Ranges:
        turns = np.unique(self.turn_of[span])
        runs = np.split(turns, np.flatnonzero(np.diff(turns) > 1) + 1)
        return tuple((int(run[0]), int(run[-1])) for run in runs if len(run))


def short_sentences(text: str, most: int) -> Iterator[tuple[int, int, int]]:
    """Each sentence's start, end and word count. One of more than `most` words comes in equal parts."""
    for start, end in sentence_spans(text):
        count = len(_RUN.findall(text, start, end))
        if count <= most:
            yield start, end, count
            continue
        runs = [run.span() for run in _RUN.finditer(text, start, end)]
        for part in np.array_split(runs, -(-count // most)):
            yield int(part[0, 0]), int(part[-1, 1]), len(part)


def _cut(text: str, most: int) -> list[tuple[int, int]]:
    """Whole sentences, up to `most` words at a time. A new agenda item starts a new piece."""
    if len(text) <= 2 * most or (len(_RUN.findall(text)) <= most and not NEW_ITEM.search(text)):
        return [(0, len(text))]
    pieces: list[tuple[int, int]] = []
    size = 0
    for start, end, count in short_sentences(text, most):
        if pieces and size + count <= most and not NEW_ITEM.search(text, start, end):
            pieces[-1], size = (pieces[-1][0], end), size + count
        else:
            pieces.append((start, end))
            size = count
    return pieces or [(0, len(text))]
