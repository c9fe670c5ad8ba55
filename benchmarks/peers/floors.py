"""This machine's int8 arithmetic and memory bandwidth, and what QSS's model calls ask of each."""

import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from qss_runtime.model.sessions import Call, Session, ort

_TRIALS = 5


def _best_rate(work: Callable[[int], object], amount: float, threads: int) -> float:
    """`amount` a second, with one `work` on each thread at once."""
    times = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(_TRIALS):
            began = time.perf_counter()
            list(pool.map(work, range(threads)))
            times.append(time.perf_counter() - began)
    return amount * threads / min(times)


def int8_rate(threads: int) -> float:
    """Operations a second in onnxruntime's bare u8 × s8 product, at a feed-forward layer's shape."""
    rows, inner, columns, repeats = 512, 1024, 4096, 20
    rng, helper = np.random.default_rng(0), onnx.helper
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["x", "w"], ["y"])],
        "product",
        [helper.make_tensor_value_info("x", onnx.TensorProto.UINT8, [rows, inner])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.INT32, [rows, columns])],
        [onnx.numpy_helper.from_array(rng.integers(-63, 64, (inner, columns), np.int8), "w")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    session = ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    feeds = {"x": rng.integers(0, 256, (rows, inner), np.uint8)}

    def work(_: int) -> None:
        for _ in range(repeats):
            session.run(None, feeds)

    return _best_rate(work, 2 * rows * inner * columns * repeats, threads)


def bandwidth(threads: int) -> float:
    """Bytes a second in reading 1 GiB, which no cache holds."""
    parts = np.ones((threads, 2**30 // threads), np.uint8)
    return _best_rate(lambda thread: parts[thread].max(), parts.shape[1], threads)


@cache
def _int8_weights(path: Path) -> int:
    graph = onnx.load(path, load_external_data=False).graph
    sizes = {t.name: prod(t.dims) for t in graph.initializer if t.data_type == onnx.TensorProto.INT8}
    products = [node for node in graph.node if node.op_type.startswith("MatMulInteger")]
    return sum(sizes.get(node.input[1], 0) for node in products)


class Trace:
    """Notes each model call on a CPU: when it ended, its graph, its rows and the cache bytes it read."""

    def __init__(self) -> None:
        self._calls: list[tuple[float, Session, int, int]] = []
        self._paths: dict[Session, Path] = {}
        open_graph, encode, step = Session.__init__, Session.run, Call.run

        def traced_open(session: Session, path: Path, *arguments: Any, **options: Any) -> None:
            open_graph(session, path, *arguments, **options)
            self._paths[session] = path

        def traced_encode(session: Session, feeds: Any) -> Any:
            output = encode(session, feeds)
            self._calls.append((time.perf_counter(), session, int(feeds["lengths"].sum()), 0))
            return output

        def traced_step(call: Call) -> None:
            step(call)
            self._calls.append((time.perf_counter(), call._session, *_rows_and_cache(call)))

        Session.__init__, Session.run, Call.run = traced_open, traced_encode, traced_step

    def demands(self) -> list[tuple[float, int, int]]:
        """Each call's time, int8 operations and bytes read. Attention's arithmetic is not counted."""
        weights = {session: _int8_weights(path) for session, path in self._paths.items()}
        return [(at, 2 * rows * weights[own], weights[own] + read) for at, own, rows, read in self._calls]


def _rows_and_cache(call: Call) -> tuple[int, int]:
    buffers = call.buffers
    if "control" not in buffers:
        return buffers["states"].shape[0], 0
    control = buffers["control"].owner  # [spans, rows, 5]; the last column is the span's source tokens
    caches, width = sum(name.startswith("source.") for name in buffers), buffers["past.0.k"].shape[2]
    return prod(control.shape[:2]), int(control[:, 0, 4].sum()) * caches * width


if __name__ == "__main__":
    count = json.load(sys.stdin)["threads"]
    print(json.dumps({"operations": int8_rate(count), "bytes": bandwidth(count)}))
