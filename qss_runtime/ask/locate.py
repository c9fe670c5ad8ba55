"""Where a document answers a question, and whether it does at all."""

import numpy as np

from qss_runtime.ask.ranking import STRIDE, Ranking
from qss_runtime.meeting import Meeting, Span
from qss_runtime.words import content

_RUN_TOKENS = 1600


def choose_span(ranking: Ranking) -> Span:
    count = min(_RUN_TOKENS // STRIDE - 1, len(ranking.logits))
    first = np.convolve(1 / (1 + np.exp(-ranking.logits)), np.ones(count), "valid").argmax()
    return ranking.pieces(np.arange(first, first + count))


def is_discussed(question: str, ranking: Ranking, meeting: Meeting) -> bool:
    return bool(ranking.logits.max() > -1.5 and any(meeting.frequency[stem] for stem in content(question)))
