"""BART and RoBERTa run as an LED and a Longformer, made as their authors made them.

The position embeddings repeat, and attention reaches `window` tokens on each side. Folding the sequence
into blocks lets PyTorch's fused attention do the work, where transformers' classes use many small steps.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import dropout, pad, scaled_dot_product_attention
from torch.utils.checkpoint import checkpoint

from qss_runtime.text import PAD

_RESERVED_POSITIONS = 2  # both families number their positions from 2
_GLOBAL_SLOTS = 8  # the first token takes one; the fused CUDA kernels want a multiple of 8 keys


class BandAttention:
    """Windowed attention over a batch whose length is a multiple of the window."""

    def __init__(self, real: Tensor, *, window: int, heads: int, global_first: bool) -> None:
        self._real, self._window, self._heads, self._global_first = real, window, heads, global_first
        slots = torch.arange(3 * window, device=real.device)
        offset = slots - slots[:window, None]  # [query, key]; a query's own key is at `window`
        visible = real.clone()
        visible[:, 0] &= not global_first  # it is seen through its own slot
        near = self._neighbours(visible[..., None].float()).mT > 0  # [blocks, 1, key]
        mask = (offset >= 0) & (offset <= 2 * window) & near
        if global_first:
            first = torch.arange(_GLOBAL_SLOTS, device=real.device) == 0
            mask = torch.cat([first.expand(len(mask), window, -1), mask], dim=2)
        else:
            mask |= offset == window  # padding sees itself, so that no row is empty
        self._mask = mask[:, None]

    def __call__(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """All are [rows, length, width]."""
        blocks = query.reshape(-1, self._window, query.shape[-1])
        queries, keys, values = (
            self._split(t).contiguous() for t in (blocks, self._keys(key), self._keys(value))
        )
        mixed = scaled_dot_product_attention(queries, keys, values, self._mask)
        mixed = mixed.transpose(1, 2).reshape(query.shape)
        if not self._global_first:
            return mixed
        first, key, value = self._split(query[:, :1]), self._split(key), self._split(value)
        scores = (first @ key.mT).float() * first.shape[-1] ** -0.5
        weights = scores.masked_fill(~self._real[:, None, None], -torch.inf).softmax(-1)
        everything = (weights.to(value.dtype) @ value).transpose(1, 2).flatten(2)
        return torch.cat([everything.to(mixed.dtype), mixed[:, 1:]], dim=1)

    def _split(self, tensor: Tensor) -> Tensor:
        return tensor.reshape(*tensor.shape[:2], self._heads, -1).transpose(1, 2)

    def _neighbours(self, tensor: Tensor) -> Tensor:
        """Each block with the one before and the one after: [blocks, 3 × window, width]."""
        rows, length, width = tensor.shape
        blocks = pad(tensor, (0, 0, self._window, self._window)).view(rows, -1, self._window, width)
        count = length // self._window
        return torch.cat([blocks[:, shift : shift + count] for shift in range(3)], dim=2).flatten(0, 1)

    def _keys(self, tensor: Tensor) -> Tensor:
        near = self._neighbours(tensor)
        if not self._global_first:
            return near
        first = tensor[:, None, :1].expand(-1, len(near) // len(tensor), _GLOBAL_SLOTS, -1).flatten(0, 1)
        return torch.cat([first, near], dim=1)


def led_states(encoder: Any, ids: Tensor, window: int) -> Tensor:
    """A BART encoder's states, with a global first token that shares the local weights."""
    padded = pad(ids, (0, -ids.shape[1] % window), value=PAD)
    config = encoder.config
    attend = BandAttention(
        padded != PAD, window=window, heads=config.encoder_attention_heads, global_first=True
    )

    def drop(states: Tensor) -> Tensor:
        return dropout(states, config.dropout, encoder.training)

    def step(layer: Any, states: Tensor) -> Any:
        own = layer.self_attn
        mixed = attend(own.q_proj(states), own.k_proj(states), own.v_proj(states))
        states = layer.self_attn_layer_norm(states + drop(own.out_proj(mixed)))
        return layer.final_layer_norm(states + drop(layer.fc2(layer.activation_fn(layer.fc1(states)))))

    embedded = encoder.embed_tokens(padded) + _repeated(encoder.embed_positions.weight, padded.shape[1])
    states = drop(encoder.layernorm_embedding(embedded))
    return _through(encoder.layers, step, states)[:, : ids.shape[1]]


def longformer_states(roberta: Any, ids: Tensor, window: int) -> Tensor:
    """A RoBERTa's states, with no global token."""
    padded = pad(ids, (0, -ids.shape[1] % window), value=PAD)
    heads = roberta.config.num_attention_heads
    attend = BandAttention(padded != PAD, window=window, heads=heads, global_first=False)

    def step(layer: Any, states: Tensor) -> Any:
        own = layer.attention.self
        states = layer.attention.output(attend(own.query(states), own.key(states), own.value(states)), states)
        return layer.output(layer.intermediate(states), states)

    tables = roberta.embeddings
    embedded = tables.word_embeddings(padded) + tables.token_type_embeddings.weight[0]
    embedded = embedded + _repeated(tables.position_embeddings.weight, padded.shape[1])
    states = tables.dropout(tables.LayerNorm(embedded))
    return _through(roberta.encoder.layer, step, states)[:, : ids.shape[1]]


def _repeated(table: Tensor, length: int) -> Tensor:
    learnt = table[_RESERVED_POSITIONS:]
    return learnt[torch.arange(length, device=table.device) % len(learnt)]


def _through(layers: Any, step: Callable[[Any, Tensor], Any], states: Tensor) -> Tensor:
    for layer in layers:
        recompute = layer.gradient_checkpointing and layer.training
        states = checkpoint(step, layer, states, use_reentrant=False) if recompute else step(layer, states)
    return states
