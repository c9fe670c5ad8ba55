"""An open model folder: its sessions and tokenizers, loaded when first needed."""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from threading import RLock
from typing import TypeVar, get_args

from qss_runtime.errors import ModelError, UsageError
from qss_runtime.model import manifest
from qss_runtime.model.cache import default_folder
from qss_runtime.model.cores import usable_cores
from qss_runtime.model.manifest import Part
from qss_runtime.model.sessions import Place, Session, cuda_problem
from qss_runtime.model.vocabulary import Vocabulary
from qss_runtime.request import Device, checked_count

_MOST_WORKERS = 4
_MOST_THREADS = 1024
_T = TypeVar("_T")
_R = TypeVar("_R")
_USES = {
    "locator": "a turn filter; use --spans uniform or --fast",
    "ranker": "a ranker, which --ask needs",
    "entailment": "an entailment model, which the checks need; use --raw",
}


class Model:
    """Everything in one folder, on one device."""

    def __init__(
        self, folder: str | Path | None, device: Device, threads: int | None, progress: bool
    ) -> None:
        if device not in get_args(Device):
            raise UsageError(f"device must be one of {', '.join(get_args(Device))}, not {device!r}")
        threads = checked_count("threads", threads, _MOST_THREADS)
        if device == "cuda" and (problem := cuda_problem()):
            raise ModelError(f"CUDA cannot be used: {problem}")
        if folder is None:
            cuda = device != "cpu" and not cuda_problem()
            folder = default_folder("float16" if cuda else "int8", progress=progress)
        self.folder = Path(folder)
        self.manifest = manifest.read(self.folder)
        self.precision = self.manifest.precision
        if device == "cuda" and self.precision == "int8":
            raise ModelError(f"{folder} is an int8 model, for CPUs; export one with --precision float16")
        on_cpu = device == "cpu" or self.precision == "int8" or cuda_problem()
        self.place: Place = "cpu" if on_cpu else "cuda"
        self._check_sizes()
        self._threads = min(threads or usable_cores(), os.cpu_count() or 1)
        self._workers = min(self._threads, _MOST_WORKERS) if on_cpu else 1
        self._pool = ThreadPoolExecutor(self._workers, "qss-encoder")
        self._sessions: dict[str, Session] = {}
        self._passed: set[str] = set()
        self._opening: dict[str, RLock] = {}
        self._vocabularies: dict[str, Vocabulary] = {}
        self._checked: set[str] = set()

    def part(self, role: str) -> Part:
        if role not in self.manifest.parts:
            raise ModelError(f"the model in {self.folder} was exported without {_USES.get(role, role)}")
        return self.manifest.parts[role]

    def vocabulary(self, role: str) -> Vocabulary:
        name = self.part(role).tokenizer
        with self._opening.setdefault(name, RLock()):
            if name not in self._vocabularies:
                self._vocabularies[name] = Vocabulary(self._file(name))
        return self._vocabularies[name]

    def session(self, role: str, graph: str = "encoder") -> Session:
        name = f"{role}.{graph}.onnx"
        with self._opening.setdefault(name, RLock()):
            if name not in self._sessions:
                self._sessions[name] = self._open(role, graph)
        return self._sessions[name]

    def session_in_passing(self, role: str) -> Session:
        """An encoder that a job needs only at its start. A CPU keeps it once a second job has come."""
        if self.place == "cuda" or role in self._passed or f"{role}.encoder.onnx" in self._sessions:
            return self.session(role)
        self._passed.add(role)
        return self._open(role, "encoder", own_arena=True)

    def load(self, roles: Container[str] | None = None, stopped: Callable[[], bool] = lambda: False) -> None:
        """Open these parts, or all. The encoder comes last, since a job that is under way opens it first."""
        for role, part in self.manifest.parts.items():
            for graph in ("step", "source", "encoder") if part.decoder else ("encoder",):
                if (roles is None or role in roles) and not stopped():
                    self.session(role, graph)
                    self.vocabulary(role)

    def load_ahead(self, roles: Container[str], stopped: Callable[[], bool]) -> None:
        """Have one worker open parts while the others encode. A failure comes again when the part is used."""
        if self._workers > 1:
            self._pool.submit(self.load, roles, stopped)

    def map(self, role: str, graph: str, work: Callable[[_T], _R], items: Iterable[_T]) -> Iterator[_R]:
        """Calls to one graph, in order. Work that has not begun is dropped if the caller stops."""
        if self._callers(role, graph) == 1:
            yield from map(work, items)
            return
        futures = [self._pool.submit(work, item) for item in items][::-1]
        try:
            while futures:
                yield futures.pop().result()
        finally:
            wait([future for future in futures if not future.cancel()])

    def _open(self, role: str, graph: str, *, own_arena: bool = False) -> Session:
        self._file(f"{role}.weights")
        threads = self._threads - self._callers(role, graph) + 1 if self.place == "cpu" else 1
        path = self._file(f"{role}.{graph}.onnx")
        return Session(path, self.place, threads, replay=graph == "step", own_arena=own_arena)

    def _callers(self, role: str, graph: str) -> int:
        """How many calls run side by side, which wastes less than one call spread over the cores.

        Spans and windows are few and long, so the last would run alone unless threads are left to help it.
        """
        few = graph == "source" or self.part(role).reach
        return 1 if graph == "step" or (few and self._threads == self._workers) else self._workers

    def _check_sizes(self) -> None:
        for name, file in self.manifest.files.items():
            path = self.folder / name
            if not path.is_file():
                raise manifest.damaged(self.folder, f"{name} is missing")
            if path.stat().st_size != file.size:
                raise manifest.damaged(
                    self.folder, f"{name} has {path.stat().st_size} bytes, not {file.size}"
                )

    def _file(self, name: str) -> Path:
        path = self.folder / name
        with self._opening.setdefault(name, RLock()):
            if name not in self._checked:
                if name not in self.manifest.files or manifest.describe(path) != self.manifest.files[name]:
                    raise manifest.damaged(self.folder, f"{name} does not match its checksum")
                self._checked.add(name)
        return path
