"""The parts of a span that a judge should read for one summary sentence."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from qss_eval.novelty import split_sentences
from qss_runtime.text import clean
from qss_runtime.turns import Turn

_PIECE_WORDS = 40
_PREMISE_WORDS = 130
_PASSAGES = 2


def stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w+", text.casefold())}


class Premises:
    """A span, cut into sentences that are weighed by their rare words."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._pieces = [
            (turn.speaker, words[start : start + _PIECE_WORDS])  # captions may have no full stops
            for turn in turns
            for words in map(str.split, split_sentences(clean(turn.text)))
            for start in range(0, len(words), _PIECE_WORDS)
        ]
        self._stems = [stems(" ".join([speaker or "", *words])) for speaker, words in self._pieces]
        counts = Counter(stem for piece in self._stems for stem in piece)
        self._weights = {stem: math.log(1 + len(self._pieces) / count) for stem, count in counts.items()}

    def for_sentence(self, sentence: str) -> list[str]:
        """The scattered sentences that best cover it, then the best passages that do not overlap."""
        wanted = stems(sentence)
        shared = [piece & wanted for piece in self._stems]
        choices = [self._scattered(shared), *self._passages(shared)]
        return list(dict.fromkeys(self._text(choice) for choice in choices if choice))

    def _weight(self, found: set[str]) -> float:
        return math.fsum(self._weights[stem] for stem in found)

    def _scattered(self, shared: list[set[str]]) -> list[int]:
        chosen: list[int] = []
        covered: set[str] = set()
        while sum(len(self._pieces[index][1]) for index in chosen) < _PREMISE_WORDS:
            gains = [self._weight(piece - covered) for piece in shared]
            if not any(gains):
                break
            chosen.append(gains.index(max(gains)))
            covered |= shared[chosen[-1]]
        return sorted(chosen)

    def _passages(self, shared: list[set[str]]) -> list[list[int]]:
        windows = [self._window(start) for start in range(len(shared))]
        windows.sort(key=lambda window: -self._weight(set().union(*(shared[index] for index in window))))
        chosen: list[list[int]] = []
        for window in windows:
            if len(chosen) < _PASSAGES and all(set(window).isdisjoint(other) for other in chosen):
                chosen.append(window)
        return chosen

    def _window(self, start: int) -> list[int]:
        end, size = start, 0
        while end < len(self._pieces) and size < _PREMISE_WORDS:
            size += len(self._pieces[end][1])
            end += 1
        return list(range(start, end))

    def _text(self, chosen: list[int]) -> str:
        lines = []
        for speaker, pieces in groupby((self._pieces[index] for index in chosen), key=lambda piece: piece[0]):
            said = " ".join(word for _, words in pieces for word in words)
            lines.append(f"{speaker} said: {said}" if speaker else said)
        return " ".join(lines)
