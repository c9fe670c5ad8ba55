"""Where a document answers a question, and whether it does at all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from qss_runtime.ground.facts import Facts
from qss_runtime.meeting import Meeting, Span
from qss_runtime.model.encoding import encode
from qss_runtime.model.folder import Model
from qss_runtime.model.sessions import Array
from qss_runtime.text import Chunk
from qss_runtime.words import content

WIDTH, STRIDE, MAX_QUERY = 208, 104, 45
_RUN_TOKENS = 1600


@dataclass(frozen=True)
class Ranking:
    """The ranker's logit for each passage, and the piece that each token is in."""

    logits: Array
    piece_of: Array

    def pieces(self, passages: Sequence[int] | Array) -> Span:
        taken = np.zeros(len(self.piece_of) + 1, np.bool_)
        for passage in passages:
            taken[passage * STRIDE : min(passage * STRIDE + WIDTH, len(self.piece_of))] = True
        edges = np.flatnonzero(np.diff(taken, prepend=False)).reshape(-1, 2)
        return np.unique(
            np.concatenate([np.arange(self.piece_of[a], self.piece_of[b - 1] + 1) for a, b in edges])
        )


def rank(model: Model, asked: Sequence[tuple[Meeting, str]], tick: Callable[[float], None]) -> list[Ranking]:
    vocabulary = model.vocabulary("ranker")
    first, separator = vocabulary.id_of("[CLS]"), vocabulary.id_of("[SEP]")
    rows = []
    for meeting, question in asked:
        tokens = meeting.tokens(vocabulary).of(meeting.whole)
        head = [first, *vocabulary.encode(question)[:MAX_QUERY], separator]
        starts = range(0, max(len(tokens) - WIDTH, 0) + STRIDE, STRIDE)
        rows.append([Chunk([*head, *tokens[start : start + WIDTH], separator], range(1)) for start in starts])
    logits = iter(encode(model, "ranker", [row for each in rows for row in each], tick))
    return [
        Ranking(
            np.concatenate(list(islice(logits, len(own))))[:, 0], m.whole.repeat(m.tokens(vocabulary).sizes)
        )
        for (m, _), own in zip(asked, rows, strict=True)
    ]


def choose_span(ranking: Ranking) -> Span:
    count = min(_RUN_TOKENS // STRIDE - 1, len(ranking.logits))
    first = np.convolve(1 / (1 + np.exp(-ranking.logits)), np.ones(count), "valid").argmax()
    return ranking.pieces(np.arange(first, first + count))


def is_discussed(question: str, ranking: Ranking, meeting: Meeting, facts: Facts) -> bool:
    return bool(ranking.logits.max() > -1.5 and content(question) and meeting and facts)
