"""An LED as the query generator: the generator's query tasks, with the source in one long row."""

from collections.abc import Iterator
from random import Random
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor

from qss_runtime.text import PAD, Chunk, chunk
from qss_train.corpus import Corpus, Transcript
from qss_train.generator import Example, GeneratorTask, Lesson
from qss_train.settings import Settings
from qss_train.windowed import led_states


class LedTask(GeneratorTask):
    def __init__(self, model: Any, tokenizer: Tokenizer, settings: Settings) -> None:
        super().__init__(model, tokenizer, settings)
        self._from_bart = model.config.model_type == "bart"
        if self._from_bart:
            self._positions = settings.positions
        else:
            self._positions = min(settings.positions, model.config.max_encoder_position_embeddings)

    def notes(self, corpus: Corpus) -> dict[str, Any]:
        shape = {"window": self.settings.window, "positions": self._positions} if self._from_bart else {}
        return super().notes(corpus) | shape

    def lessons(self, transcript: Transcript) -> Iterator[Lesson]:
        queries = transcript.meeting.specific
        for query in queries:
            yield Lesson("query", 1.0, query.ranges, "", [query.text])
        yield Lesson("queries", 1.0, (), str(len(queries)), [query.text for query in queries])

    def source(self, tokens: list[int], prefix: list[int], rng: Random) -> list[Chunk]:  # noqa: ARG002
        return chunk(tokens, prefix, "plain", self._positions)[:1]

    def size(self, example: Example) -> int:
        length = len(example.chunks[0].ids)
        return length + -length % self.settings.window

    def states(self, ids: Tensor) -> Any:
        encoder = self.model.get_encoder()
        if self._from_bart:
            return led_states(encoder, ids, self.settings.window)
        first = torch.zeros_like(ids)
        first[:, 0] = 1
        return encoder(input_ids=ids, attention_mask=(ids != PAD).long(), global_attention_mask=first)[0]
