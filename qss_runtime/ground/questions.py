"""Choosing a pair's heading and question from those that the generator offers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from qss_runtime.generate.generator import Output
from qss_runtime.ground.claims import capitalised, describes_talk
from qss_runtime.ground.facts import Facts
from qss_runtime.meeting import Meeting
from qss_runtime.words import content, words

_WHOLE = re.compile(r"(?:What|Why|How|Which|Who|Whose|When|Where)\b[^?]* [^?]+\?")
_TEMPLATE = re.compile(r"\b(?:discuss|think|say|said|talk)\w* (?:about|of)\b|\bdiscussion\b", re.IGNORECASE)
_LONGEST_HEADING = 8
_FOREIGN_WORD = 0.15
_REPETITION = 0.5
_TEMPLATED = 0.3
_LATER = 0.1


def is_sound(text: str, facts: Facts) -> bool:
    return bool(text) and not facts.invented(text) and not (facts.is_prose and describes_talk(text))


def choose_heading(outputs: Sequence[Output], summary: str, meeting: Meeting, facts: Facts) -> str:
    for output in outputs:
        heading = output.parts[0].rstrip(".")
        # A heading opens with a capital whether or not its first word is a name.
        lowered = (
            heading[:1].lower() + heading[1:]
            if set(content(heading)[:1]) <= set(content(summary))
            else heading
        )
        if len(words(heading)) <= _LONGEST_HEADING and (is_sound(heading, facts) or is_sound(lowered, facts)):
            return capitalised(heading)
    return _key_words(summary, meeting, facts)


def choose_question(
    outputs: Sequence[Output], summary: str, earlier: Sequence[str], facts: Facts
) -> str | None:
    """The likeliest whole question, marked down for words that the summary lacks and for echoing others."""
    known = set(content(summary))
    used = {pair for question in earlier for pair in pairwise(words(question))}

    def merit(offer: tuple[float, str]) -> float:
        score, question = offer
        pairs = list(pairwise(words(question)))
        return (
            score
            - _FOREIGN_WORD * sum(stem not in known for stem in content(question))
            - _REPETITION * sum(pair in used for pair in pairs) / len(pairs)
            - _TEMPLATED * bool(_TEMPLATE.search(question))
        )

    offers = [
        (each.score - _LATER * rank, text) for each in outputs for rank, text in enumerate(each.parts[1:])
    ]
    usable = [
        (s, text)
        for s, text in offers
        if _WHOLE.fullmatch(text) and is_sound(text, facts) and text not in earlier
    ]
    return max(usable, key=merit)[1] if usable else None


def _key_words(summary: str, meeting: Meeting, facts: Facts) -> str:
    labels = {word for speaker in facts.speakers for word in words(speaker)}
    counts = Counter(
        word for word in words(summary) if content(word) and word not in labels and word in facts.words
    )
    best = sorted(counts, key=lambda word: -counts[word] * meeting.rarity(content(word)[0]))[:3]
    return capitalised(", ".join(word for word in counts if word in best)) or "This part"
