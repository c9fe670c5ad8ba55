"""Deciding which question each answer is for."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from scipy.optimize import linear_sum_assignment

from qss_runtime.align.answers import Answer
from qss_runtime.align.language import Language, Weights
from qss_runtime.align.questions import Question
from qss_runtime.align.references import mentions, references
from qss_runtime.align.similarity import Index, Scores

_IN_TURN = 0.01  # with no other evidence, questions are answered as they were asked
_LEAST_FOR_ASIDE = 0.08


def pair(
    answers: Sequence[Answer],
    questions: Sequence[Question],
    left_over: int,
    texts: Sequence[str],
    language: Language,
    index: Index,
) -> list[int | None]:
    """For each answer, its question's position. The first `left_over` questions are from the round before."""
    if len(questions) == 1 and not any(answer.may_be_aside for answer in answers[1:]):
        return [0] * len(answers)
    evidence = _evidence(answers, questions, texts, language, index)
    scores = evidence - np.linspace(0, _IN_TURN, len(questions))
    asking = [position for position in range(left_over, len(questions)) if questions[position].asking]
    if asking:
        scores[:, :left_over] -= language.weights.earlier
    scores[:, [not question.asking for question in questions]] -= language.weights.unasked
    is_weak = [
        answer.may_be_aside and row.max() < _LEAST_FOR_ASIDE
        for answer, row in zip(answers, evidence, strict=True)
    ]
    kept = [position for position in range(len(answers)) if not is_weak[position]]
    found = dict(
        zip(
            kept, _assign(scores[kept], [answers[row].speaker for row in kept], language.weights), strict=True
        )
    )

    # A reply may open by answering the first question in words of its own: "No, not at all."
    if is_weak[0] and asking and (len(asking) == 1 or asking[0] not in found.values()):
        found[0] = asking[0]
    return [found.get(position) for position in range(len(answers))]


def _assign(scores: Scores, officials: Sequence[str | None], weights: Weights) -> list[int]:
    """The column for each row that gives the best total, allowing for order and for shared questions."""
    answers, questions = scores.shape
    for _, group in groupby(range(answers), officials.__getitem__):
        own = list(group)
        scores[own] = _in_order(scores[own], weights)
    # Each answer has a column of its own, which stands for sharing its best question with another answer.
    sharing = np.full((answers, answers), -np.inf)
    np.fill_diagonal(sharing, scores.max(axis=1) - weights.shared)
    _, columns = linear_sum_assignment(np.hstack([scores, sharing]), maximize=True)
    return [int(column) for column in np.where(columns < questions, columns, scores.argmax(axis=1))]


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
    scores += weights.named * mentions(asked, [answer.speaker for answer in answers], language, index).T
    scores += weights.reference * references(openings, questions, language, index)
    return scores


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
        result[position] = np.maximum(np.maximum(forward, best - weights.repeat), -weights.backward)
    return result
