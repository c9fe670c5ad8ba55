"""The queue between the event loop and the model."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import replace
from threading import Event
from time import monotonic
from typing import TYPE_CHECKING

import anyio
from starlette.exceptions import HTTPException

from qss_runtime.request import Progress, Request
from qss_runtime.results import Pair, Result
from qss_runtime.serve.metrics import Metrics

if TYPE_CHECKING:
    from qss_runtime.summarizer import Summarizer

Update = Progress | Pair | Result


class _Job:
    def __init__(self, request: Request, *, streaming: bool) -> None:
        loop = asyncio.get_running_loop()
        self.updates: asyncio.Queue[Update | Exception] = asyncio.Queue()
        self.cancel = Event()
        self.since = monotonic()

        def post(update: Update) -> None:
            loop.call_soon_threadsafe(self.updates.put_nowait, update)

        listener = post if streaming else None
        self.request = replace(request, cancel=self.cancel, on_pair=listener, on_progress=listener)


class Jobs:
    """Runs one batch at a time, made of whichever jobs are waiting. Only the event loop touches its state."""

    def __init__(self, summarizer: "Summarizer", *, time_limit: float, metrics: Metrics) -> None:
        self._summarizer = summarizer
        self._time_limit = time_limit
        self._metrics = metrics
        self._waiting: list[_Job] = []
        self._running: list[_Job] = []
        self._arrival = asyncio.Event()
        metrics.waiting.set_function(lambda: len(self._waiting))
        metrics.running.set_function(lambda: len(self._running))

    async def updates(self, request: Request, *, streaming: bool) -> AsyncGenerator[Update, None]:
        """Ends with the Result, after progress and pairs if `streaming`. Closing it cancels the job."""
        job = _Job(request, streaming=streaming)
        self._waiting.append(job)
        self._arrival.set()
        outcome = "cancelled"
        try:
            while outcome != "done":
                update = await job.updates.get()
                if isinstance(update, Exception):
                    outcome = "timed_out" if isinstance(update, HTTPException) else "failed"
                    raise update
                if isinstance(update, Result):
                    outcome = "done"
                yield update
        finally:
            job.cancel.set()
            if job in self._waiting:
                self._waiting.remove(job)
            self._metrics.jobs.labels(outcome).inc()

    async def work(self) -> None:
        """Run for as long as the service does."""
        while True:
            while not self._waiting:
                self._arrival.clear()
                await self._arrival.wait()
            await self._run_batch()

    async def _run_batch(self) -> None:
        size = self._summarizer.batch_size
        self._running, self._waiting = self._waiting[:size], self._waiting[size:]
        for job in self._running:
            self._metrics.wait_seconds.observe(monotonic() - job.since)
        timer = asyncio.get_running_loop().call_later(self._time_limit, self._expire)
        with self._metrics.batch_seconds.time():
            outcomes = await anyio.to_thread.run_sync(self._outcomes, [job.request for job in self._running])
        timer.cancel()
        for job, outcome in zip(self._running, outcomes, strict=True):
            job.updates.put_nowait(outcome)
        self._running = []

    def _outcomes(self, requests: list[Request]) -> list[Result | Exception]:
        try:
            return list(self._summarizer.run_batch(requests))
        except Exception as error:  # noqa: BLE001  the clients are told, and the service goes on
            return [error] * len(requests)
        finally:
            self._summarizer.forget()  # a service keeps no text

    def _expire(self) -> None:
        for job in self._running:
            job.updates.put_nowait(
                HTTPException(504, f"the job passed its time limit of {self._time_limit:g} s")
            )
            job.cancel.set()
