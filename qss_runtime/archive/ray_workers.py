"""Ray actors with one model each. Files and results travel through Ray, so no disk need be shared."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import ray
from ray.exceptions import RayActorError, RayError, RayTaskError

from qss_runtime.archive.job import Job, ModelChoice
from qss_runtime.archive.worker import Engine, Outcome, Source, Worker
from qss_runtime.errors import ModelError, QssError

THREADS = 2
"""The cores of a CPU worker, unless the user says otherwise."""
RETRIES = 3


class QssWorker:
    """It opens its model on the first call, since an error in an actor's constructor loses its type."""

    def __init__(self, job: Job, choice: ModelChoice) -> None:
        self._job = job
        self._choice = choice

    @cached_property
    def _worker(self) -> Worker:
        return Worker(self._job, self._choice)

    def engine(self) -> Engine:
        return self._worker.engine()

    def run_batch(self, sources: Sequence[Source]) -> list[Outcome]:
        return self._worker.run_batch(sources)


class RayWorkers:
    """`count` workers, or as many as the cluster holds, but never more than `most`."""

    def __init__(self, job: Job, choice: ModelChoice, *, count: int | None, most: int) -> None:
        nodes = ray.nodes()  # type: ignore[no-untyped-call]
        choice, needs, count = plan([node["Resources"] for node in nodes if node["Alive"]], choice, count)
        actor: Any = ray.remote(QssWorker).options(max_restarts=-1, max_task_retries=RETRIES, **needs)
        self._actors = [actor.remote(job, choice) for _ in range(min(count, most))]
        # A worker is free once it has opened its model, so one that is still waiting for room gets no files.
        self._calls: dict[Any, tuple[Any, list[Source]]] = {
            actor.engine.remote(): (actor, []) for actor in self._actors
        }

    def engine(self) -> Engine:
        [ready], _ = ray.wait(list(self._calls))
        try:
            engine: Engine = ray.get(ready)
        except RayError as error:
            raise _as_model_error(error) from error
        return engine

    def run(self, sources: Iterable[Source]) -> Iterator[tuple[Source, Outcome]]:
        remaining, engine = iter(sources), self.engine()
        following = list(islice(remaining, engine.batch_size))
        while following or any(batch for _, batch in self._calls.values()):
            [ready], _ = ray.wait(list(self._calls))
            actor, batch = self._calls.pop(ready)
            try:
                answer = ray.get(ready)
            except RayError as error:
                if not batch or not isinstance(error, RayActorError):
                    raise _as_model_error(error) from error
                answer = [ModelError(f"its worker died {RETRIES + 1} times")] * len(batch)
            if not batch and answer != engine:
                raise ModelError("the Ray workers differ in model or device: give every node the same")
            if following:
                self._calls[actor.run_batch.remote(following)] = (actor, following)
            if batch:
                yield from zip(batch, answer, strict=True)
            following = list(islice(remaining, engine.batch_size))


def plan(
    nodes: Sequence[dict[str, float]], choice: ModelChoice, count: int | None
) -> tuple[ModelChoice, dict[str, float], int]:
    """Each worker's model and resources, and how many workers there are: one a GPU if there are any."""
    choice = replace(choice, model=choice.model and choice.model.absolute())
    gpus = int(sum(node.get("GPU", 0) for node in nodes))
    if choice.device == "cuda" and not gpus:
        raise ModelError("the Ray cluster has no GPU: use --device cpu")
    if gpus and choice.device != "cpu":
        return choice, {"num_gpus": 1, "num_cpus": 0}, min(count or gpus, gpus)
    cores = [int(node.get("CPU", 0)) for node in nodes]
    if not any(cores):
        raise ModelError("the Ray cluster has no CPU to give a worker: add a node")
    threads = choice.threads or min(max(sum(cores) // count, 1) if count else THREADS, max(cores))
    reserved = min(threads, max(cores))
    room = sum(node // reserved for node in cores)
    return replace(choice, device="cpu", threads=threads), {"num_cpus": reserved}, min(count or room, room)


def _as_model_error(error: RayError) -> ModelError:
    cause = error.cause if isinstance(error, RayTaskError) else None
    if isinstance(cause, QssError):
        return ModelError(f"on a Ray worker: {cause}")
    last_line = str(cause or error).strip().rpartition("\n")[2]
    return ModelError(f"a Ray worker failed ({last_line}): check that every node has this version of QSS")
