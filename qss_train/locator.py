"""The turn filter: a Longformer that labels each token as outside, beginning or inside a queried span."""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import cross_entropy

from qss_eval.qmsum import turns_of
from qss_runtime.text import PAD, chunk
from qss_train.corpus import Corpus, Transcript, joined
from qss_train.settings import Settings
from qss_train.speakers import disguise
from qss_train.task import IGNORED, pack, padded
from qss_train.windowed import longformer_states

LABELS = ("O", "B", "I")
OUTSIDE, BEGIN, INSIDE = range(3)


class Window(NamedTuple):
    ids: list[int]
    labels: list[int]


def bio_labels(turn_tokens: Sequence[list[int]], inside: set[int]) -> list[int]:
    labels: list[int] = []
    for turn, tokens in enumerate(turn_tokens):
        for _ in tokens:
            opens = not labels or labels[-1] == OUTSIDE
            labels.append(OUTSIDE if turn not in inside else BEGIN if opens else INSIDE)
    return labels


class LocatorTask:
    examples_per_step = 6  # the windows of an average meeting

    def __init__(self, model: Any, _tokenizer: Tokenizer, settings: Settings) -> None:
        self._model, self._settings = model, settings
        self._from_roberta = model.config.model_type == "roberta"
        if self._from_roberta:
            self._positions = settings.positions
        else:
            self._positions = min(settings.positions, model.config.max_position_embeddings - 2)

    def notes(self, _corpus: Corpus) -> dict[str, Any]:
        return {"window": self._settings.window, "positions": self._positions} if self._from_roberta else {}

    def batches(self, corpus: Corpus, rng: Random) -> list[list[Window]]:
        windows = [window for transcript in corpus.transcripts for window in self.windows(transcript, rng)]
        rng.shuffle(windows)
        return pack(windows, lambda window: len(window.ids), budget=self._settings.batch_tokens, most=6)

    def windows(self, transcript: Transcript, rng: Random) -> Iterator[Window]:
        """Overlapping windows, in which each token is labelled once, where the runtime will read it."""
        turns = transcript.turn_tokens(disguise(transcript.speakers, [], rng)[0])
        inside = set(turns_of(span for query in transcript.meeting.specific for span in query.ranges))
        labels = iter([IGNORED, *bio_labels(turns, inside), IGNORED])  # the ends are <s> and </s>
        for ids, kept in chunk(joined(turns, range(len(turns))), [], "centre", self._positions):
            before, after = [IGNORED] * kept.start, [IGNORED] * (len(ids) - kept.stop)
            yield Window(ids, [*before, *islice(labels, len(kept)), *after])

    def loss(self, batch: Sequence[Window]) -> tuple[Tensor, int]:
        model = self._model
        ids = padded([window.ids for window in batch], PAD, model.device)
        labels = padded([window.labels for window in batch], IGNORED, model.device)
        if self._from_roberta:
            logits = model.classifier(
                model.dropout(longformer_states(model.roberta, ids, self._settings.window))
            )
        else:
            logits = model(input_ids=ids, attention_mask=(ids != PAD).long()).logits
        total = cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="sum")
        return total, int((labels != IGNORED).sum())
