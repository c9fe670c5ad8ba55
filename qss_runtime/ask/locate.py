"""Where a document answers a question, and whether it does at all."""

import numpy as np

from qss_runtime.ask.ranking import Ranking
from qss_runtime.meeting import Meeting, Span
from qss_runtime.words import content

_LEAST_PASSAGES, _MOST_PASSAGES = 4, 24
_NEARLY_AS_GOOD = 0.4
_SPREAD = np.exp(-np.abs(np.arange(-6, 7)) / 2)


def choose_span(ranking: Ranking) -> Span:
    """The passages that, with their neighbours, come close to the best: few when the ranker is sure."""
    odds = np.convolve(np.exp(ranking.logits - ranking.logits.max()), _SPREAD)[6:-6]
    count = np.clip((odds >= _NEARLY_AS_GOOD * odds.max()).sum(), _LEAST_PASSAGES, _MOST_PASSAGES)
    return ranking.pieces(np.argsort(-odds)[:count])


def is_discussed(question: str, ranking: Ranking, meeting: Meeting) -> bool:
    return bool(ranking.logits.max() > -1.5 and any(meeting.frequency[stem] for stem in content(question)))
