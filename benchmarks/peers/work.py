"""The work that QSS did on a document, as tokens that a peer can repeat."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qss_runtime.meeting import Meeting
from qss_runtime.model import manifest
from qss_runtime.model.vocabulary import Vocabulary
from qss_runtime.read import read_path
from qss_runtime.request import Fusion, Ranges
from qss_runtime.text import BOS, CHUNK, EOS, chunk

_MOST_WRITTEN = 252


class Document:
    def __init__(self, path: Path, model: Path) -> None:
        part = manifest.read(model).parts["generator"]
        self.vocabulary = Vocabulary(model / part.tokenizer)
        self._opening = [EOS, BOS, *self.vocabulary.encode(part.decoder.openings["query+summary"])]
        self._meeting = Meeting(read_path(path))

    def tokens(self, ranges: Ranges) -> list[int]:
        return self._meeting.tokens(self.vocabulary).of(self._meeting.span_of(ranges))

    def one_chunk_spans(self, count: int) -> list[Ranges]:
        """Evenly spread runs of turns, each as long as fits in one chunk."""
        spans = []
        for part in np.array_split(range(len(self._meeting.turns)), count):
            runs = [((int(part[0]), int(last)),) for last in part]
            spans.append([run for run in runs if len(self.tokens(run)) <= CHUNK - 2][-1])
        return spans

    def work(self, pairs: Sequence[dict[str, Any]], fusion: Fusion, beams: int) -> dict[str, Any]:
        """A peer writes as many tokens as each chosen output has, though QSS's search ran on past it."""
        spans = []
        for pair in pairs:
            parts = self.vocabulary.encode_all([f" {pair['query']}", f" {pair['summary']}"])
            length = min(sum(len(part) + 1 for part in parts), _MOST_WRITTEN)  # the bar and </s>
            rows = [row.ids for row in chunk(self.tokens(pair["turns"]), [], fusion)]
            spans.append({"rows": rows, "length": length})
        return {"opening": self._opening, "beams": beams, "spans": spans}
