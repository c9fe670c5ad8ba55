"""Names and numbers that a text has and its source lacks.

This shares no code with the runtime's checks, so that it can find their mistakes.
"""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from qss_runtime.sentences import sentence_spans

_TOKEN = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?|[^\W\d_]+")
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())}
_VALUES |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}

# Any word takes a capital at the start of a sentence. There, these are not names.
_OPENER = re.compile(
    r"\w+(?:ly|ing|ed|ion|ize|ise|ever|over|more|fore|less|while|wise)s?|a|an|the|this|that|these|those|there"
    r"|it|its|he|his|she|her|they|their|we|our|i|you|one|another|others?|some\w*|any\w*|every\w*|each|both"
    r"|all|many|most|several|no|none|neither|either|wh\w+|how|is|are|was|were|do|does|did|has|have|had|can"
    r"|could|will|would|should|and|but|or|so|yet|also|then|thus|hence|besides|although|though|because|since"
    r"|if|unless|as|at|by|for|from|in|on|of|to|with|without|after|afterwards|before|despite|due|given"
    r"|instead|apart|among|under|once|first|second|third|next|last|later|overall|speakers?|members?|people"
)


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text))


def _figure(token: str) -> Decimal:
    return Decimal(token.replace(",", ""))


def _spoken_numbers(words: list[str]) -> Iterable[Decimal]:
    """Every number that a run of words can be read as: "twelve fifty" is 12, 50, 1250 and 12.5."""
    for start in range(len(words)):
        total = group = 0
        digits = ""
        for word in words[start : start + 8]:
            if word in _VALUES:
                value = _VALUES[word]
                completes = value < 10 and digits.endswith("0") and group % 100 >= 20  # twenty five
                if digits and "." not in digits and not completes:
                    yield Decimal(f"{digits}.{value}")
                digits = (digits[:-1] if completes else digits) + str(value)
                yield Decimal(digits)
                if completes or group % 100 == 0:
                    group += value
            elif word == "hundred":
                group = max(group, 1) * 100
            elif word in _SCALES:
                total, group = total + max(group, 1) * _SCALES[word], 0
            elif word == "point" and digits and "." not in digits:
                digits += "."
            elif word != "and" or not digits:
                break
            yield Decimal(total + group)


class Vocabulary:
    """The words and numbers of a document."""

    def __init__(self, texts: Iterable[str]) -> None:
        words = [token.casefold() for text in texts for token in _tokens(text)]
        self._words = {word.removesuffix("s") for word in words}
        self._numbers = {_figure(word) for word in words if word[0].isdecimal()} | set(_spoken_numbers(words))

    def new_in(self, text: str) -> list[str]:
        """The capitalised words and the numbers of `text` that the document does not have."""
        return [
            token
            for sentence in split_sentences(text)
            for place, token in enumerate(_tokens(sentence))
            if self._is_new(token, opens=place == 0)
        ]

    def _is_new(self, token: str, *, opens: bool) -> bool:
        word = token.casefold()
        if word[0].isdecimal():
            return _figure(word) not in self._numbers
        if word.removesuffix("s") in self._words:
            return False
        if _VALUES.get(word, 0) > 1:  # "one" is mostly a pronoun
            return _VALUES[word] not in self._numbers
        return token != token.lower() and len(token) > 1 and not (opens and _OPENER.fullmatch(word))
