"""Where one side points at the other by name or by number."""

from collections.abc import Sequence

import numpy as np

from qss_runtime.align.language import Language, for_cues
from qss_runtime.align.questions import Question
from qss_runtime.align.similarity import Index, Scores


def references(
    texts: Sequence[str], questions: Sequence[Question], language: Language, index: Index
) -> Scores:
    """For each sentence of a reply and each question: 1 for naming its asker, and 1 for giving its number."""
    found = mentions(texts, [question.speaker for question in questions], language, index)
    for row, text in enumerate(texts):
        if (place := language.number(language.answer.ordinal, text)) is not None:
            found[row] += [place in question.ordinals for question in questions]
    return found


def mentions(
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
