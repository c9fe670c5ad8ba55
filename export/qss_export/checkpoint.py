"""Reading checkpoints and adapters from safetensors, and merging them, without PyTorch."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  # teaches numpy bfloat16
import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open

from qss_export.architectures import ARCHITECTURES, EncoderNames
from qss_export.catalog import Base
from qss_export.hub import Location
from qss_export.quantise import Floats
from qss_runtime.errors import ModelError

SETTINGS_FORMAT = 1
_WRAPPERS = re.compile(r"^(?:base_model\.model\.)?(?:(?:model|led|bert|roberta|longformer)\.)?")
_ALIASES = {"bio.weight": "classifier.weight", "bio.bias": "classifier.bias"}
_TIED = ("shared", "encoder.embed_tokens", "decoder.embed_tokens", "lm_head")
_UNSUPPORTED_LORA = ("use_dora", "rank_pattern", "alpha_pattern", "lora_bias", "trainable_token_indices")

Tensors = dict[str, Callable[[], Any]]


class Settings(msgspec.Struct, frozen=True):
    """`qss.json`: what a checkpoint's own configuration cannot say."""

    format: int = SETTINGS_FORMAT
    openings: dict[str, str] | None = None
    window: int | None = None
    """Tokens seen on each side, for a Longformer made from RoBERTa or an LED made from BART."""
    positions: int | None = None


@dataclass(frozen=True)
class Checkpoint:
    """Weights by module name, read on demand, with any adapter merged in."""

    location: Location
    """Where the base's configuration and tokenizer are."""
    config: dict[str, Any]
    tensors: Tensors
    settings: Settings = field(default_factory=Settings)
    lora_scale: float = 1.0

    def __contains__(self, name: str) -> bool:
        return name in self.tensors

    def __getitem__(self, name: str) -> Floats:
        if name not in self.tensors:
            raise ModelError(f"{self.location} has no weight {name}; is it fine-tuned for this job?")
        tensor: Floats = np.asarray(self.tensors[name](), np.float32)
        module = name.removesuffix(".weight")
        if f"{module}.lora_a" in self.tensors:
            tensor = tensor + (self.lora_scale * self[f"{module}.lora_b"]) @ self[f"{module}.lora_a"]
        return tensor

    def embedding(self, module: str) -> str:
        """The name under which a word embedding is saved. Tied ones are saved once, under any of theirs."""
        names = (f"{each}.weight" for each in (module, *_TIED))
        return next((name for name in names if name in self), f"{module}.weight")

    @property
    def kind(self) -> str:
        return str(self.config.get("model_type"))

    @property
    def names(self) -> EncoderNames:
        return ARCHITECTURES[self.kind]

    @property
    def epsilon(self) -> float:
        return float(self.config.get("layer_norm_eps", 1e-5))

    @property
    def embedding_scale(self) -> float:
        return float(self.config["d_model"] ** 0.5) if self.config.get("scale_embedding") else 1.0

    @property
    def reach(self) -> int:
        """Tokens that attention sees on each side, or 0 for all of them."""
        windows = np.unique(self.config.get("attention_window", 0))
        if len(windows) > 1:
            raise ModelError(f"{self.location}: layers with different attention windows are not supported")
        return self.settings.window or int(windows[0]) // 2

    def positions(self, module: str, length: int | None = None) -> Floats:
        """The position embeddings from position 0, repeated or cut to `length` rows."""
        table = self[f"{module}.weight"][self.names.first_position :]
        return table[np.arange(length) % len(table)] if length else table


def open_checkpoint(location: Location) -> Checkpoint:
    """A transformers checkpoint, or a peft adapter on its base."""
    is_adapter = location.find("adapter_config.json")
    checkpoint = _open_peft(location) if is_adapter else _open_full(location)
    path = location.find("qss.json")
    if not path:
        return checkpoint
    stored = _read_json(path)
    if stored.get("format") != SETTINGS_FORMAT:
        raise ModelError(f"{path} has format {stored.get('format')}; upgrade QSS to read it")
    try:
        return replace(checkpoint, settings=msgspec.convert(stored, Settings))
    except msgspec.ValidationError as error:
        raise ModelError(f"{path}: {error}") from error


def open_adapter(base: Base, adapter: Path | None, *, progress: bool) -> Checkpoint:
    """A pinned base with a single-file adapter whose scale is folded in, as the shipped ones are."""
    checkpoint = _open_full(Location(base.name, base.revision, progress))
    checkpoint = _merged(checkpoint, adapter, 1.0) if adapter else checkpoint
    return replace(checkpoint, settings=Settings(SETTINGS_FORMAT, base.openings, base.window, base.positions))


def _open_full(location: Location) -> Checkpoint:
    return Checkpoint(location, _read_json(location.get("config.json")), _base_tensors(location))


def _open_peft(location: Location) -> Checkpoint:
    config = _read_json(location.get("adapter_config.json"))
    if config.get("peft_type") != "LORA" or any(config.get(option) for option in _UNSUPPORTED_LORA):
        raise ModelError(f"{location}: only plain LoRA is supported; merge it with peft and export that")
    base = Location(str(config.get("base_model_name_or_path")), config.get("revision"), location.progress)
    rank = config["r"] ** 0.5 if config.get("use_rslora") else config["r"]
    adapter = location.get("adapter_model.safetensors")
    return _merged(open_checkpoint(base), adapter, config["lora_alpha"] / rank)


def _merged(base: Checkpoint, adapter: Path, scale: float) -> Checkpoint:
    tensors = _read_tensors(adapter)
    for name in tensors:
        module, _, part = name.rpartition(".")
        if part.startswith("lora_") and (f"{module}.weight" not in base or "embedding" in part):
            raise ModelError(f"{adapter} adapts {module}, which is not a linear layer of {base.location}")
    merged = {name: partial(base.__getitem__, name) for name in base.tensors if ".lora_" not in name}
    return replace(base, tensors={**merged, **tensors}, lora_scale=scale)


def _base_tensors(location: Location) -> Tensors:
    if whole := location.find("model.safetensors"):
        return _read_tensors(whole)
    index = location.find("model.safetensors.index.json")
    if not index:
        raise ModelError(f"{location} has no model.safetensors; save the checkpoint in that format")
    shards = sorted(set(_read_json(index)["weight_map"].values()))
    return {name: read for shard in shards for name, read in _read_tensors(location.get(shard)).items()}


def _read_tensors(path: Path) -> Tensors:
    def read(key: str) -> Any:
        with safe_open(path, "numpy") as file:  # opened each time, so that its pages do not stay resident
            return file.get_tensor(key)

    try:
        with safe_open(path, "numpy") as file:
            keys = file.keys()
    except (SafetensorError, OSError) as error:
        raise ModelError(f"{path} is not a whole safetensors file: {error}") from error
    return {plain_name(key): partial(read, key) for key in keys}


def plain_name(key: str) -> str:
    """A weight's name without the wrappers that differ from one way of saving to another."""
    name = _WRAPPERS.sub("", key).replace("lora_A.weight", "lora_a").replace("lora_B.weight", "lora_b")
    name = name.replace(".base_layer.", ".")
    return _ALIASES.get(name, name)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ModelError(f"{path} is not a JSON object: {error}") from error
