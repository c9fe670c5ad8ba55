"""Loading a base, giving it an adapter, and saving the result as peft or transformers would."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor
from transformers import AutoConfig

from qss_export.hub import Location
from qss_runtime.errors import ModelError
from qss_train.settings import Settings

_SCALE = 2
_HEAD = "classifier"


def find_base(settings: Settings) -> Path:
    """The base's folder, downloaded if need be."""
    if Path(settings.base).is_dir():
        return Path(settings.base)
    location = Location(settings.base, settings.revision, progress=True)
    paths = [location.get(name) for name in ("config.json", "tokenizer.json", "model.safetensors")]
    return paths[0].parent


def load_base(
    folder: Path, loader: Any, families: tuple[str, ...], head: Mapping[str, Any]
) -> tuple[Any, Tokenizer]:
    """The model in float32, with the head that `head` configures, and its tokenizer."""
    for name in ("config.json", "tokenizer.json"):
        if not (folder / name).is_file():
            raise ModelError(f"the base in {folder} has no {name}")
    try:
        family = AutoConfig.from_pretrained(folder).model_type
        if family not in families:
            raise ModelError(f"the base is a {family} model, and this needs {' or '.join(families)}")
        model = loader.from_pretrained(folder, dtype=torch.float32, use_safetensors=True, **head)
    except (OSError, ValueError) as error:
        raise ModelError(f"the base in {folder} could not be loaded: {error}") from error
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # a transcript's "</s>" is text
    return model, tokenizer


def prepare(model: Any, settings: Settings) -> Any:
    """Make `model` trainable in place. Returns what `save` takes: itself, or its peft wrapper."""
    factors = _load_start(model, settings.start) if settings.start else {}
    if settings.full:
        for name, (up, down) in factors.items():
            model.get_submodule(name).weight.data += up @ down
        return model
    linears = [name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)]
    config = LoraConfig(
        r=settings.rank,
        lora_alpha=_SCALE * settings.rank,
        target_modules=sorted({name.rpartition(".")[2] for name in linears} - {_HEAD, "lm_head"}),
        modules_to_save=[_HEAD] if _HEAD in linears else None,
    )
    wrapper = get_peft_model(model, config)
    for module in model.modules():
        if isinstance(module, LoraLayer):
            module.cast_input_dtype_enabled = False  # autocast does it; peft would copy each input to float32
    for name, (up, down) in factors.items():
        up, down = at_rank(up / _SCALE, down, settings.rank)
        layer = model.get_submodule(name)
        layer.lora_B["default"].weight.data[:, : len(down)] = up
        layer.lora_A["default"].weight.data[: len(down)] = down
    return wrapper


def at_rank(up: Tensor, down: Tensor, rank: int) -> tuple[Tensor, Tensor]:
    """The factors of at most this rank whose product is closest to `up @ down`."""
    if len(down) <= rank:
        return up, down
    (left, left_core), (right, right_core) = torch.linalg.qr(up), torch.linalg.qr(down.T)
    u, values, vh = torch.linalg.svd(left_core @ right_core.T)
    roots = values[:rank].sqrt()
    return left @ u[:, :rank] * roots, roots[:, None] * vh[:rank] @ right.T


def save(trained: Any, settings: Settings, base: Path, folder: Path) -> None:
    if settings.full:
        trained.save_pretrained(folder)
        (folder / "tokenizer.json").write_bytes((base / "tokenizer.json").read_bytes())
        return
    config = trained.peft_config["default"]
    config.base_model_name_or_path, config.revision = settings.base, settings.revision
    config.inference_mode = True
    config.save_pretrained(folder)
    tensors = get_peft_model_state_dict(trained, save_embedding_layers=False)
    halves = {name: tensor.detach().half().cpu().contiguous() for name, tensor in tensors.items()}
    save_file(halves, folder / "adapter_model.safetensors", {"format": "pt"})


def _load_start(model: Any, path: Path) -> dict[str, tuple[Tensor, Tensor]]:
    """The factors in one of the package's adapters. The locator's head is copied into the model."""
    tensors = {name: tensor.float() for name, tensor in load_file(path).items()}
    names = [key.removesuffix(".lora_a") for key in tensors if key.endswith(".lora_a")]
    factors = {name: (tensors[f"{name}.lora_b"], tensors[f"{name}.lora_a"]) for name in names}
    shapes = {name: tuple(weight.shape) for name, weight in model.named_parameters()}
    if any(shapes.get(f"{name}.weight") != (len(up), down.shape[1]) for name, (up, down) in factors.items()):
        raise ModelError(f"the adapter {path.name} was not trained for this base")
    if "bio.weight" in tensors:
        model.classifier.load_state_dict({part: tensors[f"bio.{part}"] for part in ("weight", "bias")})
    return factors
