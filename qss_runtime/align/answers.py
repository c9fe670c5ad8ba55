"""Splitting an official's reply into single answers."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from qss_runtime.align.language import Language
from qss_runtime.align.questions import Question
from qss_runtime.align.references import references
from qss_runtime.align.roles import Speech
from qss_runtime.align.similarity import Index, Scores

_NONE, _HINT, _LIKELY, _CERTAIN = range(4)


@dataclass(frozen=True, slots=True)
class Answer:
    speaker: str | None
    rows: list[int]
    may_be_aside: bool  # words before the first opening or after the hand-over, which may answer nothing


def split_reply(
    reply: Speech,
    questions: Sequence[Question],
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
    strengths = list(_strengths([texts[row] for row in rows], language))
    cuts = {position for position, strength in enumerate(strengths) if position and strength >= _LIKELY}
    if len(questions) > 1 and len(rows) > 1:
        scores = index.compare([index.of([row]) for row in rows], [index.of(each.rows) for each in questions])
        weights = language.weights
        scores += weights.reference * references([texts[row] for row in rows], questions, language, index)
        costs = [(weights.switch, weights.hinted_switch, 0, 0)[strength] for strength in strengths]
        cuts |= _changes_of_subject(scores, costs)

    counts = (language.number(language.answer.count, texts[row]) for row in reply.rows[:3] if row in formal)
    announced = next(filter(None, counts), None) if use_count else None
    if announced:
        candidates = [position for position in range(1, len(rows)) if strengths[position] or position in cuts]
        candidates.sort(key=lambda position: (position in cuts, strengths[position]), reverse=True)
        cuts = {*candidates[: announced - 1], *(cut for cut in cuts if strengths[cut] == _CERTAIN)}

    opens_later = bool(cuts) and strengths[min(cuts)] >= _LIKELY
    asides = {0} if strengths[0] == _NONE and (opens_later or reply.is_doubtful) else set()
    for row in formal:
        position = bisect(rows, row)
        if 0 < position < len(rows) and position not in cuts and language.answer.handover(texts[row]):
            asides.add(position)
    return [
        Answer(
            reply.speaker, _with_inner_courtesies(rows[start:end], formal, texts, language), start in asides
        )
        for start, end in pairwise(sorted({0, *cuts, *asides, len(rows)}))
    ]


def _is_formality(text: str, language: Language) -> bool:
    """Thanks that name the question's subject are its opening."""
    if not language.is_formality(text):
        return False
    names_subject = language.answer.likely(text) and language.words.topic(text)
    return not names_subject or language.answer.count(text)


def _strengths(texts: Sequence[str], language: Language) -> Iterator[int]:
    """How surely each sentence begins an answer."""
    cues = language.answer
    in_list = False  # "First, ... Second, ..." inside one answer
    for position, text in enumerate(texts):
        if cues.opening(text):
            in_list = False
            yield _CERTAIN
        elif cues.likely(text):
            is_item = in_list and language.question.next(text) and not language.words.topic(text)
            in_list = is_item
            yield _HINT if is_item else _LIKELY
        else:
            in_list = in_list or (position > 0 and language.question.first(text))
            yield _HINT if cues.hint(text) else _NONE


def _changes_of_subject(scores: Scores, costs: Sequence[float]) -> set[int]:
    """Where the best path of sentences through questions changes question (Viterbi)."""
    best = np.zeros(scores.shape[1])
    steps = []
    for row, cost in zip(scores, costs, strict=True):
        floor = best.max() - cost
        # On a tie the change comes late, at the first sentence that shows it.
        steps.append((int(best.argmax()), best <= floor))
        best = np.maximum(best, floor) + row
    path = [int(best.argmax())]
    for leader, changed in reversed(steps[1:]):
        path.append(leader if changed[path[-1]] else path[-1])
    path.reverse()

    # A stray word may point at a question that is answered elsewhere, so each keeps only its best run.
    runs: dict[int, tuple[float, int]] = {}
    for question, group in groupby(range(len(path)), path.__getitem__):
        run = list(group)
        found = (float(scores[run, question].sum()), run[0])
        runs[question] = max(found, runs.get(question, found))
    return {start for _, start in runs.values()} - {0}


def _with_inner_courtesies(
    rows: list[int], formal: set[int], texts: Sequence[str], language: Language
) -> list[int]:
    """Thanks in the middle of an answer are part of it."""
    inner = (row for row in range(rows[0], rows[-1]) if row in formal)
    return sorted([*rows, *(row for row in inner if not language.sentence.aside(texts[row]))])
