"""The peers' own virtual environment and their copies of the model, made once in a cache folder."""

import hashlib
import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import click

from peers.processes import timed, worker
from qss_export.catalog import DEFAULTS

_REQUIREMENTS = Path(__file__).with_name("requirements.txt")


class Peers:
    """Each part is made on first use, and again when what it is made from changes."""

    def __init__(self, cache: Path, weights: Path | None) -> None:
        """`weights` is a transformers BART folder, in place of the shipped generator."""
        self._cache, self._weights = cache, weights

    def python(self) -> Path:
        def install(folder: Path) -> None:
            timed([sys.executable, "-m", "venv", folder])
            timed([folder / "bin/python", "-m", "pip", "install", "-r", _REQUIREMENTS])

        return self._made("env", _digest(_REQUIREMENTS), install) / "bin/python"

    def model(self, peer: str) -> Path:
        if peer == "transformers":
            return self._weights or self._made(
                peer, self._source(), lambda to: worker("merge", {"folder": to})
            )

        def convert(folder: Path) -> None:
            timed([self.python(), "-m", "peers.convert", peer, self.model("transformers"), folder])

        return self._made(peer, self._source() + _digest(_REQUIREMENTS), convert)

    def _source(self) -> str:
        generator = DEFAULTS["generator"]
        if self._weights:
            return json.dumps(
                [(str(p.resolve()), p.stat().st_mtime) for p in sorted(self._weights.iterdir())]
            )
        return generator.revision + _digest(generator.adapter)

    def _made(self, name: str, source: str, make: Callable[[Path], object]) -> Path:
        folder, stamp = self._cache / name, self._cache / f"{name}.made"
        if not (folder.is_dir() and stamp.is_file() and stamp.read_text() == source):
            if folder.exists() and not stamp.exists():
                raise click.ClickException(f"{folder} is not the benchmark's: name another --cache")
            click.echo(f"Making {folder}", err=True)
            self._cache.mkdir(parents=True, exist_ok=True)
            stamp.write_text("unfinished")
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            stamp.write_text(source)
        return folder


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
