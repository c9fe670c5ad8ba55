"""Splitting a speech into single questions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from qss_runtime.align.language import Language
from qss_runtime.align.roles import Speech
from qss_runtime.align.similarity import Index

_LONGEST_REMARK = 3  # sentences


@dataclass(slots=True)
class Question:
    """A passage that could be answered: usually some background, then the sentence that asks."""

    speaker: str | None
    tie: Literal["new topic", "open", "follow-up"]  # to the passage before it
    rows: list[int] = field(default_factory=list)
    headings: list[int] = field(default_factory=list)
    asking: list[int] = field(default_factory=list)
    is_remark: bool = False
    ordinals: tuple[int, ...] = ()  # its place among the speaker's questions, from 1; also -1 for the last


def split_speech(speech: Speech, texts: Sequence[str], language: Language, index: Index) -> list[Question]:
    """Cut after each sentence that asks, and before each one that begins a topic."""
    cues = language.question
    done: list[Question] = []
    current = Question(speech.speaker, "new topic")

    def close() -> None:
        nonlocal current
        while current.rows and formal[current.rows[-1]]:
            current.rows.pop()
        if not current.asking:  # the heading may be all the question that there is
            current.asking = [row for row in current.headings if cues.ask(texts[row])]
        if current.rows:
            done.append(current)
            current = Question(speech.speaker, "open")

    formal = {row: language.is_formality(texts[row]) for row in speech.rows}
    for row in speech.rows:
        text = texts[row]
        if formal[row]:
            if current.rows and not language.sentence.aside(text):
                current.rows.append(row)
            continue
        is_first, is_next = cues.first(text), cues.next(text)
        # An unmarked "I ask about X" after some background is the question itself.
        is_heading = cues.heading(text) and (
            is_first or is_next or current.rows == current.headings or not cues.ask(text)
        )
        asks = cues.ask(text) and not is_heading and not cues.lead_in(text)
        if is_next or (is_heading and not current.headings):
            close()
        if not current.rows and (is_first or is_next or is_heading):
            current.tie = "new topic"
        elif not current.rows and done and asks:
            if not len(index.of([row])):  # "Why?", "I ask for your view."
                done[-1].rows.append(row)
                done[-1].asking = done[-1].asking or done[-1].rows[-2:]
                continue
            if cues.follow_up(text):
                current.tie = "follow-up"

        current.rows.append(row)
        if is_heading:
            current.headings.append(row)
        elif asks:
            current.asking = [row] if len(index.of([row])) > 1 else current.rows[-2:]
            close()
        elif cues.remark(text) and not current.headings and len(current.rows) <= _LONGEST_REMARK:
            current.is_remark = True
            close()
    close()
    _number([question for question in done if question.asking])
    return done


def _number(questions: Sequence[Question]) -> None:
    """Count by topic if the speaker marks topics, and otherwise by question."""
    by_topic = any(question.tie == "new topic" for question in questions[1:])
    leading = [
        question
        for position, question in enumerate(questions)
        if not position or question.tie == "new topic" or (question.tie == "open" and not by_topic)
    ]
    for place, question in enumerate(leading, 1):
        question.ordinals = (place, -1) if place == len(leading) else (place,)
