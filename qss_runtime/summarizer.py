"""The library's entry point."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event

from qss_runtime.errors import Cancelled, InputError, QssError, UsageError
from qss_runtime.meeting import PIECE_WORDS, Meeting
from qss_runtime.model.folder import Model
from qss_runtime.pipeline import stages
from qss_runtime.pipeline.batch import Batch
from qss_runtime.pipeline.job import Job, Prepared
from qss_runtime.pipeline.writing import Writer
from qss_runtime.read import check_summarisable, read_document
from qss_runtime.request import Device, Options, Progress, Request
from qss_runtime.results import Pair, Result
from qss_runtime.turns import Document, Turn

_GPU_BATCH = 16
_REMEMBERED = 4
_POLL_SECONDS = 0.05
_USUAL = Options()

_Message = tuple[int, Pair | Progress | Result | QssError]


class Summarizer:
    """A loaded model. Share one between threads: jobs take turns, and each uses all the cores.

    Callbacks run on the thread that made the call.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        device: Device = "auto",
        threads: int | None = None,
        progress: bool = False,
    ) -> None:
        """`model` is a folder from `qss-export`. `progress` shows the first run's download on stderr."""
        self._model = Model(model, device, threads, progress)
        self._writer = Writer(self._model)
        self._worker = ThreadPoolExecutor(1, "qss")  # CUDA graphs belong to the thread that recorded them
        self._process = os.getpid()
        self._meetings: dict[tuple[tuple[Turn, ...], int], Prepared] = {}
        self.device: str = self._model.place
        self.model_name = f"{self._model.manifest.name} ({self._model.precision})"
        self.batch_size = _GPU_BATCH if self.device == "cuda" else 1
        """How many requests are worth passing to `run_batch` at once."""

    def load(self) -> None:
        """Open every graph now, so that the first job is as quick as the rest."""
        self._submit(self._model.load).result()

    def forget(self) -> None:
        """Let go of the documents that are remembered for further questions."""
        self._meetings.clear()

    def suggest(
        self,
        document: Document,
        k: int | None = None,
        *,
        options: Options = _USUAL,
        overview: bool = False,
        on_progress: Callable[[Progress], None] | None = None,
        cancel: Event | None = None,
    ) -> Result:
        """Suggest `k` questions, or one for each topic, and answer them."""
        return self.run(Request(document, k, (), overview, options, on_progress=on_progress, cancel=cancel))

    def ask(
        self,
        document: Document,
        questions: str | Sequence[str],
        *,
        options: Options = _USUAL,
        on_progress: Callable[[Progress], None] | None = None,
        cancel: Event | None = None,
    ) -> Result:
        """One pair for each question. Its summary is None if the document does not answer it."""
        asked = (questions,) if isinstance(questions, str) else tuple(questions)
        if not asked:
            raise UsageError("give at least one question")
        return self.run(
            Request(document, None, asked, options=options, on_progress=on_progress, cancel=cancel)
        )

    def run(self, request: Request) -> Result:
        (outcome,) = self.run_batch([request])
        if isinstance(outcome, QssError):
            raise outcome
        return outcome

    def run_batch(self, requests: Sequence[Request]) -> list[Result | QssError]:
        """Each request's result or error. On a GPU they share batches."""
        outcomes = {n: each for n, each in self._messages(requests) if isinstance(each, Result | QssError)}
        return [outcomes[number] for number in range(len(requests))]

    def stream(self, request: Request) -> Iterator[Pair]:
        """The pairs as they are ready. Closing the iterator stops the job."""
        with closing(self._messages([request])) as messages:
            for _, message in messages:
                if isinstance(message, QssError):
                    raise message
                if isinstance(message, Pair):
                    yield message

    def _submit(self, work: Callable[[], None]) -> Future[None]:
        if os.getpid() != self._process:
            raise UsageError("a Summarizer's threads do not survive a fork: create it in the child process")
        return self._worker.submit(work)

    def _messages(self, requests: Sequence[Request]) -> Generator[_Message, None, None]:
        """What the worker has to say. However the caller leaves, the worker stops."""
        inbox: SimpleQueue[_Message | None] = SimpleQueue()
        left = Event()
        work = self._submit(partial(self._work, requests, inbox.put, left))
        work.add_done_callback(lambda _: inbox.put(None))
        try:
            while True:
                with suppress(Empty):
                    message = inbox.get(timeout=_POLL_SECONDS)
                    if message is None:
                        break
                    request, content = requests[message[0]], message[1]
                    if isinstance(content, Pair) and request.on_pair:
                        request.on_pair(content)
                    elif isinstance(content, Progress) and request.on_progress:
                        request.on_progress(content)
                    yield message
                if all(map(_is_cancelled, requests)) and work.cancel():  # it was still waiting its turn
                    yield from ((number, _cancelled()) for number in range(len(requests)))
                    return
            work.result()
        finally:
            left.set()

    def _work(self, requests: Sequence[Request], send: Callable[[_Message], None], left: Event) -> None:
        def tell(number: int, content: Pair | Progress) -> None:
            send((number, content))

        def stopped(request: Request) -> bool:
            return left.is_set() or _is_cancelled(request)

        for start in range(0, len(requests), self.batch_size):
            batches: dict[Options, dict[int, Job]] = {}
            for number, request in enumerate(requests[start : start + self.batch_size], start):
                try:
                    job = Job(
                        request, self._prepared(request), partial(tell, number), partial(stopped, request)
                    )
                    batches.setdefault(request.options, {})[number] = job
                except QssError as error:
                    send((number, error))
            for options, jobs in batches.items():
                failure = None
                try:
                    stages.run(Batch(self._model, self._writer, list(jobs.values()), options))
                except QssError as error:
                    failure = error.with_traceback(None)  # whose frames would keep a wave's memory
                for number, job in jobs.items():
                    send((number, _cancelled() if job.stopped() else failure or self._result(job)))
                    job.suggested.clear()  # its drafts point back at it, and would wait for the collector

    def _prepared(self, request: Request) -> Prepared:
        """The last few documents are remembered, so that another question skips their preparation."""
        turns = tuple(read_document(request.document))
        check_summarisable(turns)
        for ranges in request.spans:
            if not ranges or not all(0 <= first <= last and first < len(turns) for first, last in ranges):
                raise UsageError(f"a span must be ranges of turns from 0 to {len(turns) - 1}, not {ranges}")
        words_each = sum(turn.text.count(" ") + 1 for turn in turns) // (request.k or 1)
        key = (turns, min(PIECE_WORDS, max(words_each, 1)) if request.options.raw else PIECE_WORDS)
        prepared = self._meetings.pop(key, None) or Prepared(Meeting(*key))
        if not any(piece.cleaned for piece in prepared.meeting.pieces):
            raise InputError("there is too little to summarise: the text has only fillers and markers")
        self._meetings[key] = prepared
        for oldest in list(self._meetings)[:-_REMEMBERED]:
            self._meetings.pop(oldest, None)  # `forget` may be called from another thread
        return prepared

    def _result(self, job: Job) -> Result:
        request = job.request
        return Result(
            source=request.source or (str(request.document) if isinstance(request.document, Path) else None),
            device=self.device,
            model=self.model_name,
            pairs=tuple(job.pairs),
            overview=tuple(job.overview),
            notes=tuple(job.notes),
            transcript=job.meeting.turns,
        )


def _is_cancelled(request: Request) -> bool:
    return request.cancel is not None and request.cancel.is_set()


def _cancelled() -> Cancelled:
    return Cancelled("the job was cancelled")
