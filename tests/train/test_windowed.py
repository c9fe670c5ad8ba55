"""The blocked attention equals transformers' LED and Longformer, given the same weights."""

import re

import pytest
import torch
import transformers

from qss_runtime.text import PAD
from qss_train.windowed import led_states, longformer_states
from tiny import REACH

LENGTHS = [3, 16, 17, 32, 33, 63, 120]


def batch(length):
    ids = torch.randint(4, 300, (2, length), generator=torch.Generator().manual_seed(length))
    ids[1, length // 2 + 1 :] = PAD
    return ids, ids != PAD


def repeated(table, length):
    return table[2:].repeat(length, 1)[:length]


@pytest.fixture(scope="module")
def encoders(bases):
    bart = transformers.BartModel.from_pretrained(bases / "bart").encoder
    led = transformers.LEDModel.from_pretrained(bases / "led").encoder
    weights = bart.state_dict()
    weights["embed_positions.weight"] = repeated(weights["embed_positions.weight"], 1024)

    def in_bart(name):
        name = re.sub(r"longformer_self_attn\.([qkv])\w+", r"\1_proj", name)
        return name.replace("self_attn.output", "self_attn.out_proj")

    led.load_state_dict({name: weights[in_bart(name)] for name in led.state_dict()})
    return bart, led


@pytest.mark.parametrize("length", LENGTHS)
def test_bart_runs_as_an_led(encoders, length):
    bart, led = encoders
    ids, real = batch(length)
    first = (torch.arange(length) == 0).long().expand_as(ids)
    wanted = led(input_ids=ids, attention_mask=real.long(), global_attention_mask=first)[0]
    torch.testing.assert_close(led_states(bart, ids, REACH)[real], wanted[real], atol=2e-5, rtol=0)


@pytest.mark.parametrize("length", LENGTHS)
def test_roberta_runs_as_a_longformer(bases, length):
    roberta = transformers.RobertaModel.from_pretrained(bases / "roberta", add_pooling_layer=False)
    longformer = transformers.LongformerModel.from_pretrained(bases / "longformer", add_pooling_layer=False)
    weights, name = roberta.state_dict(), "embeddings.position_embeddings.weight"
    weights[name] = torch.cat([weights[name][:2], repeated(weights[name], 128)])
    longformer.load_state_dict(weights, strict=False)
    ids, real = batch(length)
    wanted = longformer(input_ids=ids, attention_mask=real.long())[0]
    torch.testing.assert_close(longformer_states(roberta, ids, REACH)[real], wanted[real], atol=2e-5, rtol=0)
