"""Text to tokens and back. Nothing that a user writes becomes a control token."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from tokenizers import Tokenizer

from qss_runtime.errors import ModelError


class Vocabulary:
    """A tokenizer that was exported without its special tokens, so `</s>` in a text is four characters."""

    def __init__(self, path: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(path))
        spaced = self._encode([" |"])[0]
        self.bar = spaced[0] if len(spaced) == 1 and spaced != self._encode(["|"])[0] else -1
        """The token between the parts of an output, or -1 if the vocabulary has none."""
        self._literal_bar = [token for part in self._encode([" ", "|"]) for token in part]

    def encode(self, text: str) -> list[int]:
        return self.encode_all([text])[0]

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._without_bar(ids) if self.bar in ids else ids for ids in self._encode(texts)]

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self._tokenizer.decode(list(ids)).split())

    def id_of(self, token: str) -> int:
        number = self._tokenizer.token_to_id(token)
        if number is None:
            raise ModelError(f"the model's tokenizer has no {token}")
        return int(number)

    @cached_property
    def tokens(self) -> list[str]:
        """Each id's text. `Ġ` is a space."""
        return [self._tokenizer.id_to_token(i) or "" for i in range(self._tokenizer.get_vocab_size())]

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        texts = [text.encode(errors="replace").decode() for text in texts]  # a lone surrogate is no character
        return [each.ids for each in self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)]

    def _without_bar(self, ids: list[int]) -> list[int]:
        return [part for token in ids for part in (self._literal_bar if token == self.bar else [token])]
