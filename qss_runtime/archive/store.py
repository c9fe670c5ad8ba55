"""A folder of results, which knows what each was made from."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from qss_runtime.errors import InputError
from qss_runtime.files import write_atomically

RECORDS = ".qss"
RECORD_FORMAT = 1
_UNFINISHED = f".{'[0-9a-f]' * 32}.partial"


class Store:
    """Each result has a record in `.qss/` with a digest of its recipe and one of its own bytes."""

    def __init__(self, folder: Path, suffix: str) -> None:
        self._folder = folder
        self._suffix = suffix

    def path(self, name: str) -> Path:
        return self._folder / (name + self._suffix)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out, and clear away what a killed one left."""
        if self._folder.exists() and not self._folder.is_dir():
            raise InputError(f"{self._folder} is a file: with a folder of inputs, -o names a folder")
        (self._folder / RECORDS).mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._folder / RECORDS / "lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"another qss-run is writing to {self._folder}") from None
        with lock:
            for leftover in self._folder.rglob(_UNFINISHED):
                leftover.unlink()
            yield

    def check_distinct(self, names: Iterable[str]) -> None:
        """Refuse Minutes.txt beside minutes.txt, if this disk does not tell them apart."""
        if not (self._folder / RECORDS.upper()).exists():
            return
        taken: dict[str, str] = {}
        for name in names:
            if (other := taken.setdefault(name.casefold(), name)) != name:
                raise InputError(f"{other} and {name} would have the same result file: rename one")

    def recipe_of(self, name: str) -> str | None:
        """What the result was made from, or None if it is missing or is not as it was written."""
        try:
            record = json.loads(self._record(name).read_bytes())
            whole = record["result"] == sha256(self.path(name).read_bytes()).hexdigest()
            return str(record["recipe"]) if whole and record["format"] == RECORD_FORMAT else None
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def write(self, name: str, recipe: str, result: bytes) -> None:
        # The record goes first, so that after a kill every result that exists is known to be finished.
        record = {"format": RECORD_FORMAT, "recipe": recipe, "result": sha256(result).hexdigest()}
        write_atomically(self._record(name), json.dumps(record).encode())
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path(name), result)

    def discard(self, name: str) -> None:
        """Remove a result that is out of date, unless someone has edited it."""
        if self.recipe_of(name) is not None:
            self.path(name).unlink()
        self._record(name).unlink(missing_ok=True)

    def _record(self, name: str) -> Path:
        return self._folder / RECORDS / sha256(ascii(name + self._suffix).encode()).hexdigest()
