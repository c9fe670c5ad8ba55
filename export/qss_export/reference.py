"""A checkpoint as a transformers model, to compare the graphs with."""

import re
from typing import Any

import torch
import transformers

from qss_export.catalog import Role
from qss_export.checkpoint import Checkpoint, plain_name

_WINDOWED = {"bart": "led", "roberta": "longformer"}
_LED_TO_BART = (
    (r"longformer_self_attn\.(q|k|v)\w+", r"\1_proj"),
    (r"self_attn\.output", "self_attn.out_proj"),
)


def reference_model(role: Role, checkpoint: Checkpoint) -> Any:
    """A BART or RoBERTa with a window becomes the LED or Longformer that its authors would make of it."""
    settings, kind = checkpoint.settings, checkpoint.kind
    config = {key: value for key, value in checkpoint.config.items() if key != "model_type"}
    if settings.window:
        kind = _WINDOWED.get(kind, kind)
        config |= {"attention_window": 2 * settings.window}
        if checkpoint.kind == "bart":
            config["max_decoder_position_embeddings"] = config.pop("max_position_embeddings")
            config["max_encoder_position_embeddings"] = settings.positions
        elif checkpoint.kind == "roberta":
            config["max_position_embeddings"] = (settings.positions or 0) + 2
    auto: Any = transformers.AutoModelForSeq2SeqLM
    if role == "locator":
        auto = transformers.AutoModelForTokenClassification
        config["id2label"] = dict(enumerate(map(str, range(len(checkpoint["classifier.bias"])))))
        config.pop("label2id", None)
    elif role in ("ranker", "entailment"):
        auto = transformers.AutoModelForSequenceClassification
    model = auto.from_config(transformers.AutoConfig.for_model(kind, **config), dtype=torch.float32).eval()
    with torch.no_grad():
        for key, tensor in model.state_dict().items():
            _fill(tensor, plain_name(key), checkpoint, converted=kind != checkpoint.kind)
    return model


def _fill(tensor: torch.Tensor, name: str, checkpoint: Checkpoint, *, converted: bool) -> None:
    if converted:
        for pattern, replacement in _LED_TO_BART:
            name = re.sub(pattern, replacement, name)
        name = name.replace("_global.", ".")
    if converted and "position" in name:
        first = 2 if checkpoint.kind == "roberta" else 0
        tensor[first:] = torch.tensor(checkpoint.positions(name.removesuffix(".weight"), len(tensor) - first))
    elif name in checkpoint:  # the rest are tied to another weight, or start as they should stay
        tensor.copy_(torch.tensor(checkpoint[name]))
