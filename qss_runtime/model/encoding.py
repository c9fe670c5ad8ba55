"""Running any of the encoders over rows of tokens."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from qss_runtime.model.folder import Model
from qss_runtime.model.sessions import Array, OutOfMemory, Session
from qss_runtime.text import PAD, Chunk

_GPU_BATCH_TOKENS = 8192


def encode(
    model: Model, role: str, rows: Sequence[Chunk], tick: Callable[[float], None] = lambda _: None
) -> list[Array]:
    """The outputs at each row's kept positions. `tick` hears the share of the rows that is done.

    A CPU takes one row at a time: nothing is padded, and a row's result never depends on its neighbours.
    """
    reach = model.part(role).reach
    session = model.session_in_passing(role) if role == "locator" else model.session(role)
    separator = model.vocabulary(role).id_of("[SEP]") if "types" in session.inputs else None
    order = sorted(range(len(rows)), key=lambda i: -len(rows[i].ids))
    batches = _batches([rows[i] for i in order], _GPU_BATCH_TOKENS if model.place == "cuda" else 0)
    outputs: list[Array] = []
    run = partial(_run, session, multiple=reach or 1, separator=separator)
    for batch in model.map(role, "encoder", run, batches):
        outputs += batch
        tick(len(outputs) / len(rows))
    return [outputs[place] for place in np.argsort(order)]


def _batches(longest_first: list[Chunk], tokens: int) -> Iterator[list[Chunk]]:
    start = 0
    while start < len(longest_first):
        size = max(tokens // len(longest_first[start].ids), 1)
        yield longest_first[start : start + size]
        start += size


def _run(session: Session, rows: list[Chunk], multiple: int, separator: int | None) -> list[Array]:
    width = -(-len(rows[0].ids) // multiple) * multiple
    ids = np.full((len(rows), width), PAD, np.int64)
    for padded, row in zip(ids, rows, strict=True):
        padded[: len(row.ids)] = row.ids
    feeds = {
        "ids": ids,
        "lengths": np.array([len(row.ids) for row in rows], np.int64),
        "keep": np.concatenate(
            [np.arange(r.kept.start, r.kept.stop) + i * width for i, r in enumerate(rows)]
        ),
    }
    if separator is not None:
        feeds["types"] = (np.arange(width) > (ids == separator).argmax(1)[:, None]).astype(np.int64)
    try:
        output = session.run(feeds)
    except OutOfMemory:
        if len(rows) == 1:
            raise
        halves = (rows[: len(rows) // 2], rows[len(rows) // 2 :])
        return [each for half in halves for each in _run(session, half, multiple, separator)]
    return np.split(output, np.cumsum([len(row.kept) for row in rows])[:-1])
