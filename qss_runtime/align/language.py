"""A language's cue phrases and weights, read from a TOML file."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from qss_runtime.errors import InputError, UsageError

_FOLDER = Path(__file__).with_name("cues")
LANGUAGES = tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))

_KANA = re.compile(r"[ぁ-ヿｦ-ﾟ]")
_LATIN = re.compile(r"[A-Za-z]")
_LOOSE_PUNCTUATION = re.compile(r" (?=[,.?!:;]|'\w{1,2}\b)")
_EDGE = 250


class Cue:
    """Regular expressions, of which any may match."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.pattern = re.compile("|".join(f"(?:{pattern})" for pattern in patterns) or "(?!)", re.IGNORECASE)

    def __call__(self, text: str) -> bool:
        return self.pattern.search(text) is not None

    def capture(self, text: str) -> str | None:
        """The bracketed part of the expression that matches."""
        match = self.pattern.search(text)
        return match[match.lastindex or 0] if match else None


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class SpeakerCues(_Table, frozen=True):
    chair: Cue
    official: Cue
    questioner: Cue
    entrance: Cue  # a stage direction; captures who speaks next
    name: Cue  # the words by which one speaker refers to another


class SentenceCues(_Table, frozen=True):
    aside: Cue  # not speech: applause, a rule, a time
    courtesy: Cue  # greetings, thanks, "I will take those in turn"
    procedure: Cue  # running the meeting


class QuestionCues(_Table, frozen=True):
    ask: Cue  # ends a question
    lead_in: Cue  # sounds like `ask`, but the question follows
    heading: Cue  # names a topic
    first: Cue  # begins the first topic
    next: Cue  # begins a later one
    follow_up: Cue  # leans on the question before
    remark: Cue  # an opinion or request that expects no answer


class AnswerCues(_Table, frozen=True):
    opening: Cue  # certainly begins an answer
    likely: Cue  # begins one, unless the announced number says otherwise
    hint: Cue  # begins one if the subject changes too, or the announced number needs it
    acknowledgement: Cue  # "thank you for the question": shows that a member is replying
    handover: Cue  # "my colleagues will answer the rest"
    count: Cue  # captures the announced number of answers
    ordinal: Cue  # captures which question is meant: "your second point"


class Words(_Table, frozen=True):
    topic: Cue  # captures the subject from an opening or heading
    word: Cue
    before_noun: Cue  # ends the text before a phrase that would make a good topic
    stop: str  # words that say nothing of the subject, separated by spaces
    suffix: Cue = Cue([])  # removed before words are compared
    stem: Annotated[int, msgspec.Meta(ge=1)] | None = None  # letters kept of each word
    gram: Annotated[int, msgspec.Meta(ge=1)] | None = None  # compare runs of so many letters, not words


class Weights(_Table, frozen=True):
    """How evidence counts. Bonuses and costs are on the scale of a cosine similarity."""

    focus: float = 0.5  # the answer's first sentence against the asking sentences
    topic: float = 0.5  # the answer's stated topic against the whole question
    named: float = 0.1  # the question names the official
    reference: float = 0.45  # the answer names the asker, or says "your second question"
    backward: float = 0.15  # an official goes back to an earlier question
    repeat: float = 0.03  # an official gives two answers in a row to one question
    shared: float = 0.08  # a question gets a further answer
    unasked: float = 0.1  # a passage that asks nothing gets an answer
    earlier: float = 0.15  # the answer is to a question left over from the round before
    switch: float = 0.5  # a new answer begins with no cue
    hinted_switch: float = 0.25  # a new answer begins at a `hint`
    run_up: int = 20  # sentences before the asking one, past which they may be on some other subject
    join: float = 0.1  # the least similarity at which an answer also covers the question next door


class Language(_Table, frozen=True):
    version: Literal[1]
    code: str
    speaker: SpeakerCues
    sentence: SentenceCues
    question: QuestionCues
    answer: AnswerCues
    numbers: dict[str, int]  # -1 is the last
    words: Words
    weights: Weights = Weights()

    def number(self, cue: Cue, text: str) -> int | None:
        """The number that the cue captures."""
        word = (cue.capture(text) or "").lower()
        return int(word) if word.isdecimal() else self.numbers.get(word)

    def is_formality(self, text: str) -> bool:
        """Whether the sentence neither asks nor answers anything."""
        if self.sentence.aside(text):
            return True
        if self.sentence.procedure(text) and len(text) < 120:
            return True
        return (self.sentence.courtesy(text) or self.answer.handover(text)) and not text.endswith("?")


def for_cues(text: str) -> str:
    """The form that cues are written for. They sit at a sentence's edges, so a long middle is dropped."""
    if len(text) > 2 * _EDGE:
        text = f"{text[:_EDGE]} {text[-_EDGE:]}"
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    return _LOOSE_PUNCTUATION.sub("", text.replace("’", "'").replace("”", '"'))


def choose_language(choice: str | Path | Language | None, texts: Iterable[str]) -> Language:
    """The named language, the one in a cue file or, without a choice, the one that the texts are in."""
    if isinstance(choice, Language):
        return choice
    if isinstance(choice, Path):
        return _read(choice)
    if choice is None:
        sample = "".join(text[:100] for text in texts)
        choice = "ja" if 5 * len(_KANA.findall(sample)) > len(_LATIN.findall(sample)) else "en"
    if choice not in LANGUAGES:
        raise UsageError(f"language must be one of {', '.join(LANGUAGES)}, not {choice!r}")
    return _built_in(choice)


@cache
def _built_in(code: str) -> Language:
    return _read(_FOLDER / f"{code}.toml")


def _read(path: Path) -> Language:
    try:
        return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Language, dec_hook=_compile)
    except OSError as error:
        raise InputError(f"the cue file {path} cannot be used: {error.strerror}") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"the cue file {path} cannot be used: {error}") from error


def _compile(_: type, patterns: object) -> Cue:
    try:
        return Cue(msgspec.convert(patterns, list[str]))
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
