"""What a hypothesis may write next."""

import re
from dataclasses import dataclass

import numpy as np

from qss_runtime.model.sessions import Array
from qss_runtime.model.vocabulary import Vocabulary
from qss_runtime.text import BOS, EOS, PAD
from qss_runtime.words import NEGATIONS, NUMBER_WORDS

_SHORTEST_PART = 1
_PLAIN_REPEAT = 3
_IN_NAMES = {
    f"Ġ{word}" for word in ("of", "and", "for", "de", "del", "da", "la", "van", "von", "der", "bin", "al")
}
_ANY_REPEAT = 16
_STOP = re.compile(r"""[.?!]["')\]]*$""")


class TokenKinds:
    """One flag for each token of a vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        tokens = [*vocabulary.tokens, ""]  # the last stands for a model's ids beyond its tokenizer
        exact = {f"Ġ{word}" for word in NEGATIONS | NUMBER_WORDS}
        self.bar = vocabulary.bar
        self.opens_word = np.array([token[:1] == "Ġ" for token in tokens])
        self.joins_word = ~self.opens_word & [token[:1].isalpha() for token in tokens]
        self.plain = self.opens_word & [token[1:].islower() and token not in exact for token in tokens]
        self.in_names = np.array([token in _IN_NAMES for token in tokens])
        self.lower = self.opens_word & [token[1:].islower() for token in tokens]
        self.binds_next = np.array(
            [token in exact or token[-1:].isdigit() or token == "'t" for token in tokens]
        )
        self.stop = np.array([not token[-1:].isalpha() and bool(_STOP.search(token)) for token in tokens])


@dataclass(frozen=True)
class Rules:
    """The shape of an output. Bars separate its parts, and a bar or `</s>` ends the last."""

    kinds: TokenKinds
    most: int
    """Tokens in all."""
    parts: Array | int = 1
    summary_part: int = -1
    least: Array | int = 0
    """Tokens in the summary part, for each span."""
    lead: float = 2.0
    """A hypothesis that is this much likelier than all that have ended, in log-probability, is waited for."""

    def judge(self, written: "Written", tokens: Array) -> tuple[Array, Array]:
        """Which of the `[spans, rows, candidates]` tokens are forbidden, and which end the output."""
        kinds = self.kinds
        last = written.ids[..., max(written.length - 1, 0)]
        in_summary = written.part == self.summary_part
        early = written.in_part < np.where(in_summary, np.reshape(self.least, (-1, 1)), _SHORTEST_PART)
        early |= in_summary & ~kinds.stop.take(last, mode="clip")
        in_last = (written.part + 1 >= np.reshape(self.parts, (-1, 1)))[..., None]
        closes = (tokens == EOS) | (tokens == kinds.bar)
        forbidden = (tokens == BOS) | (tokens == PAD) | ((tokens == EOS) & ~in_last)
        forbidden |= closes & early[..., None]
        self._forbid_repeats(written, tokens, forbidden)
        return forbidden, closes & in_last

    def _forbid_repeats(self, written: "Written", tokens: Array, forbidden: Array) -> None:
        """Forbid a plain word that prolongs a repeat of plain words, or any new word deep in a repeat.

        A name, number or negation is not plain, so its second mention comes out as the first did.
        """
        kinds, length, context = self.kinds, written.length, _PLAIN_REPEAT - 1
        spans, rows, ends = np.nonzero(written.matched[..., : max(length - 1, 0)] >= context)
        if not len(spans):
            return
        following = written.ids[spans, rows, ends + 1]
        last = written.ids[spans, rows, length - 1]
        plain = kinds.plain.take(following, mode="clip") & ~kinds.binds_next.take(last, mode="clip")
        plain &= kinds.lower.take(last, mode="clip") | ~kinds.in_names.take(following, mode="clip")
        long = written.matched[spans, rows, ends] >= _ANY_REPEAT - 1
        barred = plain | (long & kinds.opens_word.take(following, mode="clip"))
        barred &= ends >= length - written.in_part[spans, rows]
        repeat, candidate = np.nonzero((tokens[spans, rows] == following[:, None]) & barred[:, None])
        forbidden[spans[repeat], rows[repeat], candidate] = True
        at = spans[repeat[candidate == 0]], rows[repeat[candidate == 0]]
        forbidden[at] |= kinds.joins_word.take(
            tokens[at], mode="clip"
        )  # or the word returns without its space


class Written:
    """What each of `[spans, rows]` hypotheses holds so far."""

    def __init__(self, spans: int, rows: int, most: int, bar: int) -> None:
        self.length = 0
        self.ids = np.zeros((spans, rows, most), np.int32)
        self.scores = np.zeros((spans, rows, most), np.float32)
        self.matched = np.zeros((spans, rows, most), np.int16)
        """How many tokens up to each position equal the last ones."""
        self.part = np.zeros((spans, rows), np.int64)
        self.in_part = np.zeros((spans, rows), np.int64)
        self._bar = bar

    def extend(self, parents: Array, tokens: Array, scores: Array) -> None:
        chosen, at = (np.arange(len(parents))[:, None], parents), self.length
        for table in (self.ids, self.scores, self.matched):
            table[..., :at] = table[..., :at][chosen]
        same = self.ids[..., :at] == tokens[..., None]
        self.matched[..., 1:at] = self.matched[..., : max(at - 1, 0)] + 1
        self.matched[..., 0] = 1
        self.matched[..., :at] *= same
        self.ids[..., at], self.scores[..., at] = tokens, scores
        self.part = self.part[chosen] + (tokens == self._bar)
        self.in_part = np.where(tokens == self._bar, 0, self.in_part[chosen] + 1)
        self.length += 1
