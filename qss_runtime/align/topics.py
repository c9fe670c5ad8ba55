"""A short line that names what an exchange is about."""

from collections.abc import Iterator, Sequence

import numpy as np

from qss_runtime.align.answers import Answer
from qss_runtime.align.language import Language
from qss_runtime.align.questions import Question
from qss_runtime.align.similarity import Index

_LONGEST = 60  # characters
_MOST_WORDS = 4


def name_topic(
    parts: Sequence[Question],
    answers: Sequence[Answer],
    texts: Sequence[str],
    language: Language,
    index: Index,
) -> str:
    """The subject as the official or the member states it or, failing that, the question's key phrase."""
    rows = [row for part in parts for row in part.rows]
    stating = [answer.rows[0] for answer in answers]
    stating += [row for part in parts for row in reversed(part.headings)]
    stating += [part.rows[0] for part in parts if part.tie == "new topic"]
    stated = (language.words.topic.capture(texts[row]) for row in stating)
    topic = next((text for text in stated if text and len(index.terms(text))), None)
    if topic is None:
        asking = [row for part in parts for row in part.asking]
        echoed = index.of([row for answer in answers for row in answer.rows] or rows)

        def weight(candidate: tuple[str, int]) -> float:
            terms = index.terms(candidate[0])
            return (index.weight(terms) + index.weight(np.intersect1d(terms, echoed))) * candidate[1]

        candidates = [
            (phrase, 3 if row in asking else 2)
            for row in rows
            for phrase in _phrases(texts[row], language, index)
        ]
        topic = max(candidates, key=weight, default=(texts[rows[-1]], 0))[0]
    topic = topic if len(topic) <= _LONGEST else topic[: _LONGEST - 1].rstrip() + "…"
    return topic[:1].upper() + topic[1:]


def _phrases(text: str, language: Language, index: Index) -> Iterator[str]:
    """Short runs of words with no stop word or punctuation between them."""
    run: list[tuple[int, int]] = []
    for match in language.words.word.pattern.finditer(text):
        if match[0].lower() in index.stop:
            run = []
            continue
        if run and text[run[-1][1] : match.start()] not in ("", " ", "-", "の"):
            run = []
        run = [*run[1 - _MOST_WORDS :], match.span()]
        yield text[run[0][0] : match.end()]
