"""The questioner: a small BART that reads a summary and writes its heading and two questions."""

import re
from collections.abc import Sequence
from random import Random
from typing import Any

from tokenizers import Tokenizer

from qss_runtime.text import OPENINGS, chunk
from qss_train.corpus import Corpus, encode
from qss_train.generator import Example, GeneratorTask
from qss_train.settings import Settings
from qss_train.speakers import disguise, new_labels
from qss_train.task import pack

_BATCH = 8
_ADAPTED_ENCODER_LAYERS = 2
_PLACEHOLDER = re.compile(r"\{([ABC])\}")


class QuestionerTask(GeneratorTask):
    """Cheap enough for a CPU: both questions share one pass, and most of the encoder needs no gradient."""

    examples_per_step = _BATCH

    def __init__(self, model: Any, tokenizer: Tokenizer, settings: Settings) -> None:
        super().__init__(model, tokenizer, settings)
        if not settings.full:
            model.get_encoder().layers[:-_ADAPTED_ENCODER_LAYERS].requires_grad_(False)
        for module in model.modules():
            for name in ("dropout", "activation_dropout"):
                if isinstance(getattr(module, name, None), float):
                    setattr(module, name, 0.0)

    def notes(self, corpus: Corpus) -> dict[str, Any]:  # noqa: ARG002
        return {"openings": {"question": OPENINGS["question"]}}

    def batches(self, corpus: Corpus, rng: Random) -> list[list[Example]]:
        examples = []
        for headed in corpus.headed:
            summary, *parts = _renamed(
                [headed.summary, headed.heading, *headed.questions], headed.speakers, rng
            )
            source = chunk(encode(self.tokenizer, f" {summary}"), [], "plain", self._row)[:1]
            examples.append(self._writing("question", source, parts))
        rng.shuffle(examples)
        return pack(examples, self.size, budget=self.settings.batch_tokens, most=_BATCH)

    def size(self, example: Example) -> int:
        return len(example.chunks[0].ids)


def _renamed(texts: Sequence[str], speakers: Sequence[str], rng: Random) -> list[str]:
    """New names for a meeting's speakers, or for the placeholders {A}, {B} and {C}."""
    if speakers:
        return disguise(speakers, texts, rng)[1]
    names = dict(zip("ABC", new_labels(3, rng.uniform(0.35, 0.82), rng), strict=True))
    return [_PLACEHOLDER.sub(lambda match: names[match[1]], text) for text in texts]
