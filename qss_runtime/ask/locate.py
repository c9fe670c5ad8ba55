"""Where a document answers a question, and whether it does at all."""

import re
from collections.abc import Sequence

import numpy as np

from qss_runtime.ask.ranking import Ranking
from qss_runtime.ground.checks import Sentence
from qss_runtime.ground.evidence import Excerpt
from qss_runtime.ground.facts import Facts, numbers
from qss_runtime.meeting import Span
from qss_runtime.words import content, word_set, words

_LEAST_PASSAGES, _MOST_PASSAGES = 4, 24
_NEARLY_AS_GOOD = 0.4
_AMOUNT = re.compile(r"\W*how (?:many|much .*\b(?:cost|pay|paid|spen[dt]|charge))", re.IGNORECASE)
_SPOKEN_AMOUNTS = word_set(
    "one no none nobody nothing free both all everyone half most unanimous unanimously dozen dozens hundreds "
    "thousands millions couple few several"
)
_SUMMARY = re.compile(r"\W*(?:summari[sz]e|what did .* (?:think|discuss|say|talk)\b)", re.IGNORECASE)
_SPREAD = np.exp(-np.abs(np.arange(-6, 7)) / 2)


def choose_span(ranking: Ranking) -> Span:
    """The passages that, with their neighbours, come close to the best: few when the ranker is sure."""
    odds = np.convolve(np.exp(ranking.logits - ranking.logits.max()), _SPREAD)[6:-6]
    count = np.clip((odds >= _NEARLY_AS_GOOD * odds.max()).sum(), _LEAST_PASSAGES, _MOST_PASSAGES)
    return ranking.pieces(np.argsort(-odds)[:count])


def is_discussed(question: str, ranking: Ranking, facts: Facts) -> bool:
    """A logistic regression (docs/trust.md). More passages and fewer words make a chance match likelier."""
    odds = (
        1.73 * ranking.logits.max()
        + 4.45 * ranking.shared.max()
        - 1.4 * bool(facts.invented(question[:1].lower() + question[1:]))
        + 2.47 * np.log(1 + min(len(content(question)), 8))
        - 0.82 * np.log(np.clip(len(ranking.logits), 20, 200))
    )
    return bool(odds > 0)


def seeks_a_fact(question: str) -> bool:
    """As opposed to an account of what was said on a subject."""
    return not _SUMMARY.match(question)


def on_subject(question: str, best: Sequence[Excerpt], sentences: Sequence[Sentence]) -> list[Sentence]:
    """The sentences that share a word with the question, or were said beside its best answers."""
    asked = set(content(question))
    near = {excerpt.turn + step for excerpt in best for step in (-1, 0, 1)}
    return [
        s for s in sentences if asked.intersection(content(s.text)) or any(q.turn in near for q in s.quotes)
    ]


def lacks_the_number(question: str, answer: str) -> bool:
    """Whether an amount was asked for, and what was found only touches on its subject."""
    return (
        bool(_AMOUNT.match(question))
        and not any(numbers(answer))
        and _SPOKEN_AMOUNTS.isdisjoint(words(answer))
    )
