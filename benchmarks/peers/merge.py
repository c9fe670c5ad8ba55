"""Write the shipped generator, merged as `qss-export` merges it, as a transformers checkpoint."""

import json
import sys
from pathlib import Path

from safetensors.numpy import save_file

from qss_export import Sources

_GENERATION = (
    "min_length",
    "max_length",
    "no_repeat_ngram_size",
    "num_beams",
    "length_penalty",
    "early_stopping",
)


def merge(folder: Path) -> None:
    checkpoint = Sources(questioner=None, locator=None, ranker=None, entailment=None).open()["generator"]
    folder.mkdir(parents=True)
    names = [name for name in checkpoint.tensors if ".lora_" not in name]
    tensors = {name if name == "final_logits_bias" else f"model.{name}": checkpoint[name] for name in names}
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    # The base's own generation settings are for news, and QSS uses none of them.
    config = {
        k: v
        for k, v in checkpoint.config.items()
        if k not in _GENERATION and not k.startswith(("force", "task_"))
    }
    (folder / "config.json").write_text(json.dumps(config | {"forced_eos_token_id": None}))
    (folder / "tokenizer.json").write_bytes(checkpoint.location.get("tokenizer.json").read_bytes())


if __name__ == "__main__":
    merge(Path(json.load(sys.stdin)["folder"]))
    print("{}")
