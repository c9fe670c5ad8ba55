"""What the training loop needs from each kind of model, and how examples become batches."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any, Protocol, TypeVar

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from qss_train.corpus import Corpus

Example = TypeVar("Example")

IGNORED = -100
"""The label of a position that is not trained on."""


class Task(Protocol[Example]):
    examples_per_step: int

    def notes(self, corpus: Corpus, /) -> dict[str, Any]:
        """What `qss-export` must know about the model, for `qss.json`."""

    def batches(self, corpus: Corpus, rng: Random) -> list[list[Example]]:
        """One epoch's examples, freshly drawn."""

    def loss(self, batch: Sequence[Example]) -> tuple[Tensor, int]:
        """The summed loss, and the number of things that it is summed over."""


def pack(
    examples: Sequence[Example], size: Callable[[Example], int], *, budget: int, most: int
) -> list[list[Example]]:
    """Groups of like size, each within `budget` once padded and of at most `most` members."""
    groups: list[list[Example]] = []
    for example in sorted(examples, key=size):
        if not groups or len(groups[-1]) == most or (len(groups[-1]) + 1) * size(example) > budget:
            groups.append([])
        groups[-1].append(example)
    return groups


def padded(rows: Sequence[Sequence[int]], value: int, device: torch.device) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value).to(device)
