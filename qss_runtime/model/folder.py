"""An open model folder: its sessions and tokenizers, loaded when first needed."""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from threading import Lock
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
        self._opening: dict[str, Lock] = {}
        self._vocabularies: dict[str, Vocabulary] = {}
        self._checked: set[str] = set()

    def part(self, role: str) -> Part:
        if role not in self.manifest.parts:
            raise ModelError(f"the model in {self.folder} was exported without {_USES.get(role, role)}")
        return self.manifest.parts[role]

    def vocabulary(self, role: str) -> Vocabulary:
        name = self.part(role).tokenizer
        with self._opening.setdefault(name, Lock()):
            if name not in self._vocabularies:
                self._vocabularies[name] = Vocabulary(self._file(name))
        return self._vocabularies[name]

    def session(self, role: str, graph: str = "encoder") -> Session:
        name = f"{role}.{graph}.onnx"
        with self._opening.setdefault(name, Lock()):
            if name not in self._sessions:
                self._file(f"{role}.weights")
                others = self._workers - 1 if graph == "encoder" and self._side_by_side(role) else 0
                threads = self._threads - others if self.place == "cpu" else 1
                self._sessions[name] = Session(self._file(name), self.place, threads, replay=graph == "step")
        return self._sessions[name]

    def load(self, roles: Container[str] | None = None) -> None:
        """Open these parts, or all. The encoder comes last, since a job that is under way opens it first."""
        for role, part in self.manifest.parts.items():
            if roles is None or role in roles:
                for graph in ("step", "source", "encoder") if part.decoder else ("encoder",):
                    self.session(role, graph)
                self.vocabulary(role)

    def load_ahead(self, roles: Container[str]) -> None:
        """Have one worker open parts while the others encode. A failure comes again when the part is used."""
        if self._workers > 1:
            self._pool.submit(self.load, roles)

    def map(self, role: str, work: Callable[[_T], _R], items: Iterable[_T]) -> Iterator[_R]:
        """Calls to a part's encoder, in order. Work that has not begun is dropped if the caller stops."""
        if not self._side_by_side(role):
            yield from map(work, items)
            return
        futures = [self._pool.submit(work, item) for item in items][::-1]
        try:
            while futures:
                yield futures.pop().result()
        finally:
            wait([future for future in futures if not future.cancel()])

    def _side_by_side(self, role: str) -> bool:
        """A row on each core wastes less than one row on all, except for a few long windows."""
        return self._workers > 1 and not self.part(role).reach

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
        if name not in self._checked:
            if name not in self.manifest.files or manifest.describe(path) != self.manifest.files[name]:
                raise manifest.damaged(self.folder, f"{name} does not match its checksum")
            self._checked.add(name)
        return path
