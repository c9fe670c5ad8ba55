"""Writing a model folder: every graph, the tokenizers and the manifest."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock
from tqdm import tqdm

from qss_export import decoder, encoder
from qss_export.catalog import DEFAULT_NAME, Role
from qss_export.checkpoint import Checkpoint
from qss_export.graph import WeightFile
from qss_export.layers import Layers
from qss_export.sources import Sources
from qss_export.tiles import TILE
from qss_runtime.errors import ModelError
from qss_runtime.model import manifest
from qss_runtime.model.manifest import MANIFEST, Manifest, Part, Precision
from qss_runtime.text import BOS, CHUNK, EOS, PAD

_MAX_OUTPUT = 512


def export(
    folder: str | Path,
    sources: Sources | None = None,
    precision: Precision = "int8",
    *,
    name: str | None = None,
    progress: bool = False,
) -> None:
    """Write a self-contained model folder. It appears whole or not at all."""
    folder, sources = Path(folder), sources or Sources()
    _check_replaceable(folder)
    checkpoints = sources.open(progress=progress)
    with _staged(folder.resolve()) as stage:
        steps = tqdm(
            checkpoints.items(), "Building the model", unit="part", disable=not progress, leave=False
        )
        parts = {str(role): _write_part(stage, role, each, precision) for role, each in steps}
        files = {path.name: manifest.describe(path) for path in sorted(stage.iterdir())}
        digest = xxhash.xxh3_64_hexdigest(repr(files).encode())[:8]  # so that saved results tell models apart
        usual_name = DEFAULT_NAME if sources == Sources() else f"custom {digest}"
        manifest.write(stage, Manifest(manifest.FORMAT, name or usual_name, precision, parts, files))


def _check_replaceable(folder: Path) -> None:
    if not folder.exists():
        return
    own = {MANIFEST, *manifest.read(folder).files} if (folder / MANIFEST).is_file() else set()
    if not folder.is_dir() or any(path.name not in own for path in folder.iterdir()):
        raise ModelError(f"{folder} holds something other than a model; choose a new or empty folder")


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    stage, old = (folder.with_name(f".{folder.name}.{suffix}") for suffix in ("partial", "old"))
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        for left in (stage, old):  # by a run that was killed
            shutil.rmtree(left, ignore_errors=True)
        stage.mkdir()
        try:
            yield stage
            if folder.exists():
                folder.rename(old)
            stage.rename(folder)
        finally:
            for left in (stage, old):
                shutil.rmtree(left, ignore_errors=True)


def _write_part(folder: Path, role: Role, checkpoint: Checkpoint, precision: Precision) -> Part:
    config, reach = checkpoint.config, checkpoint.reach
    length = checkpoint.settings.positions or len(checkpoint.positions(checkpoint.names.positions))
    length = length // reach * reach if reach else min(length, CHUNK)
    details: dict[str, Any] = {}
    graphs: dict[str, Callable[[Layers], None]]
    if checkpoint.settings.openings:
        output = min(len(checkpoint.positions("decoder.embed_positions")), _MAX_OUTPUT)
        graphs = {
            "encoder": partial(encoder.generator_encoder, length=length),
            "source": decoder.source_graph,
            "step": partial(decoder.step_graph, length=output),
        }
        details["decoder"] = manifest.Decoder(
            layers=config["decoder_layers"],
            heads=config["decoder_attention_heads"],
            width=config["d_model"],
            length=output,
            openings=checkpoint.settings.openings,
            tile=TILE if precision == "int8" else 0,
        )
    else:
        head = encoder.token_classifier if role == "locator" else encoder.sequence_classifier
        graphs = {"encoder": partial(head, length=length)}
        details["labels"] = _labels(role, checkpoint)
    with (folder / f"{role}.weights").open("wb") as file:
        weights = WeightFile(file)
        for name, build in graphs.items():
            graph = Layers(weights, checkpoint, precision)
            build(graph)
            graph.save(folder / f"{role}.{name}.onnx")
    return Part(tokenizer=_write_tokenizer(folder, checkpoint), length=length, reach=reach, **details)


def _labels(role: Role, checkpoint: Checkpoint) -> list[str]:
    named = checkpoint.config.get("id2label", {})
    labels = [str(named[index]).lower() for index in sorted(named, key=int)]
    if role == "locator":
        return labels if "o" in labels else ["o", "b", "i"]
    if role == "entailment" and "contradiction" not in labels:
        raise ModelError(f"{checkpoint.location} has no label called contradiction")
    return labels


def _write_tokenizer(folder: Path, checkpoint: Checkpoint) -> str:
    """Name the file by its content, so that parts with one vocabulary share it and tokenise once."""
    from tokenizers import Tokenizer

    path = checkpoint.location.get("tokenizer.json")
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # the library raises nothing narrower
        raise ModelError(f"{path} is not a tokenizer: {error}") from error
    special = [tokenizer.token_to_id(token) for token in ("<s>", "<pad>", "</s>")]
    if checkpoint.kind != "bert" and special != [BOS, PAD, EOS]:
        raise ModelError(f"{path} must number <s>, <pad> and </s> as BART does")
    stored = json.loads(tokenizer.to_str()) | {"truncation": None, "padding": None, "post_processor": None}
    stored["added_tokens"] = [token for token in stored["added_tokens"] if not token["special"]]
    data = json.dumps(stored, separators=(",", ":")).encode()
    name = f"tokenizer.{xxhash.xxh3_64_hexdigest(data)[:8]}.json"
    (folder / name).write_bytes(data)
    return name
