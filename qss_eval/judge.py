"""An entailment model that the runtime does not use, in PyTorch."""

from collections.abc import Sequence
from pathlib import Path

from qss_runtime.command import require_extra
from qss_runtime.errors import ModelError

DEFAULT_JUDGE = "facebook/bart-large-mnli"
_REVISION = "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce"
_MAX_TOKENS = 512


class Judge:
    """Any transformers classifier whose labels include entailment and contradiction."""

    def __init__(self, model: str | Path = DEFAULT_JUDGE) -> None:
        with require_extra("export"):
            import torch
            from transformers import AutoModelForSequenceClassification, AutoTokenizer

        revision = _REVISION if model == DEFAULT_JUDGE else None
        on_gpu = torch.cuda.is_available()
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(model, revision=revision)
            self._model = AutoModelForSequenceClassification.from_pretrained(
                model,
                revision=revision,
                use_safetensors=True,
                dtype=torch.float16 if on_gpu else torch.float32,
            )
        except (OSError, ValueError) as error:
            raise ModelError(f"the judge {model} could not be loaded: {error}") from error
        self._model.to("cuda" if on_gpu else "cpu").eval()
        self._batch_size = 64 if on_gpu else 4
        labels = {label.lower(): int(index) for index, label in self._model.config.id2label.items()}
        if not {"entailment", "contradiction"} <= labels.keys():
            raise ModelError(f"the judge {model} has no entailment and contradiction labels")
        self._columns = [labels["entailment"], labels["contradiction"]]

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        """For each (premise, sentence), the probabilities of entailment and of contradiction."""
        import torch
        from tqdm import tqdm

        order = sorted(range(len(pairs)), key=lambda index: len(pairs[index][0]))
        found: dict[int, list[float]] = {}
        for start in tqdm(range(0, len(order), self._batch_size), "judging", leave=False, disable=None):
            batch = order[start : start + self._batch_size]
            inputs = self._tokenizer(
                [pairs[index][0] for index in batch],
                [pairs[index][1] for index in batch],
                padding=True,
                truncation=True,
                max_length=_MAX_TOKENS,
                split_special_tokens=True,
                return_tensors="pt",
            )
            with torch.inference_mode():
                logits = self._model(**inputs.to(self._model.device)).logits
            found.update(zip(batch, logits.float().softmax(-1)[:, self._columns].tolist(), strict=True))
        return [(found[index][0], found[index][1]) for index in range(len(pairs))]
