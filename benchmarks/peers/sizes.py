"""The bytes that packages and all their dependencies take: python -m peers.sizes REQUIREMENT..."""

import sys
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement


def folder_size(folder: Path) -> int:
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return sum(path.stat().st_size for path in files)


def installed_size(requirements: list[str]) -> int:
    """Compiled bytecode is left out: some installers write it and some do not."""
    todo, seen, files = [Requirement(each) for each in requirements], set(), set()
    while todo:
        wanted = todo.pop()
        package = distribution(wanted.name)
        for extra in ("", *wanted.extras):
            if (package.name, extra) not in seen:
                seen.add((package.name, extra))
                needs = map(Requirement, package.requires or [])
                todo += [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]
        files |= {Path(file.locate()) for file in package.files or [] if file.suffix != ".pyc"}
    return sum(file.stat().st_size for file in files if file.exists())


if __name__ == "__main__":
    print(installed_size(sys.argv[1:]))
