"""TF-IDF similarity between groups of sentences."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qss_runtime.align.language import Words

Terms: TypeAlias = NDArray[np.int64]
Scores: TypeAlias = NDArray[np.float64]


class Index:
    """The terms of every sentence in the minutes, weighted by how few sentences use them."""

    def __init__(self, texts: Sequence[str], words: Words) -> None:
        self._words = words
        self.stop = frozenset(words.stop.split())
        self._ids: dict[str, int] = {}
        self._known: dict[str, list[int]] = {}
        self._sentences = [self.terms(text) for text in texts]
        used = np.concatenate([np.unique(terms) for terms in self._sentences])
        self._idf = np.log((len(texts) + 1) / (np.bincount(used, minlength=len(self._ids)) + 0.5))

    def terms(self, text: str) -> Terms:
        """The terms of a sentence, or of a part of one."""
        text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
        ids: list[int] = []
        for match in self._words.word.pattern.finditer(text):
            word = match[0]
            if word not in self._known:
                self._known[word] = [self._ids.setdefault(term, len(self._ids)) for term in self._split(word)]
            ids += self._known[word]
        return np.array(ids, dtype=np.int64)

    def of(self, rows: Sequence[int]) -> Terms:
        """The terms of these sentences together."""
        return np.concatenate([self._sentences[row] for row in rows])

    def weight(self, terms: Iterable[int]) -> float:
        """How much the terms say."""
        return sum(float(self._idf[term]) for term in terms if term < len(self._idf))

    def compare(self, left: Sequence[Terms], right: Sequence[Terms]) -> Scores:
        """The cosine of each pair."""
        return np.asarray((self._matrix(left) @ self._matrix(right).T).toarray())

    def _split(self, word: str) -> Iterator[str]:
        size = self._words.gram
        if word in self.stop:
            return
        if size is None or word.isascii():
            yield self._words.suffix.pattern.sub("", word)[: self._words.stem]
            return
        grams = (word[start : start + size] for start in range(max(1, len(word) - size + 1)))
        yield from (gram for gram in grams if gram not in self.stop)

    def _matrix(self, groups: Sequence[Terms]) -> csr_array:
        width = max(1, len(self._idf))
        rows = np.repeat(np.arange(len(groups)), [len(terms) for terms in groups])
        terms = np.concatenate(groups)
        cells, counts = np.unique((rows * width + terms)[terms < len(self._idf)], return_counts=True)
        rows, terms = np.divmod(cells, width)
        values = (1 + np.log(counts)) * self._idf[terms]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        starts = np.searchsorted(rows, np.arange(len(groups) + 1))
        return csr_array((values, terms, starts), shape=(len(groups), width))
