"""Whether a claim goes against its evidence."""

from collections.abc import Callable, Sequence

import numpy as np

from qss_runtime.ground.claims import Claim
from qss_runtime.model.encoding import encode
from qss_runtime.model.folder import Model
from qss_runtime.text import BOS, EOS, Chunk

_LONGEST_ROW = 320


def contradiction(model: Model, claims: Sequence[Claim], tick: Callable[[float], None]) -> list[float]:
    """The probability that each claim's premise contradicts it, which tells more than entailment does."""
    if not claims:
        return []
    part, vocabulary = model.part("entailment"), model.vocabulary("entailment")
    room = min(part.length, _LONGEST_ROW) - 4
    premises = vocabulary.encode_all([claim.premise for claim in claims])
    statements = [ids[: room // 2] for ids in vocabulary.encode_all([claim.statement for claim in claims])]
    rows = [
        Chunk([BOS, *premise[: room - len(statement)], EOS, EOS, *statement, EOS], range(1))
        for premise, statement in zip(premises, statements, strict=True)
    ]
    logits = np.concatenate(encode(model, "entailment", rows, tick))
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return [float(each) for each in odds[:, part.labels.index("contradiction")] / odds.sum(1)]
