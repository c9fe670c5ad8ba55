"""The passage ranker: a cross-encoder that finds where a meeting answers a question."""

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from qss_eval.qmsum import Query, turns_of
from qss_runtime.ask.ranking import MAX_QUERY, STRIDE, WIDTH
from qss_train.corpus import Corpus, Transcript, encode, joined
from qss_train.settings import Settings
from qss_train.speakers import disguise
from qss_train.task import padded

_OWN_PASSAGES = 9


class Ranking(NamedTuple):
    """Passages for one query, each with the share of it that lies in the answer's span."""

    query: list[int]
    passages: list[list[int]]
    shares: list[float]


class RankerTask:
    examples_per_step = 4

    def __init__(self, model: Any, tokenizer: Tokenizer, _settings: Settings) -> None:
        self._model, self._tokenizer = model, tokenizer
        vocabulary = tokenizer.get_vocab()
        self._cls, self._sep = vocabulary["[CLS]"], vocabulary["[SEP]"]

    def notes(self, _corpus: Corpus) -> dict[str, Any]:
        return {}

    def batches(self, corpus: Corpus, rng: Random) -> list[list[Ranking]]:
        whole = [joined(each.turn_tokens({}), range(len(each.texts))) for each in corpus.transcripts]
        return [
            [self._ranking(transcript, query, [tokens for tokens in whole if tokens is not own], rng)]
            for transcript, own in zip(corpus.transcripts, whole, strict=True)
            for query in transcript.meeting.specific
        ]

    def loss(self, batch: Sequence[Ranking]) -> tuple[Tensor, int]:
        return torch.stack([self._loss(ranking) for ranking in batch]).sum(), len(batch)

    def _loss(self, ranking: Ranking) -> Tensor:
        """Listwise, to order the passages, and pointwise, so that a logit says whether any of them fits."""
        device = self._model.device
        head = [self._cls, *ranking.query, self._sep]
        ids = padded([[*head, *passage, self._sep] for passage in ranking.passages], -1, device)
        kinds = (torch.arange(ids.shape[1], device=device) >= len(head)).long().expand_as(ids)
        output = self._model(input_ids=ids.clamp(min=0), token_type_ids=kinds, attention_mask=ids >= 0)
        logits: Tensor = output.logits[:, 0].float()
        wanted = torch.tensor(ranking.shares, device=device)
        listwise = -(logits.log_softmax(0) * wanted).sum() / wanted.sum().clamp(min=1e-6)
        return listwise + 2 * binary_cross_entropy_with_logits(logits, wanted)

    def _ranking(self, transcript: Transcript, query: Query, others: list[list[int]], rng: Random) -> Ranking:
        """Up to two passages of the answer, others of its meeting, and one from another meeting."""
        names, [text] = disguise(transcript.speakers, [query.text], rng)
        turns = transcript.turn_tokens(names)
        tokens = joined(turns, range(len(turns)))
        inside = np.isin(np.repeat(np.arange(len(turns)), list(map(len, turns))), turns_of(query.ranges))
        most = min(max(int(inside.sum()), 1), WIDTH)
        shares = {start: int(inside[start : start + WIDTH].sum()) / most for start in _starts(tokens)}
        good = [start for start, share in shares.items() if share]
        bad = [start for start, share in shares.items() if not share]
        picks = rng.sample(good, min(len(good), 2))
        picks += rng.choices(bad or good, k=_OWN_PASSAGES - len(picks))
        passages = [tokens[start : start + WIDTH] for start in picks]
        wanted = [shares[start] for start in picks]
        if others:
            far = rng.choice(others)
            start = rng.choice(_starts(far))
            passages.append(far[start : start + WIDTH])
            wanted.append(0.0)
        return Ranking(encode(self._tokenizer, text)[:MAX_QUERY], passages, wanted)


def _starts(tokens: Sequence[int]) -> range:
    return range(0, max(len(tokens) - WIDTH, 0) + STRIDE, STRIDE)
