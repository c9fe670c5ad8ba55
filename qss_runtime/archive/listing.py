"""Which files an archive run reads, and where their results go."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from qss_runtime.archive.store import RECORDS
from qss_runtime.errors import InputError

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def list_inputs(inputs: Sequence[Path], out: Path) -> dict[str, Path]:
    """Each file by the name that its result takes: its path inside its folder."""
    files: dict[str, Path] = {}
    taken: dict[str, Path] = {}
    for given in inputs:
        for name, path in _named(given, out, alone=len(inputs) == 1):
            # The disk that holds the results may not tell Minutes.txt from minutes.txt.
            other = taken.setdefault(name.casefold(), path)
            if other.resolve() != path.resolve():
                raise InputError(f"{other} and {path} would have the same result file: rename one")
            files[name] = path
    if not files:
        raise InputError(f"there are no files in {', '.join(map(str, inputs))}")
    return files


def _named(given: Path, out: Path, *, alone: bool) -> Iterator[tuple[str, Path]]:
    if not given.is_dir():
        yield given.name, given
        return
    results = out.resolve()
    if given.resolve() == results:
        raise InputError(f"{out} holds the inputs: give -o another folder, such as {out / 'results'}")
    prefix = Path() if alone else Path(given.resolve().name)
    for parent, folders, names in os.walk(given, onerror=_raise):
        here = Path(parent)
        folders[:] = sorted(
            name
            for name in filter(_is_wanted, folders)
            if (here / name).resolve() != results and not (here / name / RECORDS).is_dir()
        )
        for name in sorted(filter(_is_wanted, names)):
            yield (prefix / here.relative_to(given) / name).as_posix(), here / name


def _is_wanted(name: str) -> bool:
    """Not hidden, not Word's lock file, and not what a file manager leaves."""
    return not name.startswith((".", "~$")) and name.lower() not in _CLUTTER


def _raise(error: OSError) -> None:
    raise error
