"""Names, numbers and addresses: what a text may repeat from the document but never invent."""

import re
from collections.abc import Iterator
from functools import cached_property

from qss_runtime.meeting import Meeting
from qss_runtime.words import (
    FUNCTION_WORDS,
    MAGNITUDES,
    REPORTING_WORDS,
    SMALL_NUMBERS,
    stem,
    word_set,
    words,
)

_SPELLED = "|".join(sorted([*SMALL_NUMBERS, *MAGNITUDES], key=len, reverse=True))
_LARGE = "|".join(MAGNITUDES)
_NUMBER = re.compile(
    rf"\d+(?:[.,:]\d+)*(?: (?:{_LARGE})\b)?"
    rf"|\b(?:{_SPELLED})(?:(?:[ -]|(?<=hundred) and | point )(?:{_SPELLED}))*\b",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"\b\w[\w+-]*(?:(?:[.@]|://)[\w-]+)*[.@][A-Za-z]{2,}\b(?:/[\w/#?=&%.-]*[\w/])?")
_TOKEN = re.compile(r"[^\W_]+")
_SENTENCE_OPENERS = (
    FUNCTION_WORDS
    | REPORTING_WORDS
    | word_set(
        "first firstly second secondly third thirdly last lastly next later initially additionally overall "
        "eventually unfortunately generally currently similarly specifically ultimately despite consequently "
        "accordingly nevertheless afterwards given considering based due people"
    )
)
_SPOKEN = word_set("i you yeah okay ok um uh gonna thank thanks yes we")
_LEAST_SPOKEN = 0.012


def numbers(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Each number's value, the same for `25` and `twenty five`, and where it stands."""
    for match in _NUMBER.finditer(text):
        if match[0].lower() != "one":  # more often a pronoun
            yield _value(match[0].lower()), match


def addresses(text: str) -> list[str]:
    """Web and mail addresses, and names with a dot in them."""
    return _ADDRESS.findall(text)


def _value(number: str) -> str:
    if number[0].isdigit():
        return number.replace(",", "")
    whole, _, fraction = number.partition(" point ")
    total = group = 0
    for word in words(whole):
        if word in MAGNITUDES:
            group = max(group, 1) * MAGNITUDES[word]
            total, group = (total, group) if word == "hundred" else (total + group, 0)
        elif word != "and":
            if group % 10 or (group % 100 and (group % 100 < 20 or SMALL_NUMBERS[word] > 9)):
                return " ".join(words(number))  # "twelve fifty" or "two three": not one number
            group += SMALL_NUMBERS[word]
    decimals = "".join(str(SMALL_NUMBERS.get(word, word)) for word in words(fraction))
    return f"{total + group}.{decimals}" if decimals else str(total + group)


class Facts:
    """What one document contains."""

    def __init__(self, meeting: Meeting) -> None:
        self.speakers = list(dict.fromkeys(turn.speaker for turn in meeting.turns if turn.speaker))
        self.labels = frozenset(words(" ".join(self.speakers)))
        self._text = "\n".join([*self.speakers, *(piece.cleaned for piece in meeting.pieces)]).casefold()
        said = words(self._text)
        self._running = f" {' '.join(said)} "
        self.words = frozenset(said)
        self._stems = {stem(word) for word in self.words}
        self.is_prose = not self.speakers and sum(word in _SPOKEN for word in said) < _LEAST_SPOKEN * len(
            said
        )

    def invented(self, text: str) -> list[str]:
        """The names, numbers and addresses in `text` that the document lacks."""
        found = [match[0] for _, match in numbers(text) if not self._has_number(match[0])]
        found += [address for address in addresses(text) if address.casefold() not in self._text]
        return found + [name for name in self.names(text) if not self.has_phrase(name)]

    def has_phrase(self, phrase: str) -> bool:
        return f" {' '.join(words(phrase))} " in self._running

    def _has_number(self, number: str) -> bool:
        return number.split()[0] in self._digits if number[0].isdigit() else self.has_phrase(number)

    @cached_property
    def _digits(self) -> set[str]:
        return set(re.findall(r"\d+(?:[.,:]\d+)*", self._text))

    def names(self, text: str) -> Iterator[str]:
        """Runs of capitalised words, and words that mix scripts or digits."""
        run: list[str] = []
        end = 0
        for match in _TOKEN.finditer(text):
            word, folded = match[0], match[0].casefold()
            if run and text[end : match.start()] != " ":
                yield " ".join(run)
                run = []
            end = match.end()
            opens = match.start() == 0
            ordinary = (
                opens and word.istitle() and (folded in _SENTENCE_OPENERS or self._is_inflection(folded))
            )
            if word != word.lower() and word != "I" and not ordinary:
                run.append(word)
                continue
            if run:
                yield " ".join(run)
                run = []
            if not word.isascii() or not (word.isalpha() or word.isdigit()):
                yield word
        if run:
            yield " ".join(run)

    def _is_inflection(self, word: str) -> bool:
        return word not in self.words and word.endswith(("ing", "ed", "ly")) and stem(word) in self._stems
