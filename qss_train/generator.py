"""The SegEnc generator: one BART for every task, chosen by the decoder's opening word."""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers.modeling_outputs import BaseModelOutput

from qss_eval.qmsum import turns_of
from qss_runtime.request import Fusion, Ranges
from qss_runtime.text import BOS, CHUNK, EOS, OPENINGS, PAD, Chunk, chunk
from qss_train.corpus import Corpus, Transcript, encode, joined
from qss_train.settings import Settings
from qss_train.speakers import disguise
from qss_train.task import IGNORED, pack, padded

MAX_CHUNKS = 63  # 32 side by side and the 31 that straddle them; the runtime has no such limit
MAX_TARGET = 320
_OPENINGS = {**OPENINGS, "query": OPENINGS["query+summary"]}  # an LED stops where the summary would begin
_FUSIONS: Sequence[Fusion] = ("all", "all", "centre", "centre", "plain")


class Lesson(NamedTuple):
    """A label, and the chance that an epoch includes it. Without ranges it is about the whole meeting."""

    task: str
    chance: float
    ranges: Ranges
    prefix: str
    parts: Sequence[str]


class Example(NamedTuple):
    chunks: list[Chunk]
    opening: list[int]
    target: list[int]


def support(answer: str, text: str) -> float:
    """The share of an answer's word stems that its span contains."""
    stems, present = (set(re.findall(r"\b(\w{4})\w*", each.lower())) for each in (answer, text))
    return len(stems & present) / len(stems) if stems else 1.0


class GeneratorTask:
    examples_per_step = 10

    def __init__(self, model: Any, tokenizer: Tokenizer, settings: Settings) -> None:
        self.model, self.tokenizer, self.settings = model, tokenizer, settings

    def notes(self, corpus: Corpus) -> dict[str, Any]:
        """A model is said to do only the tasks that its data taught."""
        taught = {lesson.task for transcript in corpus.transcripts for lesson in self.lessons(transcript)}
        return {"openings": {task: opening for task, opening in _OPENINGS.items() if task in taught}}

    def lessons(self, transcript: Transcript) -> Iterator[Lesson]:
        meeting = transcript.meeting
        for query in meeting.specific:
            said = " ".join(f"{transcript.speakers[t]} {transcript.texts[t]}" for t in turns_of(query.ranges))
            if support(query.answer, said) < 0.25:  # such labels teach the model to invent
                continue
            yield Lesson("query+summary", 1.0, query.ranges, "", [query.text, query.answer])
            yield Lesson("summary|query", 0.8, query.ranges, query.text, [query.answer])
            yield Lesson("summary+query", 0.35, query.ranges, "", [query.answer, query.text])
            yield Lesson("query|summary", 0.35, query.ranges, query.answer, [query.text])
            yield Lesson("summary|query", 0.2, (), query.text, [query.answer])
        for topic in meeting.topics:
            yield Lesson("topic", 0.4, topic.ranges, "", [topic.heading])
        for query in meeting.general:
            yield Lesson("summary|query", 0.7, (), query.text, [query.answer])
        yield Lesson("queries", 0.7, (), str(len(meeting.specific)), [q.text for q in meeting.specific])

    def source(self, tokens: list[int], prefix: list[int], rng: Random) -> list[Chunk]:
        return chunk(tokens, prefix, rng.choice(_FUSIONS), self._row)[:MAX_CHUNKS]

    def states(self, ids: Tensor) -> Any:
        return self.model.get_encoder()(input_ids=ids, attention_mask=ids != PAD).last_hidden_state

    def batches(self, corpus: Corpus, rng: Random) -> list[list[Example]]:
        examples = [
            self._example(transcript, lesson, rng)
            for transcript in corpus.transcripts
            for lesson in self.lessons(transcript)
            if rng.random() < lesson.chance
        ]
        rng.shuffle(examples)
        return pack(examples, self.size, budget=self.settings.batch_tokens, most=8)

    def size(self, example: Example) -> int:
        return len(example.chunks) * CHUNK

    def loss(self, batch: Sequence[Example]) -> tuple[Tensor, int]:
        device = self.model.device
        given = padded([example.opening + example.target[:-1] for example in batch], PAD, device)
        labels = padded([[IGNORED] * (len(e.opening) - 1) + e.target for e in batch], IGNORED, device)
        logits = self.model(**self._fuse(batch), decoder_input_ids=given, use_cache=False).logits
        smoothing = 0.05 if self.model.training else 0.0
        total = cross_entropy(
            logits.flatten(0, 1).float(), labels.flatten(), reduction="sum", label_smoothing=smoothing
        )
        return total, sum(len(example.target) for example in batch)

    @property
    def _row(self) -> int:
        return min(CHUNK, int(self.model.config.max_position_embeddings))

    def _example(self, transcript: Transcript, lesson: Lesson, rng: Random) -> Example:
        names, (prefix, *parts) = disguise(transcript.speakers, [lesson.prefix, *lesson.parts], rng)
        last = len(transcript.texts) - 1
        ranges = lesson.ranges or ((0, last),)
        if rng.random() < 0.3:  # the spans that QSS chooses are looser than labelled ones
            ranges = tuple(_loosened(first, end, last, rng) for first, end in ranges)
        tokens = joined(transcript.turn_tokens(names), turns_of(ranges))
        return self._writing(lesson.task, self.source(tokens, encode(self.tokenizer, prefix), rng), parts)

    def _writing(self, task: str, source: list[Chunk], parts: Sequence[str]) -> Example:
        target = encode(self.tokenizer, " " + " | ".join(parts))[:MAX_TARGET]
        return Example(source, [EOS, BOS, *encode(self.tokenizer, _OPENINGS[task])], [*target, EOS])

    def _fuse(self, batch: Sequence[Example]) -> dict[str, Any]:
        """Encode every chunk alone, then join each example's kept states for the decoder."""
        ids = padded([piece.ids for example in batch for piece in example.chunks], PAD, self.model.device)
        starts = iter(range(0, ids.numel(), ids.shape[1]))
        picks = [
            [start + at for piece, start in zip(example.chunks, starts, strict=False) for at in piece.kept]
            for example in batch
        ]
        index = padded(picks, -1, self.model.device)
        fused = self.states(ids).flatten(0, 1)[index.clamp(min=0)]
        return {"encoder_outputs": BaseModelOutput(fused), "attention_mask": (index >= 0).long()}


def _loosened(first: int, end: int, last: int, rng: Random) -> tuple[int, int]:
    slack = 1 + (end - first) // 3
    return max(first - rng.randint(0, slack), 0), min(end + rng.randint(0, slack), last)
