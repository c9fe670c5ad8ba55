"""One model that turns files' bytes into their results, in this process or as a Ray actor."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

from qss_runtime.archive.job import Job, ModelChoice
from qss_runtime.errors import InputError, ModelError, QssError
from qss_runtime.read import read_bytes
from qss_runtime.request import Request

Outcome = bytes | QssError


class Source(NamedTuple):
    name: str
    data: bytes

    def request(self, job: Job) -> Request:
        return job.request(read_bytes(self.data), self.name)


class Engine(NamedTuple):
    """What a worker turned out to run on."""

    model: str
    weights: str
    device: str
    batch_size: int


class Workers(Protocol):
    def engine(self) -> Engine: ...

    def run(self, sources: Iterable[Source]) -> Iterator[tuple[Source, Outcome]]:
        """Each source's outcome, in any order. Only a few sources are held at a time."""


class Worker:
    def __init__(self, job: Job, choice: ModelChoice, *, progress: bool = False) -> None:
        self._job = job
        self._summarizer = choice.open(progress=progress)
        self._weights = choice.weights()

    def engine(self) -> Engine:
        summarizer = self._summarizer
        return Engine(summarizer.model_name, self._weights, summarizer.device, summarizer.batch_size)

    def run(self, sources: Iterable[Source]) -> Iterator[tuple[Source, Outcome]]:
        remaining = iter(sources)
        while batch := list(islice(remaining, self._summarizer.batch_size)):
            yield from zip(batch, self.run_batch(batch), strict=True)

    def run_batch(self, sources: Sequence[Source]) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}
        requests: dict[int, Request] = {}
        for index, source in enumerate(sources):
            try:
                requests[index] = source.request(self._job)
            except InputError as error:
                outcomes[index] = error
        results = self._summarizer.run_batch(list(requests.values())) if requests else []
        for index, result in zip(requests, results, strict=True):
            if isinstance(result, ModelError):
                raise result  # no fault of this file, and the next would fail too
            if isinstance(result, QssError):
                outcomes[index] = result
            else:
                outcomes[index] = self._job.render([result]).encode(errors="replace")
        return [outcomes[index] for index in range(len(sources))]
