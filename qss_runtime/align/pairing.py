"""Deciding which question each answer is for."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from scipy.optimize import linear_sum_assignment

from qss_runtime.align.answers import Answer
from qss_runtime.align.language import Language, Weights, for_cues
from qss_runtime.align.questions import Question
from qss_runtime.align.similarity import Index, Scores

_IN_TURN = 0.01  # with no other evidence, questions are answered as they were asked
_LEAST_FOR_PREAMBLE = 0.08


def pair(
    answers: Sequence[Answer],
    questions: Sequence[Question],
    left_over: int,
    texts: Sequence[str],
    language: Language,
    index: Index,
) -> list[int | None]:
    """For each answer, its question's position. The first `left_over` questions are from the round before."""
    if len(questions) == 1 and not any(answer.is_preamble for answer in answers):
        return [0] * len(answers)
    weights = language.weights
    evidence = _evidence(answers, questions, texts, language, index)
    kept = [
        position
        for position, answer in enumerate(answers)
        if not answer.is_preamble or evidence[position].max() >= _LEAST_FOR_PREAMBLE
    ]
    scores = evidence[kept] - np.linspace(0, _IN_TURN, len(questions))
    scores[:, :left_over] -= weights.earlier
    scores[:, [not question.asking for question in questions]] -= weights.unasked
    for _, group in groupby(range(len(kept)), lambda position: answers[kept[position]].speaker):
        own = list(group)
        scores[own] = _in_order(scores[own], weights)

    # Each answer has a column of its own, which stands for sharing its best question with another answer.
    sharing = np.full((len(kept), len(kept)), -np.inf)
    np.fill_diagonal(sharing, scores.max(axis=1) - weights.shared)
    _, columns = linear_sum_assignment(np.hstack([scores, sharing]), maximize=True)
    chosen = np.where(columns < len(questions), columns, scores.argmax(axis=1))
    found = dict(zip(kept, chosen.tolist(), strict=True))
    return [found.get(position) for position in range(len(answers))]


def _evidence(
    answers: Sequence[Answer],
    questions: Sequence[Question],
    texts: Sequence[str],
    language: Language,
    index: Index,
) -> Scores:
    weights = language.weights
    openings = [texts[answer.rows[0]] for answer in answers]
    whole = [index.of(question.rows) for question in questions]
    focus = [question.headings + question.asking or question.rows for question in questions]
    topics = [index.terms(language.words.topic.capture(opening) or "") for opening in openings]

    scores = index.compare([index.of(answer.rows) for answer in answers], whole)
    scores += weights.topic * index.compare(topics, whole)
    scores += weights.focus * index.compare(
        [index.of(answer.rows[:1]) for answer in answers], [index.of(rows) for rows in focus]
    )
    asked = [" ".join(texts[row] for row in rows) for rows in focus]
    scores += weights.named * _mentions(asked, [answer.speaker for answer in answers], language, index).T
    scores += weights.ordinal * _mentions(openings, [each.speaker for each in questions], language, index)
    for position, opening in enumerate(openings):
        if (place := language.number(language.answer.ordinal, opening)) is not None:
            scores[position] += weights.ordinal * np.array([place in each.ordinals for each in questions])
    return scores


def _mentions(
    texts: Sequence[str], speakers: Sequence[str | None], language: Language, index: Index
) -> Scores:
    """1 where a text has a word of one speaker's name or post that no other speaker shares."""

    def names(text: str) -> set[str]:
        return {match[0].lower() for match in language.speaker.name.pattern.finditer(text)} - index.stop

    distinct = list(dict.fromkeys(speakers))
    owners: dict[str, int | None] = {}
    for position, speaker in enumerate(distinct):
        for name in names(for_cues(speaker or "")):
            owners[name] = None if name in owners else position
    found = np.zeros((len(texts), len(distinct)))
    if len(distinct) > 1:
        for row, text in enumerate(texts):
            found[row, [owner for name in names(text) if (owner := owners.get(name)) is not None]] = 1
    return found[:, [distinct.index(speaker) for speaker in speakers]]


def _in_order(scores: Scores, weights: Weights) -> Scores:
    """Add to each score how well the official's other answers fit round it, if they keep the order asked."""
    before = _best_so_far(scores, weights)
    after = _best_so_far(scores[::-1, ::-1], weights)[::-1, ::-1]
    return scores + before + after


def _best_so_far(scores: Scores, weights: Weights) -> Scores:
    """For each answer and question, what the best choices for the earlier answers lose by that pairing."""
    result = np.zeros_like(scores)
    for position in range(1, len(scores)):
        best = result[position - 1] + scores[position - 1]
        best -= best.max()
        forward = np.concatenate([[-np.inf], np.maximum.accumulate(best)[:-1]])
        result[position] = np.maximum(forward, -weights.backward)
    return result
