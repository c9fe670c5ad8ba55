"""Tiny random checkpoints of every supported architecture."""

import json
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from qss_runtime.text import OPENINGS

SAMPLE = Path(__file__).parent.parent / "examples" / "meeting.txt"
VOCABULARY = 1200
REACH = 16
WINDOW = 128

torch.set_num_threads(1)  # models this small only lose time to more


def byte_tokenizer():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY,
        special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([SAMPLE.read_text(), *["a | b", *OPENINGS.values()] * 50], trainer)
    return tokenizer


def word_tokenizer():
    tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    trainer = trainers.BpeTrainer(vocab_size=VOCABULARY, special_tokens=special, show_progress=False)
    tokenizer.train_from_iterator([SAMPLE.read_text()], trainer)
    return tokenizer


_SEQ2SEQ = {
    "vocab_size": VOCABULARY,
    "d_model": 32,
    "init_std": 0.2,
    "tie_word_embeddings": False,
    **{
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in (("layers", 2), ("attention_heads", 2), ("ffn_dim", 64))
    },
}
_ENCODER = {
    "vocab_size": VOCABULARY,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "initializer_range": 0.2,
}
_MODELS = {
    "bart": (
        "BartForConditionalGeneration",
        _SEQ2SEQ | {"max_position_embeddings": 512, "forced_eos_token_id": None},
    ),
    "led": (
        "LEDForConditionalGeneration",
        _SEQ2SEQ
        | {
            "attention_window": 2 * REACH,
            "max_encoder_position_embeddings": 1024,
            "max_decoder_position_embeddings": 64,
        },
    ),
    "longformer": (
        "LongformerForTokenClassification",
        _ENCODER
        | {
            "attention_window": 2 * REACH,
            "max_position_embeddings": WINDOW + 2,
            "id2label": dict(enumerate("OBI")),
        },
    ),
    "bert": ("BertForSequenceClassification", _ENCODER | {"num_labels": 1}),
    "roberta": (
        "RobertaForSequenceClassification",
        _ENCODER
        | {
            "max_position_embeddings": 514,
            "id2label": dict(enumerate(["contradiction", "entailment", "neutral"])),
        },
    ),
}


def save(kind, folder, settings=None, **config):
    """Write a checkpoint, with `settings` as its qss.json, and return the model."""
    torch.manual_seed(0)
    name, usual = _MODELS[kind]
    architecture = getattr(transformers, name)
    model = architecture(architecture.config_class(**usual | config)).eval()
    with torch.no_grad():  # biases and norms start as zeros and ones, which would hide a mix-up
        for tensor in model.state_dict().values():
            if tensor.is_floating_point() and (tensor.ndim == 1 or len(tensor) == 1):
                tensor += 0.1 * torch.randn_like(tensor)
        if hasattr(model, "final_logits_bias"):
            _make_lively(model)
    model.save_pretrained(folder)
    (word_tokenizer() if kind == "bert" else byte_tokenizer()).save(str(folder / "tokenizer.json"))
    if settings:
        (folder / "qss.json").write_text(json.dumps({"format": 1} | settings))
    return model


def _make_lively(model):
    """A random decoder repeats one token. Make its output depend on its input, and end at varied lengths."""
    model.lm_head.weight *= 4
    ids = torch.randint(5, VOCABULARY, (16, 32))
    logits = model(ids, decoder_input_ids=ids).logits
    model.final_logits_bias -= logits.mean((0, 1))
    endings = [2, *map(byte_tokenizer().token_to_id, [".", "Ġ|"])]
    model.final_logits_bias[0, endings] += 1.4 * logits.std((0, 1)).mean()
