"""Where each supported architecture keeps its weights. `{}` stands for a layer's number."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class EncoderNames:
    words: str
    positions: str
    first_position: int
    """Rows of the position table that come before position 0."""
    embedding_norm: str
    qkv: tuple[str, str, str]
    attention_out: str
    attention_norm: str
    up: str
    down: str
    output_norm: str
    types: str | None = None
    global_qkv: tuple[str, str, str] | None = None
    pooler: str = ""
    classifier: str = "classifier"


def _three(pattern: str, *names: str) -> tuple[str, str, str]:
    q, k, v = (pattern.replace("*", name) for name in names)
    return q, k, v


_BART = EncoderNames(
    words="encoder.embed_tokens",
    positions="encoder.embed_positions",
    first_position=2,
    embedding_norm="encoder.layernorm_embedding",
    qkv=_three("encoder.layers.{}.self_attn.*_proj", "q", "k", "v"),
    attention_out="encoder.layers.{}.self_attn.out_proj",
    attention_norm="encoder.layers.{}.self_attn_layer_norm",
    up="encoder.layers.{}.fc1",
    down="encoder.layers.{}.fc2",
    output_norm="encoder.layers.{}.final_layer_norm",
)
_LED = replace(
    _BART,
    first_position=0,
    qkv=_three("encoder.layers.{}.self_attn.longformer_self_attn.*", "query", "key", "value"),
    global_qkv=_three("encoder.layers.{}.self_attn.longformer_self_attn.*_global", "query", "key", "value"),
    attention_out="encoder.layers.{}.self_attn.output",
)
_BERT = EncoderNames(
    words="embeddings.word_embeddings",
    positions="embeddings.position_embeddings",
    first_position=0,
    types="embeddings.token_type_embeddings",
    embedding_norm="embeddings.LayerNorm",
    qkv=_three("encoder.layer.{}.attention.self.*", "query", "key", "value"),
    attention_out="encoder.layer.{}.attention.output.dense",
    attention_norm="encoder.layer.{}.attention.output.LayerNorm",
    up="encoder.layer.{}.intermediate.dense",
    down="encoder.layer.{}.output.dense",
    output_norm="encoder.layer.{}.output.LayerNorm",
    pooler="pooler.dense",
)
_ROBERTA = replace(_BERT, first_position=2, pooler="classifier.dense", classifier="classifier.out_proj")

ARCHITECTURES = {"bart": _BART, "led": _LED, "bert": _BERT, "roberta": _ROBERTA, "longformer": _ROBERTA}
