"""Choosing a pair's heading and question from those that the generator offers."""

import re
from collections.abc import Sequence
from itertools import pairwise

from qss_runtime.generate.generator import Output
from qss_runtime.ground.claims import capitalised, describes_talk
from qss_runtime.ground.evidence import Passage
from qss_runtime.ground.facts import Facts
from qss_runtime.ground.people import speakers_in
from qss_runtime.words import content, overlap, words

_WHOLE = re.compile(r"(?:What|Why|How|Which|Who|Whose|When|Where)\b[^?]* [^?]+\?")
_TEMPLATE = re.compile(r"\b(?:discuss|think|say|said|talk)\w* (?:about|of)\b|\bdiscussion\b", re.IGNORECASE)
_TOPIC_OF = re.compile(r"Summari[sz]e the (?:discussion|presentation) (?:about|on|of) (?:the )?(.+?)\.?")
_STAMMER = re.compile(r"\b(\w+ \w+)\b.*\b\1\b", re.IGNORECASE)
_LONGEST_HEADING = 8
# What a fault costs, in a token's mean log-probability.
_FOREIGN_WORD, _REPETITION, _TEMPLATED, _SECOND = 0.1, 0.2, 0.2, 0.1


def is_sound(text: str, facts: Facts) -> bool:
    return bool(text) and not facts.invented(text) and not (facts.is_prose and describes_talk(text))


def choose_heading(
    outputs: Sequence[Output], query: str, summary: str, passage: Passage, facts: Facts
) -> str | None:
    """The subject of the generator's own query, which saw the whole span, or the questioner's heading."""
    subject = _TOPIC_OF.fullmatch(query)
    offers = [subject[1]] if subject and overlap(subject[1], summary) >= 0.5 else []
    for heading in [*offers, *(output.parts[0].rstrip(".") for output in outputs)]:
        stems = content(heading)
        foreign = [stem for stem in stems if stem not in passage]
        # A heading opens with a capital whether or not its first word is a name.
        lowered = heading if stems[:1] == foreign[:1] else heading[:1].lower() + heading[1:]
        fits = (
            0 < len(stems) == len(set(stems))
            and len(words(heading)) <= _LONGEST_HEADING
            and len(foreign) <= len(stems) // 3
        )
        if fits and is_sound(lowered, facts):
            return capitalised(heading)
    return None


def choose_question(
    outputs: Sequence[Output], query: str, sentences: Sequence[str], earlier: Sequence[str], facts: Facts
) -> str | None:
    """The likeliest whole question on the subject of the generator's own query."""
    known = set(content(" ".join(sentences)))
    used = {pair for question in earlier for pair in pairwise(words(question))}

    def merit(offer: tuple[float, str]) -> float:
        score, question = offer
        pairs = list(pairwise(words(question)))
        return (
            score
            + 0.5 * overlap(question, query)
            - _FOREIGN_WORD * sum(stem not in known for stem in content(question))
            - _REPETITION * sum(pair in used for pair in pairs) / len(pairs)
            - _TEMPLATED * bool(_TEMPLATE.search(question) or _STAMMER.search(question))
            - (not _asks_the_right_person(question, sentences, facts))
        )

    offers = [
        (each.scores[part] - _SECOND * (part - 1), each.parts[part])
        for each in outputs
        for part in range(1, len(each.parts))
    ]
    usable = [
        (s, text)
        for s, text in offers
        if _WHOLE.fullmatch(text) and is_sound(text, facts) and text not in earlier
    ]
    return max(usable, key=merit)[1] if usable else None


def _asks_the_right_person(question: str, sentences: Sequence[str], facts: Facts) -> bool:
    """Whether everyone whom the question names is in a sentence on its subject."""
    people = speakers_in(question, facts)
    subject = set(content(question)) - {stem for name in people for stem in content(name)}
    on_it = [each for each in sentences if not subject or subject.intersection(content(each))]
    return set(people) <= {name for each in on_it for name in speakers_in(each, facts)}


def key_phrase(summary: str, question: str, passage: Passage, facts: Facts) -> str:
    """A heading for want of a better: the words in a row that are most particular to the span."""
    text = f"{question} {summary}"
    found = [
        match
        for match in re.finditer(r"[^\W\d_]+", text)
        if content(match[0]) and match[0].lower() not in facts.labels
    ]
    pairs = [f"{a[0]} {b[0]}" for a, b in pairwise(found) if text[a.end() : b.start()] == " "]
    phrases = [phrase for phrase in [*pairs, *(match[0] for match in found)] if facts.has_phrase(phrase)]

    def merit(phrase: str) -> float:
        return sum(passage.theme(stem) for stem in content(phrase)) * (2 if phrase in question else 1)

    return capitalised(max(phrases, key=merit, default="this part"))
