"""QSS through its Python API: python -m peers.product, with a JSON job on standard input.

The job's `batches` run in turn on one loaded model. Each is a list of requests.
"""

import json
import sys
import time
from bisect import bisect_right
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from qss_runtime import Options, QssError, Request, Summarizer


def run_batch(summarizer: Summarizer, requests: list[dict[str, Any]]) -> dict[str, Any]:
    began = time.perf_counter()
    marks, ready = [(began, "reading")], []
    made = [
        Request(
            Path(request["document"]),
            k=request.get("k"),
            questions=tuple(request.get("questions", ())),
            spans=tuple(request.get("spans", ())),
            options=Options(**request.get("options", {})),
            on_pair=lambda _: ready.append(time.perf_counter() - began),
            on_progress=lambda progress: marks.append((time.perf_counter(), progress.stage)),
        )
        for request in requests
    ]
    results = summarizer.run_batch(made)
    marks.append((time.perf_counter(), "done"))
    for result in results:
        if isinstance(result, QssError):
            raise result
    pairs = results[0].to_dict()["pairs"]
    return {"job": marks[-1][0] - began, "first": ready[0], "pairs": pairs, "marks": marks}


def stages(
    marks: list[tuple[float, str]], demands: list[tuple[float, int, int]], rates: dict[str, float]
) -> dict[str, Any]:
    """Each stage's seconds, and its floor: the slower of arithmetic and memory, summed over its calls."""
    found: dict[str, dict[str, float]] = defaultdict(
        lambda: {"seconds": 0.0, "arithmetic": 0.0, "memory": 0.0}
    )
    for (start, stage), (end, _) in pairwise(marks):
        found[stage]["seconds"] += end - start
    for at, operations, read in demands:
        if marks[0][0] <= at < marks[-1][0]:
            stage = marks[bisect_right(marks, at, key=lambda mark: mark[0]) - 1][1]
            seconds, bound = max(
                (operations / rates["operations"], "arithmetic"), (read / rates["bytes"], "memory")
            )
            found[stage][bound] += seconds
    return found


def main() -> None:
    job = json.load(sys.stdin)
    trace = None
    if job.get("rates"):
        from peers.floors import Trace

        trace = Trace()
    began = time.perf_counter()
    summarizer = Summarizer(job["model"], device=job["device"], threads=job["threads"])
    summarizer.load()
    loading = time.perf_counter() - began
    batches = [run_batch(summarizer, requests) for requests in job["batches"]]
    for batch in batches:
        batch["stages"] = stages(batch.pop("marks"), trace.demands() if trace else [], job.get("rates"))
    print(json.dumps({"loading": loading, "batches": batches}))


if __name__ == "__main__":
    main()
