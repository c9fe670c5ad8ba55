"""Splitting an official's reply into single answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from qss_runtime.align.language import Language
from qss_runtime.align.roles import Speech
from qss_runtime.align.similarity import Index, Scores, Terms

_NONE, _HINT, _LIKELY, _CERTAIN = range(4)


@dataclass(frozen=True, slots=True)
class Answer:
    speaker: str | None
    rows: list[int]
    is_preamble: bool  # it has no opening, though what follows has, so it may answer nothing


def split_reply(
    reply: Speech,
    questions: Sequence[Terms],
    texts: Sequence[str],
    language: Language,
    index: Index,
    *,
    use_count: bool,
) -> list[Answer]:
    """Cut at cue phrases and where the subject changes, then fit the cuts to the announced number."""
    formal = {row for row in reply.rows if _is_formality(texts[row], language)}
    rows = [row for row in reply.rows if row not in formal]
    if not rows:
        return []
    strengths = [_strength(texts[row], language) for row in rows]
    cuts = {position for position, strength in enumerate(strengths) if position and strength >= _LIKELY}
    if len(questions) > 1 and len(rows) > 1:
        scores = index.compare([index.of([row]) for row in rows], questions)
        weights = language.weights
        costs = [(weights.switch, weights.hinted_switch, 0, 0)[strength] for strength in strengths]
        cuts |= _changes_of_subject(scores, costs)

    counts = (language.number(language.answer.count, texts[row]) for row in reply.rows[:3] if row in formal)
    announced = next(filter(None, counts), None) if use_count else None
    if announced:
        candidates = [position for position in range(1, len(rows)) if strengths[position] or position in cuts]
        candidates.sort(key=lambda position: (position in cuts, strengths[position]), reverse=True)
        cuts = {*candidates[: announced - 1], *(cut for cut in cuts if strengths[cut] == _CERTAIN)}

    edges = [0, *sorted(cuts), len(rows)]
    has_preamble = bool(cuts) and strengths[0] == _NONE and strengths[edges[1]] >= _LIKELY
    return [
        Answer(
            reply.speaker,
            _with_inner_courtesies(rows[start:end], formal, texts, language),
            is_preamble=has_preamble and start == 0,
        )
        for start, end in pairwise(edges)
    ]


def _is_formality(text: str, language: Language) -> bool:
    """Thanks that name the question's subject are its opening."""
    if not language.is_formality(text):
        return False
    names_subject = language.answer.likely(text) and language.words.topic(text)
    return not names_subject or language.answer.count(text)


def _strength(text: str, language: Language) -> int:
    cues = language.answer
    return (
        _CERTAIN
        if cues.opening(text)
        else _LIKELY
        if cues.likely(text)
        else _HINT
        if cues.hint(text)
        else _NONE
    )


def _changes_of_subject(scores: Scores, costs: Sequence[float]) -> set[int]:
    """Where the best path of sentences through questions changes question (Viterbi)."""
    best = np.zeros(scores.shape[1])
    steps = []
    for row, cost in zip(scores, costs, strict=True):
        floor = best.max() - cost
        # On a tie the change comes late, at the first sentence that shows it.
        steps.append((int(best.argmax()), best <= floor))
        best = np.maximum(best, floor) + row
    changes = set()
    question = int(best.argmax())
    for position in range(len(steps) - 1, 0, -1):
        leader, changed = steps[position]
        if changed[question] and leader != question:
            changes.add(position)
            question = leader
    return changes


def _with_inner_courtesies(
    rows: list[int], formal: set[int], texts: Sequence[str], language: Language
) -> list[int]:
    """Thanks in the middle of an answer are part of it."""
    inner = (row for row in range(rows[0], rows[-1]) if row in formal)
    return sorted([*rows, *(row for row in inner if not language.sentence.aside(texts[row]))])
