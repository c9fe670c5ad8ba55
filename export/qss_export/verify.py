"""Comparing an exported folder with transformers on the same checkpoints."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from qss_export.reference import reference_model
from qss_export.sources import Sources
from qss_runtime.errors import ModelError
from qss_runtime.generate.memory import Memory
from qss_runtime.generate.wave import Decoding, Wave
from qss_runtime.model.encoding import encode
from qss_runtime.model.folder import Model
from qss_runtime.model.sessions import Array
from qss_runtime.text import BOS, EOS, Chunk

TOLERANCE = {"float32": 1e-3, "float16": 2e-2, "int8": 0.1}
_TEXT = (
    " Chair: The next item is the roof. Treasurer: The lower bid is 81,000 dollars, which is far more than"
    " we set aside. Director: The state grant opens in May, but it will not pay for work that has already"
    " begun. Chair: Then we postpone the repair until September, and patch the leaks now."
)
_STEPS = 8


def compare(folder: Path, sources: Sources) -> Iterator[tuple[str, float]]:
    """Each graph's relative L2 error. Raises after the first that is too large for the precision."""
    model = Model(folder, "auto", None, False)
    for role, checkpoint in sources.open().items():
        reference, vocabulary = reference_model(role, checkpoint), model.vocabulary(role)
        text = (vocabulary.encode(_TEXT) * 12)[: model.part(role).length - 3]
        ids = [BOS, *text, EOS]
        if checkpoint.kind == "bert":
            ids = [
                vocabulary.id_of("[CLS]"),
                *text[:8],
                vocabulary.id_of("[SEP]"),
                *text[8:],
                vocabulary.id_of("[SEP]"),
            ]
        errors = generator_errors if model.part(role).decoder else classifier_errors
        for graph, error in errors(model, role, reference, ids):
            yield f"{role} {graph}", error
            if not error <= TOLERANCE[model.precision]:
                raise ModelError(f"the {role}'s {graph} in {folder} does not match transformers")


@torch.no_grad()
def classifier_errors(model: Model, role: str, reference: Any, ids: list[int]) -> list[tuple[str, float]]:
    extra = {}
    if role == "ranker":
        separator = ids.index(model.vocabulary(role).id_of("[SEP]"))
        extra["token_type_ids"] = (torch.arange(len(ids)) > separator).long()[None]
    expected = reference(torch.tensor([ids]), **extra).logits[0].numpy()
    (found,) = encode(model, role, [Chunk(ids, range(len(ids) if role == "locator" else 1))])
    return [("logits", relative_error(found, expected))]


@torch.no_grad()
def generator_errors(model: Model, role: str, reference: Any, ids: list[int]) -> list[tuple[str, float]]:
    extra = {}
    if model.part(role).reach:
        extra["global_attention_mask"] = (torch.arange(len(ids)) == 0).long()[None]
    given = [EOS, BOS, *ids[1 : _STEPS - 1]]
    output = reference(torch.tensor([ids]), decoder_input_ids=torch.tensor([given]), use_cache=False, **extra)
    (states,) = encode(model, role, [Chunk(ids, range(len(ids)))])
    decoding = Decoding(Wave(model, role, Memory.of(model), [states], lambda: None), given[:1], 1, _STEPS)
    steps = [
        decoding.step(np.array([[token]]), np.zeros((1, 1), np.int64), np.ones(1, np.bool_))
        for token in given[1:]
    ]
    tokens, scores = (np.concatenate([step[part][0] for step in steps]) for part in (0, 1))
    expected = np.take_along_axis(output.logits[0, 1:].log_softmax(1).numpy(), tokens, 1)
    return [
        ("encoder", relative_error(states, output.encoder_last_hidden_state[0, : len(ids)].numpy())),
        ("decoder", relative_error(scores, expected)),
    ]


def relative_error(found: Array, expected: Array) -> float:
    """Against the larger of the expected size and 1, since a lone logit can lie near 0."""
    return float(np.linalg.norm(found.astype(np.float64) - expected)) / max(
        float(np.linalg.norm(expected)), 1
    )
