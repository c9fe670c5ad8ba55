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
    for given in inputs:
        if given.is_dir() and given.resolve() == out.resolve():
            raise InputError(f"{out} holds the inputs: give -o another folder, such as {out / 'results'}")
        root = Path() if len(inputs) == 1 else Path(given.resolve().name)
        for path in _walk(given, {out.resolve()}) if given.is_dir() else [given]:
            name = (given.name if path == given else (root / path.relative_to(given)).as_posix()) or "."
            if files.setdefault(name, path).absolute() != path.absolute():
                raise InputError(f"{files[name]} and {path} would have the same result file: rename one")
    if not files:
        raise InputError(f"there are no files in {', '.join(map(str, inputs))}")
    return files


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """A folder's files, and then its folders'. One that cannot be listed is given itself, to be reported."""
    seen.add(folder.resolve())
    try:
        paths = sorted(path for path in folder.iterdir() if _is_wanted(path.name))
        folders = {path: os.path.isdir(path / RECORDS) for path in paths if path.is_dir()}  # noqa: PTH112
    except OSError:
        yield folder
        return
    yield from (path for path in paths if path not in folders)
    for path, holds_results in folders.items():
        if not holds_results and path.resolve() not in seen:
            yield from _walk(path, seen)


def _is_wanted(name: str) -> bool:
    """Not hidden, not Word's lock file, and not what a file manager leaves."""
    return not name.startswith((".", "~$")) and name.lower() not in _CLUTTER
