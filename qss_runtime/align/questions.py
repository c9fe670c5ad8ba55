"""Splitting a speech into single questions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from qss_runtime.align.language import Language, QuestionCues
from qss_runtime.align.roles import Speech
from qss_runtime.align.similarity import Index

_LONGEST_REMARK = 3  # sentences
_FEW_TERMS = 4  # with no more, the sentence before carries the question's substance
_SHORT_HEADING = 32  # characters

_Kind: TypeAlias = Literal["formality", "heading", "ask", "remark", "background"]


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
    rows = [row for row in speech.rows if not language.sentence.aside(texts[row])]
    kinds = dict(zip(rows, _kinds([texts[row] for row in rows], language), strict=True))
    passages = [Question(speech.speaker, "new topic")]
    for row, kind in kinds.items():
        text, current = texts[row], passages[-1]
        if kind == "formality":
            if current.rows and not current.asking and not current.is_remark:
                current.rows.append(row)
            continue
        is_bare = kind == "ask" and not len(index.of([row]))  # "Why?", "I ask for your view."
        if is_bare and current.asking and not cues.next(text):
            current.rows.append(row)
            continue
        begins_topic = cues.next(text) or (kind == "heading" and not current.headings)
        ends_preamble = len(passages) == 1 and not current.headings and cues.first(text)
        if current.asking or current.is_remark or (current.rows and (begins_topic or ends_preamble)):
            current = Question(speech.speaker, "open")
            passages.append(current)
        if not current.rows and (begins_topic or (cues.first(text) and not ends_preamble)):
            current.tie = "new topic"

        current.rows.append(row)
        if kind == "heading":
            current.headings.append(row)
        elif kind == "ask":
            current.asking = current.rows[-2:] if len(index.of([row])) <= _FEW_TERMS else [row]
        elif kind == "remark":
            current.is_remark = not current.headings and len(current.rows) <= _LONGEST_REMARK

    passages = [passage for passage in passages if passage.rows]
    for passage in passages:
        while kinds[passage.rows[-1]] == "formality":
            passage.rows.pop()
        if not passage.asking:  # the heading may be all the question that there is
            passage.asking = [row for row in passage.headings if cues.ask(texts[row])]
    _tie_follow_ups(passages, texts, cues)
    _number([passage for passage in passages if passage.asking])
    return passages


def _kinds(texts: Sequence[str], language: Language) -> Iterator[_Kind]:
    cues = language.question
    kind: _Kind = "formality"
    for text, following in zip(texts, [*texts[1:], ""], strict=False):
        asks = cues.ask(text) and not cues.lead_in(text)
        if language.is_formality(text):
            kind = "formality"
        elif cues.heading(text) and (not asks or kind != "background" or _heads(text, following, cues)):
            kind = "heading"
        elif asks:
            kind = "ask"
        elif cues.remark(text) and not _asks_on(following, cues):
            kind = "remark"
        else:
            kind = "background"
        yield kind


def _heads(text: str, following: str, cues: QuestionCues) -> bool:
    """Whether "I ask about X", after some background, begins a topic. If not, it ends a question."""
    if cues.next(text):
        return True
    return bool(following) and not cues.next(following) and (cues.first(text) or len(text) <= _SHORT_HEADING)


def _asks_on(text: str, cues: QuestionCues) -> bool:
    """Whether the sentence asks something without moving to a new topic."""
    return cues.ask(text) and not (cues.heading(text) or cues.next(text) or cues.first(text))


def _tie_follow_ups(passages: Sequence[Question], texts: Sequence[str], cues: QuestionCues) -> None:
    """Mark a short question or afterthought that makes no sense without the passage before it."""
    for passage in passages[1:]:
        if passage.tie != "open" or passage.is_remark:
            continue
        has_background = bool(passage.asking) and passage.asking[-1] != passage.rows[0]
        is_afterthought = len(passages) == 2 and not passage.asking and len(passage.rows) <= _LONGEST_REMARK
        if is_afterthought or (not has_background and cues.follow_up(texts[passage.rows[0]])):
            passage.tie = "follow-up"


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
