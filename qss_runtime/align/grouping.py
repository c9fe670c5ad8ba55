"""Settling which passages of a speech make up each whole question."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from qss_runtime.align.answers import Answer
from qss_runtime.align.questions import Question
from qss_runtime.align.similarity import Index

_CONTRAST = 1.5


def drop_digression(question: Question, answers: Sequence[Answer], longest: int, index: Index) -> Question:
    """The question without a long run-up on some other subject, such as the speech's opening statement."""
    run_up = [row for row in question.rows if row < min(question.asking, default=0)]
    if question.headings or not answers or len(run_up) <= max(longest, 1):
        return question
    subject = index.of([*question.asking, *(row for answer in answers for row in answer.rows)])
    scores = index.compare([index.of([row]) for row in run_up], [subject])[:, 0]
    start = int(np.cumsum(scores.mean() - scores)[:-1].argmax()) + 1
    if scores[start:].mean() <= _CONTRAST * scores[:start].mean():
        return question
    return replace(question, rows=question.rows[start:], tie="new topic")


def drop_reminders(
    questions: Sequence[Question], waiting: Sequence[Question], least: float, index: Index
) -> list[Question]:
    """Leave out a speech that asks nothing new and only recalls a question, so that its reply goes there."""
    if not questions or any(question.asking for question in questions):
        return list(questions)
    scores = index.compare(
        [index.of(each.rows) for each in questions], [index.of(each.rows) for each in waiting]
    )
    return [question for question, row in zip(questions, scores, strict=True) if row.max() < least]


def group_questions(
    questions: Sequence[Question], answers: Sequence[Sequence[Answer]], least: float, index: Index
) -> list[range]:
    """Runs of passages, with at most one answered passage in each. `answers` has a list for each passage.

    An official often covers two questions on one subject in a single answer. So an answered question takes
    in its neighbours for as long as they are on its topic and have a similarity of `least`.
    """
    answered = [position for position, own in enumerate(answers) if own]
    claims: dict[int, tuple[float, int]] = {}
    if 0 < len(answered) < len(questions):
        terms = [index.of(question.rows) for question in questions]
        asked = [terms[position] for position in answered]
        exchanges = [
            np.concatenate([terms[position], *(index.of(answer.rows) for answer in answers[position])])
            for position in answered
        ]
        scores = np.maximum(index.compare(asked, terms), index.compare(exchanges, terms))
        for position, similarities in zip(answered, scores, strict=True):
            for step in (-1, 1):
                strength = 1.0
                for neighbour, is_tight in _neighbours(questions, answers, position, step):
                    if not is_tight:
                        strength = min(strength, similarities[neighbour])
                    if strength < least:
                        break
                    claims[neighbour] = max(claims.get(neighbour, (0, 0)), (strength, position))

    spans = {position: range(position, position + 1) for position in answered}
    for neighbour, (_, position) in claims.items():
        spans[position] = range(
            min(spans[position].start, neighbour), max(spans[position].stop, neighbour + 1)
        )
    covered = {position for span in spans.values() for position in span}
    rest: list[range] = []
    for position, question in enumerate(questions):
        if position in covered:
            continue
        if question.tie == "follow-up" and rest and rest[-1].stop == position:
            rest[-1] = range(rest[-1].start, position + 1)
        else:
            rest.append(range(position, position + 1))
    return sorted([*spans.values(), *rest], key=lambda span: span.start)


def _neighbours(
    questions: Sequence[Question], answers: Sequence[Sequence[Answer]], position: int, step: int
) -> Iterator[tuple[int, bool]]:
    """Unanswered passages on one side, up to a change of topic, and whether each is tied as a follow-up."""
    while 0 <= position + step < len(questions):
        tie = questions[max(position, position + step)].tie
        position += step
        if tie == "new topic" or answers[position]:
            return
        if not questions[position].is_remark:
            yield position, tie == "follow-up"
