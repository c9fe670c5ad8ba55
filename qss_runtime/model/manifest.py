"""The manifest: all that the runtime knows about a model folder."""

import hashlib
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
import xxhash

from qss_runtime.errors import ModelError
from qss_runtime.request import MAX_BEAMS
from qss_runtime.text import OPENINGS

FORMAT = 2
MANIFEST = "manifest.json"
TASKS = (*OPENINGS, "query")
MAX_ROWS = MAX_BEAMS
"""The most rows that one span can have in a decoder step."""
CANDIDATES = 16
"""How many of each row's next tokens a decoder step returns."""

Precision = Literal["int8", "float16", "float32"]


class Decoder(msgspec.Struct, frozen=True):
    layers: int
    heads: int
    width: int
    length: int
    openings: dict[str, str]
    """The tasks that it can do, and the words that start each."""
    tile: int = 0
    """Tokens in each tile of a source's keys and values, or 0 where sources are padded to one length."""

    def caches(self, kind: Literal["source", "past"]) -> list[str]:
        """The step graph's inputs for cross-attention or for self-attention."""
        return [f"{kind}.{layer}.{part}" for layer in range(self.layers) for part in "kv"]


class Part(msgspec.Struct, frozen=True, omit_defaults=True):
    """One network. Its files are `ROLE.weights` and `ROLE.GRAPH.onnx`."""

    tokenizer: str
    length: int
    """The most tokens in one encoder row."""
    reach: int = 0
    """Tokens that attention sees on each side, or 0 for all of them."""
    labels: list[str] = []
    decoder: Decoder | None = None


class File(msgspec.Struct, frozen=True):
    size: int
    xxh3: str


class Manifest(msgspec.Struct, frozen=True):
    format: int
    name: str
    precision: Precision
    parts: dict[str, Part]
    files: dict[str, File]


class _Version(msgspec.Struct):
    format: int


def float_type(precision: Precision) -> type[np.float16] | type[np.float32]:
    """The type of the activations."""
    return np.float16 if precision == "float16" else np.float32


def describe(path: Path) -> File:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, xxhash.xxh3_64)
    return File(path.stat().st_size, digest.hexdigest())


def write(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))


def read(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise ModelError(f"{folder} is not a model folder: {cause}. Make one with `qss-export -o DIR`")
    try:
        data = path.read_bytes()
        version = msgspec.json.decode(data, type=_Version).format
        if version > FORMAT:
            raise ModelError(f"{folder} has the newer model format {version}; upgrade QSS to open it")
        return msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, OSError) as error:
        raise damaged(folder, f"{MANIFEST} cannot be read ({error})") from error


def damaged(folder: Path, cause: str) -> ModelError:
    return ModelError(
        f"the model in {folder} is damaged: {cause}. Delete the folder, then copy or export it again"
    )
