"""A folder of documents to a folder of results, resuming where an earlier run stopped."""

import errno
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from qss_runtime.archive.job import Job, ModelChoice
from qss_runtime.archive.listing import list_inputs
from qss_runtime.archive.store import Store
from qss_runtime.archive.worker import Engine, Source, Worker, Workers
from qss_runtime.command import require_extra, say, stopping_at_once
from qss_runtime.errors import InputError, QssError
from qss_runtime.read import MAX_BYTES
from qss_runtime.render.formats import SUFFIXES
from qss_runtime.render.terminal import Bar


def run_folder(
    inputs: Sequence[Path],
    out: Path,
    job: Job,
    choice: ModelChoice,
    *,
    ray: str | None = None,
    workers: int | None = None,
) -> bool:
    """Write one result for each file. Returns whether all files could be used."""
    files = list_inputs(inputs, out)
    store = Store(out, SUFFIXES[job.format][0])
    originals = set(map(os.path.realpath, files.values()))  # Path.resolve raises on a loop of links
    for name in files:
        if os.path.realpath(store.path(name)) in originals:
            raise InputError(
                f"{store.path(name)} is an input and would be overwritten: give -o another folder"
            )

    with store.locked():
        store.check_distinct(files)
        run = _Run(files, store, job)
        sources = run.sources()
        # No model is opened, or downloaded, until one file is known to need it.
        if first := next(filter(run.is_usable, sources), None):
            with _workers(job, choice, ray, workers, len(files)) as team:
                run.finish(chain([first], sources), team)
    tally = run.tally
    say(f"{out}: {tally['written']} written, {tally['kept']} already done, {tally['failed']} failed.")
    return not tally["failed"]


@contextmanager
def _workers(
    job: Job, choice: ModelChoice, ray: str | None, count: int | None, files: int
) -> Iterator[Workers]:
    if ray is None:
        with stopping_at_once():
            yield Worker(job, choice, progress=True)
        return
    from qss_runtime.archive.cluster import connected

    with require_extra("ray"), connected(ray):
        from qss_runtime.archive.ray_workers import RayWorkers

        yield RayWorkers(job, choice, count=count, most=files)


class _Run:
    def __init__(self, files: Mapping[str, Path], store: Store, job: Job) -> None:
        self.tally: Counter[str] = Counter()
        self._files = files
        self._store = store
        self._job = job
        self._method = (version("qss"), job)
        self._bar: Bar | None = None

    def sources(self) -> Iterator[Source]:
        for name, path in self._files.items():
            try:
                if path.exists() and not path.is_file():
                    self._fail(name, "cannot be listed" if path.is_dir() else "not a regular file")
                    continue
                with path.open("rb") as file:
                    # The reader refuses one byte too many. Asking for the limit itself would reserve it.
                    data = file.read(min(path.stat().st_size, MAX_BYTES + 1))
            except OSError as error:
                self._fail(name, f"cannot be read: {error.strerror}")
            else:
                yield Source(name, data)

    def is_usable(self, source: Source) -> bool:
        try:
            source.request(self._job)
        except InputError as error:
            self._refuse(source.name, error)
            return False
        return True

    def finish(self, sources: Iterator[Source], workers: Workers) -> None:
        engine = workers.engine()
        say(f"Using {engine.model} on {engine.device}.")
        with Bar(files=len(self._files) - self.tally.total()) as self._bar:
            for source, outcome in workers.run(self._unfinished(sources, engine)):
                if isinstance(outcome, QssError):
                    self._refuse(source.name, outcome)
                else:
                    self._write(source, engine, outcome)

    def _unfinished(self, sources: Iterator[Source], engine: Engine) -> Iterator[Source]:
        for source in sources:
            if self._store.recipe_of(source.name) == self._recipe(source, engine):
                self._count("kept")
            else:
                self._store.discard(source.name)
                yield source

    def _recipe(self, source: Source, engine: Engine) -> str:
        """A digest of all that decides a result."""
        method = ascii((self._method, engine.model, engine.weights, engine.device))
        return sha256(method.encode() + source.data).hexdigest()

    def _write(self, source: Source, engine: Engine, result: bytes) -> None:
        try:
            self._store.write(source.name, self._recipe(source, engine), result)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EROFS):
                raise
            self._fail(source.name, f"cannot write {self._store.path(source.name)}: {error.strerror}")
        else:
            self._count("written")

    def _refuse(self, name: str, error: QssError) -> None:
        self._store.discard(name)
        self._fail(name, str(error))

    def _fail(self, name: str, cause: str) -> None:
        (self._bar.say if self._bar else say)(f"Error: {self._files[name]}: {cause}")
        self._count("failed")

    def _count(self, outcome: str) -> None:
        self.tally[outcome] += 1
        if self._bar:
            self._bar.count_file()
