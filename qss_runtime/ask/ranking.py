"""Scoring a document's passages against a question."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from qss_runtime.ground.evidence import Excerpt
from qss_runtime.meeting import Meeting, Span
from qss_runtime.model.encoding import encode
from qss_runtime.model.folder import Model
from qss_runtime.model.sessions import Array
from qss_runtime.model.vocabulary import Vocabulary
from qss_runtime.text import Chunk
from qss_runtime.words import content

WIDTH, STRIDE, MAX_QUERY = 208, 104, 45
_MOST_AT_FIRST = 96
_LOOKED_AT_CLOSELY = 6
_DIRECT_ANSWERS = 2


class Ranking:
    """One question's passages: the ranker's logits, and the share of the question's words that each holds."""

    def __init__(self, meeting: Meeting, question: str, vocabulary: Vocabulary) -> None:
        tokens = meeting.tokens(vocabulary)
        self._head = _head(question, vocabulary)
        self._tokens = tokens.of(meeting.whole)
        piece_of = meeting.whole.repeat(tokens.sizes)
        self._starts = np.arange(0, max(len(piece_of) - WIDTH, 0) + STRIDE, STRIDE)
        self._first, self._last = (piece_of.take(self._starts + at, mode="clip") for at in (0, WIDTH - 1))
        self.logits = np.full(len(self._starts), np.nan)
        self.shared = np.zeros(len(self._starts))
        weights = {stem: meeting.rarity(stem) for stem in content(question)}
        for stem, weight in weights.items():
            seen = np.append(0, np.cumsum([stem in stems for stems in meeting.stems]))
            self.shared += weight / sum(weights.values()) * (seen[self._last + 1] > seen[self._first])

    def pieces(self, passages: Array) -> Span:
        return np.unique(np.concatenate([np.arange(self._first[i], self._last[i] + 1) for i in passages]))

    def row(self, passage: int) -> Chunk:
        start = self._starts[passage]
        return _row(self._head, self._tokens[start : start + WIDTH])

    def first_look(self) -> Array:
        """Every other passage covers the text. A long one is read only near the question's words."""
        covering = np.union1d(np.arange(0, len(self.logits), 2), len(self.logits) - 1)
        near = np.convolve(self.shared, [1, 1, 2, 1, 1])[2:-2][covering]
        return covering[np.argsort(-near, kind="stable")[:_MOST_AT_FIRST]]

    def second_look(self) -> Array:
        """The passages that straddle the best ones."""
        unseen = np.isnan(self.logits)
        best = np.argsort(-self.logits)[:_LOOKED_AT_CLOSELY]
        return np.intersect1d(np.append(best - 1, best + 1), np.flatnonzero(unseen))

    def fill_in(self) -> None:
        """A passage that was skipped counts as the mean of its neighbours, or as the worst."""
        known = np.nan_to_num(self.logits, nan=np.nanmin(self.logits))
        beside = np.pad(known, 1, "edge")
        self.logits = np.where(np.isnan(self.logits), (beside[:-2] + beside[2:]) / 2, known)


def rank(model: Model, asked: Sequence[tuple[Meeting, str]], tick: Callable[[float], None]) -> list[Ranking]:
    if not asked:
        return []
    rankings = [Ranking(meeting, question, model.vocabulary("ranker")) for meeting, question in asked]
    for look, report in ((Ranking.first_look, tick), (Ranking.second_look, lambda _: tick(1))):
        chosen = [look(ranking) for ranking in rankings]
        rows = [ranking.row(i) for ranking, passages in zip(rankings, chosen, strict=True) for i in passages]
        logits = (output.item() for output in encode(model, "ranker", rows, report))
        for ranking, passages in zip(rankings, chosen, strict=True):
            ranking.logits[passages] = list(islice(logits, len(passages)))
    for ranking in rankings:
        ranking.fill_in()
    return rankings


def best_excerpts(
    model: Model, asked: Sequence[tuple[Sequence[Excerpt], str]], tick: Callable[[float], None]
) -> list[list[Excerpt]]:
    """The sentences that answer each question most directly, in the document's order."""
    vocabulary = model.vocabulary("ranker")
    offers = [[e for e in each if len(e.stems) > 1 and not e.quote.endswith("?")] for each, _ in asked]
    rows = []
    for excerpts, (_, question) in zip(offers, asked, strict=True):
        head = _head(question, vocabulary)
        rows += [
            _row(head, ids)
            for ids in vocabulary.encode_all([f"{e.speaker or ''}: {e.cleaned}" for e in excerpts])
        ]
    logits = (output.item() for output in encode(model, "ranker", rows, tick))
    places = [np.argsort(list(islice(logits, len(each))))[-_DIRECT_ANSWERS:] for each in offers]
    return [[each[place] for place in sorted(best)] for each, best in zip(offers, places, strict=True)]


def _head(question: str, vocabulary: Vocabulary) -> list[int]:
    return [vocabulary.id_of("[CLS]"), *vocabulary.encode(question)[:MAX_QUERY], vocabulary.id_of("[SEP]")]


def _row(head: list[int], passage: list[int]) -> Chunk:
    return Chunk([*head, *passage[:WIDTH], head[-1]], range(1))
