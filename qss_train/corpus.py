"""Labelled meetings as tokens, cleaned as the runtime cleans them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tokenizers import Tokenizer

from qss_eval.qmsum import Meeting
from qss_runtime.text import clean
from qss_train.headed import Headed


def encode(tokenizer: Tokenizer, text: str) -> list[int]:
    return list(tokenizer.encode(text, add_special_tokens=False).ids)


class Transcript:
    """A meeting whose words are tokenised once, so that its speakers can be renamed cheaply."""

    def __init__(self, meeting: Meeting, tokenizer: Tokenizer) -> None:
        self.meeting = meeting
        self.speakers = [turn.speaker or "" for turn in meeting.turns]
        self.texts = [clean(turn.text) for turn in meeting.turns]
        self._tokenizer = tokenizer
        said = tokenizer.encode_batch(
            [f" {text}" if text else "" for text in self.texts], add_special_tokens=False
        )
        self._said: list[list[int]] = [encoding.ids for encoding in said]

    def turn_tokens(self, names: Mapping[str, str]) -> list[list[int]]:
        """Each turn as " Speaker: text". A turn that cleans to nothing has no tokens."""
        shown = {speaker: names.get(speaker, speaker) for speaker in set(self.speakers)}
        labels = {
            speaker: encode(self._tokenizer, f" {name}:") if name else [] for speaker, name in shown.items()
        }
        return [
            labels[speaker] + said if said else []
            for speaker, said in zip(self.speakers, self._said, strict=True)
        ]


class Corpus(NamedTuple):
    transcripts: Sequence[Transcript]
    headed: Sequence[Headed] = ()


def joined(turn_tokens: Sequence[list[int]], turns: Iterable[int]) -> list[int]:
    return [token for turn in turns for token in turn_tokens[turn]]
