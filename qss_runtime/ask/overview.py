"""Questions about a whole meeting. Votes, decisions and actions are quoted, since their wording matters."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from qss_runtime import cues
from qss_runtime.ground.checks import Sentence
from qss_runtime.ground.evidence import Excerpt
from qss_runtime.words import FUNCTION_WORDS, NEGATIONS, word_set, words

Kind = Literal["summary", "decisions", "votes", "actions"]

OVERVIEW: dict[Kind, tuple[str, str]] = {
    "summary": ("Summary", "What are the main points?"),
    "decisions": ("Decisions", "What was decided?"),
    "votes": ("Votes", "How did the votes go?"),
    "actions": ("Action items", "Who agreed to do what, and by when?"),
}
"""Each kind's heading and question."""

_ASKS_FOR: dict[Kind, re.Pattern[str]] = {
    "votes": re.compile(r"\b(?:vot(?:es?|ed|ing)|motions?)\b"),
    "actions": re.compile(
        r"\b(?:actions?|tasks?|to ?dos?|next steps?|follow ups?|deadlines?|assign\w+|"
        r"commit(?:s|ted|ments?)?|who\b.*\b(?:do|doing|responsible))\b"
    ),
    "decisions": re.compile(r"\b(?:decid\w+|decisions?|agree\w*|conclu\w+|outcomes?|resol\w+|approv\w+)\b"),
    "summary": re.compile(
        r"\b(?:summar\w+|overview|recap|gist|tl ?dr|about|happen\w*|discuss\w*|talk\w*|cover\w*|topics?|"
        r"sum|themes?|issues|points?|takeaways?|highlights?|agenda|purpose)\b"
    ),
}
_NO_SUBJECT = FUNCTION_WORDS | word_set(
    """meeting call session sitting discussion conversation document transcript recording podcast episode memo
    interview video lecture webinar file
    text hearing whole entire overall general main key major important final brief briefly short quick list
    give show tell provide write today tonight team group board council committee members people participants
    items item taken take held reached results result passed pass failed carried due next steps step
    follow ups agreed agree need needs needed responsible owners owner dos tl dr place"""
)
_FORM = re.compile(
    r"\b(?:in|as|with|using) (?:\w+ ){0,3}"
    r"(?:sentences?|paragraphs?|words|bullets?(?: points)?|dates|owners)\b"
    r"|(?<=the )(?:top )?(?:\d+|two|three|four|five|ten)\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?<=[a-z,] )(?!I\b)[A-Z]")
_SUBJECT = re.compile(
    r"\b(?:about|regarding) (?!(?:the|this|our) (?:whole )?(?:meeting|call|session)\b)\w|\bitem \w"
)
_MOST_QUOTES = 30
_LOOK_BACK = 40
_SAYS_ENOUGH = 3


def whole_meeting_kinds(question: str) -> list[Kind]:
    """What a question asks for if it names no subject of its own, and else nothing."""
    question = _FORM.sub(" ", question)
    text = " ".join(words(question))
    if _NAME.search(question) and not question.istitle() and not question.isupper():
        return []
    if _SUBJECT.search(text) or NEGATIONS.intersection(text.split()):
        return []
    kinds = [kind for kind, pattern in _ASKS_FOR.items() if pattern.search(text)]
    rest = (word for word in text.split() if word not in _NO_SUBJECT)
    if not all(any(pattern.fullmatch(word) for pattern in _ASKS_FOR.values()) for word in rest):
        return []
    if "actions" in kinds and not re.search(r"\bdeci", text):
        kinds = [kind for kind in kinds if kind != "decisions"]  # "who agreed to do what"
    return [kind for kind in kinds if kind != "summary"] or kinds


def gather(kinds: Sequence[Kind], excerpts: Sequence[Excerpt]) -> tuple[list[Sentence], int]:
    """The document's own sentences of these kinds, in order, and how many more there are."""
    found = [group for kind in kinds for group in _find(kind, excerpts)]
    best = sorted(found, key=lambda group: -group[0])[:_MOST_QUOTES]
    places = sorted({place for _, group in best for place in group})
    return [Sentence(excerpts[place].quote, [excerpts[place]]) for place in places], len(found) - len(best)


def _find(kind: Kind, excerpts: Sequence[Excerpt]) -> Iterator[tuple[int, list[int]]]:
    """Groups of excerpts, each with a weight."""
    last_vote = -1
    for place, excerpt in enumerate(excerpts):
        text = excerpt.cleaned
        if text.endswith("?"):
            continue
        if kind != "actions" and _affirms(cues.VOTE, text):
            earlier = range(place, max(last_vote, place - _LOOK_BACK), -1)
            motions = (p for p in earlier if len(excerpts[p].stems) > _SAYS_ENOUGH)
            motion = next((p for p in motions if cues.MOTION.search(excerpts[p].cleaned)), place)
            yield 2 + (motion != place), [motion, place]
            last_vote = place
        elif len(excerpt.stems) < _SAYS_ENOUGH:
            continue
        elif kind == "decisions" and _affirms(cues.DECISION, text):
            yield 2, [place]
        elif kind == "actions" and _affirms(cues.ACTION, text):
            yield 1 + 2 * bool(cues.DEADLINE.search(text)), [place]


def _affirms(cue: re.Pattern[str], text: str) -> bool:
    """Whether the cue is there, and nothing before it makes it a hope, a condition or a denial."""
    found = cue.search(text)
    return found is not None and not cues.HEDGE.search(text, 0, found.start())
